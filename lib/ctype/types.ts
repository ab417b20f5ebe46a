import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit, LIMITS } from "../bytes/limits.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import { builtinType } from "./builtin.ts";
import { canonicalName, isGlob, listed, matcherOf, TypedName } from "../symbol/typed_name.ts";
import type { TypeOrigin } from "./records.ts";
import type { Type } from "./type.ts";

/** The named types of one file in one format. */
export interface TypeSource {
  readonly origin: TypeOrigin;
  /** The types whose `keyOf` is `key`, declarations included. The file is read only as far as the caller goes. */
  withKey(key: string): Iterable<Type>;
  /** Every key. */
  keys(): Iterable<string>;
  /** The definitions whose whole name passes a test. */
  matching(test: (name: string) => boolean): Iterable<Type>;
  /** Every enum, anonymous ones too. */
  enums(): Iterable<Type>;
}

/** An enumerator that was found by name, with its enum. */
export interface EnumeratorMatch {
  readonly name: string;
  readonly value: bigint;
  readonly type: Type;
}

/** Where a `Types` looks. */
export interface TypePlaces {
  /** What messages call them. */
  readonly path: string;
  /** In the order of the search. */
  sources(): Iterable<TypeSource>;
  /** Stands for the CPU when a built-in type is asked for, and no source is at hand. */
  origin(): TypeOrigin;
  /** The damage found so far. */
  warnings?(): string[];
  /** A clause on missing debug information, for the message about a type that is not found. */
  whyIncomplete(): string | undefined;
}

const KEYWORD = /^(struct|class|union|enum)\s+(?:(?:class|struct)\s+)?/i;
const QUALIFIERS = /^(?:(?:const|volatile)\s+)+|(?:\s+(?:const|volatile))+$/g;

/**
 * The types of a binary, a BTF file or an address space, by name. DWARF is searched first, then BTF.
 *
 * @example
 * openTypes("/sys/kernel/btf/vmlinux").findTypes("tcp_*")
 */
export class Types {
  readonly #places: TypePlaces;
  readonly #found = new Map<string, Type>();

  /** @internal */
  constructor(places: TypePlaces) {
    this.#places = places;
  }

  /** The damaged parts and missing files that searches have met so far. */
  get warnings(): string[] {
    return this.#places.warnings?.() ?? [];
  }

  /**
   * The type with this name, such as `task_struct`, `struct sock *`, `char[16]` or `app::Node`. Namespaces and
   * template arguments may be left out if only one type fits. Throws `not-found`, with the near matches, if
   * there is none.
   */
  type(name: string): Type {
    return this.findType(name) ?? this.#refuse(name);
  }

  /** The type with this name, as `type` finds it, or undefined if there is none. */
  findType(name: string): Type | undefined {
    if (typeof name !== "string") throw new ObjscopeError("usage", "Cannot find that type: expected a name");
    checkLimit("typedNameLength", name.length, "the length of a type's name");
    const type = this.#found.get(name) ?? this.#parse(name.trim().replace(QUALIFIERS, ""));
    if (type) this.#found.set(name, type);
    return type;
  }

  /**
   * Every defined type whose name matches a name, a glob or a regular expression. Types that share a name and
   * a layout are listed once.
   *
   * @example
   * openTypes("/sys/kernel/btf/vmlinux").findTypes(/_ops$/).length
   */
  findTypes(pattern: string | RegExp): Type[] {
    const [keyword, rest] = typeof pattern === "string" ? splitKeyword(pattern.trim()) : [undefined, pattern];
    const test = matcherOf(rest);
    const found = new Map<string, Type[]>();
    for (const source of this.#places.sources()) {
      const isName = typeof rest === "string" && !isGlob(rest);
      for (const type of isName ? source.withKey(new TypedName(rest).key) : source.matching(test)) {
        if (type.kind === "fwd" || !hasKeyword(type, keyword) || !test(type.name)) continue;
        const identity = `${type.kind} ${canonicalName(type.name)} ${type.kind === "typedef" || type.size}`;
        const alike = found.get(identity) ?? [];
        if (alike.length < LIMITS.aliases && !alike.some((each) => shapeOf(each) === shapeOf(type))) {
          alike.push(type);
        }
        found.set(identity, alike);
      }
    }
    return [...found.values()].flat();
  }

  /**
   * Every enumerator whose name matches a name, a glob or a regular expression, with its value and its enum.
   *
   * @example
   * openTypes("/sys/kernel/btf/vmlinux").findEnumerators("TCP_ESTABLISHED")
   */
  findEnumerators(pattern: string | RegExp): EnumeratorMatch[] {
    const test = matcherOf(pattern);
    const isScoped = String(pattern).includes("::");
    const found = new Map<string, EnumeratorMatch>();
    for (const source of this.#places.sources()) {
      for (const type of source.enums()) {
        checkInterrupt();
        // An unscoped enum's names also stand in the namespace around it.
        const scopes = isScoped ? [`${type.name}::`, type.name.replace(/[^:]*$/, "")] : [""];
        for (const { name, value } of type.enumerators()) {
          if (!scopes.some((scope) => test(scope + name))) continue;
          found.set(`${type.name} ${name} ${value}`, { name, value, type });
        }
      }
    }
    return [...found.values()];
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `Types of ${this.#places.path}`;
  }

  #parse(text: string): Type | undefined {
    const [, element, dimensions] = /^(.*?[^\]])((?:\[\d*\])+)$/s.exec(text) ?? [];
    if (element) {
      const lengths = dimensions.slice(1, -1).split("][").map(Number);
      return lengths.reduceRight((type, length) => type?.array(length), this.findType(element));
    }
    if (text.endsWith("*")) return this.findType(text.slice(0, -1))?.pointer();
    const builtin = /^(void|(un)?signed|char|short|int|long)( |$)/.test(text) &&
      !/^(un)?signed char$/.test(text);
    // Whether a plain char is signed depends on the CPU, so the file's own is preferred.
    const known = builtin && text !== "char" && builtinType(canonicalName(text), this.#places.origin());
    return known || (this.#named(text) ?? builtinType(canonicalName(text), this.#places.origin()));
  }

  #named(text: string): Type | undefined {
    const [keyword, name] = splitKeyword(text);
    const typed = new TypedName(name);
    const declarations: Type[] = [];
    const choose = (types: Iterable<Type>) => typed.choose(types, (type) => type.name, this.#places.path);
    function* definitions(source: TypeSource): Generator<Type> {
      for (const type of source.withKey(typed.key)) {
        if (!hasKeyword(type, keyword)) continue;
        if (type.kind === "fwd") declarations.push(type);
        else yield type;
      }
    }
    // The program comes first, and its `app::Node` is meant rather than some library's `Node`.
    for (const source of this.#places.sources()) {
      const type = choose(definitions(source));
      if (type) return type;
    }
    return choose(declarations)?.resolved;
  }

  #refuse(text: string): never {
    const typed = new TypedName(splitKeyword(text.trim())[1].replace(/[\s*]+$|\[\d*\]/g, ""));
    const near = [...this.#places.sources()].flatMap((source) =>
      typed.nearKeys(source.keys()).flatMap((key) =>
        Iterator.from(source.withKey(key)).take(4).map(String).toArray()
      )
    );
    const clauses = [
      `no type named "${text}"`,
      near.length > 0 && `near matches: ${listed(near)}`,
      this.#places.whyIncomplete(),
    ];
    throw new ObjscopeError("not-found", clauses.filter(Boolean).join("; "), { path: this.#places.path });
  }
}

/** Tells apart the structs of one name and size that two source files define. */
function shapeOf(type: Type): string {
  const members = type.kind === "typedef" ? [] : unlessUnreachable(() => type.members()) ?? [];
  return members.map(({ name, bitOffset }) => `${name} ${bitOffset}`).join();
}

function splitKeyword(text: string): [keyword: string | undefined, name: string] {
  const [start = "", keyword] = KEYWORD.exec(text) ?? [];
  return [keyword?.toLowerCase(), text.slice(start.length)];
}

/** C++ lets a class be called a struct, and the other way round. */
export function hasKeyword(type: Type, keyword: string | null | undefined): boolean {
  return !keyword || type.keyword?.replace("class", "struct") === keyword.replace("class", "struct");
}
