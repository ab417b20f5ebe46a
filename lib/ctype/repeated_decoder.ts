import type { BtfValue } from "./decode.ts";
import type { Type } from "./type.ts";

type Reader = (bytes: Uint8Array, start: number) => BtfValue;

/** The bits of a 64-bit integer are put together here, which is quicker than a view for each value. */
const halves = new Uint32Array(2);
const [unsigned, signed] = [new BigUint64Array(halves.buffer), new BigInt64Array(halves.buffer)];
const MOST_MEMBERS = 64;

/**
 * Decodes as `type.decode` does, for the many values of one map. Integers and flat structs of them are laid out
 * once, and any other type takes the general way. The bytes must be of the type's size.
 */
export function repeatedDecoder(type: Type): (bytes: Uint8Array) => BtfValue {
  const quick = type.origin.byteOrder === "little" && (integerReader(type) ?? structReader(type));
  return quick ? (bytes) => quick(bytes, 0) : (bytes) => type.decode(bytes);
}

function integerReader(declared: Type): Reader | undefined {
  const { kind, size, encoding, isSigned } = declared.resolved;
  if (kind !== "int" || encoding === "bool") return undefined;
  const word = (bytes: Uint8Array, at: number) =>
    bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24;
  if (size === 8) {
    return (bytes, at) => {
      halves[0] = word(bytes, at);
      halves[1] = word(bytes, at + 4);
      return isSigned ? signed[0] : unsigned[0];
    };
  }
  if (size !== 1 && size !== 2 && size !== 4) return undefined;
  // Shifting drops the bytes that follow a short integer, and extends its sign.
  const unused = 32 - 8 * size;
  return (bytes, at) => isSigned ? word(bytes, at) << unused >> unused : word(bytes, at) << unused >>> unused;
}

function structReader(declared: Type): Reader | undefined {
  const type = declared.resolved;
  const members = type.kind === "struct" ? type.members() : [];
  const fields = members.flatMap(({ name, type: member, bitOffset, bitSize }) => {
    const isWhole = bitSize === null && bitOffset % 8 === 0 && bitOffset / 8 + member.size! <= type.size!;
    const read = isWhole && name !== "" && name !== "__proto__" && integerReader(member);
    return read ? [{ name, offset: bitOffset / 8, read }] : [];
  });
  if (fields.length === 0 || fields.length !== members.length || fields.length > MOST_MEMBERS) {
    return undefined;
  }
  return (bytes, start) => {
    const value: Record<string, BtfValue> = {};
    for (const { name, offset, read } of fields) value[name] = read(bytes, start + offset);
    return value;
  };
}
