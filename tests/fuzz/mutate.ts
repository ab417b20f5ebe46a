import { Elf } from "../../lib/elf/elf.ts";
import { memorySource } from "../../lib/bytes/source.ts";
import { cursorOver, wordBytesOf } from "../../lib/elf/internals.ts";
import { seededRandom } from "../support/random.ts";

const EDGES = [
  0n,
  1n,
  2n,
  7n,
  0x7fn,
  0x80n,
  0xffn,
  0x7fffn,
  0xff00n,
  0xffffn,
  0x7fffffffn,
  0x80000000n,
  0xfffffff0n,
]
  .concat([0xffffffffn, 1n << 32n, 1n << 40n, 1n << 53n, 1n << 63n, (1n << 64n) - 8n, (1n << 64n) - 1n]);

/** An ELF file's header, its two header tables and its sections; or only the sections whose names match. */
export function elfRegions(bytes, names) {
  const elf = new Elf(memorySource(bytes));
  const sections = elf.sections().filter(({ type, name }) => type !== "NOBITS" && (names?.test(name) ?? true))
    .map(({ fileOffset, size }) => ({ offset: Number(fileOffset), size }));
  if (names) return sections;
  const word = wordBytesOf(elf);
  const header = cursorOver(elf, bytes).seek(24 + word);
  const segmentTable = { offset: header.amount(word), size: elf.segments().length * (8 + 6 * word) };
  const sectionTable = { offset: header.amount(word), size: elf.sections().length * (16 + 6 * word) };
  const notes = elf.segments().filter(({ type }) => type === "NOTE")
    .map(({ fileOffset, fileSize }) => ({ offset: Number(fileOffset), size: fileSize }));
  // The tables steer everything else, so they are picked as often as all the sections together.
  const tables = [{ offset: 0, size: 64 }, segmentTable, sectionTable, sectionTable];
  return [...sections, ...notes, ...sections.map((_, index) => tables[index % 4]), ...tables];
}

/** A copy with a few fields of its regions changed. The same `caseNumber` gives the same copy. */
export function mutate(bytes, regions, caseNumber) {
  const random = seededRandom(Math.imul(caseNumber, 0x2545f491));
  const pick = (list) => list[random(list.length)];
  const copy = new Uint8Array(bytes);
  for (let edits = 1 + random(4); edits > 0; edits--) {
    const { offset, size } = pick(regions);
    const width = pick([1, 1, 2, 4, 4, 8]);
    // A region's first bytes hold its counts and lengths.
    const inside = random(random(3) ? size : Math.min(size, 48));
    const at = offset + inside - (random(4) ? inside % width : 0);
    if (at + width > copy.length) continue;
    const field = copy.subarray(at, at + width);
    const kind = random(8);
    if (kind === 0) field[random(width)] ^= 1 << random(8);
    else if (kind === 1) field[pick([0, width - 1])] += random(17) - 8;
    else if (kind === 2) copy.copyWithin(at, offset + random(size), offset + random(size));
    else if (kind === 3) field.forEach((_, index) => field[index] = random(256));
    else {
      const value = kind === 4
        ? BigInt(pick([size, inside, random(size + 1), random(64), bytes.length]))
        : pick(EDGES);
      field.forEach((_, index) => field[index] = Number((value >> BigInt(8 * index)) & 0xffn));
      if (random(4) === 0) field.reverse();
    }
  }
  return random(20) === 0 ? copy.subarray(0, random(copy.length)) : copy;
}
