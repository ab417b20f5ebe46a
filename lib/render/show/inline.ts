import { hex } from "../../bytes/address.ts";
import { bytesToHex, printable } from "../../bytes/text.ts";
import { isLocation, locationName } from "./known.ts";

const MOST_ITEMS = 8;
const MOST_BYTES = 32;

/** An object whose fields say what it is: a plain one, or one of a class that has no summary. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  return Object.prototype.toString.call(value) === "[object Object]" && !hasSummary(value) &&
    !(Symbol.iterator in value);
}

/** A class's fields that start with an underscore are its own business, as those of Deno's timers are. */
export function fieldNames(record: object): string[] {
  const isPlain = [Object.prototype, null].includes(Object.getPrototypeOf(record));
  return Object.keys(record).filter((name) => isPlain || !name.startsWith("_"));
}

export function hasSummary(value: object): boolean {
  return typeof value.toString === "function" && value.toString !== Object.prototype.toString &&
    !Array.isArray(value) && !ArrayBuffer.isView(value);
}

/** The items of an array, a typed array, a set or a map. */
export function itemsOf(value: unknown): (ArrayLike<unknown> & Iterable<unknown>) | undefined {
  if (value instanceof Set || value instanceof Map) return [...value];
  const isList = Array.isArray(value) || ArrayBuffer.isView(value) && !(value instanceof DataView);
  return isList ? value as unknown[] : undefined;
}

export function firstItems(items: ArrayLike<unknown>, count: number): unknown[] {
  return Array.from({ length: Math.min(items.length, count) }, (_, index) => items[index]);
}

/**
 * A value on one line, safe for a terminal. Below `depth` levels, lists and records are only named.
 * Lists have at most `most` items.
 */
export function inline(value: unknown, depth = 2, most = MOST_ITEMS): string {
  if (typeof value === "bigint") return hex(value);
  // Past 2^53, JavaScript prints zeros in place of a number's last digits.
  if (Number.isInteger(value) && Math.abs(value as number) <= 2 ** 65) return String(BigInt(value as number));
  if (typeof value === "string") return printable(JSON.stringify(value));
  if (typeof value === "function") return printable(`[function ${value.name || "without a name"}]`);
  if (typeof value !== "object" || value === null) return printable(String(value));
  if (value instanceof Uint8Array) {
    return value.length > MOST_BYTES || value.length === 0 ? `(${value.length} bytes)` : bytesToHex(value);
  }
  if (value instanceof Date) return Deno.inspect(value);
  if (value instanceof Promise) return "Promise (await it for its value)";
  if (isLocation(value)) return printable(locationName(value));
  if (hasSummary(value)) return printable(String(value));
  const joined = (parts: string[], total: number) =>
    [...parts, ...total > parts.length ? [`... ${total - parts.length} more`] : []].join(", ");
  const items = itemsOf(value);
  if (items) {
    if (depth <= 0 && items.length > 0) return `[${items.length} item${items.length === 1 ? "" : "s"}]`;
    return `[${joined(firstItems(items, most).map((item) => inline(item, depth - 1, most)), items.length)}]`;
  }
  if (!isRecord(value)) {
    return printable(Deno.inspect(value, { depth: 0, breakLength: Infinity, compact: true }));
  }
  const keys = fieldNames(value);
  if (keys.length === 0) {
    return printable(`${value.constructor?.name ?? "Object"} {}`.replace(/^Object /, ""));
  }
  if (depth <= 0) return typeof value.name === "string" ? printable(value.name) : "{...}";
  const fields = keys.slice(0, 2 * most).map((key) =>
    `${printable(key)}: ${inline(value[key], depth - 1, most)}`
  );
  return `{ ${joined(fields, keys.length)} }`;
}

/** The same for a table's cell, where text needs no quotes and a named thing is its name. */
export function cellText(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "string") return printable(value);
  const name = typeof value === "object" && !(value instanceof Error) && (value as { name?: unknown }).name;
  return typeof name === "string" && name !== "" ? printable(name) : inline(value, 1);
}
