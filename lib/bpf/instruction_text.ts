import { decodeText } from "../bytes/text.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { formatOf } from "./instruction_formats.ts";
import type { Slots } from "./slots.ts";

const [A, D, H, J, L, O, S, W, X, Z] = Array.from("ADHJLOSWXZ", (letter) => letter.charCodeAt(0));
const PLUS = 0x2b;
const MINUS = 0x2d;
/** More than any format with its fields filled in. */
const LONGEST_TEXT_BYTES = 96;

/** Writes one instruction as the kernel's verifier prints it, such as `(b7) r1 = 1`. */
export function writeInstruction(out: ByteWriter, slots: Slots, index: number): void {
  const format = formatOf(slots, index);
  out.reserve(LONGEST_TEXT_BYTES);
  const { buffer } = out;
  let at = out.length;
  for (let position = 0; position < format.length; position++) {
    const letter = format[position];
    if (letter < A || letter > Z) {
      buffer[at++] = letter;
    } else if (letter === X || letter === W) {
      out.length = at;
      out.hex64(letter === W ? slots.immediate(index + 1) : 0, slots.immediate(index));
      at = out.length;
    } else {
      const value = fieldOf(slots, index, letter);
      if (value < 0) buffer[at++] = MINUS;
      else if (letter === O || letter === J) buffer[at++] = PLUS;
      at = putDigits(buffer, at, Math.abs(value));
    }
  }
  out.length = at;
}

function fieldOf(slots: Slots, index: number, letter: number): number {
  if (letter === D) return slots.destination(index);
  if (letter === S) return slots.source(index);
  if (letter === O) return slots.offset(index);
  const immediate = slots.immediate(index);
  return letter === H ? immediate >>> 16 : letter === L ? immediate & 0xffff : immediate;
}

/** Stores a number of up to 2^31 in decimal, and returns where it ends. */
export function putDigits(buffer: Uint8Array, start: number, value: number): number {
  let end = start + 1;
  for (let rest = value; rest >= 10; rest = (rest / 10) | 0) end++;
  for (let at = end - 1, rest = value; at >= start; at--, rest = (rest / 10) | 0) {
    buffer[at] = 0x30 + rest % 10;
  }
  return end;
}

export function instructionText(slots: Slots, index: number, scratch = new ByteWriter()): string {
  scratch.length = 0;
  writeInstruction(scratch, slots, index);
  return decodeText(scratch.written());
}
