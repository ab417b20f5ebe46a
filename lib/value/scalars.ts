// Floats, enums and strings, from a cell's bytes.
import { viewOf } from "../bytes/source.ts";
import { decodeText } from "../bytes/text.ts";
import { enumeratorName, withoutAliases } from "../ctype/parts.ts";
import { FLOAT_FORMATS, readBits } from "../ctype/scalar.ts";
import type { Type } from "../ctype/type.ts";
import type { Cell } from "./cell.ts";
import { contentsOf } from "./containers/readers.ts";

const X87_MACHINES = ["EM_X86_64", "EM_386"];
const QUAD_MACHINES = ["EM_AARCH64", "EM_RISCV", "EM_S390", "EM_LOONGARCH", "EM_MIPS", "EM_SPARCV9"];
const PAGE_BYTES = 4096n;

/** The nearest double. Undefined for a format that is not known, such as PowerPC's pair of doubles. */
export function floatOf(bytes: Uint8Array, type: Type, machine: string): number | undefined {
  const { byteOrder } = type.origin;
  if (/bf16|bfloat|decimal/i.test(type.name)) return undefined;
  const format = FLOAT_FORMATS[bytes.length];
  if (format) return viewOf(bytes)[`get${format}`](0, byteOrder === "little");
  const isQuad = bytes.length === 16 && (/128/.test(type.name) || QUAD_MACHINES.includes(machine));
  if (!isQuad && !(bytes.length >= 10 && X87_MACHINES.includes(machine))) return undefined;
  const fractionBits = isQuad ? 112 : 64;
  const bits = readBits({ bytes, byteOrder, start: 0, width: fractionBits + 16 });
  const exponent = Number(bits >> BigInt(fractionBits) & 0x7fffn);
  const sign = bits >> BigInt(fractionBits + 15) ? -1 : 1;
  // x87 stores the bit before the point, which IEEE's quad implies.
  const pointAt = isQuad ? 112 : 63;
  if (exponent === 0x7fff) return BigInt.asUintN(pointAt, bits) === 0n ? sign * Infinity : NaN;
  const significand = BigInt.asUintN(fractionBits, bits) | (isQuad && exponent > 0 ? 1n << 112n : 0n);
  if (significand === 0n) return sign * 0;
  const value = sign * (Number(significand) / 2 ** pointAt) * 2 ** (exponent - 16383);
  // A value beyond a double's range must not pass for infinity or zero.
  return value !== 0 && Number.isFinite(value) ? value : undefined;
}

/** The fewest digits that give the same value back in the float's own size. */
export function floatText(value: number, size: number): string {
  if (Object.is(value, -0)) return "-0";
  const round = size === 4 ? Math.fround : size === 2 ? Math.f16round : undefined;
  for (let digits = 1; round && Number.isFinite(value) && digits < 10; digits++) {
    const short = Number(value.toPrecision(digits));
    if (round(short) === value) return String(short);
  }
  return String(value);
}

/** An enum's name for a value or, if all its values are single bits, those that make it up, as in `A | B`. */
export function enumText(type: Type, value: bigint): string | undefined {
  const name = enumeratorName(type, value);
  if (name !== undefined || value <= 0n) return name;
  const all = type.enumerators();
  if (!all.every((each) => each.value >= 0n && (each.value & each.value - 1n) === 0n)) return undefined;
  const flags = all.filter((each) =>
    (each.value & value) !== 0n && enumeratorName(type, each.value) === each.name
  );
  const isWhole = flags.reduce((sum, each) => sum | each.value, 0n) === value;
  return isWhole ? flags.map((each) => each.name).join(" | ") : undefined;
}

/** Whether arrays of a type, and pointers to it, are meant as text. `uint8_t` and `u8` are not. */
export function isCharacter(declared: Type): boolean {
  for (let type: Type | null = declared, depth = 0; type && depth < 16; type = type.target, depth++) {
    if (/^(wchar|char(8|16|32))_t$/.test(type.name)) return [1, 2, 4].includes(type.size!);
    if (type.kind === "int") return type.name === "char" && type.size === 1;
    if (withoutAliases(type) === type) break;
  }
  return false;
}

export interface Text {
  readonly text: string;
  /** The bytes, if they are not valid in their encoding: the text has lost some of them. */
  readonly invalid?: Uint8Array;
  readonly isCut: boolean;
  /** The whole length in characters of the source's type, if it is known. */
  readonly count?: number;
}

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

function decode(bytes: Uint8Array, unit: Type, isCut: boolean, count?: number): Text {
  const size = unit.size ?? 1;
  if (size === 1) {
    // A cut may fall inside a character.
    for (let dropped = 0; dropped < (isCut ? Math.min(4, bytes.length + 1) : 1); dropped++) {
      try {
        return { text: strictUtf8.decode(bytes.subarray(0, bytes.length - dropped)), isCut, count };
      } catch { /* not UTF-8 */ }
    }
    return { text: decodeText(bytes), invalid: bytes.slice(), isCut, count };
  }
  const view = viewOf(bytes);
  const isLittle = unit.origin.byteOrder === "little";
  let text = "";
  for (let at = 0; at + size <= bytes.length; at += size) {
    const code = size === 2 ? view.getUint16(at, isLittle) : view.getUint32(at, isLittle);
    text += String.fromCodePoint(code <= 0x10ffff ? code : 0xfffd);
  }
  return { text, isCut, count };
}

function terminatorIn(bytes: Uint8Array, size: number): number {
  if (size === 1) return bytes.indexOf(0);
  for (let at = 0; at + size <= bytes.length; at += size) {
    if (bytes.subarray(at, at + size).every((byte) => byte === 0)) return at;
  }
  return -1;
}

/** Up to `most` characters before a NUL. It reads no further than the page that has the NUL. */
function terminated(first: Cell, most: number, count = Infinity): Text {
  const size = first.type.size!;
  const wanted = Math.min(most + 1, count) * size;
  let bytes = new Uint8Array(0);
  for (let step = 256; bytes.length < wanted; step *= 2) {
    const next = first.part(first.type, 8 * bytes.length);
    const inPage = next.address === null
      ? 1
      : Math.ceil(Number(PAGE_BYTES - next.address % PAGE_BYTES) / size);
    let run = next.part(first.type.array(Math.min(inPage, step, (wanted - bytes.length) / size)), 0);
    // A file's section may end anywhere in a page.
    if (next.address !== null && typeof next.scope.memory.read(next.address, run.type.size!) === "string") {
      run = next;
    }
    const part = run.bytes();
    const end = terminatorIn(part, size);
    const length = bytes.length + (end < 0 ? part.length : end);
    const room = length <= bytes.buffer.byteLength ? bytes.buffer : bytes.buffer.transfer(2 * length);
    bytes = new Uint8Array(room, 0, length);
    bytes.set(part.subarray(0, end < 0 ? part.length : end), length - (end < 0 ? part.length : end));
    if (end >= 0) break;
  }
  return decode(bytes.subarray(0, most * size), first.type, bytes.length > most * size);
}

/** The first `most` characters of a character array, a C string or a library's string. Undefined for any other value. */
export function readText(cell: Cell, most: number): Text | undefined {
  const type = cell.type.resolved;
  if (type.kind === "array" || type.kind === "ptr") {
    if (!isCharacter(type.target!) || type.language === "Rust") return undefined;
    return terminated(cell.element(0), most, type.length || Infinity);
  }
  const contents = contentsOf(cell);
  if (contents?.kind !== "text") return undefined;
  const { first, count } = contents;
  if (![1, 2, 4].includes(first.type.size!)) return undefined;
  const bytes = count === 0
    ? new Uint8Array()
    : first.part(first.type.array(Math.min(count, most)), 0).bytes();
  return decode(bytes, first.type, count > most, count);
}

/** The bytes at a pointer or in an array as a C string, whatever their type. */
export function readCString(cell: Cell, unit: Type, most: number): Text {
  return terminated(
    cell.element(0).part(unit, 0),
    most,
    (cell.type.resolved.kind === "array" && cell.type.size) || Infinity,
  );
}
