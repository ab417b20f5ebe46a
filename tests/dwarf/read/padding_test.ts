import assert from "node:assert/strict";
import { concatBytes } from "../../../lib/bytes/source.ts";
import { openDso } from "../../../lib/dso/mod.ts";
import { elfBytes } from "../../support/elf_bytes.ts";
import { fixture } from "../../support/run.ts";

Deno.test("zeros between units are passed over, with no warning", () => {
  const original = openDso(fixture("dwarf/built/gcc-4"));
  const { elf } = original;
  const info = elf.sectionData(".debug_info");
  const second = 4 + new DataView(info.buffer, info.byteOffset).getUint32(0, true);
  const padded = concatBytes([info.subarray(0, second), new Uint8Array(10_000), info.subarray(second)]);
  // Without .debug_aranges, the units must be found by walking the section.
  const sections = elf.sections().filter(({ name }) => /^\.(text|debug_(?!aranges))/.test(name)).map((
    { name, address },
  ) => ({
    name,
    address,
    flags: name === ".text" ? 6 : 0,
    data: name === ".debug_info" ? padded : elf.sectionData(name),
  }));
  const dso = openDso(elfBytes({ type: 2, sections }));
  const { frames } = dso.symbolize(original.findSymbol("other").address);
  assert.deepEqual([frames.at(-1).function, frames.at(-1).file, dso.warnings], ["other", "/src/other.c", []]);
});
