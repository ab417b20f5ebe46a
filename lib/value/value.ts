import { ObjscopeError } from "../bytes/error.ts";
import { LIMITS } from "../bytes/limits.ts";
import { builtinType } from "../ctype/builtin.ts";
import { Type } from "../ctype/type.ts";
import { ambiguity } from "../symbol/typed_name.ts";
import { Cell, cellsOfValues } from "./cell.ts";
import { type Bounds, describe, type View } from "./describe.ts";
import { wholeObject } from "./dynamic.ts";
import { dereference, followPath } from "./expression.ts";
import * as navigate from "./navigate.ts";
import { plainOf, type PlainValue } from "./plain.ts";
import { floatOf, readCString, readText } from "./scalars.ts";
import type { Storage, ValueScope, VariableOptions } from "./scope.ts";
import { viewText } from "./text.ts";

/** How much of a value `format`, `toJs` and `toJsonValue` read. */
export interface ValueOptions {
  /** How many pointers to follow in a row. C strings, references and smart pointers are always followed. */
  readonly follow?: number;
  /** Levels of nested structs and containers. */
  readonly depth?: number;
  /** Items of each array or container. */
  readonly items?: number;
  /** Characters of each string. */
  readonly characters?: number;
  /** Show the library's containers as the members that they are made of. */
  readonly raw?: boolean;
}

const FOR_ONE_LINE: Bounds = { follow: 0, depth: 3, items: 12, characters: 80, total: 48, raw: false };
const FOR_PEOPLE: Bounds = { follow: 0, depth: 6, items: 50, characters: 200, total: 1000, raw: false };
const FOR_PROGRAMS: Bounds = {
  follow: 0,
  depth: LIMITS.valueDepth,
  items: LIMITS.valuesRead,
  characters: LIMITS.valueBytes / 4,
  total: LIMITS.valuesRead,
  raw: false,
};

function boundsOf(usual: Bounds, options: ValueOptions): Bounds {
  const bounds = { ...usual, raw: options.raw ?? false };
  for (const key of ["follow", "depth", "items", "characters"] as const) {
    const given = options[key];
    if (given === undefined) continue;
    if (!(typeof given === "number" && given >= 0)) {
      throw new ObjscopeError("usage", `Cannot use ${given} as ${key}: expected a number from 0`);
    }
    bounds[key] = Math.floor(Math.min(given, key === "follow" ? LIMITS.valueDepth : FOR_PROGRAMS[key]));
    // Whoever asks for more of one thing does not want it cut by the usual bound on the whole.
    if (given > usual[key] && key !== "characters") {
      bounds.total = Math.max(usual.total, Math.min(100 * given * given, LIMITS.valuesRead));
    }
  }
  if (options.depth === undefined) {
    bounds.depth = Math.min(usual.depth + 2 * bounds.follow, LIMITS.valueDepth);
  }
  return bounds;
}

/** A value of a type, from its place. The library's folders make all their values here. */
export function makeValue(type: Type, storage: Storage, scope: ValueScope): Value {
  return new Value(Cell.of(type, storage, scope));
}

/** The variable of this name. Throws `not-found`, with what is near or missing, if there is none. */
export function variableIn(scope: ValueScope, name: string, options: VariableOptions): Value {
  const value = scope.findVariable(name, options);
  if (value) return value;
  throw new ObjscopeError("not-found", scope.whyNoVariable(name, options), { path: scope.path });
}

/** What a name in a path stands for: a variable, or else an enumerator. */
function operandIn(scope: ValueScope, name: string, options: VariableOptions): Cell {
  const variable = scope.findVariable(name, options);
  if (variable) return cellsOfValues.get(variable);
  const matches = scope.types.findEnumerators(name);
  if (new Set(matches.map(({ value }) => value)).size > 1) {
    throw ambiguity(name, matches.map((each) => `${each.type.name}::${each.name}`), scope.path);
  }
  const [match] = matches;
  return match
    ? Cell.ofInteger(match.type, match.value, scope)
    : cellsOfValues.get(variableIn(scope, name, options));
}

/** The value of a path that starts with a variable, a number or a cast. `local` may supply a frame's variables. */
export function evaluateIn(
  scope: ValueScope,
  path: string,
  options: VariableOptions,
  local?: (name: string) => Value | undefined,
): Value {
  const variable = (name: string) => {
    const own = local?.(name);
    return own ? cellsOfValues.get(own) : operandIn(scope, name, options);
  };
  return new Value(followPath(path, scope, variable));
}

const IDENTIFIER = /^[A-Za-z_]\w*$/;

/**
 * A typed value in a core, a process, a kernel or a file. It is a place, not a copy: memory is read only when
 * a result needs it. A part that cannot be read is shown with the reason, and never as a guess.
 *
 * @example
 * openCore("core.4121").variable("g_head").get("next.name").toJs()
 */
export class Value {
  readonly #cell: Cell;

  /** @internal */
  constructor(cell: Cell) {
    this.#cell = cell;
  }

  /** The declared type. */
  get type(): Type {
    return this.#cell.type;
  }

  /** Where the value is. Null if it is not in memory, as a constant or a value in a register is not. */
  get address(): bigint | null {
    return this.#cell.address;
  }

  /** Why none of the value can be read, such as `optimized out` or `not in the core`. Otherwise null. */
  get reason(): string | null {
    return this.#cell.absence ?? null;
  }

  /**
   * The value at the end of a path of members and indexes, such as `next.name`, `items[2]` or `ages["ann"]`.
   * Pointers, smart pointers and optionals are followed on the way, so `.` and `->` mean the same. Throws
   * `not-found` if there is no such member, index or key.
   *
   * @example
   * openCore("core.4121").variable("g_head").get("next.next.id")
   */
  get(path: string): Value {
    return new Value(this.#follow(this.#cell, path));
  }

  /** The member with this name, as `get` finds it, or undefined if there is none. */
  findMember(name: string): Value | undefined {
    const cell = navigate.findMember(this.#cell, String(name));
    return cell && new Value(cell);
  }

  /** The names of the members, inherited ones included. For a pointer, they are those of what it points to. */
  fields(): string[] {
    return navigate.fieldNames(navigate.innermost(this.#cell));
  }

  /** An element of an array, pointer or container, or the value that a map has for a key. */
  at(key: number | bigint | string): Value {
    if (typeof key === "number" && !Number.isSafeInteger(key)) {
      throw new ObjscopeError("usage", `Cannot use ${key} as an index`);
    }
    return new Value(navigate.item(this.#cell, typeof key === "number" ? BigInt(key) : key));
  }

  /** What a pointer, reference, smart pointer or optional refers to. A C++ object comes as its real class. */
  deref(): Value {
    return new Value(dereference(this.#cell));
  }

  /** The whole C++ object that this base is part of, found through its vtable. Any other value is returned as it is. */
  whole(): Value {
    return new Value(wholeObject(this.#cell));
  }

  /** A pointer to this value. */
  addressOf(): Value {
    return new Value(navigate.addressOf(this.#cell));
  }

  /**
   * The value as another type. Integers and pointers convert as in C. Any other type is laid over the same
   * bytes, which also gives a flexible array its length.
   *
   * @example
   * openCore("core.4121").variable("g_context").cast("struct session *").get("id")
   */
  cast(type: Type | string): Value {
    return new Value(navigate.cast(this.#cell, typeIn(this.#cell.scope, type)));
  }

  /**
   * The struct that has this value, or what this pointer points to, as its member: the kernel's `container_of`.
   *
   * @example
   * openCore("core.4121").variable("g_jobs").get("next").containerOf("struct job", "link")
   */
  containerOf(type: Type | string, member: string): Value {
    return new Value(navigate.containerOf(this.#cell, typeIn(this.#cell.scope, type), member));
  }

  /**
   * The nodes of a linked list that starts with this node or pointer. `link` is the member that leads to the
   * next node. The walk ends at NULL or back at the first node; it throws if the list loops in any other way.
   *
   * @example
   * openCore("core.4121").variable("g_head").list("next").map((node) => node.get("id").toJs()).toArray()
   */
  *list(link: string = "next"): Generator<Value> {
    for (const node of navigate.linkedNodes(this.#cell, (each) => this.#follow(each, link))) {
      yield new Value(node);
    }
  }

  /**
   * The entries of a list in the kernel's style, whose head this is: `list_for_each_entry` for a `list_head`,
   * or its like for an `hlist_head`. `member` is the link within each entry.
   *
   * @example
   * openKernel().variable("init_task").get("tasks").listEntries("struct task_struct", "tasks").toArray()
   */
  *listEntries(type: Type | string, member: string): Generator<Value> {
    for (const entry of navigate.listEntries(this.#cell, typeIn(this.#cell.scope, type), member)) {
      yield new Value(entry);
    }
  }

  /** The number of items of an array, string or container. */
  count(): number {
    return this.#collection().count ?? this.items().reduce((sum) => sum + 1, 0);
  }

  /** The items of an array or container. For a map, they are its values. */
  *items(): Generator<Value> {
    const collection = this.#collection();
    if (collection.kind === "list") { for (const cell of collection.items()) yield new Value(cell); }
    else for (const [, cell] of collection.entries()) yield new Value(cell);
  }

  /** The keys and values of a map. */
  *entries(): Generator<[Value, Value]> {
    const collection = this.#collection();
    if (collection.kind !== "map") {
      navigate.refuse(this.#cell, `Cannot list the keys of a ${this.type}: it is no map`);
    }
    for (const [key, value] of collection.entries()) yield [new Value(key), new Value(value)];
  }

  /** An array or container gives its items. A map gives a key and a value for each entry, as a `Map` does. */
  [Symbol.iterator](): Generator<Value | [Value, Value]> {
    return this.#collection().kind === "map" ? this.entries() : this.items();
  }

  /** An integer, enum, bool or pointer, exactly. */
  toBigInt(): bigint {
    const cell = this.#cell.isInteger ? this.#cell : navigate.unwrapped(this.#cell);
    if (cell.isInteger || cell.isPointer) return cell.integer();
    return navigate.refuse(cell, `Cannot use a ${cell.type} as an integer`);
  }

  /** An integer or float as a number. It throws for an integer past 2^53, which `toBigInt` gives exactly. */
  toNumber(): number {
    const cell = navigate.unwrapped(this.#cell);
    const type = cell.type.resolved;
    const float = type.encoding === "float" ? floatOf(cell.bytes(), type, cell.scope.machine) : undefined;
    const number = float ?? Number(this.toBigInt());
    if (float !== undefined || Number.isSafeInteger(number)) return number;
    return navigate.refuse(cell, `Cannot give ${this.toBigInt()} as a number exactly: use toBigInt()`);
  }

  /** A string of any kind as text. A pointer or array of any other type is read as a C string. */
  toText(): string {
    const cell = navigate.unwrapped(this.#cell);
    const { characters } = FOR_PROGRAMS;
    const isRun = cell.isPointer || cell.type.resolved.kind === "array";
    const isRustReference = cell.isPointer && cell.type.language === "Rust";
    const found = readText(cell, characters) ??
      (isRustReference ? readText(cell.target(), characters) : undefined) ??
      (isRun ? readCString(cell, builtinType("uint8_t", cell.type.origin)!, characters) : undefined);
    if (!found) navigate.refuse(cell, `Cannot use a ${cell.type} as text`);
    return found.isCut ? cell.unavailable("it is longer than the valueBytes limit allows") : found.text;
  }

  /** A copy of the value's bytes. */
  bytes(): Uint8Array {
    return this.#cell.bytes().slice();
  }

  /**
   * The value as plain JavaScript data; `PlainValue` says what each type becomes. It throws `not-found` if none
   * of the value can be read.
   *
   * @example
   * openCore("core.4121").variable("g_head").toJs({ follow: 3 })
   */
  toJs(options?: ValueOptions): PlainValue {
    const view = describe(this.#cell, options ? boundsOf(FOR_PROGRAMS, options) : FOR_PROGRAMS);
    const shown = view.kind === "pointer" && view.target?.kind === "absent" ? view.target : view;
    return shown.kind === "absent" ? this.#cell.unavailable(shown.reason) : plainOf(view, false);
  }

  /**
   * Like `toJs`, in what JSON can hold. An integer is a number, or a decimal string past 2^53, and a pointer is
   * a `"0x..."` string. A value that cannot be read is `{ unavailable: reason }`.
   */
  toJsonValue(options: ValueOptions = {}): PlainValue {
    return plainOf(describe(this.#cell, boundsOf(FOR_PROGRAMS, options)), true);
  }

  /**
   * The value as text for people, in lines of up to `width` columns. It is cut to size unless the options say
   * otherwise. If the value is a pointer, what it points to is shown too. With `name`, it starts `name = `.
   *
   * @example
   * console.log(openCore("core.4121").variable("g_config").format({ follow: 2 }))
   */
  format(options: ValueOptions & { readonly width?: number; readonly name?: string } = {}): string {
    const follow = options.follow ?? Number(this.#cell.isPointer);
    const view: View = describe(this.#cell, boundsOf(FOR_PEOPLE, { ...options, follow }));
    return viewText(view, options.width ?? 100, options.name === undefined ? "" : `${options.name} = `);
  }

  /** The value on one short line. */
  toString(): string {
    return viewText(describe(this.#cell, FOR_ONE_LINE), Infinity);
  }

  /** The number of a numeric value, so that `count + 1` adds. Any other value gives its short line of text. */
  valueOf(): number | bigint | string {
    const view = describe(this.#cell, FOR_ONE_LINE);
    const value = view.kind === "scalar" ? view.value : undefined;
    return typeof value === "number" || typeof value === "bigint" ? value : viewText(view, Infinity);
  }

  /** @internal */
  toJSON(): unknown {
    return this.toJsonValue();
  }

  static {
    cellsOfValues.get = (value) => (value as Value).#cell;
    Object.defineProperty(this.prototype, Symbol.for("Deno.customInspect"), {
      value(this: Value) {
        return this.format();
      },
    });
  }

  #follow(cell: Cell, path: string): Cell {
    if (typeof path === "string" && IDENTIFIER.test(path)) return navigate.member(cell, path);
    return followPath(path, cell.scope, (name) => operandIn(cell.scope, name, {}), cell);
  }

  #collection(): NonNullable<ReturnType<typeof navigate.collectionOf>> {
    const cause = () => `Cannot list the items of a ${this.type}: it is no array or container`;
    return navigate.collectionOf(this.#cell) ?? navigate.refuse(this.#cell, cause());
  }
}

/** A type as a caller may give it: a handle, or a name to look up. */
export function typeIn(scope: ValueScope, type: Type | string): Type {
  return type instanceof Type ? type : scope.types.type(type);
}
