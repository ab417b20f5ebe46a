import assert from "node:assert/strict";
import { tolerate } from "../../../../lib/bytes/error.ts";
import { diffAbi, measureSize, openElf, toJson } from "../../../../lib/mod.ts";
import { fixture } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

const FILES = ["hello", "library-arm64.so", "library-mips.so", "library-mips64el.o"].map((name) =>
  `elf/${name}`
)
  .concat("abi/library.so", "abi/classes.so").map((name) => Deno.readFileSync(fixture(name)));

export function seeds() {
  return FILES.map((bytes) => ({ bytes, regions: elfRegions(bytes) }));
}

export function walk(bytes) {
  const elf = openElf(bytes);
  tolerate([], () => [elf.versionNeeds(), elf.versionDefinitions()]);
  const { rows } = measureSize(bytes, { by: ["unit", "template"] });
  assert.equal(rows.reduce((sum, { size }) => sum + size, 0), bytes.length);
  if (elf.header.type !== "REL") {
    toJson(diffAbi(FILES.find(({ length }) => length === bytes.length) ?? bytes, bytes));
  }
}
