// The fields of a tracepoint: how its `format` file describes them, and their values in a sample.
import { decodeText } from "../../bytes/text.ts";
import type { RawSample } from "./events.ts";

export interface TraceField {
  readonly name: string;
  readonly offset: number;
  readonly size: number;
  readonly isSigned: boolean;
  readonly kind: "integer" | "pointer" | "text" | "array";
  readonly elementBytes: number;
  /** For a field of varying length, what the offset that it holds counts from. */
  readonly relativeTo?: "record" | "field";
}

/**
 * The value of a tracepoint's field. Pointers, and integers that a number cannot hold, are bigints. Null if
 * the sample is too short to hold the field.
 */
export type TraceValue = number | bigint | string | null | readonly (number | bigint)[];

const FIELD = /^\s*field:([^;\n]{1,400});\s*offset:(\d+);\s*size:(\d+);(?:\s*signed:(\d))?/;
const INTEGER_BYTES = [1, 2, 4, 8];

/**
 * The size of a C type, by its name. The format of a variable-length array does not state its element's size.
 * `longBytes` is the size of a long on the recording machine.
 */
function bytesOfType(type: string, longBytes: number): number {
  const bits = /(?:\b_*[us]|int)(8|16|32|64)(?:_t)?\b/.exec(type)?.[1];
  if (bits) return Number(bits) / 8;
  if (type.includes("long long")) return 8;
  return /\blong\b|\*/.test(type) ? longBytes : /\bshort\b/.test(type) ? 2 : /\bint\b/.test(type) ? 4 : 1;
}

/** Parses a `format` file. The `common_` fields are left out, since a sample has that information already. */
export function parseTraceFields(format: string, longBytes: number): TraceField[] {
  return format.split("\n").flatMap((line): TraceField[] => {
    const [, declaration = "", offset, bytes, signed] = FIELD.exec(line) ?? [];
    const [, type, name, count] = /^(.*[ *\]])(\w+)(?:\[(.*)\])?$/.exec(declaration.trim()) ?? [];
    if (!name || name.startsWith("common_")) return [];
    const size = Number(bytes);
    const relativeTo = type.includes("__data_loc")
      ? "record"
      : type.includes("__rel_loc")
      ? "field"
      : undefined;
    const field = { name, offset: Number(offset), size, isSigned: signed === "1", relativeTo } as const;
    if (!relativeTo && count === undefined && INTEGER_BYTES.includes(size)) {
      return [{ ...field, kind: type.includes("*") ? "pointer" : "integer", elementBytes: size }];
    }
    const isText = /\bchar\b/.test(type) && !/unsigned|\*/.test(type);
    const stated = size / Number(count);
    const elementBytes = INTEGER_BYTES.includes(stated) ? stated : bytesOfType(type, longBytes);
    return [{ ...field, kind: isText ? "text" : "array", elementBytes }];
  });
}

function integerAt(view: DataView, at: number, field: TraceField, littleEndian: boolean): number | bigint {
  const { isSigned, elementBytes, kind } = field;
  if (elementBytes === 8) {
    const value = isSigned ? view.getBigInt64(at, littleEndian) : view.getBigUint64(at, littleEndian);
    return kind !== "pointer" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
  const unsigned = elementBytes === 4
    ? view.getUint32(at, littleEndian)
    : elementBytes === 2
    ? view.getUint16(at, littleEndian)
    : view.getUint8(at);
  const spareBits = 32 - 8 * elementBytes;
  return kind === "pointer" ? BigInt(unsigned) : isSigned ? unsigned << spareBits >> spareBits : unsigned;
}

export function traceValue(
  { view, rawAt, rawBytes }: RawSample,
  field: TraceField,
  littleEndian: boolean,
): TraceValue {
  let { offset, size } = field;
  if (field.relativeTo) {
    if (offset + 4 > rawBytes) return null;
    const place = view.getUint32(rawAt + offset, littleEndian);
    [offset, size] = [(place & 0xffff) + (field.relativeTo === "field" ? offset + 4 : 0), place >>> 16];
  } else if (size === 0) {
    // An array without a length takes the rest of the record.
    size = rawBytes - offset;
  }
  if (size < 0 || offset + size > rawBytes) return null;
  const at = rawAt + offset;
  if (field.kind === "text") {
    const bytes = new Uint8Array(view.buffer, view.byteOffset + at, size);
    return decodeText(bytes.includes(0) ? bytes.subarray(0, bytes.indexOf(0)) : bytes);
  }
  if (field.kind !== "array") return integerAt(view, at, field, littleEndian);
  return Array.from(
    { length: Math.floor(size / field.elementBytes) },
    (_, index) => integerAt(view, at + index * field.elementBytes, field, littleEndian),
  );
}
