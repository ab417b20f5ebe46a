const FEWEST_SLOTS = 16;
/** A table grows fourfold up to this many slots, to rehash less often, and then twofold, to spare memory. */
const SMALL_SLOTS = 1 << 16;

/**
 * A hash table from 32-bit keys to nonzero 32-bit values, in one typed array with linear probing. When it is
 * large it is several times faster than a `Map`.
 *
 * If the key is the whole identity, use `get` and `set`. If the key is only the hash of something longer, the
 * value is an index into the caller's own storage, and the caller compares the candidates:
 *
 * ```ts
 * let slot = table.find(hash);
 * while (table.valueAt(slot) !== 0 && !isSame(table.valueAt(slot))) slot = table.findNext(slot);
 * if (table.valueAt(slot) === 0) table.insertAt(slot, hash, newIndex);
 * ```
 */
export class HashTable {
  /** Pairs of a key and its value. A slot is the index of a pair's key, and is empty if the value is 0. */
  #pairs: Int32Array<ArrayBuffer>;
  #shift: number;
  #count = 0;
  /** Random, so that a file's author cannot choose keys that all fall in one slot. */
  readonly #multiplier = Math.random() * 2 ** 30 | 1;

  /** The table takes `capacity` entries before it first grows. */
  constructor(capacity = 0) {
    this.#shift = Math.clz32(Math.max(FEWEST_SLOTS, 2 * capacity) - 1);
    this.#pairs = new Int32Array(2 << 32 - this.#shift);
  }

  /** The key's value, or 0 if it has none. */
  get(key: number): number {
    return this.#pairs[this.find(key) + 1];
  }

  set(key: number, value: number): void {
    const slot = this.find(key);
    if (this.#pairs[slot + 1] === 0) this.insertAt(slot, key, value);
    else this.#pairs[slot + 1] = value;
  }

  /** The slot of the first entry with this key or, if there is none, the empty slot where it belongs. */
  find(key: number): number {
    return this.#probe(this.#homeOf(key), key | 0);
  }

  /** Like `find`, for the next entry that has the same key as the one in `slot`. */
  findNext(slot: number): number {
    return this.#probe(slot + 2 & this.#pairs.length - 1, this.#pairs[slot]);
  }

  /** The value in a slot, or 0 if the slot is empty. */
  valueAt(slot: number): number {
    return this.#pairs[slot + 1];
  }

  /** Fills the empty slot that a search ended on. If the table grows, all slots found earlier are invalid. */
  insertAt(slot: number, key: number, value: number): void {
    const pairs = this.#pairs;
    pairs[slot] = key;
    pairs[slot + 1] = value;
    if (++this.#count > pairs.length >> 2) this.#grow();
  }

  /**
   * Clears a large, sparse table one entry at a time. An emptied slot hides the entries that were probed past
   * it, so the caller must clear every entry before the next search.
   */
  clearAt(slot: number): void {
    this.#pairs[slot + 1] = 0;
    this.#count--;
  }

  #homeOf(key: number): number {
    const mixed = Math.imul(key, this.#multiplier);
    return Math.imul(mixed ^ mixed >>> 16, 0x2c1b3c6d) >>> this.#shift << 1;
  }

  #probe(slot: number, key: number): number {
    const pairs = this.#pairs;
    while (pairs[slot + 1] !== 0 && pairs[slot] !== key) slot = slot + 2 & pairs.length - 1;
    return slot;
  }

  #grow(): void {
    const old = this.#pairs;
    const doublings = old.length < 2 * SMALL_SLOTS ? 2 : 1;
    const pairs = this.#pairs = new Int32Array(old.length << doublings);
    this.#shift -= doublings;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = this.#homeOf(old[from]);
      while (pairs[slot + 1] !== 0) slot = slot + 2 & pairs.length - 1;
      pairs[slot] = old[from];
      pairs[slot + 1] = old[from + 1];
    }
    // This frees a large table now, rather than whenever the collector next runs.
    if (doublings === 1) old.buffer.transfer(0);
  }
}
