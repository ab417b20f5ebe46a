import { IntList } from "../bytes/tables/int_list.ts";

/** The value where a table has none. */
export const NO_VALUE = -1;

/**
 * Decodes Go's tables from address to value, each of which is a run of varint pairs: a zigzag change of the value,
 * then a distance. The results share one list, since an array for each would cost more than the decoding.
 */
export class PcValues {
  /** Pairs of a value and the offset in the function up to which it holds. */
  readonly pairs = new IntList(1 << 12);
  #at = 0;

  constructor(readonly data: Uint8Array, readonly quantum: number) {}

  /** Adds the table at `offset`, for a function of at most `size` bytes. Returns where it ends in `pairs`. */
  append(offset: number, size: number): number {
    const { pairs, data, quantum } = this;
    let { length, data: output } = pairs;
    // Offset 0 stands for no table. Each step must advance, so the function's size bounds the work.
    for (let at = offset, value = NO_VALUE, end = 0; at > 0 && at + 1 < data.length && end < size;) {
      let change = data[at++];
      if (change >= 0x80) {
        change = this.#varint(at - 1);
        at = this.#at;
      }
      if (change === 0 && end > 0) break;
      let distance = data[at++];
      if (!(distance < 0x80)) {
        distance = this.#varint(at - 1);
        at = this.#at;
      }
      if (distance <= 0) break;
      if (length + 2 > output.length) output = pairs.reserve(length + 2);
      output[length++] = value = value + (change >>> 1 ^ -(change & 1)) | 0;
      output[length++] = end = Math.min(end + distance * quantum, size);
    }
    return pairs.length = length;
  }

  /** Decodes one table in place of all that the list held. */
  only(offset: number, size: number): Int32Array {
    this.pairs.length = 0;
    const length = this.append(offset, size);
    return this.pairs.data.subarray(0, length);
  }

  /** Past the end of the data it gives 0, which ends a table. */
  #varint(at: number): number {
    const { data } = this;
    let value = 0;
    for (let shift = 0; shift < 35 && at < data.length; shift += 7) {
      const byte = data[at++];
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    this.#at = at;
    return value;
  }
}

/** The value at an offset, in the table that lies in `pairs` from `start` to `end`. */
export function valueAt(pairs: Int32Array, start: number, end: number, offset: number): number {
  for (let high = end; start < high;) {
    const middle = (start + high) >> 1 & ~1;
    if (pairs[middle + 1] <= offset) start = middle + 2;
    else high = middle;
  }
  return start < end ? pairs[start] : NO_VALUE;
}
