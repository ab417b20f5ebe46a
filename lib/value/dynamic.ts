import { canonicalName } from "../symbol/typed_name.ts";
import { checkDepth } from "../ctype/parts.ts";
import type { Type } from "../ctype/type.ts";
import type { Cell } from "./cell.ts";

const polymorphic = new WeakMap<Type, boolean>();

export function isVtablePointer(name: string): boolean {
  return name.startsWith("_vptr");
}

/** Whether objects of a class start with a vtable pointer. */
function hasVtable(declared: Type, depth = 0): boolean {
  const type = declared.resolved;
  if (!polymorphic.has(type)) {
    checkDepth(depth, type);
    const isOwn = type.members().some(({ name }) => isVtablePointer(name));
    polymorphic.set(
      type,
      isOwn || type.bases().some((base) => base.isVirtual || hasVtable(base.type, depth + 1)),
    );
  }
  return polymorphic.get(type)!;
}

function derivesFrom(type: Type, baseName: string, seen = new Set<Type>()): boolean {
  if (seen.size === seen.add(type.resolved).size) return false;
  checkDepth(seen.size, type);
  return canonicalName(type.resolved.name) === baseName ||
    type.bases().some((base) => derivesFrom(base.type, baseName, seen));
}

/**
 * The whole object that a C++ base is part of, by the Itanium ABI: its vtable pointer leads into the symbol
 * `vtable for X`, just after the distance to the object's start. The cell itself if that tells nothing.
 */
export function wholeObject(cell: Cell): Cell {
  const { type, scope, address } = cell;
  if (address === null || type.language !== "C++" || !hasVtable(type)) return cell;
  const slot = cell.part(type.pointer(), 0);
  if (slot.absence) return cell;
  const vtable = slot.integer();
  const wordBytes = BigInt(type.origin.pointerSize);
  if (vtable < 2n * wordBytes) return cell;
  // A class with no virtual functions points at the very end of its vtable.
  const name = /^vtable for (.*)$/s.exec(scope.symbolAt(vtable - wordBytes)?.name ?? "")?.[1];
  const own = canonicalName(type.resolved.name);
  if (name === undefined || canonicalName(name) === own) return cell;
  const real = scope.classNamed(name, vtable - wordBytes);
  const toTop = cell.at(slot.type, vtable - 2n * wordBytes);
  if (!real || toTop.absence || !derivesFrom(real, own)) return cell;
  return cell.at(real, address + BigInt.asIntN(8 * Number(wordBytes), toTop.integer()));
}
