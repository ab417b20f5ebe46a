import { memorySource } from "../../../../lib/bytes/source.ts";
import { biasOf, codeOf, debugSectionsOf } from "../../../../lib/dso/debug_sections.ts";
import { declarationOf } from "../../../../lib/dwarf/data/declarations.ts";
import { Dwarf } from "../../../../lib/dwarf/dwarf.ts";
import { findLine } from "../../../../lib/dwarf/lines/search.ts";
import { VariablesByAddress } from "../../../../lib/dwarf/data/variables.ts";
import { treeOf } from "../../../../lib/dwarf/die/tree.ts";
import { Elf } from "../../../../lib/elf/elf.ts";
import { built, RECORDED, recordedFrames } from "../../../dwarf/expected.ts";
import { elfRegions } from "../../mutate.ts";

const COMPANIONS = { "dwz": ".shared", "split": "-main.dwo", "package": ".dwp" };

/** Each fixture, and each once more with the file that it refers to as the one that is changed. */
export function seeds() {
  return RECORDED.flatMap((name) => {
    const suffix = COMPANIONS[name.split("-")[0]];
    const files = [name, ...suffix ? [name + suffix] : []].map((each) => Deno.readFileSync(built(each)));
    const addresses = BigUint64Array.from(
      recordedFrames(name).filter((_, index) => index % 3 === 0),
      (each) => each.address,
    );
    return files.map((bytes, changed) => ({
      bytes,
      regions: elfRegions(bytes, /debug/),
      files,
      changed,
      addresses,
    }));
  });
}

export function walk(bytes, { files, changed, addresses }) {
  const [elf, companion] = files.with(changed, bytes).map((each) => new Elf(memorySource(each)));
  const sections = companion && debugSectionsOf(companion, []);
  const dwarf = new Dwarf({
    ...debugSectionsOf(elf, []),
    code: codeOf(elf),
    bias: biasOf(elf),
    findSupplementary: () => sections,
    findPackage: (accept) => companion?.section(".debug_cu_index") && accept(sections),
    findObject: (_name, _directory, accept) => sections && accept(sections),
  }, []);
  const table = dwarf.frames(addresses);
  table.innermost.forEach((innermost, index) => {
    for (let frame = innermost; frame >= 0; frame = table.caller(frame)) {
      table.strings.text(table.name(frame));
      table.strings.text(table.file(frame));
      if (index % 8 === 0) declarationOf(dwarf, addresses[index], table.entry(frame));
    }
  });
  findLine(dwarf, "steps.h", 10);
  const sink = elf.symbols().find(({ name }) => name === "sink");
  new VariablesByAddress(treeOf(dwarf), biasOf(elf)).at(sink?.address ?? 0n);
}
