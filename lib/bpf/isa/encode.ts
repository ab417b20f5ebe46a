// Single instructions as little-endian bytes, for the code that objscope adds to programs as it loads them.
import { concatBytes } from "../../bytes/source.ts";
import { OPCODE } from "./slots.ts";

/** Whole opcodes. Those that end in NUMBER take the immediate as their operand. */
export const OP = {
  MOVE_NUMBER: 0xb7,
  ADD_NUMBER: 0x07,
  SHIFT_RIGHT_NUMBER: 0x77,
  LOAD_32: 0x61,
  LOAD_64: 0x79,
  STORE_32: 0x63,
  STORE_64: 0x7b,
  STORE_64_NUMBER: 0x7a,
  ATOMIC_ADD_64: 0xdb,
  IF_EQUAL: 0x1d,
  IF_NOT_EQUAL_32_NUMBER: 0x56,
  IF_NOT_EQUAL_NUMBER: 0x55,
  IF_AT_MOST_NUMBER: 0xb5,
  IF_SIGNED_ABOVE_NUMBER: 0x65,
} as const;

export function encode(opcode: number, destination = 0, source = 0, offset = 0, immediate = 0): Uint8Array {
  return new Uint8Array(
    Uint32Array.of(opcode | destination << 8 | source << 12 | offset << 16, immediate).buffer,
  );
}

export function wide(destination: number, source: number, low: number, high = 0): Uint8Array {
  return concatBytes([encode(OPCODE.LOAD_WIDE, destination, source, 0, low), encode(0, 0, 0, 0, high)]);
}

export function call(helper: number): Uint8Array {
  return encode(OPCODE.CALL, 0, 0, 0, helper);
}

export function move(destination: number, source: number): Uint8Array {
  return encode(OPCODE.MOVE, destination, source);
}

export function moveNumber(destination: number, value: number): Uint8Array {
  return encode(OP.MOVE_NUMBER, destination, 0, 0, value);
}

/** `destination = base + offset` */
export function pointTo(destination: number, base: number, offset: number): Uint8Array {
  return concatBytes([move(destination, base), encode(OP.ADD_NUMBER, destination, 0, 0, offset)]);
}

export function leave(value: number): Uint8Array {
  return concatBytes([moveNumber(0, value), encode(OPCODE.EXIT)]);
}

/** Jumps over `skipped` if the condition holds. `operand` is a register or a number, as the opcode says. */
export function skipIf(
  opcode: number,
  register: number,
  operand: number,
  ...skipped: Uint8Array[]
): Uint8Array {
  const body = concatBytes(skipped);
  const [source, immediate] = opcode & 8 ? [operand, 0] : [0, operand];
  return concatBytes([encode(opcode, register, source, body.length / 8, immediate), body]);
}
