import { decodeText } from "../../bytes/text.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { FIELD, formatOf } from "./formats.ts";
import type { Slots } from "./slots.ts";

const PLUS = 0x2b;
const MINUS = 0x2d;
const ZERO = 0x30;
/** More than any format with its fields filled in. */
export const LONGEST_TEXT_BYTES = 96;

/** Writes one instruction as the verifier prints it, such as `(b7) r1 = 1`, into room that is reserved. */
export function writeInstruction(out: ByteWriter, slots: Slots, index: number): void {
  const format = formatOf(slots, index);
  const { buffer } = out;
  let at = out.length;
  for (let position = 0, end = format.length; position < end; position++) {
    const code = format[position];
    if (code >= 0x20) {
      buffer[at++] = code;
    } else if (code === FIELD.X || code === FIELD.W) {
      out.length = at;
      out.hex64(code === FIELD.W ? slots.immediate(index + 1) : 0, slots.immediate(index));
      at = out.length;
    } else {
      const value = fieldOf(slots, index, code);
      if (value < 0) buffer[at++] = MINUS;
      else if (code === FIELD.O || code === FIELD.J) buffer[at++] = PLUS;
      if (value >= 0 && value < 10) buffer[at++] = ZERO + value;
      else at = putDigits(buffer, at, Math.abs(value));
    }
  }
  out.length = at;
}

function fieldOf(slots: Slots, index: number, code: number): number {
  if (code === FIELD.D) return slots.destination(index);
  if (code === FIELD.S) return slots.source(index);
  if (code === FIELD.O) return slots.offset(index);
  const immediate = slots.immediate(index);
  return code === FIELD.H ? immediate >>> 16 : code === FIELD.L ? immediate & 0xffff : immediate;
}

/** Stores a number of up to 2^31 in decimal, and returns where it ends. */
export function putDigits(buffer: Uint8Array, start: number, value: number): number {
  let end = start + 1;
  for (let bound = 10; value >= bound; bound *= 10) end++;
  for (let at = end - 1, rest = value; at >= start; at--) {
    const digit = rest % 10;
    buffer[at] = ZERO + digit;
    rest = (rest - digit) / 10;
  }
  return end;
}

export function instructionText(slots: Slots, index: number, scratch = new ByteWriter()): string {
  scratch.length = 0;
  writeInstruction(scratch, slots, index);
  return decodeText(scratch.written());
}
