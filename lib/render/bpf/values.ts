// A decoded key, value, global or event as one line of text.
import { hex } from "../../bytes/address.ts";
import { bytesToHex, printable } from "../../bytes/text.ts";
import type { BtfType } from "../../btf/type.ts";
import type { BtfValue } from "../../ctype/decode.ts";
import { isBigEndian, isNetworkAddress, networkAddressText } from "../../ctype/network.ts";

type Printer = (value: BtfValue) => string;
type MaybeType = BtfType | null | undefined;

/** A 64-bit number from here on is an address, a mask or a small negative one rather than an amount. */
const LEAST_HEX = 1n << 63n;
/** Addresses and hashes are shown with their last zeros, and buffers without. */
const LONGEST_WHOLE_BYTES = 32;

const printers = new WeakMap<BtfType, Map<string | null, Printer>>();

/** An enum's zero is decoded as a name, so it takes the type to tell. */
export function isZero(value: BtfValue, declared: MaybeType): boolean {
  const type = declared?.resolved;
  if (typeof value === "string") {
    return value === "" ||
      Boolean(type?.enumerators().some((each) => each.name === value && each.value === 0n));
  }
  if (typeof value !== "object") return !value;
  if (value instanceof Uint8Array) return !value.some(Boolean);
  if (Array.isArray(value)) return value.every((item) => isZero(item, type?.target));
  return Object.entries(value).every(([name, member]) => isZero(member, memberType(type, name)));
}

/**
 * Counts and times are decimal, pointers hex, and network data as people write it. The zeros that end an array
 * are left out. `name` is that of the member or variable.
 */
export function valueText(value: BtfValue, type: MaybeType, name: string | null = null): string {
  return valuePrinter(type, name)(value);
}

/** Looks at a type once, for the many values of a map. */
export function valuePrinter(type: MaybeType, name: string | null = null): Printer {
  if (!type) return plainPrinter(undefined, name);
  if (!printers.has(type)) printers.set(type, new Map());
  const known = printers.get(type)!;
  if (!known.has(name)) known.set(name, networkPrinter(type, name) ?? plainPrinter(type.resolved, name));
  return known.get(name)!;
}

function networkPrinter(type: BtfType, name: string | null): Printer | undefined {
  const isAddress = isNetworkAddress(type, name);
  if (type.resolved.kind !== "int") {
    return isAddress ? (value) => networkAddressText(type.encode(value)) : undefined;
  }
  if (!isAddress && !isBigEndian(type)) return undefined;
  const size = type.size!;
  const bytes = new Uint8Array(8);
  const view = new DataView(bytes.buffer);
  return (value) => {
    if (size === 8) view.setBigUint64(0, BigInt(value as bigint), true);
    else view.setUint32(0, Number(value), true);
    if (isAddress) return `${bytes[0]}.${bytes[1]}.${bytes[2]}.${bytes[3]}`;
    return String(size === 2 ? view.getUint16(0) : size === 4 ? view.getUint32(0) : view.getBigUint64(0));
  };
}

function plainPrinter(type: BtfType | undefined, ownName: string | null): Printer {
  const kind = type?.kind;
  const members = new Map<string, { label: string; print: Printer }>();
  const memberNamed = (name: string) => {
    // A bitfield of a big-endian type holds only a part of a number.
    const isBitfield = kind !== "datasec" && type?.findMember(name)?.bitSize;
    const print = valuePrinter(isBitfield ? null : memberType(type, name), name);
    return members.set(name, { label: `${printable(name)}=`, print }).get(name)!;
  };
  return (value) => {
    if (typeof value === "string") return printable(kind === "array" ? JSON.stringify(value) : value);
    if (typeof value === "bigint") return kind === "ptr" || value >= LEAST_HEX ? hex(value) : String(value);
    if (typeof value !== "object") return String(value);
    if (value instanceof Uint8Array) {
      const end = type && value.length > LONGEST_WHOLE_BYTES
        ? value.findLastIndex(Boolean) + 1
        : value.length;
      return `<${bytesToHex(value.subarray(0, end))}${end < value.length ? "00..." : ""}>`;
    }
    if (Array.isArray(value)) {
      // The copies of a per-CPU variable are a list too.
      const element = kind === "array" ? type!.target : type;
      const items = value.slice(0, value.findLastIndex((item) => !isZero(item, element)) + 1);
      const print = valuePrinter(element, ownName);
      return `[${
        [...items.map((item) => print(item)), ...items.length < value.length ? ["0..."] : []].join(", ")
      }]`;
    }
    let text = "";
    for (const name in value) {
      const { label, print } = members.get(name) ?? memberNamed(name);
      text += `${text && " "}${label}${print((value as Record<string, BtfValue>)[name])}`;
    }
    return `{${text}}`;
  };
}

function memberType(type: BtfType | undefined, name: string): MaybeType {
  if (type?.kind !== "datasec") return type?.findMember(name)?.type;
  return type.variables().find((variable) => variable.type.name === name)?.type.target;
}
