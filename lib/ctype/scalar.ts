import type { ByteOrder } from "../bytes/cursor.ts";
import { LIMITS } from "../bytes/limits.ts";
import { checkDepth, failIn, labelOf } from "./parts.ts";
import type { Type } from "./type.ts";

/** A run of bits in a buffer, numbered as BTF and DWARF do: from the first byte's low end, or high end if big-endian. */
export interface BitField {
  readonly bytes: Uint8Array;
  readonly byteOrder: ByteOrder;
  readonly start: number;
  readonly width: number;
}

/** The widest integer, in bits. */
const WIDEST = 128;

function enclosing({ bytes, byteOrder, start, width }: BitField) {
  const span = bytes.subarray(Math.floor(start / 8), Math.ceil((start + width) / 8));
  const shift = byteOrder === "little" ? start % 8 : span.length * 8 - start % 8 - width;
  const position = (significance: number) =>
    byteOrder === "little" ? significance : span.length - 1 - significance;
  let whole = 0n;
  for (let byte = span.length - 1; byte >= 0; byte--) whole = (whole << 8n) | BigInt(span[position(byte)]);
  return { span, shift: BigInt(shift), position, whole };
}

export function readBits(field: BitField): bigint {
  const { whole, shift } = enclosing(field);
  return BigInt.asUintN(field.width, whole >> shift);
}

export function writeBits(field: BitField, value: bigint): void {
  const { span, shift, position, whole } = enclosing(field);
  const mask = BigInt.asUintN(field.width, -1n) << shift;
  let changed = (whole & ~mask) | ((value << shift) & mask);
  for (let byte = 0; byte < span.length; byte++, changed >>= 8n) {
    span[position(byte)] = Number(changed & 0xffn);
  }
}

/** The bits of an integer, enum or pointer, or of a bitfield of that type. */
export function widthOf(type: Type, bitSize: number | null): number {
  const width = bitSize ?? type.size! * 8;
  return width > 0 && width <= WIDEST ? width : failIn(type, `${labelOf(type)} has ${width} bits`);
}

export function isBoolean(type: Type): boolean {
  return type.encoding === "bool";
}

export function isByte(type: Type): boolean {
  return type.kind === "int" && type.size === 1 && !isBoolean(type);
}

/** By size, the DataView accessor of a float. No file says which format a `long double` has. */
export const FLOAT_FORMATS: Readonly<Record<number, "Float16" | "Float32" | "Float64" | undefined>> = {
  2: "Float16",
  4: "Float32",
  8: "Float64",
};

/** Lets each value cost a step, so that nested unions and arrays of empty structs stay in proportion. */
export function stepCounter(root: Type, byteCount: number): (depth: number) => void {
  const allowed = Math.min(LIMITS.records, LIMITS.freeValues + byteCount * LIMITS.valuesPerByte);
  let steps = 0;
  return (depth) => {
    checkDepth(depth, root);
    if (++steps > allowed) {
      failIn(root, `${labelOf(root)} has over ${allowed} values in ${byteCount} bytes`, "limit");
    }
  };
}
