// What the library reads from an `Elf` beyond its public members. These are functions, so users cannot reach them.
import { Cursor } from "../bytes/cursor.ts";
import { type ByteSource, checkRange, memorySource, sliceSource } from "../bytes/source.ts";
import type { Elf } from "./elf.ts";
import { isCompressed, type Section } from "./sections.ts";

interface ElfInternals {
  readonly source: ByteSource;
  readonly sections: readonly Section[];
}

const internals = new WeakMap<Elf, ElfInternals>();

/** Called by the constructor of `Elf`. */
export function registerElf(elf: Elf, parts: ElfInternals): void {
  internals.set(elf, parts);
}

/** The bytes of the whole file. */
export function elfSource(elf: Elf): ByteSource {
  return internals.get(elf)!.source;
}

/** The size of an address in bytes: 4 or 8. */
export function wordBytesOf(elf: Elf): number {
  return elf.header.bits / 8;
}

/** The section with an index, without the copy of the list that `sections()` makes. */
export function sectionAt(elf: Elf, index: number): Section | undefined {
  return internals.get(elf)!.sections[index];
}

/** A section's content for reads by range. Only a compressed section is held in memory. */
export function sectionSource(elf: Elf, section: Section): ByteSource {
  if (isCompressed(section) || section.type === "NOBITS") {
    return memorySource(elf.sectionData(section), elf.path);
  }
  const source = elfSource(elf);
  checkRange(source, Number(section.fileOffset), section.size, `section ${section.name}`);
  return sliceSource(source, Number(section.fileOffset), section.size);
}

/** A cursor in the file's byte order, whose errors name the file and `section`. */
export function cursorOver(elf: Elf, bytes: Uint8Array, section?: string): Cursor {
  return new Cursor(bytes, elf.byteOrder, { path: elf.path, section });
}

/**
 * How many entries a section has by its header, so that a cap can be checked before the section is read. It is 0
 * for a section that lies outside the file, which the read reports as truncated.
 */
export function statedEntries(elf: Elf, section: Section, entryBytes: number): number {
  const isInFile = Number(section.fileOffset) + section.size <= elfSource(elf).size;
  return isInFile ? Math.floor(section.size / entryBytes) : 0;
}
