import { IntList } from "../../bytes/tables/int_list.ts";

export const NOT_FOUND = -1;

/** Collects ranges of keys, each with a value of zero or more. */
export class RangeList {
  readonly #ranges = new IntList();
  // `index` reuses these: the keys that it sorts, the same memory as words, and the stack of open ranges.
  #sortKeys = new BigUint64Array(0);
  #sortWords = new Int32Array(0);
  readonly #open = new IntList();

  add(start: number, end: number, value: number): void {
    const at = this.#ranges.extend(3);
    const data = this.#ranges.data;
    data[at] = start;
    data[at + 1] = end;
    data[at + 2] = value;
  }

  clear(): void {
    this.#ranges.length = 0;
  }

  /** Where ranges overlap, the one that starts later wins; `tie` decides among those that start together. */
  index(tie: "first" | "last"): RangeIndex {
    const count = this.#ranges.length / 3;
    if (this.#sortKeys.length < count) {
      this.#sortKeys = new BigUint64Array(count * 2);
      this.#sortWords = new Int32Array(this.#sortKeys.buffer);
    }
    const flip = tie === "last" ? 0 : -1;
    fillSortWords(this.#ranges.data, count, flip, this.#sortWords);
    if (count > 1) this.#sortKeys.subarray(0, count).sort();
    const pieces = new Int32Array(count * 4);
    const stack = this.#open.reserve(count);
    return new RangeIndex(
      pieces,
      flatten(this.#ranges.data, count, flip, this.#sortWords, stack, pieces) >> 1,
    );
  }
}

/**
 * Packs each range's start and position into one 64-bit number, so that the native typed-array sort can be
 * used.
 */
function fillSortWords(data: Int32Array, count: number, flip: number, sortWords: Int32Array): void {
  for (let index = 0; index < count; index++) {
    sortWords[2 * index] = index * 3 ^ flip;
    sortWords[2 * index + 1] = data[index * 3];
  }
}

/**
 * Turns the sorted, overlapping ranges into the pairs of `RangeIndex.pieces`, and returns the words written.
 */
function flatten(
  data: Int32Array,
  count: number,
  flip: number,
  sortWords: Int32Array,
  stack: Int32Array,
  pieces: Int32Array,
): number {
  let depth = 0;
  let length = 0;
  for (let next = 0; next <= count; next++) {
    const start = next < count ? sortWords[2 * next + 1] : 0x7fffffff;
    while (depth > 0 && data[stack[depth - 1] + 1] <= start) {
      const end = data[stack[--depth] + 1];
      while (depth > 0 && data[stack[depth - 1] + 1] <= end) depth--;
      pieces[length++] = end;
      pieces[length++] = depth > 0 ? data[stack[depth - 1] + 2] : -1;
    }
    if (next === count) break;
    pieces[length++] = start;
    pieces[length++] = data[(stack[depth++] = sortWords[2 * next] ^ flip) + 2];
  }
  return length;
}

/** Finds the value of the range that holds a key. */
export class RangeIndex {
  /** `pieces` has pairs: a key at which the answer changes, and the answer from there on. */
  constructor(readonly pieces: Int32Array, readonly count: number) {}

  /**
   * Sets the value of each key, or `NOT_FOUND`, and returns how many were found. Rising keys are quickest.
   */
  findAll(keys: Int32Array, count: number, values: Int32Array): number {
    const { pieces, count: pieceCount } = this;
    let found = 0;
    let value = -1;
    for (let index = 0, start = 0, end = 0; index < count; index++) {
      const key = keys[index];
      if (key >= end || key < start) {
        let after = 0;
        for (let to = pieceCount; after < to;) {
          const middle = (after + to) >> 1;
          if (pieces[2 * middle] <= key) after = middle + 1;
          else to = middle;
        }
        start = after > 0 ? pieces[2 * after - 2] : 0;
        value = after > 0 ? pieces[2 * after - 1] : -1;
        end = after < pieceCount ? pieces[2 * after] : 0x7fffffff;
      }
      values[index] = value;
      if (value >= 0) found++;
    }
    return found;
  }
}
