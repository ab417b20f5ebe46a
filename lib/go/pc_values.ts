import { IntList } from "../bytes/tables/int_list.ts";

/** A decoded table of one function: pairs of a value and the offset up to which it holds, in rising order. */
export type PcValues = Int32Array;

/** The value where a table has none. */
export const NO_VALUE = -1;

/** Reads Go's tables from address to value. Each is a run of varint pairs: a zigzag change, then a distance. */
export class PcValueReader {
  readonly #pairs = new IntList(256);
  #at = 0;

  constructor(readonly data: Uint8Array, readonly quantum: number) {}

  /** The table at `offset`, for a function of at most `size` bytes. The next call overwrites the result. */
  read(offset: number, size: number): PcValues {
    const pairs = this.#pairs;
    pairs.length = 0;
    this.#at = offset;
    // Offset 0 stands for no table. Each step must advance, so the function's size bounds the work.
    for (let value = NO_VALUE, end = 0; offset > 0 && end < size;) {
      const change = this.#varint();
      if (change === 0 && end > 0) break;
      const distance = this.#varint() * this.quantum;
      if (distance <= 0) break;
      value += change & 1 ? ~(change >>> 1) : change >>> 1;
      pairs.pushPair(value, end = Math.min(end + distance, size));
    }
    return pairs.data.subarray(0, pairs.length);
  }

  /** Past the end of the data it gives 0, which ends a table. */
  #varint(): number {
    const { data } = this;
    let value = 0;
    for (let shift = 0; shift < 35 && this.#at < data.length; shift += 7) {
      const byte = data[this.#at++];
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }
}

export function valueAt(table: PcValues, offset: number): number {
  let low = 0;
  for (let high = table.length >> 1; low < high;) {
    const middle = (low + high) >>> 1;
    if (table[2 * middle + 1] <= offset) low = middle + 1;
    else high = middle;
  }
  return 2 * low < table.length ? table[2 * low] : NO_VALUE;
}
