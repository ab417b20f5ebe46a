// Network data as people write it: big-endian numbers, and IP and MAC addresses. C has few types for these, so
// the name of the member or map helps to tell an address from other data of its size.
import { bytesToHex } from "../bytes/text.ts";
import type { Type } from "./type.ts";

const BIG_ENDIAN = /^(__be(16|32|64)|in_port_t|in_addr_t)$/;
const ADDRESS_TYPE = /^(in_addr|in_addr_t|in6_addr|ether_addr)$/;
const IP_NAME = /addr|(^|_)([sd]?ip(v?[46])?s?|vip|src|dst|source|dest|gw|gateway|nexthop|netmask)(_|$)/i;
const MAC_NAME = /mac|addr|(^|_)(eth|ether|hw|src|dst|source|dest|[sd]host)(_|$)/i;
const MOST_ALIASES = 32;

function hasAlias(declared: Type, pattern: RegExp): boolean {
  const { resolved } = declared;
  let type: Type | null = declared;
  for (let step = 0; type && type !== resolved && step < MOST_ALIASES; step++, type = type.target) {
    if (pattern.test(type.name)) return true;
  }
  return pattern.test(resolved.name);
}

/** Whether this is a number that is kept in network order. */
export function isBigEndian(type: Type): boolean {
  return type.resolved.kind === "int" && hasAlias(type, BIG_ENDIAN);
}

/** Whether a value of this type is an IP or MAC address. `name` is its member's, or null for a whole key or value. */
export function isNetworkAddress(declared: Type, name: string | null): boolean {
  const { kind, size, target } = declared.resolved;
  if (size !== 4 && size !== 6 && size !== 16) return false;
  if (hasAlias(declared, ADDRESS_TYPE)) return true;
  if (kind === "int") return size === 4 && isBigEndian(declared) && (name === null || IP_NAME.test(name));
  if (kind !== "array" || name === null) return false;
  const element = target!.resolved;
  const isBytes = element.kind === "int" && element.size === 1 && element.name !== "char";
  if (size === 6) return isBytes && MAC_NAME.test(name);
  return (isBytes || isBigEndian(target!)) && IP_NAME.test(name);
}

/** 4 bytes are an IPv4 address, 6 a MAC address, and 16 an IPv6 address in the form of RFC 5952. */
export function networkAddressText(bytes: Uint8Array): string {
  if (bytes.length === 4) return bytes.join(".");
  const digits = bytesToHex(bytes);
  if (bytes.length === 6) return digits.replace(/..(?!$)/g, "$&:");
  if (digits.startsWith("00000000000000000000ffff")) return `::ffff:${bytes.subarray(12).join(".")}`;
  return new URL(`http://[${digits.replace(/.{4}(?!$)/g, "$&:")}]`).hostname.slice(1, -1);
}

/** The bytes of an IPv4, IPv6 or MAC address, or undefined if the text is none. */
export function parseNetworkAddress(written: string): Uint8Array | undefined {
  const text = written.trim();
  if (/^\d{1,3}(\.\d{1,3}){3}$/.test(text)) {
    const parts = text.split(".").map(Number);
    return parts.every((part) => part < 256) ? Uint8Array.from(parts) : undefined;
  }
  if (/^[\da-f]{2}([:-][\da-f]{2}){5}$/i.test(text)) return Uint8Array.fromHex(text.replace(/[:-]/g, ""));
  const host = /^[\da-f]*:[\da-f:.]+$/i.test(text) && URL.parse(`http://[${text}]`)?.hostname.slice(1, -1);
  if (!host) return undefined;
  const [head, tail = []] = host.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return Uint8Array.fromHex(groups.map((group) => group.padStart(4, "0")).join(""));
}
