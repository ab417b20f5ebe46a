import { type DataType, findDataType } from "../../dwarf/data/types.ts";
import type { Elf } from "../../elf/elf.ts";
import { debugSectionsOf } from "../debug_sections.ts";

export type { DataType };

/** A C type by its name, from the DWARF that a small file holds itself. */
export function dataTypeIn(elf: Elf, name: string, warnings: string[]): DataType | undefined {
  return findDataType(debugSectionsOf(elf, warnings), name);
}
