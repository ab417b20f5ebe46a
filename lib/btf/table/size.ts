import { ARRAY, DATASEC, FLOAT, INT, isComposite, isEnum, PTR, VAR } from "./kinds.ts";
import type { TypeTable } from "./table.ts";

/** The bytes that a value of the type takes; null for `void`, functions and forward declarations. */
export function sizeOf(table: TypeTable, typeId: number, pointerSize: number): number | null {
  for (let id = table.resolve(typeId), count = 1, depth = 0;; id = table.resolve(table.target(id))) {
    const kind = table.kind(id);
    if (kind === ARRAY) count *= table.arrayLength(id);
    if (count > 0xffffffff) table.fail(`type ${typeId} is an array of more than 2^32 elements`);
    if (kind === PTR) return count * pointerSize;
    if (kind === INT || kind === FLOAT || kind === DATASEC || isComposite(kind) || isEnum(kind)) {
      return count * table.statedSize(id);
    }
    if (kind !== ARRAY && kind !== VAR) return null;
    table.checkDepth(++depth, typeId);
  }
}
