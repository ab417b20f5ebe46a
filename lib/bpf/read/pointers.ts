import { viewOf } from "../../bytes/source.ts";
import type { Section } from "../../elf/sections.ts";
import type { ObjectFile } from "./object_file.ts";

/** A pointer in initialized data, with the function or variable that it points to. */
export interface DataPointer {
  readonly offset: number;
  readonly name: string;
}

/** The relocated pointers of a section, in the order of their offsets. */
export function pointersOf(file: ObjectFile, section: Section, bytes: Uint8Array): DataPointer[] {
  const view = viewOf(bytes);
  const pointers: DataPointer[] = [];
  file.forEachRelocation(section, (offset, symbol, addend) => {
    if (offset + 8 > bytes.length) return;
    // A static target is given as its section and a distance.
    const distance = Number(view.getBigUint64(offset, file.elf.byteOrder === "little")) + addend;
    const target = symbol.type === "SECTION" ? file.symbolCovering(symbol.sectionIndex, distance) : symbol;
    pointers.push({ offset, name: (target ?? symbol).name });
  });
  return pointers.sort((a, b) => a.offset - b.offset);
}
