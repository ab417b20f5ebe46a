import { printsAsSummary } from "../bytes/summary.ts";
import type { Btf } from "./btf.ts";
import { declaration } from "./c_name.ts";
import { type BtfValue, decodeValue } from "./decode.ts";
import { encodeValue } from "./encode.ts";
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
import { type BtfLayout, layoutOf } from "./layout.ts";
import { sizeOf } from "./table/size.ts";
import type { TypeTable } from "./table/table.ts";
import { memberAt, memberNamed } from "./type_parts.ts";

/** A member of a struct or union. */
export interface BtfMember {
  /** Empty for an anonymous struct or union, and for padding. */
  readonly name: string;
  readonly type: BtfType;
  /** The byte in which it starts. */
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
 * One BTF type of any kind. Whatever does not apply to its kind is empty or null: an `int` has no `members()`.
 *
 * @example
 * openBtf("/sys/kernel/btf/vmlinux").type("struct task_struct").member("pid")
 */
export class BtfType {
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

  /** The name without a keyword such as `struct`; empty for an anonymous type. */
  get name(): string {
    return this.#table.name(this.id);
  }

  /** Bytes of a value; null for `void`, functions and forward declarations. */
  get size(): number | null {
    return sizeOf(this.#table, this.id, this.#btf.pointerSize);
  }

  /**
   * The type that this one is built on: a pointer's pointee, an array's element, what a typedef, qualifier or
   * tag applies to, a `func_proto`'s return type, or a `func`'s prototype. Null for other kinds.
   */
  get target(): BtfType | null {
    return refersToType(this.#kind) || this.#kind === ARRAY ? this.#at(this.#table.target(this.id)) : null;
  }

  /** The type behind typedefs and qualifiers; itself if there are none. */
  get resolved(): BtfType {
    return this.#at(this.#table.resolve(this.id));
  }

  /** An array's number of elements. */
  get length(): number | null {
    return this.#kind === ARRAY ? this.#table.arrayLength(this.id) : null;
  }

  /** Whether it is a signed integer or enum. */
  get isSigned(): boolean {
    return this.#table.isSigned(this.id);
  }

  /** The linkage of a `func` or `var`; null for other kinds. */
  get linkage(): "static" | "global" | "extern" | null {
    if (this.#kind === FUNC) return LINKAGES[this.#table.count(this.id)] ?? null;
    return this.#kind === VAR ? LINKAGES[this.#table.word(this.id, 3)] ?? null : null;
  }

  /** The members of the struct or union that this is, or is a typedef of. */
  members(): readonly BtfMember[] {
    if (!isComposite(this.#kind)) return this.resolved === this ? [] : this.resolved.members();
    return this.#members ??= this.#list((index) => memberAt(this, index));
  }

  /**
   * A member by name, also within anonymous members, with offsets from the start of this type. Dots lead into
   * nested structs. Throws `not-found`.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct task_struct").member("se.vruntime").offset
   */
  member(path: string): BtfMember {
    let member: BtfMember | undefined;
    for (const name of String(path).split(".")) {
      const owner: BtfType = member?.type ?? this;
      const found = memberNamed(owner, name, member?.bitOffset);
      member = found ?? this.#table.fail(`${owner} has no member "${name}"`, "not-found");
    }
    return member!;
  }

  /** Like `member`, but returns undefined if the type has no such member. */
  findMember(path: string): BtfMember | undefined {
    let member: BtfMember | undefined;
    for (const name of String(path).split(".")) {
      member = memberNamed(member?.type ?? this, name, member?.bitOffset);
      if (!member) break;
    }
    return member;
  }

  /**
   * The members of a struct or union in the order of their offsets, with holes and padding; else null.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct sk_buff").layout()?.holes
   */
  layout(): BtfLayout | null {
    return isComposite(this.resolved.#kind) ? layoutOf(this.resolved) : null;
  }

  /** The values of the enum that this is, or is a typedef of. */
  enumerators(): readonly BtfEnumerator[] {
    if (!isEnum(this.#kind)) return this.resolved === this ? [] : this.resolved.enumerators();
    const isWide = this.#kind === ENUM64;
    return this.#enumerators ??= this.#list((index) => {
      const [name, low, high] = this.#item(index, isWide ? 3 : 2);
      const value = isWide ? wideValue(low, high, this.isSigned) : BigInt(this.isSigned ? low | 0 : low);
      return { name: this.#table.string(name), value };
    });
  }

  /** The parameters of a `func` or `func_proto`. */
  parameters(): readonly BtfParameter[] {
    if (this.#kind === FUNC && this.target!.kind === "func_proto") return this.target!.parameters();
    if (this.#kind !== FUNC_PROTO) return [];
    return this.#list((index) => {
      const [name, type] = this.#item(index, 2);
      return { name: this.#table.string(name), type: this.#at(type) };
    });
  }

  /** The entries of a `datasec`. */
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

  /**
   * The value that bytes of this type hold, in the file's byte order. A flexible array at the end takes the
   * bytes that are left.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct udphdr").decode(new Uint8Array([53, 0, 1, 0, 8, 0, 0, 0]))
   */
  decode(bytes: Uint8Array): BtfValue {
    return decodeValue(this, bytes);
  }

  /**
   * The bytes of a value, given as `decode` returns it. What is left out is zero. A number may be text, and
   * any part may be a Uint8Array. A value that does not fit throws `usage`.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct iphdr").encode({ version: 4, ihl: 5 })
   */
  encode(value: BtfValue): Uint8Array {
    return encodeValue(this, value);
  }

  /** The C declaration of a variable of this type with the given name, such as `char comm[16]`. */
  declare(name: string): string {
    return declaration(this, name);
  }

  static {
    printsAsSummary(this);
  }

  /** The type as C writes it, such as `const struct file *`. */
  toString(): string {
    return declaration(this, "");
  }

  /** @internal A member's type is shown by its name, since types refer to each other without end. */
  toJSON(): unknown {
    return this.toString();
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
