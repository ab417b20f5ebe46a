import { calculateExactly, type Operator } from "../../bytes/arithmetic.ts";
import { inline, isRecord } from "./inline.ts";

/** Whether JavaScript would turn the value, or an item of it, into "[object Object]". */
export function lacksText(value: unknown): boolean {
  return isRecord(value) || Array.isArray(value) && value.some(isRecord);
}

/**
 * The text of a value inside a template string at the prompt. A record is its one-line summary, such as
 * `main+0x8` for a location, where JavaScript gives "[object Object]". Anything else is as `String` gives it.
 *
 * @example
 * `crashed in ${summaryOf(openDso("/bin/ls").symbolize(0x4000))}`
 */
export function summaryOf(value: unknown): string {
  return lacksText(value) ? inline(value) : String(value);
}

/** Whether the operation joins a text and a record. */
export function joinsRecord(left: unknown, operator: Operator, right: unknown): boolean {
  return operator === "+" &&
    (typeof left === "string" && lacksText(right) || typeof right === "string" && lacksText(left));
}

/**
 * `left operator right` by the prompt's rules, for addresses (bigints) and sizes (numbers) alike. No bits
 * are cut off, a division by a number keeps its fraction, and what cannot be exact throws. A record that
 * is added to a text gives its summary.
 *
 * @example
 * calculate(0x7ffe1e01ee68, "&", -4096)
 */
// deno-lint-ignore no-explicit-any
export function calculate(left: unknown, operator: Operator, right: unknown): any {
  return joinsRecord(left, operator, right)
    ? summaryOf(left) + summaryOf(right)
    : calculateExactly(left, operator, right);
}
