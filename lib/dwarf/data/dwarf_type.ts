import { checkDepth, withoutAliases } from "../../ctype/parts.ts";
import type {
  BaseClass,
  Enumerator,
  Member,
  Method,
  Parameter,
  TemplateArgument,
  TypeEncoding,
  TypeKind,
  TypeOrigin,
  Variants,
} from "../../ctype/records.ts";
import { Type } from "../../ctype/type.ts";
import { DW_AT, DW_TAG } from "../die/codes.ts";
import type { Die } from "../die/die.ts";
import { typeEntryOf } from "../die/tree.ts";
import { baseOf, isDataMember, memberOf, methodOf, templateArgumentsIn, variantsOf } from "./members.ts";
import { declaredAt, qualifiedName } from "./names.ts";
import type { DwarfTypes } from "./types.ts";

// deno-fmt-ignore
const KINDS: Readonly<Record<number, TypeKind | undefined>> = {
  [DW_TAG.array_type]: "array", [DW_TAG.class_type]: "struct", [DW_TAG.enumeration_type]: "enum",
  [DW_TAG.pointer_type]: "ptr", [DW_TAG.reference_type]: "ref", [DW_TAG.structure_type]: "struct",
  [DW_TAG.subroutine_type]: "func_proto", [DW_TAG.subprogram]: "func_proto", [DW_TAG.typedef]: "typedef",
  [DW_TAG.template_alias]: "typedef", [DW_TAG.union_type]: "union", [DW_TAG.ptr_to_member_type]: "member_ptr",
  [DW_TAG.const_type]: "const", [DW_TAG.immutable_type]: "const", [DW_TAG.volatile_type]: "volatile",
  [DW_TAG.restrict_type]: "restrict", [DW_TAG.rvalue_reference_type]: "rvalue_ref",
  [DW_TAG.atomic_type]: "atomic", [DW_TAG.base_type]: "int",
};
// deno-fmt-ignore
const KEYWORDS: Readonly<Record<number, string | undefined>> = {
  [DW_TAG.structure_type]: "struct", [DW_TAG.class_type]: "class", [DW_TAG.union_type]: "union",
  [DW_TAG.enumeration_type]: "enum",
};
/** By DW_ATE_*. All others are integers. */
// deno-fmt-ignore
const ENCODINGS: Readonly<Record<number, TypeEncoding | undefined>> = {
  0x02: "bool", 0x03: "complex", 0x04: "float", 0x06: "character", 0x08: "character", 0x10: "character",
};
/** DW_ATE_signed and DW_ATE_signed_char. */
const SIGNED_ENCODINGS = [0x05, 0x06];
const WITHOUT_TARGET = new Set<TypeKind>([
  "void",
  "int",
  "float",
  "struct",
  "union",
  "enum",
  "fwd",
  "unknown",
]);

function kindOf(die: Die): TypeKind {
  // C++ has nullptr_t as an unspecified type, and assemblers give one to a function's result.
  if (die.tag === DW_TAG.unspecified_type) return die.name.includes("nullptr") ? "int" : "void";
  const isOpaque = die.tag !== DW_TAG.enumeration_type || !die.has(DW_AT.byte_size);
  if (KEYWORDS[die.tag] && isOpaque && die.flag(DW_AT.declaration)) return "fwd";
  // rustc describes `()` as an integer of no bytes.
  if (die.tag === DW_TAG.base_type && die.number(DW_AT.byte_size) === 0) return "struct";
  const encoding = die.tag === DW_TAG.base_type && ENCODINGS[die.number(DW_AT.encoding) ?? 0];
  return encoding === "float" || encoding === "complex" ? "float" : KINDS[die.tag] ?? "unknown";
}

/** A type that one entry describes. Its parts are read on first use. */
export class DwarfType extends Type {
  readonly kind: TypeKind;
  readonly #types: DwarfTypes;
  readonly #die: Die;
  /** One entry describes all of an array's dimensions. This type starts at this one. */
  readonly #dimension: number;
  #name?: string;
  #size?: number | null;
  #target?: Type | null;
  #resolved?: Type;
  #isSigned?: boolean;
  #encoding?: TypeEncoding | null;
  #length?: number;
  #members?: readonly Member[];
  #bases?: readonly BaseClass[];
  #enumerators?: readonly Enumerator[];
  #variants?: Variants | null;

  constructor(types: DwarfTypes, die: Die, dimension = 0) {
    super();
    this.kind = kindOf(die);
    this.#types = types;
    this.#die = die;
    this.#dimension = dimension;
  }

  /** The entry behind a type, if that comes from DWARF. */
  static entryOf(type: Type): Die | undefined {
    return #die in type ? type.#die : undefined;
  }

  get name(): string {
    const die = this.#die;
    if (this.kind === "func_proto") return "";
    // A pointer to a member goes by its class.
    return this.#name ??= qualifiedName(
      this.kind === "member_ptr" ? this.#types.follow(die.reference(DW_AT.containing_type) ?? die) : die,
    );
  }

  get size(): number | null {
    return this.#size === undefined ? this.#size = this.#readSize() : this.#size;
  }

  get target(): Type | null {
    if (this.#target !== undefined) return this.#target;
    if (WITHOUT_TARGET.has(this.kind)) return null;
    const hasInner = this.kind === "array" && this.#dimension + 1 < this.#dimensions().length;
    if (hasInner) checkDepth(this.#dimension, this);
    return this.#target = hasInner
      ? new DwarfType(this.#types, this.#die, this.#dimension + 1)
      : this.#types.typeOf(this.#die);
  }

  get origin(): TypeOrigin {
    return this.#types.origin;
  }

  override get language(): string | null {
    return this.#types.languageOf(this.#die);
  }

  override get keyword(): string | null {
    return KEYWORDS[this.#die.tag] ?? null;
  }

  override get resolved(): Type {
    if (this.#resolved) return this.#resolved;
    const type = withoutAliases(this);
    if (type !== this) return this.#resolved = type.resolved;
    return this.#resolved = (this.kind === "fwd" && this.#types.definitionOf(this)) || this;
  }

  override get length(): number | null {
    if (this.kind !== "array") return null;
    return this.#length ??= lengthOf(this.#dimensions()[this.#dimension]);
  }

  override get isSigned(): boolean {
    return this.#isSigned ??= this.#readIsSigned();
  }

  override get encoding(): TypeEncoding | null {
    if (this.kind !== "int" && this.kind !== "float") return null;
    return this.#encoding ??= ENCODINGS[this.#die.number(DW_AT.encoding) ?? 0] ?? "integer";
  }

  override get alignment(): number | null {
    // clang states a member's alignment only on the member.
    const stated = [this.#die, ...this.#parts(DW_TAG.member)].map((die) => die.number(DW_AT.alignment) ?? 0);
    return stated.reduce((most, each) => Math.max(most, each), 0) || null;
  }

  override get declaredAt(): { readonly file: string; readonly line: number } | null {
    return declaredAt(this.#die) ?? null;
  }

  override members(): readonly Member[] {
    if (this.resolved !== this) return this.resolved.members();
    return this.#members ??= this.#parts().filter(isDataMember).map((die) => memberOf(die, this.#types));
  }

  override bases(): readonly BaseClass[] {
    if (this.resolved !== this) return this.resolved.bases();
    return this.#bases ??= this.#parts(DW_TAG.inheritance).map((die) => baseOf(die, this.#types));
  }

  override methods(): readonly Method[] {
    if (this.resolved !== this) return this.resolved.methods();
    return this.#parts(DW_TAG.subprogram).map((die) => methodOf(die, this.#types));
  }

  override templateArguments(): readonly TemplateArgument[] {
    if (this.resolved !== this) return this.resolved.templateArguments();
    return templateArgumentsIn(this.#parts(), this.#types);
  }

  override variants(): Variants | null {
    if (this.resolved !== this) return this.resolved.variants();
    if (this.#variants !== undefined) return this.#variants;
    const [part] = this.#parts(DW_TAG.variant_part);
    return this.#variants = part ? variantsOf(part, this.#types) : null;
  }

  override enumerators(): readonly Enumerator[] {
    if (this.resolved !== this) return this.resolved.enumerators();
    if (this.kind !== "enum") return [];
    const bits = Math.min(8 * (this.size || 8), 128);
    return this.#enumerators ??= this.#die.children().filter(({ tag }) => tag === DW_TAG.enumerator).map(
      (die) => {
        const value = die.integer(DW_AT.const_value) ?? 0n;
        return {
          name: die.name,
          value: this.isSigned ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value),
        };
      },
    );
  }

  override parameters(): readonly Parameter[] {
    if (this.kind !== "func_proto") return [];
    // An out-of-line copy of an inlined function may lack the parameters that it does not use.
    const described = this.#die.reference(DW_AT.abstract_origin) ?? this.#die;
    return described.children()
      .flatMap((die) => die.tag === DW_TAG.GNU_formal_parameter_pack ? die.children() : [die])
      .filter(({ tag }) => tag === DW_TAG.formal_parameter || tag === DW_TAG.unspecified_parameters)
      .map((die) => ({ name: die.name, type: this.#types.typeOf(die) }));
  }

  /** The children of a struct, class or union. */
  #parts(tag?: number): Die[] {
    if (this.kind !== "struct" && this.kind !== "union") return [];
    return this.#die.children().filter((die) => tag === undefined || die.tag === tag);
  }

  #dimensions(): Die[] {
    return this.#die.children().filter(({ tag }) => tag === DW_TAG.subrange_type);
  }

  #readSize(): number | null {
    let type = this.resolved;
    let count = 1;
    for (let depth = 0; type.kind === "array"; type = type.target!.resolved) {
      checkDepth(++depth, this);
      count *= type.length!;
    }
    if (type !== this) {
      const size = type.size === null ? null : count * type.size;
      return size === null || Number.isSafeInteger(8 * size) ? size : this.#die.fail("an array is too large");
    }
    if (this.kind === "void" || this.kind === "func_proto" || this.kind === "fwd") return null;
    const stated = this.#die.number(DW_AT.byte_size);
    if (stated !== undefined) {
      return stated >= 0 && Number.isSafeInteger(8 * stated) ? stated : this.#die.fail("a type is too large");
    }
    if (this.kind === "enum") return this.#underlying()?.size ?? null;
    if (this.kind === "struct" || this.kind === "union" || this.kind === "unknown") return null;
    // A pointer to a member function also holds an adjustment of `this`.
    const isPair = this.kind === "member_ptr" && withoutAliases(this.target!).kind === "func_proto";
    return this.#die.unit.base.header.addressSize * (isPair ? 2 : 1);
  }

  /** The integer type of an enum. */
  #underlying(): Type | undefined {
    const type = typeEntryOf(this.#die) && withoutAliases(this.#types.typeOf(this.#die));
    return type?.kind === "int" ? type : undefined;
  }

  #readIsSigned(): boolean {
    if (this.kind !== "int" && this.kind !== "enum") return false;
    const encoding = this.#die.number(DW_AT.encoding);
    if (encoding !== undefined || this.kind === "int") return SIGNED_ENCODINGS.includes(encoding ?? 0);
    return this.#underlying()?.isSigned ??
      this.#die.children().some((die) => (die.integer(DW_AT.const_value) ?? 0n) < 0n);
  }
}

/** 0 for a flexible array, and for one whose length is known only at run time. */
function lengthOf(dimension: Die | undefined): number {
  const upper = dimension?.integer(DW_AT.upper_bound);
  const count = dimension?.integer(DW_AT.count) ??
    (upper === undefined ? 0n : upper + 1n - (dimension!.integer(DW_AT.lower_bound) ?? 0n));
  // g++ gives an array of no elements the upper bound -1, as an unsigned number.
  const bits = 8 * (dimension?.unit.base.header.addressSize ?? 8);
  return Math.max(0, Number(BigInt.asIntN(bits, count)));
}
