import { unlessUnreachable } from "../bytes/error.ts";
import { canonicalName, hiddenNamespacesOf, keyOf, withoutArguments } from "../symbol/typed_name.ts";
import { checkDepth } from "../ctype/parts.ts";
import { pointeeOf } from "../ctype/paths.ts";
import type { Type } from "../ctype/type.ts";
import type { Cell } from "./cell.ts";
import type { ValueScope } from "./scope.ts";

/** A class's own methods are sought among this many words of its vtable. */
const MOST_SLOTS = 256;

/** By the address of their vtable. Scopes that differ only in their memory share one `Types`. */
const classes = new WeakMap<ValueScope["types"], Map<bigint, Type | undefined>>();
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
  const symbol = scope.symbolAt(vtable - wordBytes);
  const name = /^vtable for (.*?)( \[clone .*\])?$/s.exec(symbol?.name ?? "")?.[1];
  const own = canonicalName(type.resolved.name);
  if (name === undefined || canonicalName(name) === own) return cell;
  const start = vtable - wordBytes - BigInt(symbol!.offset);
  const real = classes.getOrInsertComputed(scope.types, () => new Map()).getOrInsertComputed(
    start,
    () =>
      unlessUnreachable(() =>
        classByMethod(cell.at(slot.type, start), name) ?? classByName(scope, start, name)
      ),
  );
  const toTop = cell.at(slot.type, vtable - 2n * wordBytes);
  if (!real || toTop.absence || !derivesFrom(real, own)) return cell;
  return cell.at(real, address + BigInt.asIntN(8 * Number(wordBytes), toTop.integer()));
}

/**
 * The class that `this` points to in one of the vtable's own methods. A name alone will not do: each source file
 * may have its own `(anonymous namespace)::Impl`, and DWARF spells template arguments unlike the demangler.
 */
function classByMethod(firstSlot: Cell, name: string): Type | undefined {
  const { scope, type } = firstSlot;
  for (let index = 0; index < MOST_SLOTS; index++) {
    const slot = firstSlot.part(type, 8 * index * type.size!);
    if (slot.absence || scope.symbolAt(slot.address!)?.offset !== index * type.size!) break;
    const method = scope.symbolAt(slot.integer())?.name ?? "";
    const isOwn = method.startsWith(`${name}::`) &&
      !withoutArguments(method.slice(name.length + 2)).split("(")[0].includes("::");
    const self = isOwn ? scope.functionTypeAt(slot.integer())?.parameters()[0]?.type : undefined;
    const found = self && pointeeOf(self)?.resolved;
    if (found?.kind === "struct" && keyOf(found.name) === keyOf(name)) return found;
  }
  return undefined;
}

/** For a class whose methods are all inherited, or have no DWARF. */
function classByName(scope: ValueScope, vtable: bigint, name: string): Type | undefined {
  const isPrivate = (text: string) => hiddenNamespacesOf(text).includes("anonymous");
  const isMeant = (type: Type) =>
    canonicalName(type.name) === canonicalName(name) && isPrivate(type.name) === isPrivate(name);
  const [found, other] = isPrivate(name) ? scope.types.findTypes(name) : [scope.classNamed(name, vtable)];
  return found && !other && isMeant(found) ? found : undefined;
}
