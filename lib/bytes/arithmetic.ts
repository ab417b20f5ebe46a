// JavaScript cuts the operands of & | ^ << >> to 32 bits, and refuses to mix bigints with numbers. Neither suits
// addresses, so the prompt computes by the rules here, and so do the scripts that it saves.
// deno-lint-ignore-file no-explicit-any
import { ObjscopeError } from "./error.ts";

/** The operators that `calculate` knows. */
export type Operator =
  | "+"
  | "-"
  | "*"
  | "/"
  | "%"
  | "**"
  | "&"
  | "|"
  | "^"
  | "<<"
  | ">>"
  | ">>>"
  | "==="
  | "!==";

/** Each operator as JavaScript defines it. */
export const NATIVE: Readonly<Record<Operator, (a: any, b: any) => any>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "**": (a, b) => a ** b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
  ">>>": (a, b) => a >>> b,
  "===": (a, b) => a === b,
  "!==": (a, b) => a !== b,
};

const isNumeric = (value: unknown) => typeof value === "number" || typeof value === "bigint";
const fitsNumber = (value: number | bigint) => Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER;

/** `left operator right`. No bits are cut off, and what cannot be exact throws. */
export function calculateExactly(left: unknown, operator: Operator, right: unknown): any {
  if (operator === "===" || operator === "!==") return areEqual(left, right) === (operator === "===");
  if (operator !== "+") [left, right] = [left, right].map(asInteger);
  if (!isNumeric(left) || !isNumeric(right)) return NATIVE[operator](left, right);
  if (/[&|^<>]/.test(operator)) return operateOnBits(left, operator, right);
  const number = typeof left === "number" ? left : right;
  // A number past 2^53 was rounded, so it is left to fail as it does in JavaScript.
  if (typeof left === typeof right || !Number.isSafeInteger(number)) return NATIVE[operator](left, right);
  return operator === "/"
    ? divide(BigInt(left), BigInt(right))
    : NATIVE[operator](BigInt(left), BigInt(right));
}

/** JSON and logs give addresses as text, which JavaScript would round, or cut to 32 bits. */
function asInteger(value: unknown): unknown {
  if (typeof value === "boolean") return Number(value);
  if (typeof value !== "string" || !/^\s*(0x[\da-f]+|-?\d+)\s*$/i.test(value)) return value;
  return fitsNumber(BigInt(value)) ? Number(value) : BigInt(value);
}

function areEqual(left: any, right: any): boolean {
  const other = typeof left === "bigint" ? right : typeof right === "bigint" ? left : undefined;
  const looksLikeAddress = typeof other === "number" ||
    typeof other === "string" && /^0x[\da-f]+$/i.test(other);
  return looksLikeAddress ? left == right : left === right;
}

function divide(dividend: bigint, divisor: bigint): number | bigint {
  if (fitsNumber(dividend) && fitsNumber(divisor)) return Number(dividend) / Number(divisor);
  if (divisor !== 0n && dividend % divisor === 0n) return dividend / divisor;
  throw new ObjscopeError(
    "usage",
    "this division has a remainder, and is too large to keep its fraction: use >> or a divisor with n to round " +
      "down, or Number() for an estimate",
  );
}

function operateOnBits(left: number | bigint, operator: Operator, right: number | bigint): number | bigint {
  const [a, b] = [wholePart(left, operator), wholePart(right, operator)];
  if (operator[0] === "<" || operator[0] === ">") {
    if (b < 0n) throw new ObjscopeError("usage", `${operator} cannot shift by a negative count`);
  }
  if (operator === ">>>" && a < 0n) {
    throw new ObjscopeError(
      "usage",
      ">>> of a negative value depends on its width: use (x >>> 0) for 32 bits, or BigInt.asUintN(64, x)",
    );
  }
  const result: bigint = NATIVE[operator === ">>>" ? ">>" : operator](a, b);
  return typeof left === "number" && typeof right === "number" && fitsNumber(result)
    ? Number(result)
    : result;
}

function wholePart(value: number | bigint, operator: Operator): bigint {
  if (typeof value === "bigint") return value;
  if (fitsNumber(value)) return BigInt(Math.trunc(value));
  const cause = Number.isFinite(value)
    ? "is past 2^53 and may have been rounded: use a BigInt, as in 1n << 63n"
    : "has no bits";
  throw new ObjscopeError("usage", `${operator} was given ${value}, which ${cause}`);
}
