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
