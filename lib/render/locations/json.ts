import { hex } from "../../bytes/address.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { Location } from "../../dso/location.ts";
import type { FrameColumns, SymbolLookup } from "../../symbol/lookup.ts";
import type { SymbolRange } from "../../symbol/symbol_index.ts";
import { BatchWriter } from "./batch_writer.ts";
import { toJson } from "../json.ts";
import { TextCache } from "../text_cache.ts";

const PLAIN = /^[ !#-[\]-~]*$/;

function quoted(text: string | null): string {
  return text === null ? "null" : PLAIN.test(text) ? `"${text}"` : toJson(text);
}

function symbolJson(symbol: SymbolRange): string {
  const { name, rawName, address, end, size, isSizeInferred, type, binding, version, module, aliases } =
    symbol;
  return `{"name":${quoted(name)},"rawName":${quoted(rawName)},"address":"${hex(address)}","end":"${
    hex(end)
  }",` +
    `"size":${size},"isSizeInferred":${isSizeInferred},"type":"${type}","binding":"${binding}",` +
    `"version":${quoted(version)},"module":${quoted(module)},"aliases":[${aliases.map(quoted)}]}`;
}

/** The rest of `symbolJson` after the name, for the commonest kind of symbol, without its record. */
function writePlainSymbol(symbols: SymbolLookup, extent: number, output: ByteWriter): void {
  const { size, type, binding } = symbols.shape(extent);
  const low = symbols.starts[2 * extent];
  const high = symbols.starts[2 * extent + 1];
  output.text('","rawName":"');
  symbols.writePlainName(extent, output);
  output.text('","address":"0x');
  output.hex64(high, low);
  output.text('","end":"0x');
  if (size < 2 ** 32 - low) output.hex64(high, low + size);
  else output.text(symbols.symbol(extent).end.toString(16));
  output.text('","size":');
  output.decimal(size);
  output.text(
    symbols.isSizeInferred(extent) ? ',"isSizeInferred":true,"type":"' : ',"isSizeInferred":false,"type":"',
  );
  output.text(type);
  output.text('","binding":"');
  output.text(binding);
  output.text('","version":null,"module":null,"aliases":[]}');
}

const PIECES = ['{"address":"0x', ',"offset":', ',"frames":[', ',"column":', "null"];
const [START, OFFSET, FRAMES, COLUMN, NULL, DSO, END] = [0, 1, 2, 3, 4, 5, 6];

/** Writes `toJson` of each location of a batch of one binary on a line, without making records. */
export class LocationJsonWriter extends BatchWriter {
  readonly #pieces = new TextCache((piece, output) => {
    const { dso, trust } = this.columns;
    output.text(
      PIECES[piece] ?? (piece === DSO ? `","dso":${quoted(dso)},"symbol":` : `],"trust":"${trust}"}\n`),
    );
  });
  readonly #functions = new TextCache((id, output) => {
    output.text(`{"function":${quoted(this.columns.functionName(id) || null)}`);
  });
  readonly #files = new TextCache((id, output) => {
    output.text(`,"file":${quoted(this.columns.frames!.strings.text(id) || null)},"line":`);
  });

  protected format(location: Location): string {
    return `${toJson(location)}\n`;
  }

  protected writeSymbol(extent: number, output: ByteWriter): void {
    const { symbols } = this.columns;
    const start = output.length;
    output.text('{"name":"');
    if (symbols.writePlainName(extent, output)) return writePlainSymbol(symbols, extent, output);
    output.length = start;
    output.text(symbolJson(symbols.symbol(extent)));
  }

  protected writeHit(index: number, extent: number, high: number, low: number, offset: number): void {
    const { output } = this;
    const { frames } = this.columns;
    this.#pieces.write(START, output);
    output.hex64(high, low);
    this.#pieces.write(DSO, output);
    this.symbols.write(extent, output);
    this.#pieces.write(OFFSET, output);
    output.decimal(offset);
    this.#pieces.write(FRAMES, output);
    if (frames) this.#writeFrames(frames, frames.innermost[index], extent);
    this.#pieces.write(END, output);
  }

  #writeFrames(frames: FrameColumns, innermost: number, extent: number): void {
    const { output } = this;
    for (let frame = innermost; frame >= 0; frame = frames.caller(frame)) {
      if (frame !== innermost) output.byte(0x2c);
      if (frames.name(frame) !== 0 || frames.caller(frame) >= 0) {
        this.#functions.write(frames.name(frame), output);
      } else output.text(`{"function":${quoted(this.columns.symbols.name(extent))}`);
      this.#files.write(frames.file(frame), output);
      this.#writeNumber(frames.line(frame));
      this.#pieces.write(COLUMN, output);
      this.#writeNumber(frames.column(frame));
      output.byte(0x7d);
    }
  }

  #writeNumber(value: number): void {
    if (value === 0) this.#pieces.write(NULL, this.output);
    else this.output.decimal(value);
  }
}
