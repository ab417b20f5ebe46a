import { memorySource } from "../../../../lib/bytes/source.ts";
import { ByteWriter } from "../../../../lib/bytes/writer.ts";
import { IndexFile, OpenIndex } from "../../../../lib/index/file.ts";
import { PARTS } from "../../../../lib/index/format.ts";
import { StoredLines } from "../../../../lib/index/stored_lines.ts";
import { StoredSymbols } from "../../../../lib/index/stored_symbols.ts";
import { writeChecksums } from "../../../../lib/index/write/file.ts";
import { SymbolIndex } from "../../../../lib/symbol/symbol_index.ts";
import { SymbolList } from "../../../../lib/symbol/symbol_list.ts";
import { recordedFrames } from "../../../dwarf/expected.ts";
import { fixture } from "../../../support/run.ts";

export function seeds() {
  const bytes = Deno.readFileSync(fixture("index/version-1.index"));
  const file = new IndexFile(memorySource(bytes));
  const tables = PARTS.map((name) => ({ offset: file.part(name).start, size: file.part(name).size }));
  const few = recordedFrames("gcc-cxx").filter((_, index) => index % 8 === 0).map(({ address }) => address);
  return [few, Array(64).fill(few).flat()].map((addresses) => ({
    bytes,
    regions: [{ offset: 0, size: tables[0].offset }, ...tables.slice(0, -1)],
    bodyBytes: file.bytes.length,
    addresses: BigUint64Array.from(addresses),
  }));
}

/** The checksums are made right again, or they would catch every change before the readers saw it. */
export function walk(bytes, { bodyBytes, addresses }) {
  const sealed = bytes.slice();
  writeChecksums(sealed, bodyBytes);
  const open = () => new OpenIndex(new IndexFile(memorySource(sealed)), () => {});
  const lines = new StoredLines(open(), () => undefined);
  const frames = lines.frames(addresses);
  for (let frame of frames.innermost) {
    for (; frame >= 0; frame = frames.caller(frame)) frames.strings.text(frames.name(frame));
  }
  lines.findLine("shapes.cc", 10);
  const symbols = new StoredSymbols(open(), true, () => new SymbolIndex(new SymbolList()));
  const output = new ByteWriter();
  for (const miss of new Set(symbols.extentsAt(new Uint32Array(addresses.buffer)))) {
    const extent = miss < 0 ? symbols.extentBefore(miss) : miss;
    if (extent >= 0 && !symbols.writePlainName(extent, output)) symbols.symbol(extent);
  }
}
