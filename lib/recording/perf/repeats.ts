import { HashTable } from "../../bytes/tables/hash_table.ts";
import type { Attribute } from "./attributes.ts";

const MOST_ENTRIES = 1 << 16;
/** If nearly all samples have been distinct when the table has this many entries, it is treated as full. */
const TRIAL_ENTRIES = 1 << 14;
/** The table is emptied after this many samples, so that the reader's caller gets to show progress. */
const MOST_SAMPLES = 1 << 20;
const POOL_WORDS = 4 << 20;
const LARGEST_ENTRY_WORDS = 1 << 15;
const SMALLEST_SAMPLE_BYTES = 24;
/** If a full table has merged few samples, this many samples bypass it before merging is tried again. */
const PAUSE_SAMPLES = 1 << 20;

// An entry is these 32-bit words, then the record. The period is a double, and so takes two.
const PERIOD = 0;
const COUNT = 2;
const COUNTER = 3;
const SLOT = 4;
const LENGTH = 5;
const RECORD = 6;

/**
 * Merges the samples that have the same thread, address and call chain, without decoding them. A hot loop
 * gives millions of those, and comparing their words costs a fraction of resolving their stacks.
 */
export class Repeats {
  /**
   * `view` covers the table. The fields after it describe the entry that `next` moved to: where its record
   * is, its event, how many samples it stands for, and the sum of their periods.
   */
  readonly view: DataView;
  at = 0;
  size = 0;
  counter = 0;
  count = 0;
  period = 0;
  isFull = false;
  readonly words: Int32Array;
  readonly #doubles: Float64Array;
  /** Finds an entry's record by its hash. The hash table never grows, so an entry can remember its slot. */
  readonly #records: HashTable;
  readonly #mostEntries: number;
  #length = 0;
  #entries = 0;
  #samples = 0;
  #given = 0;
  #pause = 0;

  /**
   * The table is sized to the recording. With a thousand small recordings, full-sized buffers would keep the
   * garbage collector busy.
   */
  constructor(readonly littleEndian: boolean, recordingBytes = Infinity) {
    const poolWords = Math.min(POOL_WORDS, 2 * Math.ceil(recordingBytes / 4) + 2 * LARGEST_ENTRY_WORDS);
    this.#mostEntries = Math.min(MOST_ENTRIES, Math.ceil(recordingBytes / SMALLEST_SAMPLE_BYTES) + 1);
    this.#records = new HashTable(this.#mostEntries);
    this.words = new Int32Array(poolWords);
    this.view = new DataView(this.words.buffer);
    this.#doubles = new Float64Array(this.words.buffer);
  }

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  /**
   * Merges a sample, which must have only fixed fields and a call chain. Returns false if it was not merged.
   */
  add(attribute: Attribute, words: Int32Array, at: number, size: number, period: number): boolean {
    const { fixedBytes, index: counter } = attribute;
    if (((size & 7) | (at & 3)) !== 0 || (this.#pause > 0 && this.#pause-- > 0)) {
      return false;
    }
    const pool = this.words;
    const records = this.#records;
    const start = at >> 2;
    const length = size >> 2;
    const ip = attribute.ipAt >> 2;
    const chain = fixedBytes >> 2;
    const low = start + (this.littleEndian ? 0 : 1);
    const hash = hashOf(words, low + chain, start + length, hashOf(words, low + ip, start + ip + 4, size));
    let slot = records.find(hash);
    let record = records.valueAt(slot);
    for (; record !== 0; record = records.valueAt(slot = records.findNext(slot))) {
      // A record's second word has its CPU mode and its size. The thread follows the address.
      if (pool[record + 1] !== words[start + 1]) continue;
      const difference = differenceOf(pool, record + ip, words, start + ip, 4) |
        differenceOf(pool, record + chain, words, start + chain, length - chain);
      if (difference === 0 && pool[record - RECORD + COUNTER] === counter) break;
    }
    if (record === 0) record = this.#copy(slot, hash, counter, words, start, length);
    pool[record - RECORD + COUNT]++;
    this.#doubles[record - RECORD + PERIOD >> 1] += period;
    if (++this.#samples === MOST_SAMPLES) this.isFull = true;
    return true;
  }

  /** Moves to the next merged sample. Once it returns false the table is empty. */
  next(): boolean {
    const pool = this.words;
    const entry = this.#given;
    if (entry === this.#length) {
      if (this.isFull && this.#samples < 1.5 * this.#entries) this.#pause = PAUSE_SAMPLES;
      this.#given =
        this.#length =
        this.#entries =
        this.#samples =
          0;
      return this.isFull = false;
    }
    this.#records.clearAt(pool[entry + SLOT]);
    this.at = 4 * (entry + RECORD);
    this.size = 4 * pool[entry + LENGTH];
    this.counter = pool[entry + COUNTER];
    this.count = pool[entry + COUNT];
    this.period = this.#doubles[entry + PERIOD >> 1];
    this.#given = entry + RECORD + pool[entry + LENGTH];
    return true;
  }

  #copy(
    slot: number,
    hash: number,
    counter: number,
    words: Int32Array,
    start: number,
    length: number,
  ): number {
    const pool = this.words;
    const entry = this.#length;
    const record = entry + RECORD;
    this.#doubles[entry + PERIOD >> 1] = 0;
    pool[entry + COUNT] = 0;
    pool[entry + COUNTER] = counter;
    pool[entry + SLOT] = slot;
    pool[entry + LENGTH] = length;
    for (let index = 0; index < length; index++) pool[record + index] = words[start + index];
    this.#records.insertAt(slot, hash, record);
    this.#length = record + length;
    const isInVain = ++this.#entries === TRIAL_ENTRIES && this.#samples < 1.125 * TRIAL_ENTRIES;
    if (isInVain || this.#entries === this.#mostEntries || this.#length > pool.length - LARGEST_ENTRY_WORDS) {
      this.isFull = true;
    }
    return record;
  }
}

/** Hashes only every other word, since addresses seldom differ in their high words alone. */
function hashOf(words: Int32Array, start: number, end: number, hash: number): number {
  for (let at = start; at < end; at = at + 2 | 0) {
    hash = Math.imul((hash << 13 | hash >>> 19) ^ words[at], 0x9e3779b1);
  }
  return hash;
}

/** Compares two runs of `length` words, and returns zero if they are equal. `length` must be even. */
function differenceOf(a: Int32Array, aAt: number, b: Int32Array, bAt: number, length: number): number {
  let difference = 0;
  for (const end = aAt + length | 0; aAt < end; aAt = aAt + 2 | 0, bAt = bAt + 2 | 0) {
    difference |= a[aAt] ^ b[bAt] | a[aAt + 1 | 0] ^ b[bAt + 1 | 0];
  }
  return difference;
}
