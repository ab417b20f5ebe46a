import { type ByteOrder, Cursor } from "../bytes/cursor.ts";
import type { ErrorPlace } from "../bytes/error.ts";

/** The first Go release that wrote each layout, by the table's magic number. */
export type GoLayout = 16 | 18 | 20;
const LAYOUTS: Record<number, GoLayout> = { 0xfffffffa: 16, 0xfffffff0: 18, 0xfffffff1: 20 };
const MAGIC_BEFORE_16 = 0xfffffffb;

/** runtime.pcHeader. The last five fields are offsets from its start. */
export interface GoHeader {
  readonly layout: GoLayout;
  /** The smallest instruction, in bytes. Address steps are multiples of it. */
  readonly quantum: number;
  readonly wordBytes: number;
  readonly functionCount: number;
  /** What function offsets are relative to. It is 0 before Go 1.18, from Go 1.26, and until it is relocated. */
  readonly textStart: bigint;
  readonly names: number;
  readonly unitFiles: number;
  readonly paths: number;
  readonly pcValues: number;
  readonly functions: number;
}

/** Throws unless `data` starts with the header of a table that fits in it. */
export function readGoHeader(data: Uint8Array, byteOrder: ByteOrder, place: ErrorPlace): GoHeader {
  const cursor = new Cursor(data, byteOrder, place);
  const [magic, padding, quantum, wordBytes] = [cursor.u32(), cursor.u16(), cursor.u8(), cursor.u8()];
  const layout = LAYOUTS[magic];
  if (!layout) {
    const age = magic === MAGIC_BEFORE_16 ? "is older than Go 1.16" : "has an unknown version";
    cursor.seek(0).fail(`Go's function table ${age}`, "unsupported");
  }
  const word = () => cursor.amount(wordBytes);
  const [functionCount] = [word(), word()];
  const textStart = layout >= 18 ? cursor.address(wordBytes) : 0n;
  const offsets = [word(), word(), word(), word(), word()];
  const [names, unitFiles, paths, pcValues, functions] = offsets;
  const isValid = padding === 0 && [1, 2, 4].includes(quantum) && [4, 8].includes(wordBytes) &&
    offsets.every((offset, index) => offset >= (offsets[index - 1] ?? cursor.offset)) &&
    functionCount > 0 && functions + (2 * functionCount + 1) * (layout >= 18 ? 4 : wordBytes) <= data.length;
  if (!isValid) cursor.seek(0).fail("damaged header of Go's function table");
  return {
    layout,
    quantum,
    wordBytes,
    functionCount,
    textStart,
    names,
    unitFiles,
    paths,
    pcValues,
    functions,
  };
}

/** The offsets in `data` that hold one of the magic numbers, which are aligned. */
export function* magicOffsets(data: Uint8Array, byteOrder: ByteOrder): Generator<number> {
  const { view, littleEndian } = new Cursor(data, byteOrder);
  for (let at = 0; at + 8 <= data.length; at += 4) {
    if (view.getInt32(at, littleEndian) >> 4 !== -1 || view.getUint16(at + 4) !== 0) continue;
    if (view.getUint32(at, littleEndian) in LAYOUTS) yield at;
  }
}
