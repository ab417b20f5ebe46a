import type { TypeEncoding, TypeOrigin } from "../ctype/records.ts";
import { Type } from "../ctype/type.ts";
import type { Btf } from "./btf.ts";
import type { TypeStore } from "./store.ts";
import {
  ARRAY,
  type BtfKind,
  DATASEC,
  ENUM64,
  FUNC,
  FUNC_PROTO,
  HEAD_WORDS,
  isComposite,
  isEnum,
  KIND_NAMES,
  LINKAGES,
  refersToType,
  VAR,
  wideValue,
} from "./table/kinds.ts";
import type { BtfLayout } from "./layout.ts";
import { sizeOf } from "./table/size.ts";
import type { TypeTable } from "./table/table.ts";
import { memberAt } from "./type_parts.ts";

const BTF_INT_BOOL = 4 << 24;

/** A member of a struct or union. */
export interface BtfMember {
  /** Empty for an anonymous struct or union, and for padding. */
  readonly name: string;
  readonly type: BtfType;
  /** Bytes from the start of the struct to the byte that holds the member's first bit. */
  readonly offset: number;
  /** The size of its type. */
  readonly size: number;
  /** Bits from the start of the struct. */
  readonly bitOffset: number;
  /** The width of a bitfield, else null. */
  readonly bitSize: number | null;
}

/** A named value of an enum. */
export interface BtfEnumerator {
  readonly name: string;
  readonly value: bigint;
}

/** A function's parameter. A last one of type `void` stands for `...`. */
export interface BtfParameter {
  readonly name: string;
  readonly type: BtfType;
}

/** An entry of a data section. Compilers leave the offsets of globals at 0, for the loader to fill in. */
export interface BtfVariable {
  readonly name: string;
  /** The `var`, or the `func` of a kfunc. */
  readonly type: BtfType;
  readonly offset: number;
  readonly size: number;
}

/**
 * One BTF type, of any kind. Where a member does not apply to the kind, it gives null or an empty list: an
 * `int` has no `target` and no `members()`.
 *
 * @example
 * openBtf("/sys/kernel/btf/vmlinux").type("struct task_struct").member("pid")
 */
export class BtfType extends Type {
  /** The type's number in its BTF. 0 is `void`. */
  readonly id: number;
  readonly kind: BtfKind;
  readonly #btf: Btf;
  readonly #store: TypeStore;
  readonly #table: TypeTable;
  readonly #kind: number;
  #members?: readonly BtfMember[];
  #enumerators?: readonly BtfEnumerator[];

  /** @internal */
  constructor(btf: Btf, store: TypeStore, id: number) {
    super();
    this.#btf = btf;
    this.#store = store;
    this.#table = store.table;
    this.#kind = store.table.kind(id);
    this.id = id;
    this.kind = KIND_NAMES[this.#kind] ?? "unknown";
  }

  /** The BTF that defines this type. For a kernel type that was found through a module, it is the kernel's. */
  get btf(): Btf {
    return this.#btf;
  }

  /** The file that describes it, with that file's byte order and pointer size. */
  get origin(): TypeOrigin {
    return this.#store.origin;
  }

  /** `struct`, `union` or `enum` for a type that is declared with one of them, else null. */
  override get keyword(): string | null {
    if (this.kind === "fwd") return this.#table.flag(this.id) ? "union" : "struct";
    return isEnum(this.#kind) ? "enum" : isComposite(this.#kind) ? this.kind : null;
  }

  /** How the bits of an `int` or `float` are read, or null for any other kind. */
  override get encoding(): TypeEncoding | null {
    if (this.kind !== "int") return this.kind === "float" ? "float" : null;
    if (this.#table.word(this.id, 3) & BTF_INT_BOOL) return "bool";
    return this.size === 1 ? "character" : "integer";
  }

  /** The name without a keyword such as `struct`. It is empty for an anonymous type. */
  get name(): string {
    return this.#table.name(this.id);
  }

  /** The size in bytes, or null for `void`, functions and forward declarations. */
  get size(): number | null {
    return sizeOf(this.#table, this.id, this.#btf.pointerSize);
  }

  /**
   * The type that this one refers to, or null. That is what a pointer points to, an array's element type, the
   * type behind a typedef, qualifier or tag, a prototype's return type, or a `func`'s prototype.
   */
  get target(): BtfType | null {
    return refersToType(this.#kind) || this.#kind === ARRAY ? this.#at(this.#table.target(this.id)) : null;
  }

  /** This type with its typedefs and qualifiers removed: for `const u32`, that is `unsigned int`. */
  override get resolved(): BtfType {
    return this.#at(this.#table.resolve(this.id));
  }

  /** The number of elements of an array, or null for any other kind. */
  override get length(): number | null {
    return this.#kind === ARRAY ? this.#table.arrayLength(this.id) : null;
  }

  /** Whether it is a signed integer or enum. */
  override get isSigned(): boolean {
    return this.#table.isSigned(this.id);
  }

  /** The linkage of a `func` or `var`, or null for any other kind. */
  get linkage(): "static" | "global" | "extern" | null {
    if (this.#kind === FUNC) return LINKAGES[this.#table.count(this.id)] ?? null;
    return this.#kind === VAR ? LINKAGES[this.#table.word(this.id, 3)] ?? null : null;
  }

  /** The members of a struct or union. A typedef gives the members of the type behind it. */
  override members(): readonly BtfMember[] {
    if (!isComposite(this.#kind)) return this.resolved === this ? [] : this.resolved.members();
    return this.#members ??= this.#list((index) => memberAt(this, index));
  }

  /**
   * The member with this name, which may be inside an anonymous struct or union. A path such as `se.vruntime`
   * reaches into nested structs. Offsets count from the start of this type. Throws `not-found` if there is
   * none.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct task_struct").member("se.vruntime").offset
   */
  override member(path: string): BtfMember {
    return super.member(path) as BtfMember;
  }

  /** The member with this name or dotted path, as `member` finds it, or undefined if there is none. */
  override findMember(path: string): BtfMember | undefined {
    return super.findMember(path) as BtfMember | undefined;
  }

  /**
   * The layout of a struct or union: its members by offset, its holes and its padding. It is null for any
   * other kind.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct sk_buff").layout()?.holes
   */
  override layout(): BtfLayout | null {
    return super.layout() as BtfLayout | null;
  }

  /** The named values of an enum. A typedef gives the values of the type behind it. */
  override enumerators(): readonly BtfEnumerator[] {
    if (!isEnum(this.#kind)) return this.resolved === this ? [] : this.resolved.enumerators();
    const isWide = this.#kind === ENUM64;
    return this.#enumerators ??= this.#list((index) => {
      const [name, low, high] = this.#item(index, isWide ? 3 : 2);
      const value = isWide ? wideValue(low, high, this.isSigned) : BigInt(this.isSigned ? low | 0 : low);
      return { name: this.#table.string(name), value };
    });
  }

  /** The parameters of a `func` or `func_proto`. */
  override parameters(): readonly BtfParameter[] {
    if (this.#kind === FUNC && this.target!.kind === "func_proto") return this.target!.parameters();
    if (this.#kind !== FUNC_PROTO) return [];
    return this.#list((index) => {
      const [name, type] = this.#item(index, 2);
      return { name: this.#table.string(name), type: this.#at(type) };
    });
  }

  /** The variables of a `datasec`, with their offsets and sizes. */
  variables(): readonly BtfVariable[] {
    if (this.#kind !== DATASEC) return [];
    return this.#list((index) => {
      const [id, offset, size] = this.#item(index, 3);
      const type = this.#at(id);
      return { name: type.name, type, offset, size };
    });
  }

  /** The texts of the `decl_tag`s on this type itself, such as `bpf_kfunc`. */
  tags(): string[] {
    return this.#store.tagsOf(this.id);
  }

  #at(id: number): BtfType {
    return this.#store.typeAt(id);
  }

  #list<T>(read: (index: number) => T): T[] {
    return Array.from({ length: this.#table.count(this.id) }, (_, index) => read(index));
  }

  #item(index: number, words: number): number[] {
    const item = [];
    for (let at = 0; at < words; at++) item.push(this.#table.word(this.id, HEAD_WORDS + index * words + at));
    return item;
  }
}
