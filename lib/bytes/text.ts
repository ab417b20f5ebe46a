import { type ErrorPlace, ObjscopeError } from "./error.ts";
import { LIMITS } from "./limits.ts";

const decoder = new TextDecoder();
const encoder = new TextEncoder();

/** UTF-8 to text. A leading byte-order mark is dropped. */
export function decodeText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** The cause to give for text that starts with UTF-16's byte-order mark, as PowerShell's `>` writes it. */
export function utf16Cause(start: Uint8Array): string | undefined {
  return start[0] + start[1] === 0xff + 0xfe ? "is text in UTF-16: save it as UTF-8" : undefined;
}

export function encodeText(text: string): Uint8Array {
  return encoder.encode(text);
}

/** UTF-8 with a closing NUL, as the C library and the kernel take it. */
export function cString(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(`${text}\0`);
}

/** Where the string at `offset` of a string table ends: at its NUL, the table's end or the name limit. */
export function stringEnd(table: Uint8Array, offset: number): number {
  const limit = Math.min(table.length, offset + LIMITS.nameBytes);
  let end = offset;
  while (end < limit && table[end] !== 0) end++;
  return end;
}

/** The string at `offset` of a string table; empty when the offset is outside it. */
export function stringAt(table: Uint8Array, offset: number): string {
  return decodeText(table.subarray(offset, stringEnd(table, offset)));
}

// deno-lint-ignore no-control-regex
const UNPRINTABLE = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Spells out control and direction characters, so that a name from a file cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

export function bytesToHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Decodes many names of one string table. Names may overlap, so a small file could give a long name to
 * each of a million entries. The total length is therefore capped in proportion to the table and the count.
 */
export class NameReader {
  #allowance: number;

  constructor(readonly table: Uint8Array, readonly place: ErrorPlace) {
    this.#allowance = table.length * LIMITS.nameReuse + LIMITS.nameBytes;
  }

  /** Where the name at `offset` ends. */
  end(offset: number): number {
    const end = stringEnd(this.table, offset);
    this.#allowance += 256 - (end - offset);
    if (this.#allowance >= 0) return end;
    throw new ObjscopeError(
      "limit",
      `long names overlap past the nameReuse limit of ${LIMITS.nameReuse}`,
      this.place,
    );
  }

  at(offset: number): string {
    return decodeText(this.table.subarray(offset, this.end(offset)));
  }
}
