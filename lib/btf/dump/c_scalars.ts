// Integers, floats and enums, spelled so that a compiler gives each the size that BTF states.
import { hasCType } from "./c_layout.ts";
import { ENUM64, FLOAT, HEAD_WORDS, INT, isEnum, wideValue } from "../table/kinds.ts";
import type { TypeTable } from "../table/table.ts";

const INTEGERS: Record<number, string> = { 1: "char", 2: "short", 4: "int", 8: "long long", 16: "__int128" };
const MACHINE_MODES: Record<number, string> = { 1: "QI", 2: "HI", 4: "SI", 8: "DI" };
const C_INTEGER = /^(?:(?:signed|unsigned|char|short|int|long|__int128)(?: |$)){1,4}$/;

/** The type's own name where it is C's for that size. Rust's `u8` and Arm's `__Poly8_t` are not. */
export function scalarName(table: TypeTable, id: number, pointerSize: number): string {
  const kind = table.kind(id);
  if (kind !== INT && kind !== FLOAT && !isEnum(kind)) return "void";
  const size = table.statedSize(id);
  if (!hasCType(kind, size)) return `struct { unsigned char bytes[${size}]; }`;
  if (kind === FLOAT) return size === 4 ? "float" : "double";
  const name = kind === INT ? table.name(id) : "";
  if (size === 1 && (name === "_Bool" || name === "bool")) return "_Bool";
  if (C_INTEGER.test(name) && sizeByName(name, pointerSize) === size) return name;
  return `${table.isSigned(id) ? "signed" : "unsigned"} ${INTEGERS[size]}`;
}

function sizeByName(name: string, pointerSize: number): number {
  const found = Object.entries(INTEGERS).find(([size, word]) => size !== "4" && name.includes(word));
  return found ? Number(found[0]) : name.includes("long") ? pointerSize : 4;
}

/** The value of the enumerator that starts at word `at`. */
function valueAt(table: TypeTable, id: number, at: number): bigint {
  const low = table.word(id, at + 1);
  if (table.kind(id) === ENUM64) return wideValue(low, table.word(id, at + 2), table.flag(id));
  // Old compilers marked no enum as signed, but extended a small one's sign.
  return BigInt(table.flag(id) || table.statedSize(id) < 4 ? low | 0 : low);
}

export function enumLiteral(table: TypeTable, id: number, at: number): string {
  const value = valueAt(table, id, at);
  if (table.kind(id) !== ENUM64) return String(value);
  // The least value has no literal: its digits alone overflow.
  return value === -(2n ** 63n) ? `${value + 1n}LL - 1` : `${value}${table.flag(id) ? "LL" : "ULL"}`;
}

/** What gives an enum its size, where its values alone would not. */
export function enumAttribute(table: TypeTable, id: number): string {
  const size = table.statedSize(id);
  const isWide = table.kind(id) === ENUM64;
  if (size === 4 && !isWide) return "";
  let [least, most] = [0, 0];
  for (let index = 0; index < table.count(id); index++) {
    const value = Number(valueAt(table, id, HEAD_WORDS + index * (isWide ? 3 : 2)));
    [least, most] = [Math.min(least, value), Math.max(most, value)];
  }
  const span = least < 0 ? Math.max(-least, most + 1) * 2 : most + 1;
  const needed = [1, 2, 4].find((bytes) => span <= 256 ** bytes) ?? 8;
  if (Math.max(needed, 4) === size) return "";
  return ` __attribute__((${needed === size ? "packed" : `mode(${MACHINE_MODES[size]})`}))`;
}
