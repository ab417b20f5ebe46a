// The children of a struct's entry, as the records of the type model.
import type { BaseClass, Member, Method, TemplateArgument, Variants } from "../../ctype/records.ts";
import { DW_AT, DW_TAG } from "../die/codes.ts";
import type { Die } from "../die/die.ts";
import { Scanner } from "../read/scanner.ts";
import type { DwarfTypes } from "./types.ts";

// deno-fmt-ignore
const OP = {
  deref: 0x06, const1u: 0x08, const2u: 0x0a, const4u: 0x0c, constu: 0x10, dup: 0x12, minus: 0x1c, plus_uconst: 0x23,
  lit0: 0x30, lit31: 0x4f,
} as const;

/** Before DWARF 5, a static member is a member that is only declared. */
export function isDataMember(die: Die): boolean {
  return die.tag === DW_TAG.member && !die.flag(DW_AT.declaration) && !die.flag(DW_AT.external);
}

/** The operand of the operation at the scanner, if that pushes or adds an unsigned constant. */
function constantAt(scanner: Scanner): number | undefined {
  const operation = scanner.u8();
  if (operation >= OP.lit0 && operation <= OP.lit31) return operation - OP.lit0;
  if (operation === OP.constu || operation === OP.plus_uconst) return scanner.uleb();
  const size = operation === OP.const1u ? 1 : operation === OP.const2u ? 2 : operation === OP.const4u ? 4 : 0;
  return size === 0 ? undefined : scanner.unsigned(size);
}

/** A constant attribute. DWARF 2 writes it as an expression of one operation. */
function constantOf(die: Die, code: number): number | undefined {
  const block = die.block(code);
  if (!block) return die.number(code);
  const scanner = new Scanner(block, die.unit.scanner.isLittle);
  const value = constantAt(scanner);
  return scanner.at === block.length ? value : undefined;
}

function offsetOf(die: Die): number {
  if (!die.has(DW_AT.data_member_location)) return 0;
  const offset = constantOf(die, DW_AT.data_member_location) ?? die.fail("a member has no fixed offset");
  return offset >= 0 && Number.isSafeInteger(8 * offset) ? offset : die.fail("a member has a bad offset");
}

export function memberOf(die: Die, types: DwarfTypes): Member {
  const type = types.typeOf(die);
  const size = type.size ?? 0;
  const bitSize = die.number(DW_AT.bit_size) || null;
  let bitOffset = die.number(DW_AT.data_bit_offset) ?? 8 * offsetOf(die);
  // The older form counts from the most significant bit of the field's storage, and may be negative.
  const fromTop = die.integer(DW_AT.bit_offset);
  if (fromTop !== undefined) {
    const skipped = Number(BigInt.asIntN(32, fromTop));
    const storageBits = 8 * (die.number(DW_AT.byte_size) ?? size);
    bitOffset += die.unit.scanner.isLittle ? storageBits - skipped - (bitSize ?? 0) : skipped;
  }
  if (!Number.isSafeInteger(bitOffset) || bitOffset < 0 || (bitSize !== null && !(bitSize > 0))) {
    die.fail("a bitfield has a bad offset or width");
  }
  return { name: die.name, type, offset: Math.floor(bitOffset / 8), size, bitOffset, bitSize };
}

export function baseOf(die: Die, types: DwarfTypes): BaseClass {
  const type = types.typeOf(die);
  if (!die.flag(DW_AT.virtuality)) {
    return { type, offset: offsetOf(die), isVirtual: false, vtableOffset: null };
  }
  // The Itanium ABI's expression is: dup, deref, a constant, minus, deref, plus.
  const block = die.block(DW_AT.data_member_location) ?? new Uint8Array();
  const scanner = new Scanner(block, die.unit.scanner.isLittle);
  const distance = scanner.u8() === OP.dup && scanner.u8() === OP.deref ? constantAt(scanner) : undefined;
  const isUsual = Number.isSafeInteger(distance) && scanner.u8() === OP.minus;
  return { type, offset: null, isVirtual: true, vtableOffset: isUsual ? -distance! : null };
}

export function methodOf(die: Die, types: DwarfTypes): Method {
  const isVirtual = die.flag(DW_AT.virtuality);
  const slot = isVirtual ? constantOf(die, DW_AT.vtable_elem_location) ?? null : null;
  return { name: die.name, linkageName: die.linkageName ?? null, type: types.typeAt(die), isVirtual, slot };
}

export function templateArgumentsIn(children: readonly Die[], types: DwarfTypes): TemplateArgument[] {
  return children.flatMap((die) => die.tag === DW_TAG.GNU_template_parameter_pack ? die.children() : [die])
    .filter(({ tag }) => tag === DW_TAG.template_type_parameter || tag === DW_TAG.template_value_parameter)
    .map((die) => ({
      name: die.name,
      type: types.typeOf(die),
      value: die.integer(DW_AT.const_value) ?? null,
    }));
}

export function variantsOf(part: Die, types: DwarfTypes): Variants {
  const tag = part.reference(DW_AT.discr);
  const discriminant = tag ? memberOf(tag, types) : null;
  const bits = Math.min(8 * (discriminant?.size ?? 8), 128);
  const cases = part.children().filter(({ tag }) => tag === DW_TAG.variant).flatMap((variant) => {
    const member = variant.children().find(isDataMember);
    const value = variant.integer(DW_AT.discr_value, discriminant?.type.resolved.isSigned) ??
      wideValue(variant, DW_AT.discr_value);
    const selector = value === undefined ? null : BigInt.asUintN(bits, value);
    return member ? [{ ...memberOf(member, types), discriminant: selector }] : [];
  });
  return { discriminant, cases };
}

/** A constant of over 64 bits is written as a block. */
function wideValue(die: Die, code: number): bigint | undefined {
  const bytes = die.block(code)?.subarray(0, 16);
  const ordered = die.unit.scanner.isLittle ? bytes?.toReversed() : bytes;
  return ordered?.reduce((sum, byte) => sum << 8n | BigInt(byte), 0n);
}
