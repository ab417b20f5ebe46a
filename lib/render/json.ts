import { hex } from "../bytes/address.ts";
import { bytesToHex } from "../bytes/text.ts";

/**
 * Formats a value as JSON. A bigint becomes a `"0x..."` string, bytes become a hex string, and a Map becomes
 * an object.
 *
 * @example
 * toJson(openElf("/bin/ls").sections(), 2)
 */
export function toJson(value: unknown, indent?: number): string {
  const text = JSON.stringify(value, plain, indent) ?? "null";
  // JSON allows these unescaped, but a terminal acts on them.
  return text.replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function plain(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return hex(value);
  if (typeof value !== "object") return value;
  if (value instanceof Uint8Array) return bytesToHex(value);
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set || ArrayBuffer.isView(value)) return [...value as Iterable<unknown>];
  return value;
}
