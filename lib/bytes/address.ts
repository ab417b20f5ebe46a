import { ObjscopeError } from "./error.ts";

/** An address as a caller may give it: a bigint, a hex string with or without 0x, or a safe integer. */
export type AddressLike = bigint | number | string;

export function toAddress(input: AddressLike): bigint {
  // Without an n, 0xffffffff81000123 arrives as 0xffffffff81000000: a real, wrong symbol.
  if (typeof input === "number" && !Number.isSafeInteger(input)) {
    throw new ObjscopeError("usage", "Cannot use an inexact number as an address: add n, or quote it");
  }
  const address = typeof input === "string"
    ? parseHex(input)
    : typeof input === "number"
    ? BigInt(input)
    : input;
  if (typeof address !== "bigint" || BigInt.asUintN(64, address) !== address) {
    throw new ObjscopeError("usage", `Cannot use "${input}" as an address: expected up to 16 hex digits`);
  }
  return address;
}

/** Hex digits, with or without 0x; undefined for any other text. */
export function parseHex(text: string): bigint | undefined {
  const digits = /^(?:0x)?([0-9a-f]+)$/i.exec(text.trim())?.[1];
  return digits === undefined ? undefined : BigInt(`0x${digits}`);
}

/**
 * Formats a position or an amount in hexadecimal.
 *
 * @example
 * hex(4096) // "0x1000"
 */
export function hex(value: bigint | number): string {
  return value < 0 ? `-0x${(-value).toString(16)}` : `0x${value.toString(16)}`;
}

/** Addresses as pairs of 32-bit words, low word first, for loops that must not make a bigint. */
export function halvesOf(addresses: BigUint64Array): Uint32Array {
  return new Uint32Array(addresses.buffer, addresses.byteOffset, addresses.length * 2);
}

export function compareBigints(a: bigint, b: bigint): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
