// From one value to another, as people mean it: `.` and `->` are the same, a smart pointer is a pointer, and a
// container is indexed by what it holds.
import { ObjscopeError } from "../bytes/error.ts";
import { LIMITS } from "../bytes/limits.ts";
import { listed, TypedName } from "../symbol/typed_name.ts";
import { type Route, routeTo, routeToClass, routeToMember } from "../ctype/inheritance.ts";
import { checkDepth, isComposite, isReference } from "../ctype/parts.ts";
import type { Type } from "../ctype/type.ts";
import { Cell, cellsOfValues } from "./cell.ts";
import { chain, type Contents, contiguous } from "./containers/contents.ts";
import { contentsOf, isContainer } from "./containers/readers.ts";
import { isVtablePointer, wholeObject } from "./dynamic.ts";
import { enumText, readText } from "./scalars.ts";

const MOST_HOPS = 16;

export function refuse(cell: Cell, cause: string, code: "usage" | "not-found" = "usage"): never {
  throw new ObjscopeError(code, cause, { path: cell.scope.path });
}

/** One step inward: through a pointer, a reference, a smart pointer, an optional or a wrapper. */
export function inward(cell: Cell): Cell | undefined {
  if (cell.isPointer) return cell.target();
  const contents = contentsOf(cell);
  if (contents?.kind === "pointer") return contents.pointer.target();
  if (contents?.kind !== "single") return undefined;
  return contents.inner ?? refuse(cell, `this ${cell.type} is ${contents.label ?? "empty"}`, "not-found");
}

/** The value behind references, and behind wrappers that are not empty. */
export function unwrapped(outer: Cell): Cell {
  let cell = outer;
  for (let hops = 0; hops < MOST_HOPS; hops++) {
    const { resolved } = cell.type;
    const contents = resolved.kind === "struct" ? contentsOf(cell) : undefined;
    if (isReference(resolved)) cell = cell.target();
    else if (contents?.kind === "single" && contents.inner) cell = contents.inner;
    else if (contents?.kind === "pointer") cell = contents.pointer;
    else break;
  }
  return cell;
}

export function findMember(outer: Cell, name: string): Cell | undefined {
  let cell: Cell | undefined = outer;
  for (let hops = 0; cell && hops < MOST_HOPS; hops++, cell = inward(cell)) {
    if (!isComposite(cell.type.resolved)) continue;
    const found = classMember(cell, name) ?? rustField(cell, name) ?? classMember(wholeObject(cell), name);
    if (found) return found;
  }
  return undefined;
}

const routesOfMembers = new WeakMap<Type, Map<string, Route | undefined>>();

function along(cell: Cell, route: Route): Cell {
  return route.reduce((part, base) => part.base(base), cell);
}

/** A member as C++ finds it: `id` must be in one base only, and `Left::id` says in which. */
function classMember(cell: Cell, name: string): Cell | undefined {
  const type = cell.type.resolved;
  if (type.language !== "C++") return cell.member(name);
  const split = name.lastIndexOf("::");
  if (split > 0) {
    const route = routeToClass(type, name.slice(0, split));
    return route && classMember(along(cell, route), name.slice(split + 2));
  }
  const route = routesOfMembers.getOrInsertComputed(type, () => new Map())
    .getOrInsertComputed(name, () => routeToMember(type, name));
  return route && along(cell, route).member(name);
}

/** C++ lets an object stand for its class before a static member. */
function staticMember(outer: Cell, name: string): Cell | undefined {
  const { type, scope } = innermost(outer);
  if (type.language !== "C++" || !isComposite(type.resolved)) return undefined;
  const classes = new Set([type.resolved]);
  for (const owner of classes) {
    const value = owner.name && scope.findVariable(`::${owner.name}::${name}`, {});
    if (value) return cellsOfValues.get(value);
    if (classes.size < LIMITS.depth) owner.bases().forEach((base) => classes.add(base.type.resolved));
  }
  return undefined;
}

/** Rust writes a tuple's field as `.0`, and an enum's case can be named. */
function rustField(cell: Cell, name: string): Cell | undefined {
  if (/^\d+$/.test(name)) return cell.member(`__${name}`);
  if (!cell.type.variants()?.cases.some((each) => each.name === name)) return undefined;
  const { label, inner } = contentsOf(cell) as Contents & { kind: "single" };
  return label === name
    ? inner ?? cell
    : refuse(cell, `this ${cell.type} is ${label}, not ${name}`, "not-found");
}

export function member(cell: Cell, name: string): Cell {
  return findMember(cell, name) ?? staticMember(cell, name) ?? refuseMember(cell, name);
}

function refuseMember(outer: Cell, name: string): never {
  const cell = innermost(outer);
  if (cell.type.resolved.kind === "fwd") refuse(cell, cell.absence!, "not-found");
  const near = new TypedName(name).nearKeys(fieldNames(cell));
  const hint = near.length > 0 ? `; near matches: ${listed(near)}` : "";
  return refuse(cell, `${cell.type} has no member "${name}"${hint}`, "not-found");
}

/** The object at the end of pointers and wrappers, as its real class. */
export function innermost(outer: Cell): Cell {
  let cell = outer;
  for (let hops = 0, next; hops < MOST_HOPS && (next = inward(cell)); hops++) cell = next;
  return wholeObject(cell);
}

/** The names that `member` takes, inherited ones included. */
export function fieldNames({ type: root }: Cell): string[] {
  const names = new Set<string>();
  const seen = new Set<Type>();
  function add(type: Type, depth: number): void {
    if (seen.size === seen.add(type.resolved).size) return;
    checkDepth(depth, root);
    for (const base of type.bases()) add(base.type, depth + 1);
    for (const { name, type: inner } of type.members()) {
      if (name === "") add(inner, depth + 1);
      else if (!isVtablePointer(name)) names.add(name);
    }
  }
  add(root, 0);
  return [...names];
}

/** An array or container as a list or a map, also through pointers and wrappers. Undefined for anything else. */
export function collectionOf(outer: Cell): Extract<Contents, { kind: "list" | "map" }> | undefined {
  let cell: Cell | undefined = outer;
  for (let hops = 0; cell && hops < MOST_HOPS; hops++, cell = inward(cell)) {
    const { kind, length } = cell.type.resolved;
    if (kind === "array") return contiguous(cell.element(0), length!);
    const contents = contentsOf(cell);
    if (contents?.kind === "text") return contiguous(contents.first, contents.count);
    if (contents?.kind === "list" || contents?.kind === "map") return contents;
  }
  return undefined;
}

/** `cell[key]`: an element, or the value that a map has for a key. */
export function item(outer: Cell, key: bigint | string): Cell {
  const cell = unwrapped(outer);
  const { kind, length, language, target } = cell.type.resolved;
  // C indexes a pointer, and a flexible array has no length to check. Rust looks through a reference.
  const isUnchecked =
    kind === "ptr" && !(language === "Rust" && (isContainer(target!) || target!.kind === "array")) ||
    (kind === "array" && length === 0);
  const collection = isUnchecked
    ? undefined
    : collectionOf(cell) ?? refuse(cell, `Cannot index a ${cell.type}`);
  if (collection?.kind === "map") {
    const found = Iterator.from(collection.entries()).find(([candidate]) => isKey(unwrapped(candidate), key));
    return found?.[1] ??
      refuse(cell, `the map has no key ${typeof key === "string" ? `"${key}"` : key}`, "not-found");
  }
  const index = Number(key);
  if (typeof key === "string" || !Number.isSafeInteger(index)) {
    refuse(cell, `Cannot use "${key}" as an index`);
  }
  if (!collection) return cell.element(index);
  const isInside = index >= 0 && index < (collection.count ?? Infinity);
  const found = isInside &&
    (collection.at?.(index) ?? Iterator.from(collection.items()).drop(index).next().value);
  return found ||
    refuse(cell, `index ${index} is outside its ${collection.count ?? "known"} items`, "not-found");
}

function isKey(cell: Cell, key: bigint | string): boolean {
  if (typeof key === "bigint") return (cell.isInteger || cell.isPointer) && cell.integer() === key;
  if (cell.isInteger) return enumText(cell.type.resolved, cell.integer()) === key;
  const found = readText(cell, Math.min(4 * key.length + 1, LIMITS.valueBytes));
  return found?.text === key && !found.isCut;
}

/** A cast as C does it between integers and pointers, and C++ between classes. Any other type is laid over the same bytes. */
export function cast(outer: Cell, wanted: Type): Cell {
  const cell = isReference(outer.type.resolved) ? outer.target() : outer;
  const type = isReference(wanted.resolved) ? wanted.resolved.target! : wanted;
  const related = asClass(cell, type);
  if (related) return related;
  const result = cell.part(type, 0);
  const isDecayed = result.isPointer && cell.address !== null &&
    ["array", "func_proto"].includes(cell.type.resolved.kind);
  if (isDecayed) return Cell.ofInteger(type, cell.address!, cell.scope);
  const kinds = [cell, result].map((each) =>
    each.isInteger || each.isPointer ? "integer" : each.type.resolved.kind
  );
  if (kinds.includes("float") && kinds.every((kind) => kind === "float" || kind === "integer")) {
    refuse(
      cell,
      `Cannot cast a ${cell.type} to ${type}: convert the number in JavaScript, or cast its address`,
    );
  }
  if (kinds.some((kind) => kind !== "integer")) return result;
  const reason = cell.absence;
  if (reason) return cell.absent(type, reason);
  const value = cell.integer();
  if (type.resolved.encoding === "bool") return Cell.ofInteger(type, BigInt(value !== 0n), cell.scope);
  const moved = cell.isPointer && result.isPointer && value !== 0n &&
    asClass(cell.target(), type.resolved.target!)?.address;
  return Cell.ofInteger(type, moved || value, cell.scope);
}

/** An object as one of its bases, or as a class derived from it. Either may start at another address. */
function asClass(object: Cell, wanted: Type): Cell | undefined {
  const isClass = ({ language, resolved }: Type) => language === "C++" && isComposite(resolved);
  if (!isClass(object.type) || !isClass(wanted)) return undefined;
  const route = (from: Type, { resolved: { name } }: Type) =>
    from.resolved.name === name ? [] : routeTo(from, (base) => base.resolved.name === name, name);
  for (const start of [object, wholeObject(object)]) {
    const upward = route(start.type, wanted);
    if (upward) return along(start, upward).part(wanted, 0);
  }
  const downward = route(wanted, object.type);
  if (!downward) return undefined;
  if (object.address === null || downward.some(({ isVirtual }) => isVirtual)) {
    refuse(object, `Cannot cast a ${object.type} to ${wanted}: nothing tells where the whole object starts`);
  }
  return object.at(
    wanted,
    downward.reduce((address, { offset }) => address - BigInt(offset!), object.address),
  );
}

export function addressOf(outer: Cell): Cell {
  const cell = isReference(outer.type.resolved) ? outer.target() : outer;
  if (cell.address === null || cell.bitSize !== null) {
    refuse(
      cell,
      `this ${cell.type} has no address: ${cell.absence ?? "it is a bitfield, or is not in memory"}`,
      "not-found",
    );
  }
  return Cell.ofInteger(cell.type.pointer(), cell.address, cell.scope);
}

/** The address that a pointer holds or, for any other value, its own. */
function addressIn(outer: Cell): bigint {
  const cell = unwrapped(outer);
  return (cell.isPointer ? cell : addressOf(cell)).integer();
}

export function containerOf(cell: Cell, type: Type, path: string): Cell {
  const address = addressIn(cell);
  if (address === 0n) return cell.absent(type, "unreadable: NULL");
  return cell.at(type, address - BigInt(type.member(path).offset));
}

/** The nodes that a link member leads through, from this one to NULL or back to this one. */
export function* linkedNodes(outer: Cell, follow: (node: Cell) => Cell): Generator<Cell> {
  const start = addressIn(outer);
  const first = unwrapped(outer);
  let node = first.isPointer ? first.target() : first;
  const next = () => {
    const link = follow(node);
    const pointer = link.type.resolved.kind === "ptr" ? link : unwrapped(link);
    // Rust ends a list with None.
    if (!pointer.isPointer && contentsOf(pointer)?.kind === "single") return 0n;
    if (!pointer.isPointer) refuse(pointer, `Cannot follow a ${pointer.type}: expected a pointer`);
    const address = pointer.integer();
    const target = pointer.type.resolved.target!;
    node = node.at(target.kind === "void" ? node.type : target, address);
    return address === start ? 0n : address;
  };
  for (const _ of chain(outer, start, next)) yield node;
}

/** The entries of a list in the kernel's style, whose links are members of the entries: `list_head` or `hlist_head`. */
export function* listEntries(outer: Cell, type: Type, path: string): Generator<Cell> {
  const head = innermost(outer);
  const link = type.member(path);
  const nextAt = BigInt(link.type.member("next").offset);
  const first = head.member("first") ?? member(head, "next");
  const next = (node: bigint) => head.at(first.type, node + nextAt).integer();
  for (const node of chain(head, first.integer(), next, head.address ?? 0n)) {
    yield head.at(type, node - BigInt(link.offset));
  }
}
