import { hex } from "../../bytes/address.ts";
import { printable } from "../../bytes/text.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { Frame, Location } from "../../dso/location.ts";
import type { SourceLine } from "../../dso/mod.ts";
import type { FrameColumns } from "../../symbol/lookup.ts";
import { BatchWriter } from "./batch_writer.ts";
import { TextCache } from "../text_cache.ts";

/** `name+0x12`; for a miss, the made-up name or `??`, and why. */
export function describeLocation({ symbol, offset, bounds, reason, explanation }: Location): string {
  if (symbol) return printable(`${symbol.name}+${hex(offset!)}`);
  const name = bounds ? `${bounds.name}+${hex(offset!)}  (made-up name; ` : "??  (";
  return printable(`${name}${reason}: ${explanation})`);
}

/** `file:line:column`, as far as they are known. */
export function describePlace({ file, line, column }: Frame): string {
  if (file === null) return "";
  return printable(file) + (line === null ? "" : column === null ? `:${line}` : `:${line}:${column}`);
}

const INLINED = "\n    inlined ";

/**
 * The address with its symbol and place, then a line for each inlined call, outermost first. `sourceOf`
 * gives the source lines to show under a frame.
 */
export function formatLocation(
  location: Location,
  sourceOf: (frame: Frame) => readonly SourceLine[] | null = () => null,
): string {
  let text = `${hex(location.address)}  ${describeLocation(location)}`;
  location.frames.toReversed().forEach((frame, depth) => {
    if (depth > 0) text += INLINED + printable(frame.function ?? "??");
    else if (!location.symbol && frame.function) text += `  in ${printable(frame.function)}`;
    if (frame.file !== null) text += `  ${describePlace(frame)}`;
    for (const { line, text: code } of sourceOf(frame) ?? []) {
      const mark = line === frame.line ? ">" : " ";
      text += `\n      ${mark} ${String(line).padStart(5)}  ${printable(expandTabs(code))}`.trimEnd();
    }
  });
  return `${text}\n`;
}

function expandTabs(code: string): string {
  return code.split("\t").reduce((text, part) => text + " ".repeat(8 - text.length % 8) + part);
}

/** Writes what `formatLocation` gives, for a batch of one binary, without making records. */
export class LocationWriter extends BatchWriter {
  readonly #functions = new TextCache((id, output) => {
    const { strings } = this.columns.frames!;
    const start = strings.start(id);
    output.text(INLINED);
    // A mangled name starts with an underscore and a capital.
    if (id !== 0 && (strings.bytes[start] !== 0x5f || strings.bytes[start + 1] > 0x5a)) {
      output.name(strings.bytes, start, strings.end(id));
    } else output.text(printable(this.columns.functionName(id) || "??"));
  });
  readonly #files = new TextCache((id, output) => {
    const { strings } = this.columns.frames!;
    output.text("  ");
    output.name(strings.bytes, strings.start(id), strings.end(id));
  });

  protected format(location: Location): string {
    return formatLocation(location);
  }

  protected writeSymbol(extent: number, output: ByteWriter): void {
    const { symbols } = this.columns;
    output.text("  ");
    if (!symbols.writePlainName(extent, output)) output.text(printable(symbols.name(extent)));
    output.text("+0x");
  }

  protected writeHit(index: number, extent: number, high: number, low: number, offset: number): void {
    const { output } = this;
    const { frames } = this.columns;
    output.address(high, low);
    this.symbols.write(extent, output);
    output.hex32(offset);
    if (frames && frames.innermost[index] >= 0) this.#writeFrames(frames, frames.innermost[index]);
    output.byte(10);
  }

  #writeFrames(frames: FrameColumns, frame: number): void {
    const { output } = this;
    if (frames.caller(frame) >= 0) {
      this.#writeFrames(frames, frames.caller(frame));
      this.#functions.write(frames.name(frame), output);
    }
    if (frames.file(frame) === 0) return;
    this.#files.write(frames.file(frame), output);
    if (frames.line(frame) === 0) return;
    output.byte(0x3a);
    output.decimal(frames.line(frame));
    if (frames.column(frame) === 0) return;
    output.byte(0x3a);
    output.decimal(frames.column(frame));
  }
}
