import { ObjscopeError } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { viewOf } from "../bytes/source.ts";
import { encodeText } from "../bytes/text.ts";
import type { BtfValue } from "./decode.ts";
import { FLOAT_FORMATS, isBoolean, isByte, widthOf, writeBits } from "./scalar.ts";
import { isBigEndian, parseNetworkAddress } from "./network.ts";
import type { Type } from "./type.ts";
import { checkDepth, failIn, labelOf, memberNamed, placeOf, variablesIn } from "./parts.ts";

/** How deep in a value an address is looked for. */
const ADDRESS_DEPTH = 8;

/** Where a value goes. */
interface Slot {
  readonly type: Type;
  readonly bitOffset: number;
  readonly bitSize: number | null;
  /** What messages call it, such as `struct config.ports[2]`. */
  readonly path: string;
  readonly depth: number;
}

/** `path` is what messages call the value. */
export function encodeValue(root: Type, rootValue: BtfValue, path = String(root)): Uint8Array {
  const { byteOrder } = root.origin;
  const top: Slot = { type: root, bitOffset: 0, bitSize: null, path, depth: 0 };
  const size = root.size ?? refuse(top, "the type has no size");
  checkLimit("bufferBytes", size, `the size of ${labelOf(root)}`, placeOf(root));
  const bytes = new Uint8Array(size);
  // Whoever spells out an address means the port beside it as people write it, too.
  let spellsAddress: boolean | undefined;
  const isAsWritten = (value: BtfValue) =>
    typeof value === "string" ? /^\s*\d+\s*$/.test(value) : spellsAddress ??= holdsAddress(rootValue, 0);

  function write(slot: Slot, given: BtfValue): void {
    checkDepth(slot.depth, root);
    const type = slot.type.resolved;
    const size = type.size ?? refuse(slot, "the type has no size");
    if (slot.bitOffset + (slot.bitSize ?? size * 8) > bytes.length * 8) {
      failIn(root, `${labelOf(root)} has a member past its end`);
    }
    const offset = Math.floor(slot.bitOffset / 8);
    const inner = (type: Type, bitOffset: number, step: string, bitSize: number | null = null): Slot => (
      { type, bitOffset: slot.bitOffset + bitOffset, bitSize, path: slot.path + step, depth: slot.depth + 1 }
    );
    if (type.kind === "var") return write(inner(type.target!, 0, ""), given);
    const value = typeof given === "string" && slot.bitSize === null ? fromText(type, given) ?? given : given;
    if (value instanceof Uint8Array && slot.bitSize === null) {
      const fits = type.kind === "array" ? value.length <= size : value.length === size;
      return fits ? bytes.set(value, offset) : refuse(slot, `expected ${size} bytes, not ${value.length}`);
    }
    if (type.kind === "array") {
      const element = type.target!.resolved;
      if (typeof value === "string" && isByte(element)) {
        const text = encodeText(value);
        return text.length <= size ? bytes.set(text, offset) : refuse(slot, `the text is over ${size} bytes`);
      }
      if (!Array.isArray(value) || value.length > type.length!) {
        refuse(slot, `expected an array of up to ${type.length} values`);
      }
      value.forEach((item, index) => write(inner(element, index * element.size! * 8, `[${index}]`), item));
    } else if (type.kind === "struct" || type.kind === "union" || type.kind === "datasec") {
      if (typeof value !== "object" || value === null || Array.isArray(value)) {
        refuse(slot, "expected an object");
      }
      for (const [name, item] of Object.entries(value)) {
        const member = fieldOf(type, name) ?? refuse(slot, `it has no member "${name}"`);
        if (item !== undefined) write(inner(member.type, member.bitOffset, `.${name}`, member.bitSize), item);
      }
    } else if (type.kind === "float") {
      const format = FLOAT_FORMATS[size] ?? refuse(slot, `expected a Uint8Array of ${size} bytes`);
      viewOf(bytes)[`set${format}`](offset, toFloat(slot, value), byteOrder === "little");
    } else {
      const width = widthOf(type, slot.bitSize);
      writeBits({ bytes, byteOrder, start: slot.bitOffset, width }, toInteger(slot, width, value));
      const isSwapped = byteOrder === "little" && slot.bitSize === null && isBigEndian(slot.type);
      if (isSwapped && isAsWritten(value)) bytes.subarray(offset, offset + size).reverse();
    }
  }

  write(top, rootValue);
  return bytes;
}

/** An address of the type's size, a prefix such as `10.0.0.0/8` for a trie's key, or bytes as JSON shows them. */
function fromText(type: Type, text: string): BtfValue | undefined {
  const size = type.size!;
  const element = type.kind === "array" ? type.target!.resolved : undefined;
  if (element && isByte(element) && text.length === 2 * size && /^[\da-f]*$/i.test(text)) {
    return Uint8Array.fromHex(text);
  }
  if (element?.name === "char" && text.length <= size) return undefined;
  const [, address, bits] = /^(.+)\/(\d+)$/.exec(text) ?? [];
  const [length, data, ...others] = bits ? type.members() : [];
  if (data && others.length === 0) return { [length.name]: Number(bits), [data.name]: address };
  const bytes = parseNetworkAddress(text);
  return bytes?.length === size ? bytes : undefined;
}

function holdsAddress(value: BtfValue, depth: number): boolean {
  if (typeof value === "string") return parseNetworkAddress(value) !== undefined;
  return typeof value === "object" && value !== null && !(value instanceof Uint8Array) &&
    depth < ADDRESS_DEPTH &&
    Object.values(value).some((item) => holdsAddress(item, depth + 1));
}

function refuse(slot: Slot, cause: string): never {
  throw new ObjscopeError("usage", `Cannot encode ${slot.path}: ${cause}`);
}

function fieldOf(type: Type, name: string): Pick<Slot, "type" | "bitOffset" | "bitSize"> | undefined {
  if (type.kind !== "datasec") return memberNamed(type, name);
  const variable = variablesIn(type).find((each) => each.name === name);
  return variable && { type: variable.type, bitOffset: variable.offset * 8, bitSize: null };
}

function toFloat(slot: Slot, value: BtfValue): number {
  if (typeof value === "number" || typeof value === "bigint") return Number(value);
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : NaN;
  return Number.isNaN(number) ? refuse(slot, "expected a number") : number;
}

function toInteger(slot: Slot, width: number, value: BtfValue): bigint {
  const type = slot.type.resolved;
  const enumerator = typeof value === "string" &&
    type.enumerators().find(({ name }) => name === value.trim());
  if (enumerator) return enumerator.value;
  if (typeof value === "number" && Number.isInteger(value) && !Number.isSafeInteger(value)) {
    refuse(slot, "the number is inexact: add n, or quote it");
  }
  const isEnum = type.kind === "enum" || type.kind === "enum64";
  const integer = parseInteger(value) ??
    refuse(
      slot,
      `expected ${isEnum ? `a value of ${type}` : isBoolean(type) ? "true or false" : "an integer"}`,
    );
  // BTF does not say for sure whether a plain char, or an enum from an old compiler, is signed.
  const isEither = isEnum || type.name === "char";
  const least = type.isSigned || isEither ? -(1n << BigInt(width - 1)) : 0n;
  const most = (1n << BigInt(type.isSigned && !isEither ? width - 1 : width)) - 1n;
  return integer >= least && integer <= most
    ? integer
    : refuse(slot, `${integer} is not within ${least} to ${most}`);
}

/** Text is taken too, as a command line or JSON gives it. */
function parseInteger(value: BtfValue): bigint | undefined {
  if (typeof value === "bigint" || typeof value === "boolean" || Number.isInteger(value)) {
    return BigInt(value as bigint);
  }
  if (typeof value !== "string") return undefined;
  const text = value.trim().toLowerCase();
  if (text === "true" || text === "false") return BigInt(text === "true");
  const [, sign, digits] = /^([-+]?)(0x[0-9a-f]+|0b[01]+|0o[0-7]+|\d+)$/.exec(text) ?? [];
  return digits === undefined ? undefined : BigInt(digits) * (sign === "-" ? -1n : 1n);
}
