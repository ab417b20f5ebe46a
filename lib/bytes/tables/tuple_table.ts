import { HashTable } from "./hash_table.ts";

/** Interns lists of 32-bit integers, such as stacks: equal lists get one id. All are stored in one array. */
export class TupleTable {
  size = 0;
  #elements = new Int32Array(1 << 10);
  /** Where each list starts, and the last one ends. */
  #starts = new Int32Array(1 << 8);
  /** Each list's id plus one, by its hash. */
  readonly #ids = new HashTable();

  /** The id of the first `length` elements of `list`. A new list gets the id `size`. */
  intern(list: Int32Array, length: number): number {
    let hash = length;
    for (let index = 0; index < length; index++) {
      hash = Math.imul(hash ^ list[index], 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    const ids = this.#ids;
    let slot = ids.find(hash);
    for (; ids.valueAt(slot) !== 0; slot = ids.findNext(slot)) {
      if (this.#equals(ids.valueAt(slot) - 1, list, length)) return ids.valueAt(slot) - 1;
    }
    ids.insertAt(slot, hash, this.size + 1);
    this.#append(list, length);
    return this.size - 1;
  }

  /** A view of the list, which the caller must not change. */
  at(id: number): Int32Array {
    return this.#elements.subarray(this.#starts[id], this.#starts[id + 1]);
  }

  /** Orders two lists by the ranks of their elements, as a dictionary orders words. */
  compare(a: number, b: number, ranks: ArrayLike<number>): number {
    const elements = this.#elements;
    const starts = this.#starts;
    let [left, right] = [starts[a], starts[b]];
    for (; left < starts[a + 1] && right < starts[b + 1]; left++, right++) {
      if (elements[left] !== elements[right]) return ranks[elements[left]] - ranks[elements[right]];
    }
    return starts[a + 1] - left - (starts[b + 1] - right);
  }

  #equals(id: number, list: Int32Array, length: number): boolean {
    const elements = this.#elements;
    const start = this.#starts[id];
    if (this.#starts[id + 1] - start !== length) return false;
    for (let index = 0; index < length; index++) if (elements[start + index] !== list[index]) return false;
    return true;
  }

  #append(list: Int32Array, length: number): void {
    const start = this.#starts[this.size++];
    const elements = this.#elements = withRoom(this.#elements, start + length);
    for (let index = 0; index < length; index++) elements[start + index] = list[index];
    this.#starts = withRoom(this.#starts, this.size + 1);
    this.#starts[this.size] = start + length;
  }
}

/** Returns `array` if it has `length` elements, or else a longer copy. The original is then unusable. */
export function withRoom<T extends Int32Array<ArrayBuffer> | Float64Array<ArrayBuffer>>(
  array: T,
  length: number,
): T {
  if (length <= array.length) return array;
  // Unlike a copy, a transfer frees the old memory at once.
  const bytes = array.BYTES_PER_ELEMENT * Math.max(length, array.length * 2);
  return new (array.constructor as new (buffer: ArrayBuffer) => T)(array.buffer.transferToFixedLength(bytes));
}
