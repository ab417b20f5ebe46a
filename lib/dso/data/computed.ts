import { Cursor } from "../../bytes/cursor.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { readBits, writeBits } from "../../ctype/scalar.ts";
import { DW_AT } from "../../dwarf/die/codes.ts";
import type { Die } from "../../dwarf/die/die.ts";
import { locate } from "../../dwarf/expr/expression.ts";
import type { Gap, Storage, ValueMemory } from "../../value/scope.ts";

/**
 * The bytes of a global that the optimizer has split into pieces, or shrunk to a flag from which its value is
 * computed. `bias` is a run-time address minus the DWARF's.
 */
export function computedStorage(die: Die, size: number, memory: ValueMemory, bias: bigint): Storage {
  const { header, file, info } = die.unit.base;
  const byteOrder = file.isLittle ? "little" : "big";
  let reason = "optimized out";
  const read = (address: bigint, length: number) => {
    const bytes = memory.read(address, length);
    if (typeof bytes !== "string") return bytes;
    reason = bytes;
  };
  const pieces = locate(new Cursor(die.block(DW_AT.location)!, byteOrder, { path: info.path }), {
    addressBytes: header.addressSize,
    bias,
    register: () => undefined,
    indexedAddress: (index) => die.unit.indexedAddress(index),
    memory(address, length) {
      const bytes = read(address, length);
      return bytes && readBits({ bytes, byteOrder, start: 0, width: 8 * length });
    },
  });
  if (!pieces || size > LIMITS.valueBytes) return { reason };
  if (pieces.length === 1 && pieces[0].size === undefined && pieces[0].kind === "address") {
    return { address: pieces[0].value };
  }
  const bytes = new Uint8Array(size);
  const gaps: Gap[] = [];
  let offset = 0;
  for (const piece of pieces) {
    const length = Math.min(piece.size ?? size, size - offset);
    reason = "optimized out";
    const stored = piece.kind === "address" ? read(piece.value, length) : undefined;
    if (stored) bytes.set(stored, offset);
    else if (piece.kind === "value" && length <= header.addressSize) {
      writeBits({ bytes, byteOrder, start: 8 * offset, width: 8 * length }, piece.value);
    } else gaps.push({ bitOffset: 8 * offset, bitSize: 8 * length, reason });
    offset += length;
  }
  return { bytes: bytes.subarray(0, offset), gaps };
}
