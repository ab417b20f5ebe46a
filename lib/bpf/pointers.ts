import { viewOf } from "../bytes/source.ts";
import type { Section } from "../elf/sections.ts";
import type { ObjectFile } from "./object_file.ts";

/** A pointer in initialized data, with the function or variable that it points to. */
export interface DataPointer {
  readonly offset: number;
  readonly name: string;
}

/** The relocated pointers of a section, in the order of their offsets. */
export function pointersOf(file: ObjectFile, section: Section, bytes: Uint8Array): DataPointer[] {
  const view = viewOf(bytes);
  return file.relocationsOf(section).filter(({ offset }) => offset + 8 <= bytes.length).map(
    ({ offset, symbol, addend }) => {
      if (symbol.type !== "SECTION") return { offset, name: symbol.name };
      // A static target is given as its section and a distance.
      const distance = Number(view.getBigUint64(offset, file.elf.byteOrder === "little")) + addend;
      return { offset, name: file.symbolCovering(symbol.sectionIndex, distance)?.name ?? symbol.name };
    },
  ).sort((a, b) => a.offset - b.offset);
}
