// From the pieces of a DWARF location to the storage of a value.
import type { ByteOrder } from "../../bytes/cursor.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { readBits, writeBits } from "../../ctype/scalar.ts";
import { DW_AT } from "../../dwarf/die/codes.ts";
import type { Die } from "../../dwarf/die/die.ts";
import { type Answer, locate, OPTIMIZED_OUT, type Piece } from "../../dwarf/expr/expression.ts";
import { cursorIn, unitContext } from "../../dwarf/expr/locations.ts";
import type { Gap, Storage, ValueMemory } from "../../value/scope.ts";

/** Where the pieces of a value are read from. */
export interface PieceSource {
  readonly byteOrder: ByteOrder;
  readonly memory: ValueMemory;
  register?(number: number): Answer;
  registerBytes?(number: number): number;
  /** What a removed pointer, which lies at `bitOffset` of the value, pointed to. */
  targetOf?(pointer: Extract<Piece, { kind: "pointer" }>, bitOffset: number): Gap["target"];
}

/** An unsigned integer in memory, or why it cannot be read. */
export function integerAt(
  { memory, byteOrder }: PieceSource,
  address: bigint,
  length: number,
): bigint | string {
  const bytes = memory.read(address, length);
  return typeof bytes === "string" ? bytes : readBits({ bytes, byteOrder, start: 0, width: 8 * length });
}

/** The storage of a value of `size` bytes. Pieces are read at once, but a value that is whole in memory is not. */
export function storageOfPieces(pieces: readonly Piece[], size: number, source: PieceSource): Storage {
  const [first] = pieces;
  if (first.kind === "address" && (first.bitSize ?? Infinity) >= 8 * size && !first.bitOffset) {
    return { address: first.value };
  }
  if (first.kind === "absent" && pieces.length === 1) return { reason: first.reason };
  if (size > LIMITS.piecedValueBytes) {
    return { reason: "not read: it is larger than the piecedValueBytes limit allows" };
  }
  const bytes = new Uint8Array(size);
  const gaps: Gap[] = [];
  let start = 0;
  for (const piece of pieces) {
    const width = Math.min(piece.bitSize ?? Infinity, 8 * size - start);
    if (width === 0) continue;
    const copied = copyPiece(piece, bytes, start, width, source);
    const known = typeof copied === "string" ? 0 : copied;
    const reason = typeof copied === "string" ? copied : OPTIMIZED_OUT;
    const target = piece.kind === "pointer" ? source.targetOf?.(piece, start) : undefined;
    if (known < width) gaps.push({ bitOffset: start + known, bitSize: width - known, reason, target });
    start += width;
  }
  if (start < 8 * size) gaps.push({ bitOffset: start, bitSize: 8 * size - start, reason: OPTIMIZED_OUT });
  const isAllAbsent = gaps.every(({ target }) => !target) &&
    gaps.reduce((sum, gap) => sum + gap.bitSize, 0) === 8 * size;
  return isAllAbsent && size > 0 ? { reason: gaps[0].reason } : { bytes, gaps };
}

/** Returns how many bits it copied, or why it could copy none. */
function copyPiece(
  piece: Piece,
  bytes: Uint8Array,
  start: number,
  width: number,
  source: PieceSource,
): number | string {
  const { byteOrder } = source;
  const skipped = piece.bitOffset ?? 0;
  if (piece.kind === "absent") return piece.reason;
  if (piece.kind === "pointer" || skipped > 8 * LIMITS.piecedValueBytes) return OPTIMIZED_OUT;
  if (piece.kind === "value" || piece.kind === "register") {
    const value = piece.kind === "value" ? piece.value : source.register?.(piece.number) ?? OPTIMIZED_OUT;
    if (typeof value === "string") return value;
    const held = 8 * (piece.kind === "value" ? piece.size : source.registerBytes!(piece.number));
    const count = Math.max(0, Math.min(width, held - skipped));
    writeBits({ bytes, byteOrder, start, width: count }, value >> BigInt(skipped));
    return count;
  }
  const stored = piece.kind === "bytes"
    ? piece.bytes
    : source.memory.read(piece.value, Math.ceil((skipped + width) / 8));
  if (typeof stored === "string") return stored;
  const count = Math.max(0, Math.min(width, 8 * stored.length - skipped));
  for (let done = 0; done < count; done += 64) {
    const step = Math.min(64, count - done);
    const bits = readBits({ bytes: stored, byteOrder, start: skipped + done, width: step });
    writeBits({ bytes, byteOrder, start: start + done, width: step }, bits);
  }
  return count;
}

/**
 * The bytes of a global that the optimizer has split into pieces, or shrunk to a flag from which its value is
 * computed. `bias` is a run-time address minus the DWARF's.
 */
export function computedStorage(die: Die, size: number, memory: ValueMemory, bias: bigint): Storage {
  const expression = cursorIn(die.unit, die.block(DW_AT.location)!);
  const source = { memory, byteOrder: expression.byteOrder };
  const pieces = locate(expression, {
    ...unitContext(die.unit),
    bias,
    register: () => undefined,
    memory: (address, length) => integerAt(source, address, length),
  });
  return storageOfPieces(pieces, size, source);
}
