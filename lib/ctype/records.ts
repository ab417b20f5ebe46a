import type { ByteOrder } from "../bytes/cursor.ts";
import type { Type } from "./type.ts";

/**
 * What a type is, in BTF's words. A C++ class and a Rust enum with data are a `struct`; `fwd` is a declaration
 * without members; `ref` is a C++ reference. The kinds from `func` on describe no value, and only BTF has them.
 */
// deno-fmt-ignore
export type TypeKind =
  | "void" | "int" | "float" | "ptr" | "ref" | "rvalue_ref" | "member_ptr" | "array" | "struct" | "union"
  | "enum" | "enum64" | "fwd" | "typedef" | "const" | "volatile" | "restrict" | "atomic" | "func_proto"
  | "func" | "var" | "datasec" | "decl_tag" | "type_tag" | "loc_param" | "loc_proto" | "locsec" | "unknown";

/** How the bits of an `int` or `float` are read. */
export type TypeEncoding = "integer" | "bool" | "character" | "float" | "complex";

/** The file that describes a type, and the facts about its CPU that values depend on. */
export interface TypeOrigin {
  readonly format: "btf" | "dwarf";
  readonly path: string;
  /** The section of that file, if it is an ELF file. */
  readonly section?: string;
  readonly byteOrder: ByteOrder;
  readonly pointerSize: number;
}

/** A data member of a struct, class or union. */
export interface Member {
  /** Empty for an anonymous struct or union, and for padding. */
  readonly name: string;
  readonly type: Type;
  /** The byte in which it starts. */
  readonly offset: number;
  /** The size of its type. */
  readonly size: number;
  /** Bits from the start of the struct. */
  readonly bitOffset: number;
  /** The width of a bitfield, else null. */
  readonly bitSize: number | null;
}

/** A direct base of a C++ class. */
export interface BaseClass {
  readonly type: Type;
  /** Bytes from the start of the class. Null for a virtual base, whose place depends on the whole object. */
  readonly offset: number | null;
  readonly isVirtual: boolean;
  /** For a virtual base: where its offset is kept, in bytes from the address that the vtable pointer holds. */
  readonly vtableOffset: number | null;
}

/** A member function of a C++ class. */
export interface Method {
  readonly name: string;
  /** The mangled name, or null if the compiler gave none. */
  readonly linkageName: string | null;
  /** Its prototype. The first parameter is `this`, unless the function is static. */
  readonly type: Type;
  readonly isVirtual: boolean;
  /** Its index in the vtable. Null unless it is virtual; gcc also gives none for a destructor. */
  readonly slot: number | null;
}

/** One argument of a C++ template or of a generic Rust type. */
export interface TemplateArgument {
  readonly name: string;
  /** The argument itself or, for a constant, the constant's type. */
  readonly type: Type;
  /** The value of a constant argument, else null. */
  readonly value: bigint | null;
}

/** A named value of an enum. */
export interface Enumerator {
  readonly name: string;
  readonly value: bigint;
}

/** A function's parameter. A last one of type `void` stands for `...`. */
export interface Parameter {
  readonly name: string;
  readonly type: Type;
}

/** One case of a Rust enum. Its type is a struct of the case's fields. */
export interface Variant extends Member {
  /** The discriminant's bits for this case. Null for the case that has every value that the others lack. */
  readonly discriminant: bigint | null;
}

/** The cases of a Rust enum with data. */
export interface Variants {
  /** Where the discriminant is kept. Null if there is only one case. */
  readonly discriminant: Member | null;
  readonly cases: readonly Variant[];
}

/** Bits of a struct or union that no member uses. */
export interface Hole {
  /** From the start of the outermost struct. */
  readonly bitOffset: number;
  readonly bitSize: number;
}

/** A member or base class in a layout, with offsets from the start of the outermost struct. */
export interface LayoutMember extends Member {
  /** The unused bits between it and the next member, or the end; else null. */
  readonly hole: Hole | null;
  /** For a member of an anonymous struct or union type, that type's layout; else null. */
  readonly layout: Layout | null;
  /** True for a base class, whose `name` is empty. */
  readonly isBase?: boolean;
}

/** Where each member of a struct or union lies, and what is left unused. */
export interface Layout {
  readonly size: number;
  readonly members: readonly LayoutMember[];
  /** The gaps before and between its own members. */
  readonly holes: readonly Hole[];
  /** The gap at its end, or null. It is null too where virtual bases follow the members. */
  readonly padding: Hole | null;
  /** The virtual bases, direct or inherited, if there are any. They lie after the members. */
  readonly virtualBases?: readonly Type[];
}

/** A Rust type, and the trait for which it has a vtable. */
export interface Implementor {
  readonly type: Type;
  readonly trait: string;
}
