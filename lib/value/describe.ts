import { hex } from "../bytes/address.ts";
import { isDamage } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { LIMITS } from "../bytes/limits.ts";
import { canonicalName } from "../symbol/typed_name.ts";
import { isComposite, isEnum, isReference, withoutAliases } from "../ctype/parts.ts";
import type { Type } from "../ctype/type.ts";
import { type Cell, Unavailable } from "./cell.ts";
import { type Contents, contiguous, type List } from "./containers/contents.ts";
import { contentsOf } from "./containers/readers.ts";
import { isVtablePointer, wholeObject } from "./dynamic.ts";
import { memberPointerText } from "./member_pointers.ts";
import { enumText, floatOf, floatText, isCharacter, readText, type Text } from "./scalars.ts";

/** A value as it was read, of bounded size, for printing or for turning into plain data. */
export type View =
  | { readonly kind: "absent"; readonly reason: string }
  /** Left out to keep to a bound. */
  | { readonly kind: "cut" }
  | {
    readonly kind: "scalar";
    readonly value: bigint | number | boolean | string | null;
    readonly text: string;
  }
  | { readonly kind: "bytes"; readonly bytes: Uint8Array; readonly count: number }
  | ({ readonly kind: "text" } & Text)
  | PointerView
  | { readonly kind: "struct"; readonly fields: readonly (readonly [string, View])[] }
  | {
    readonly kind: "list";
    readonly items: readonly View[];
    readonly more: number | null;
    readonly isTuple?: boolean;
  }
  | { readonly kind: "map"; readonly entries: readonly (readonly [View, View])[]; readonly more: number }
  | { readonly kind: "case"; readonly label: string; readonly inner?: View; readonly isOption: boolean };

export interface PointerView {
  readonly kind: "pointer";
  /** Null for a pointer that the optimizer removed. */
  readonly address: bigint | null;
  readonly symbol?: string;
  /** Set if the pointer is declared with a base of this class, or as a Rust `dyn` of a trait that it implements. */
  readonly realClass?: string;
  /** Where the object of `realClass` starts, if the base lies further in. */
  readonly realAddress?: bigint;
  readonly target?: View;
  /** It leads back to a value that is being shown. */
  readonly isCycle?: boolean;
  /** A C string or a smart pointer, which stands for its target. */
  readonly isOwner?: boolean;
}

export interface Bounds {
  /** How many plain pointers to follow, one after another. */
  readonly follow: number;
  /** Levels of nesting. */
  readonly depth: number;
  /** Items of one array or container. */
  readonly items: number;
  /** Characters of one string. */
  readonly characters: number;
  /** Values in all. */
  readonly total: number;
  /** Show containers as the members that they are made of. */
  readonly raw: boolean;
}

const CUT: View = { kind: "cut" };

export function describe(cell: Cell, bounds: Bounds): View {
  return new Describer(bounds).view(cell, 0, bounds.follow);
}

class Describer {
  #left: number;
  /** The objects that enclose the current one, as address and type. */
  readonly #open = new Set<string>();
  /** Within a union any member may be the wrong one, so pointers there are not followed. */
  #unions = 0;

  constructor(readonly bounds: Bounds) {
    this.#left = bounds.total;
  }

  view(cell: Cell, depth: number, follow: number): View {
    if (--this.#left % 4096 === 0) checkInterrupt();
    try {
      return this.#read(cell, depth, follow);
    } catch (error) {
      return absentFor(error);
    }
  }

  #read(cell: Cell, depth: number, follow: number): View {
    const type = cell.type.resolved;
    if (cell.isPointer) return this.#pointer(cell, depth, follow, false);
    if (cell.isInteger) return integerView(cell);
    if (type.kind === "func_proto" && cell.address !== null) return this.#addressView(cell, cell.address);
    if (type.kind === "float") return floatView(cell);
    const reason = cell.absence;
    if (reason) return { kind: "absent", reason };
    if (type.kind === "array") return this.#array(cell, depth, follow);
    const memberText = type.kind === "member_ptr" && !this.bounds.raw ? memberPointerText(cell) : undefined;
    if (memberText) {
      return { kind: "scalar", value: memberText === "NULL" ? null : memberText, text: memberText };
    }
    if (!isComposite(type)) return { kind: "bytes", bytes: cell.bytes().slice(), count: type.size ?? 0 };
    const contents = this.bounds.raw && !type.variants() ? undefined : contentsOf(cell);
    if (contents?.kind === "text") {
      const text = readText(cell, this.bounds.characters);
      if (text) return this.#text(text);
    }
    if (depth >= LIMITS.valueDepth || this.#left < 0) return CUT;
    const identity = identityOf(cell);
    const isOpened = identity !== undefined && this.#open.size < this.#open.add(identity).size;
    try {
      return contents && contents.kind !== "text"
        ? this.#contents(cell, contents, depth, follow)
        : this.#struct(cell, depth, follow);
    } finally {
      if (isOpened) this.#open.delete(identity);
    }
  }

  #text(text: Text): View {
    this.#left -= text.text.length >> 6;
    return { kind: "text", ...text };
  }

  #contents(cell: Cell, contents: Exclude<Contents, { kind: "text" }>, depth: number, follow: number): View {
    if (contents.kind === "pointer") {
      const view = this.#pointer(contents.pointer, depth, follow, true);
      return contents.isDynamic ? { ...view, realClass: String(contents.pointer.type.target) } : view;
    }
    if (contents.kind === "list") return this.#list(contents, depth, follow);
    if (contents.kind === "single") {
      const { label } = contents;
      const inner = contents.inner ? this.#inner(contents.inner, depth, follow) : undefined;
      if (label === undefined) return inner ?? { kind: "scalar", value: null, text: "empty" };
      return {
        kind: "case",
        label,
        inner,
        isOption: cell.type.resolved.name.startsWith("core::option::Option<"),
      };
    }
    if (depth >= this.bounds.depth && contents.count > 0) return CUT;
    const entries: [View, View][] = [];
    try {
      for (const [key, value] of contents.entries()) {
        if (entries.length >= this.bounds.items || this.#left < 0) break;
        entries.push([this.view(key, depth + 1, follow), this.view(value, depth + 1, follow)]);
      }
    } catch (error) {
      return { kind: "map", entries: [...entries, [CUT, absentFor(error)]], more: 0 };
    }
    return { kind: "map", entries, more: contents.count - entries.length };
  }

  /** A wrapper adds no level that people would count, but it must count for something, or it could hold itself. */
  #inner(cell: Cell, depth: number, follow: number): View {
    return this.view(cell, depth + 0.25, follow);
  }

  #list(list: List, depth: number, follow: number): View {
    if (depth >= this.bounds.depth && list.count !== 0) return CUT;
    const items: View[] = [];
    try {
      for (const cell of list.items()) {
        if (items.length >= this.bounds.items || this.#left < 0) {
          return { kind: "list", items, more: list.count === null ? null : list.count - items.length };
        }
        const view = this.view(cell, depth + 1, follow);
        items.push(view);
        // What follows an element that is not in memory is not there either.
        if (
          view.kind === "absent" && list.at && cell.address !== null && cell.absence &&
          items.length < list.count!
        ) {
          if (list.at(items.length).absence) return { kind: "list", items, more: list.count! - items.length };
        }
      }
    } catch (error) {
      items.push(absentFor(error));
    }
    return { kind: "list", items, more: 0 };
  }

  #array(cell: Cell, depth: number, follow: number): View {
    const { target, length } = cell.type.resolved;
    const element = target!.resolved;
    const { items, characters } = this.bounds;
    if (length === 0 && cell.address !== null && element.language !== "Rust") {
      // Only a string says where it ends. The array may also be empty, and be followed by anything.
      return this.#addressView(cell, cell.address);
    }
    if (!cell.gap && length! > 0) {
      const text = readText(cell, characters);
      if (text && !hidesBytes(cell, text, characters)) return this.#text(text);
      if (
        element.size === 1 && element.kind === "int" && element.encoding !== "bool" &&
        (text || !element.isSigned)
      ) {
        const bytes = cell.part(target!.array(Math.min(length!, Math.max(items, characters))), 0).bytes()
          .slice();
        this.#left -= bytes.length >> 6;
        return { kind: "bytes", bytes, count: length! };
      }
    }
    return this.#list(contiguous(cell.element(0), length!), depth, follow);
  }

  #struct(cell: Cell, depth: number, follow: number): View {
    const fields: [string, View][] = [];
    const type = cell.type.resolved;
    if (depth >= this.bounds.depth && type.size! > 0) return CUT;
    this.#addFields(cell, { fields, virtualBases: new Set(), depth, follow }, 0);
    const isTuple = type.language === "Rust" && fields.length > 0 &&
      fields.every(([name], at) => name === `__${at}`);
    return isTuple
      ? { kind: "list", items: fields.map(([, view]) => view), more: 0, isTuple }
      : { kind: "struct", fields };
  }

  /** The members of bases and of anonymous members stand among the object's own. */
  #addFields(cell: Cell, whole: FieldList, nesting: number): void {
    const { fields, virtualBases, depth, follow } = whole;
    const type = cell.type.resolved;
    if (nesting > LIMITS.valueDepth || --this.#left < -LIMITS.freeValues) {
      cell.unavailable("its type is too intricate");
    }
    const inherited: { base: string; field: FieldList["fields"][number] }[] = [];
    for (const base of type.bases()) {
      const { name } = base.type.resolved;
      if (base.isVirtual && virtualBases.size === virtualBases.add(name).size) continue;
      const part = cell.base(base);
      if (part.absence || (!this.bounds.raw && contentsOf(part))) {
        fields.push([name, this.view(part, depth + 1, follow)]);
        continue;
      }
      const start = fields.length;
      this.#addFields(part, whole, nesting + 1);
      for (const field of fields.slice(start)) inherited.push({ base: name, field });
    }
    // A name that the class hides, or that two bases share, is shown as a path would have to spell it.
    for (const [name, alike] of Map.groupBy(inherited, ({ field }) => field[0])) {
      if (alike.length === 1 && !type.members().some((own) => own.name === name)) continue;
      for (const { base, field } of alike) field[0] = `${base}::${name}`;
    }
    this.#unions += Number(type.kind === "union");
    try {
      for (const { name, type: inner, bitOffset, bitSize } of type.members()) {
        const part = cell.part(inner, bitOffset, bitSize);
        if (name === "" && isComposite(inner.resolved)) this.#addFields(part, whole, nesting + 1);
        else if (name !== "" && (this.bounds.raw || !isVtablePointer(name))) {
          fields.push([name, this.view(part, depth + 1, follow)]);
        }
      }
    } finally {
      this.#unions -= Number(type.kind === "union");
    }
  }

  #addressView(cell: Cell, address: bigint): PointerView {
    const symbol = address === 0n ? undefined : cell.scope.symbolAt(address);
    return {
      kind: "pointer",
      address,
      symbol: symbol && symbol.name + (symbol.offset ? `+${hex(symbol.offset)}` : ""),
    };
  }

  #pointer(cell: Cell, depth: number, follow: number, isSmart: boolean): PointerView {
    const type = cell.type.resolved;
    if (cell.gap?.target) {
      return { kind: "pointer", address: null, target: this.view(cell.target(), depth + 1, follow) };
    }
    const address = cell.integer();
    const isRustOwner = type.language === "Rust" && /^(&|alloc::boxed::Box<)/.test(type.name);
    const isText = type.kind === "ptr" && type.language !== "Rust" && isCharacter(type.target!) && !isSmart;
    const isOwner = isSmart || isRustOwner || isText || isReference(type);
    if (address === 0n) return { kind: "pointer", address, isOwner };
    if (isText) return { kind: "pointer", address, isOwner, target: this.#stringAt(cell) };
    const declared = withoutAliases(type.target!);
    const isFollowed = (isOwner || follow > 0) && this.#unions === 0 &&
      !["void", "func_proto"].includes(declared.kind);
    const mayBeBase = declared.language === "C++" && declared.keyword !== null && this.#unions === 0;
    if (!isFollowed && !mayBeBase) return this.#addressView(cell, address);
    const plain = cell.target();
    const target = this.bounds.raw ? plain : wholeObject(plain);
    const realClass = target === plain ? undefined : String(target.type);
    const realAddress = target.address === address ? undefined : target.address ?? undefined;
    const pointer = {
      ...this.#addressView(cell, realAddress ?? address),
      address,
      realClass,
      realAddress,
      isOwner,
    };
    if (isFollowed && this.#open.has(identityOf(target)!)) return { ...pointer, isCycle: true };
    if (!isFollowed || target.type.size === null || this.#left < 0 || depth >= this.bounds.depth) {
      return pointer;
    }
    return { ...pointer, target: this.#inner(target, depth, isOwner ? follow : follow - 1) };
  }

  #stringAt(pointer: Cell): View {
    try {
      return this.#text(readText(pointer, this.#left < 0 ? 0 : this.bounds.characters)!);
    } catch (error) {
      return absentFor(error);
    }
  }
}

interface FieldList {
  readonly fields: [string, View][];
  /** Each virtual base is in the object once, however many of its bases name it. */
  readonly virtualBases: Set<string>;
  readonly depth: number;
  readonly follow: number;
}

/** Two units describe one type twice, so it is told by name. A struct and its first member share an address. */
function identityOf({ address, type }: Cell): string | undefined {
  return address === null ? undefined : `${address} ${nameOf(type.resolved)}`;
}

const names = new WeakMap<Type, string>();

function nameOf(type: Type): string {
  if (!names.has(type)) names.set(type, `${canonicalName(type.name)} ${type.size}`);
  return names.get(type)!;
}

/** Unknown memory and damaged debug information cost only the part that needs them. */
function absentFor(error: unknown): View {
  if (error instanceof Unavailable) return { kind: "absent", reason: error.reason };
  if (isDamage(error)) return { kind: "absent", reason: error.message };
  throw error;
}

/** Whether a `char` array is data rather than a string. What is left after a string's end is not shown. */
function hidesBytes(cell: Cell, { text, invalid }: Text, most: number): boolean {
  const { target, length } = cell.type.resolved;
  if (target!.size !== 1) return false;
  if (text === "") return cell.part(target!.array(Math.min(length!, most)), 0).bytes().some(Boolean);
  // deno-lint-ignore no-control-regex
  return invalid !== undefined || /[\x00-\x06\x0e-\x1a\x1c-\x1f\x7f]/.test(text);
}

function integerView(cell: Cell): View {
  const type = cell.type.resolved;
  const integer = cell.integer();
  const value = (cell.bitSize ?? 8 * type.size!) <= 32 ? Number(integer) : integer;
  const scalar = (value: bigint | number | boolean | string, text = String(value)): View => ({
    kind: "scalar",
    value,
    text,
  });
  if (isEnum(type)) return scalar(enumText(type, integer) ?? value);
  if (type.encoding === "bool" && (integer === 0n || integer === 1n)) return scalar(integer === 1n);
  if (type.language === "Rust" && type.name === "char" && integer <= 0x10ffffn) {
    const letter = String.fromCodePoint(Number(integer));
    return scalar(letter, `'${JSON.stringify(letter).slice(1, -1)}'`);
  }
  const isLetter = isCharacter(cell.type) && integer >= 0x20n && integer < 0x7fn;
  return scalar(value, isLetter ? `${value} '${String.fromCharCode(Number(integer))}'` : String(value));
}

function floatView(cell: Cell): View {
  const type = cell.type.resolved;
  const bytes = cell.bytes();
  const half = bytes.length / 2;
  const parts = type.encoding === "complex" ? [bytes.subarray(0, half), bytes.subarray(half)] : [bytes];
  const views = parts.flatMap((part): View[] => {
    const value = floatOf(part, type, cell.scope.machine);
    return value === undefined ? [] : [{ kind: "scalar", value, text: floatText(value, part.length) }];
  });
  if (views.length < parts.length) return { kind: "bytes", bytes: bytes.slice(), count: bytes.length };
  return views.length === 1
    ? views[0]
    : { kind: "struct", fields: [["real", views[0]], ["imaginary", views[1]]] };
}
