// The one model of a C-like type, which BTF and DWARF both fill by extending `Type`. Everything that follows
// from a type is written once here: its layout, its declaration, and decoding and encoding its values.
// `Types` finds types by the names that people type, in any `TypeSource`.
export type { BtfValue } from "./decode.ts";
export type {
  BaseClass,
  Enumerator,
  Hole,
  Layout,
  LayoutMember,
  Member,
  Method,
  Parameter,
  TemplateArgument,
  TypeEncoding,
  TypeKind,
  TypeOrigin,
  Variant,
  Variants,
} from "./records.ts";
export type { Type } from "./type.ts";
export type { EnumeratorMatch, Types } from "./types.ts";
