import { ObjscopeError } from "../bytes/error.ts";
import { countAtMost } from "../bytes/tables/search.ts";
import type { Elf } from "../elf/elf.ts";
import { readLayout } from "../elf/header.ts";
import { elfSource } from "../elf/internals.ts";
import { sectionAddresses } from "../elf/placement.ts";
import type { Section } from "../elf/sections.ts";
import { type Claim, withoutOverlaps } from "./ranges.ts";

/** A stretch of link addresses, and the position of its first byte. */
interface Placed {
  readonly address: bigint;
  readonly start: number;
  readonly size: number;
}

/**
 * One line of positions for all that an ELF file takes up. The file's offsets come first. After them comes the
 * memory that the file does not store, such as .bss.
 */
export class FileMap {
  readonly fileSize: number;
  /** The end of the line. */
  readonly end: number;
  /** The positions that are in memory once the file is loaded. */
  readonly loaded: Claim[];
  /** The sections and the ELF headers. */
  readonly sections: Claim[];
  /** Each section's link address, by index. */
  readonly addresses: readonly bigint[];
  #places: Placed[] = [];

  constructor(readonly elf: Elf) {
    const source = elfSource(elf);
    let end = this.fileSize = source.size;
    const stored = (offset: bigint | number, size: number) => {
      const start = Math.min(Number(offset), source.size);
      return { start, end: Math.min(start + size, source.size) };
    };
    const place = (address: bigint, offset: bigint, storedSize: number, memorySize: number) => {
      const range = stored(offset, Math.min(storedSize, memorySize));
      const size = range.end - range.start;
      this.#places.push({ address, start: range.start, size });
      this.#places.push({ address: address + BigInt(size), start: end, size: memorySize - size });
      end += memorySize - size;
    };
    this.addresses = sectionAddresses(elf);
    const loads = elf.segments().filter(({ type }) => type === "LOAD");
    for (const each of loads) place(each.address, each.fileOffset, each.fileSize, each.memorySize);
    for (const each of loads.length > 0 ? [] : elf.sections().filter(({ flags }) => flags.includes("A"))) {
      place(this.addresses[each.index], each.fileOffset, each.type === "NOBITS" ? 0 : each.size, each.size);
    }
    if (!Number.isSafeInteger(end)) {
      throw new ObjscopeError("malformed", "it claims more memory than any machine has", { path: elf.path });
    }
    this.end = end;
    this.#places = this.#places.filter(({ size }) => size > 0).sort((a, b) => Number(a.address - b.address));
    this.loaded = withoutOverlaps(
      this.#places.map(({ start, size }) => ({ start, end: start + size, name: "" })),
    );

    const { segmentTable, sectionTable } = readLayout(source);
    const claimsOf = (section: Section): Claim[] => {
      const { name, type, flags, size, index } = section;
      if (type !== "NOBITS") return type === "NULL" ? [] : [{ ...stored(section.fileOffset, size), name }];
      // .tbss has addresses, but they are those of the next section: each thread gets its own copy elsewhere.
      const takesMemory = flags.includes("A") && (!flags.includes("T") || loads.length === 0);
      return takesMemory ? this.claim(this.addresses[index], size, name) : [];
    };
    this.sections = withoutOverlaps([
      { ...stored(0, elf.header.bits === 64 ? 64 : 52), name: "[ELF header]" },
      {
        ...stored(segmentTable.offset, segmentTable.entryBytes * elf.segments().length),
        name: "[program headers]",
      },
      {
        ...stored(sectionTable.offset, sectionTable.entryBytes * elf.sections().length),
        name: "[section headers]",
      },
      ...elf.sections().flatMap(claimsOf),
    ]);
  }

  /** The positions of a range of link addresses. It is cut where its segment, stored or not, ends. */
  claim(address: bigint, size: number, name: string, owner?: object): Claim[] {
    const index = countAtMost(this.#places.length, (each) => this.#places[each].address, address) - 1;
    const claims = [];
    // A range can run from a segment's stored part into its zero-filled part, which is the next place.
    for (const place of this.#places.slice(Math.max(0, index), index + 2)) {
      const offset = Number(address - place.address);
      const [from, to] = [Math.max(offset, 0), Math.min(offset + size, place.size)];
      if (to > from) claims.push({ start: place.start + from, end: place.start + to, name, owner });
    }
    return claims;
  }
}
