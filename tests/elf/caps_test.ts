import assert from "node:assert/strict";
import { memorySource } from "../../lib/bytes/source.ts";
import { Elf } from "../../lib/elf/elf.ts";
import { elfBytes } from "../support/elf_bytes.ts";
import { refusal } from "../support/errors.ts";

/** A file with one table of `count` entries of 24 bytes, which fails the test if that table is read. */
function withTable(type, count) {
  const sections = [{ name: ".table", type, size: 24 * count, link: 2 }];
  const start = memorySource(elfBytes({ sections }));
  const read = (offset, length) => {
    assert(length <= start.size, `${length} bytes were read`);
    return start.read(offset, length);
  };
  return new Elf({ ...start, size: 2 ** 31, read });
}

Deno.test("a table over its cap is refused before it is read", () => {
  const [SYMTAB, RELA] = [2, 4];
  assert.throws(() => withTable(RELA, 5_000_001).relocations(), refusal("limit", /records limit/));
  assert.throws(() => withTable(SYMTAB, 50_000_001).symbols(), refusal("limit", /symbols limit/));
});
