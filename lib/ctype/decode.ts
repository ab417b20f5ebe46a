import { ObjscopeError } from "../bytes/error.ts";
import { viewOf } from "../bytes/source.ts";
import { decodeText } from "../bytes/text.ts";
import { FLOAT_FORMATS, isBoolean, isByte, readBits, stepCounter, widthOf } from "./scalar.ts";
import type { Type } from "./type.ts";
import type { Member } from "./records.ts";
import { caseOf, enumeratorName, failIn, isEnum, labelOf, variablesIn } from "./parts.ts";

/**
 * A C value as plain data. Integers of up to 32 bits are numbers; wider ones and pointers are bigints. An enum
 * is its value's name, if it has one. A `char` array that holds text is a string, and other arrays of bytes are
 * Uint8Arrays. Structs and unions are objects, in which anonymous members' own members stand directly.
 */
export type BtfValue =
  | number
  | bigint
  | boolean
  | string
  | Uint8Array
  | readonly BtfValue[]
  | { readonly [member: string]: BtfValue };

// deno-lint-ignore no-control-regex
const NOT_TEXT = /[\x00-\x06\x0e-\x1a\x1c-\x1f\x7f\ufffd]/;

export function decodeValue(root: Type, bytes: Uint8Array): BtfValue {
  const size = root.size;
  if (size === null) throw new ObjscopeError("usage", `Cannot decode a ${root}: the type has no size`);
  if (!(bytes instanceof Uint8Array) || bytes.length < size) {
    throw new ObjscopeError("usage", `Cannot decode a ${root}: expected a Uint8Array of ${size} bytes`);
  }
  const { byteOrder } = root.origin;
  const view = viewOf(bytes);
  const step = stepCounter(root, bytes.length);

  /** `isLast`: nothing follows it in the root, so a flexible array takes the bytes that are left. */
  function value(
    declared: Type,
    start: number,
    bitSize: number | null,
    isLast: boolean,
    depth: number,
  ): BtfValue {
    step(depth);
    const type = declared.resolved;
    const size = type.size ?? failIn(root, `${labelOf(root)} holds a ${type}, which has no size`);
    if (start + (bitSize ?? size * 8) > bytes.length * 8) {
      failIn(root, `${labelOf(root)} has a member past its end`);
    }
    const offset = Math.floor(start / 8);
    switch (type.kind) {
      case "struct":
      case "union":
        return Object.fromEntries(members(type, start, isLast, depth, []));
      case "datasec":
        return Object.fromEntries(
          variablesIn(type).map((
            each,
          ) => [each.name, value(each.type, start + each.offset * 8, null, false, depth + 1)]),
        );
      case "var":
        return value(type.target!, start, null, isLast, depth + 1);
      case "array":
        return array(type, offset, isLast, depth);
      case "float": {
        const format = type.encoding === "float" && FLOAT_FORMATS[size];
        return format ? view[`get${format}`](offset, byteOrder === "little") : copy(offset, size);
      }
      default:
        return scalar(type, start, widthOf(type, bitSize));
    }
  }

  function members(type: Type, start: number, isLast: boolean, depth: number, into: [string, BtfValue][]) {
    for (const base of type.bases()) {
      step(depth);
      if (base.offset !== null) members(base.type, start + 8 * base.offset, false, depth + 1, into);
    }
    const all = type.variants() ? activeCase(type, start) : type.members();
    for (const member of all) {
      const ends = isLast && member === all.at(-1);
      if (member.name !== "") {
        into.push([
          member.name,
          value(member.type, start + member.bitOffset, member.bitSize, ends, depth + 1),
        ]);
      } else {
        step(depth);
        members(member.type, start + member.bitOffset, ends, depth + 1, into);
      }
    }
    return into;
  }

  function activeCase(type: Type, start: number): Member[] {
    const { discriminant, cases } = type.variants()!;
    const width = discriminant ? widthOf(discriminant.type, null) : 0;
    const bits = discriminant && readBits({ bytes, byteOrder, start: start + discriminant.bitOffset, width });
    const active = caseOf(cases, bits);
    return active ? [active] : [];
  }

  function array(type: Type, offset: number, isLast: boolean, depth: number): BtfValue {
    const element = type.target!.resolved;
    const stride = element.size!;
    const length = type.length || (isLast && stride > 0 ? Math.floor((bytes.length - offset) / stride) : 0);
    if (isByte(element)) {
      const content = copy(offset, length);
      return (element.name === "char" ? asText(content) : undefined) ?? content;
    }
    const items: BtfValue[] = [];
    while (items.length < length) {
      items.push(value(element, (offset + items.length * stride) * 8, null, false, depth + 1));
    }
    return items;
  }

  function scalar(type: Type, start: number, width: number): BtfValue {
    const bits = readBits({ bytes, byteOrder, start, width });
    if (type.kind !== "int" && !isEnum(type)) return bits;
    if (isBoolean(type) && bits <= 1n) return bits === 1n;
    const integer = type.isSigned ? BigInt.asIntN(width, bits) : bits;
    // Old compilers marked no enum as signed, so the bits are tried as both.
    const name = type.kind === "int" ? undefined : enumeratorName(type, integer) ??
      (bitsAreWhole(type, width)
        ? enumeratorName(type, BigInt.asUintN(32, BigInt.asIntN(width, bits)))
        : undefined);
    return name ?? (width <= 32 ? Number(integer) : integer);
  }

  const copy = (offset: number, length: number) => new Uint8Array(bytes.subarray(offset, offset + length));
  return value(root, 0, null, true, 0);
}

function bitsAreWhole(type: Type, width: number): boolean {
  return width < 32 && width === type.size! * 8;
}

/** The text up to the first NUL, unless the bytes look like data: then none of them may be lost. */
export function asText(bytes: Uint8Array): string | undefined {
  const end = bytes.indexOf(0);
  if (end === 0) return bytes.some(Boolean) ? undefined : "";
  const text = decodeText(end < 0 ? bytes : bytes.subarray(0, end));
  return NOT_TEXT.test(text) ? undefined : text;
}
