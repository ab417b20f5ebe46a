/** BTF_KIND_*, in the order of their numbers. Type 0 is `void`. */
// deno-fmt-ignore
export const KIND_NAMES = [
  "void", "int", "ptr", "array", "struct", "union", "enum", "fwd", "typedef", "volatile", "const", "restrict",
  "func", "func_proto", "var", "datasec", "float", "decl_tag", "type_tag", "enum64", "loc_param", "loc_proto",
  "locsec",
] as const;

/** BTF_KIND_* in lower case. A kind from a later kernel, whose size the file describes, is `unknown`. */
export type BtfKind = typeof KIND_NAMES[number] | "unknown";

export const VOID = 0;
export const INT = 1;
export const PTR = 2;
export const ARRAY = 3;
export const STRUCT = 4;
export const UNION = 5;
export const ENUM = 6;
export const FWD = 7;
export const TYPEDEF = 8;
export const VOLATILE = 9;
export const CONST = 10;
export const RESTRICT = 11;
export const FUNC = 12;
export const FUNC_PROTO = 13;
export const VAR = 14;
export const DATASEC = 15;
export const FLOAT = 16;
export const DECL_TAG = 17;
export const TYPE_TAG = 18;
export const ENUM64 = 19;
export const LOC_PROTO = 21;
export const LOCSEC = 22;

/** struct btf_type is name_off, info, and size or type. */
export const HEAD_WORDS = 3;

/** By kind: the 32-bit words that follow struct btf_type once, and those that follow for each of vlen items. */
export const EXTRA_WORDS = [0, 1, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0];
export const ITEM_WORDS = [0, 0, 0, 0, 3, 3, 2, 0, 0, 0, 0, 0, 0, 2, 0, 3, 0, 0, 0, 3, 1, 1, 3];

export const LINKAGES = ["static", "global", "extern"] as const;

export function isComposite(kind: number): boolean {
  return kind === STRUCT || kind === UNION;
}

export function isEnum(kind: number): boolean {
  return kind === ENUM || kind === ENUM64;
}

export function isQualifier(kind: number): boolean {
  return kind === CONST || kind === VOLATILE || kind === RESTRICT || kind === TYPE_TAG;
}

/** Whether the third word of struct btf_type is a type id. */
export function refersToType(kind: number): boolean {
  return kind === PTR || (kind >= TYPEDEF && kind <= VAR) || kind === DECL_TAG || kind === TYPE_TAG;
}

/** The value of an enumerator of an ENUM64. */
export function wideValue(low: number, high: number, isSigned: boolean): bigint {
  return (BigInt(isSigned ? high | 0 : high) << 32n) | BigInt(low);
}
