import { ObjscopeError } from "../bytes/error.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import { declaration } from "./c_name.ts";
import { type BtfValue, decodeValue } from "./decode.ts";
import { encodeValue } from "./encode.ts";
import { layoutOf } from "./layout.ts";
import { failIn, isComposite, memberNamed, withoutAliases } from "./parts.ts";
import type {
  BaseClass,
  Enumerator,
  Layout,
  Member,
  Method,
  Parameter,
  TemplateArgument,
  TypeEncoding,
  TypeKind,
  TypeOrigin,
  Variants,
} from "./records.ts";

const pointers = new WeakMap<Type, Type>();

/**
 * A type of C, C++ or Rust, from DWARF or BTF. Where a member does not apply to the kind, it gives null or an
 * empty list: an `int` has no `target` and no `members()`.
 *
 * @example
 * openDso("./server").type("struct request").layout()
 */
export abstract class Type {
  /** What it is, such as `struct`, `ptr` or `typedef`. */
  abstract readonly kind: TypeKind;

  /** The name with its namespaces, and without a keyword such as `struct`. It is empty for an anonymous type. */
  abstract get name(): string;

  /** The size in bytes, or null for `void`, a function, and a declaration whose definition is not found. */
  abstract get size(): number | null;

  /**
   * The type that this one refers to, or null. That is what a pointer points to, an array's element type, the
   * type behind a typedef or qualifier, or a prototype's return type.
   */
  abstract get target(): Type | null;

  /** The file that describes it, with that file's byte order and pointer size. */
  abstract get origin(): TypeOrigin;

  /** The source language, such as `C`, `C++` or `Rust`. BTF counts as C. */
  get language(): string | null {
    return "C";
  }

  /** `struct`, `class`, `union` or `enum` for a type that is declared with one of them, else null. */
  get keyword(): string | null {
    return null;
  }

  /**
   * This type with its typedefs and qualifiers removed: for `const u32`, that is `unsigned int`. In DWARF, a
   * declaration resolves to its definition in another unit or library, if there is one.
   */
  get resolved(): Type {
    return withoutAliases(this);
  }

  /** The number of elements of an array, or null for any other kind. A flexible array has 0. */
  get length(): number | null {
    return null;
  }

  /** Whether it is a signed integer or enum. */
  get isSigned(): boolean {
    return false;
  }

  /** How the bits of an `int` or `float` are read, or null for any other kind. */
  get encoding(): TypeEncoding | null {
    return null;
  }

  /** The alignment in bytes that the source asked for, as with `alignas`. Null if it is the natural one. */
  get alignment(): number | null {
    return null;
  }

  /** The source line that declares it, or null if that is not known. */
  get declaredAt(): { readonly file: string; readonly line: number } | null {
    return null;
  }

  /** The data members of a struct, class or union, without those of its bases. */
  members(): readonly Member[] {
    return [];
  }

  /** The direct bases of a C++ class. */
  bases(): readonly BaseClass[] {
    return [];
  }

  /** The member functions that a C++ class declares, with the vtable slots of the virtual ones. */
  methods(): readonly Method[] {
    return [];
  }

  /** The arguments of a C++ template or of a generic Rust type. */
  templateArguments(): readonly TemplateArgument[] {
    return [];
  }

  /** The cases of a Rust enum with data, or null for any other type. */
  variants(): Variants | null {
    return null;
  }

  /** The named values of an enum. */
  enumerators(): readonly Enumerator[] {
    return [];
  }

  /** The parameters of a function type. */
  parameters(): readonly Parameter[] {
    return [];
  }

  /**
   * The member with this name, which may be inside an anonymous struct or union, or a base that is not virtual.
   * A path such as `se.vruntime` reaches into nested structs. Offsets count from the start of this type. Throws
   * `not-found` if there is none.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct task_struct").member("se.vruntime").offset
   */
  member(path: string): Member {
    let member: Member | undefined;
    for (const name of String(path).split(".")) {
      const owner: Type = member?.type ?? this;
      const found = memberNamed(owner, name, member?.bitOffset);
      member = found ?? failIn(this, `${owner} has no member "${name}"`, "not-found");
    }
    return member!;
  }

  /** The member with this name or dotted path, as `member` finds it, or undefined if there is none. */
  findMember(path: string): Member | undefined {
    let member: Member | undefined;
    for (const name of String(path).split(".")) {
      member = memberNamed(member?.type ?? this, name, member?.bitOffset);
      if (!member) break;
    }
    return member;
  }

  /**
   * The layout of a struct, class or union: its bases and members by offset, its holes and its padding. It is
   * null for any other kind.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct sk_buff").layout()?.holes
   */
  layout(): Layout | null {
    return isComposite(this.resolved) ? layoutOf(this.resolved) : null;
  }

  /** The type of a pointer to this type. */
  pointer(): Type {
    if (!pointers.has(this)) pointers.set(this, new DerivedType("ptr", this, null));
    return pointers.get(this)!;
  }

  /** The type of an array of this type. */
  array(length: number): Type {
    if (Number.isSafeInteger(length) && length >= 0) return new DerivedType("array", this, length);
    throw new ObjscopeError("usage", `Cannot make an array of ${length} elements`);
  }

  /**
   * Decodes bytes as a value of this type, in the file's byte order. A flexible array at the end of a struct
   * takes all the remaining bytes.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct udphdr").decode(new Uint8Array([53, 0, 1, 0, 8, 0, 0, 0]))
   */
  decode(bytes: Uint8Array): BtfValue {
    return decodeValue(this, bytes);
  }

  /**
   * Encodes a value as bytes of this type; it is the reverse of `decode`. Members that are left out become
   * zero. A number may be given as a string, and any part as a Uint8Array. Throws `usage` if the value does
   * not fit.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").type("struct iphdr").encode({ version: 4, ihl: 5 })
   */
  encode(value: BtfValue): Uint8Array {
    return encodeValue(this, value);
  }

  /** The declaration of a variable of this type with the given name, such as `char comm[16]`. */
  declare(name: string): string {
    return declaration(this, name);
  }

  static {
    printsAsSummary(this);
  }

  /** The type as its language writes it, such as `const struct file *`. */
  toString(): string {
    return declaration(this, "");
  }

  /** @internal A member's type is shown by its name, since types refer to each other without end. */
  toJSON(): unknown {
    return this.toString();
  }
}

/** A pointer or array type that no file describes, as a cast or `&` needs. */
class DerivedType extends Type {
  readonly #target: Type;
  readonly #length: number | null;

  constructor(readonly kind: "ptr" | "array", target: Type, length: number | null) {
    super();
    this.#target = target;
    this.#length = length;
  }

  get name(): string {
    return "";
  }

  get size(): number | null {
    if (this.#length === null) return this.origin.pointerSize;
    const { size } = this.#target;
    return size === null ? null : size * this.#length;
  }

  get target(): Type {
    return this.#target;
  }

  get origin(): TypeOrigin {
    return this.#target.origin;
  }

  override get language(): string | null {
    return this.#target.language;
  }

  override get length(): number | null {
    return this.#length;
  }
}
