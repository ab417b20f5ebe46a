import { ObjscopeError } from "./error.ts";

/** An address as a caller may give it: a bigint, a hex string with or without 0x, or a safe integer. */
export type AddressLike = bigint | number | string;

/** The addresses from `start` up to, but not including, `end`. */
export interface AddressRange {
  readonly start: bigint;
  readonly end: bigint;
}

export function toAddress(input: AddressLike): bigint {
  // Without an n, 0xffffffff81000123 arrives as 0xffffffff81000000: a real, wrong symbol.
  if (typeof input === "number" && !Number.isSafeInteger(input)) {
    throw new ObjscopeError("usage", "Cannot use an inexact number as an address: add n, or quote it");
  }
  if (typeof input === "object" && input !== null) {
    const advice = "address" in input ? "pass its .address" : "expected a bigint, a number or a hex string";
    throw new ObjscopeError("usage", `Cannot use an object as an address: ${advice}`);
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

/** A copy, so that the caller may go on to change its own list. */
export function toAddresses(input: Iterable<AddressLike>): BigUint64Array {
  if (input instanceof BigUint64Array) return input.slice();
  // A string is iterable too, and each of its digits would pass for an address.
  if (typeof input !== "object" || !input?.[Symbol.iterator]) {
    throw new ObjscopeError("usage", "Cannot use that as addresses: expected an array or another iterable");
  }
  return BigUint64Array.from(input, toAddress);
}

/** Each byte's value as a hex digit, or -1. */
export const HEX_VALUES: Int8Array = new Int8Array(256).fill(-1);
for (let value = 0; value < 16; value++) {
  const digit = value.toString(16);
  HEX_VALUES[digit.charCodeAt(0)] = HEX_VALUES[digit.toUpperCase().charCodeAt(0)] = value;
}

/** Hex digits, with or without 0x; undefined for any other text. */
export function parseHex(text: string): bigint | undefined {
  const digits = /^(?:0x)?([0-9a-f]+)$/i.exec(text.trim())?.[1];
  return digits === undefined ? undefined : BigInt(`0x${digits}`);
}

/**
 * Formats an address, offset or size in hexadecimal, with `0x` before it.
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
