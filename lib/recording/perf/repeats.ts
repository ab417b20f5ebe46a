import { amountAt } from "../input.ts";
import type { Attribute } from "./attributes.ts";

const SLOTS = 1 << 17;
const MOST_ENTRIES = SLOTS / 2;
/** So that the reader's caller hears from it now and then, to show progress. */
const MOST_SAMPLES = 1 << 20;
const POOL_BYTES = 16 << 20;
/** When a full table has saved little, this many samples pass it by before it is tried again. */
const PAUSE_SAMPLES = 1 << 19;

// An entry is these 32-bit words, then the record. The period is a double, and so takes two.
const SLOT = 0;
const COUNTER = 4;
const COUNT = 8;
const SIZE = 12;
const PERIOD = 16;
const RECORD = 24;

/**
 * Merges the samples that have the same thread, address and call chain, without decoding them. A hot loop
 * gives millions of those, and comparing their bytes costs a fraction of resolving their stacks.
 */
export class Repeats {
  /** The merged samples, and of the one that `next` moved to: its record, event, count and summed period. */
  readonly view = new DataView(new ArrayBuffer(POOL_BYTES));
  at = 0;
  size = 0;
  counter = 0;
  count = 0;
  period = 0;
  /** Open addressing. A slot is a hash, then where its entry's record is. */
  readonly #slots = new Int32Array(2 * SLOTS);
  #length = 0;
  #entries = 0;
  #samples = 0;
  #given = 0;
  #pause = 0;

  constructor(readonly littleEndian: boolean) {}

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  get isFull(): boolean {
    return this.#entries === MOST_ENTRIES || this.#samples === MOST_SAMPLES ||
      this.#length > POOL_BYTES - (1 << 17);
  }

  /** False if the sample is not taken. It must have only fixed fields and a call chain. */
  add(attribute: Attribute, source: DataView, start: number, size: number): boolean {
    const { ipAt, fixedBytes, periodAt } = attribute;
    if (size < fixedBytes || (size & 7) !== 0 || (this.#pause > 0 && this.#pause-- > 0)) return false;
    const { view } = this;
    const slots = this.#slots;
    const hash = hashOf(
      source,
      start + fixedBytes,
      start + size,
      hashOf(source, start + ipAt, start + ipAt + 16, size),
    );
    let slot = (hash >>> 15) << 1;
    let record = slots[slot + 1];
    while (record !== 0 && !(slots[slot] === hash && this.#holds(record, attribute, source, start, size))) {
      slot = (slot + 2) & (2 * SLOTS - 1);
      record = slots[slot + 1];
    }
    if (record === 0) record = this.#copy(slot, hash, attribute.index, source, start, size);
    const entry = record - RECORD;
    const period = periodAt ? amountAt(source, start + periodAt, this.littleEndian) : attribute.fixedPeriod;
    view.setUint32(entry + COUNT, view.getUint32(entry + COUNT, true) + 1, true);
    view.setFloat64(entry + PERIOD, view.getFloat64(entry + PERIOD, true) + period, true);
    this.#samples++;
    return true;
  }

  /** Moves to the next merged sample. Once it returns false the table is empty. */
  next(): boolean {
    const { view } = this;
    const entry = this.#given;
    if (entry === this.#length) {
      if (this.isFull && this.#samples < 1.5 * this.#entries) this.#pause = PAUSE_SAMPLES;
      this.#given =
        this.#length =
        this.#entries =
        this.#samples =
          0;
      return false;
    }
    this.#slots[view.getInt32(entry + SLOT, true) + 1] = 0;
    this.at = entry + RECORD;
    this.size = view.getInt32(entry + SIZE, true);
    this.counter = view.getInt32(entry + COUNTER, true);
    this.count = view.getUint32(entry + COUNT, true);
    this.period = view.getFloat64(entry + PERIOD, true);
    this.#given = this.at + this.size;
    return true;
  }

  #holds(
    record: number,
    { index, ipAt, fixedBytes }: Attribute,
    source: DataView,
    start: number,
    size: number,
  ): boolean {
    const { view } = this;
    // The second word of a record has its CPU mode and its size. The thread follows the address.
    return view.getInt32(record - RECORD + COUNTER, true) === index &&
      view.getInt32(record + 4, true) === source.getInt32(start + 4, true) &&
      isSame(view, record + ipAt, source, start + ipAt, 16) &&
      isSame(view, record + fixedBytes, source, start + fixedBytes, size - fixedBytes);
  }

  #copy(slot: number, hash: number, counter: number, source: DataView, start: number, size: number): number {
    const { view } = this;
    const entry = this.#length;
    const record = entry + RECORD;
    view.setInt32(entry + SLOT, slot, true);
    view.setInt32(entry + COUNTER, counter, true);
    view.setInt32(entry + COUNT, 0, true);
    view.setInt32(entry + SIZE, size, true);
    view.setFloat64(entry + PERIOD, 0, true);
    for (let at = 0; at < size; at += 4) view.setInt32(record + at, source.getInt32(start + at, true), true);
    this.#slots[slot] = hash;
    this.#slots[slot + 1] = record;
    this.#length = record + size;
    this.#entries++;
    return record;
  }
}

/** The halves of an address are added up, since either may be the low one. */
function hashOf(view: DataView, start: number, end: number, hash: number): number {
  for (let at = start; at < end; at = (at + 8) | 0) {
    const word = (view.getInt32(at, true) + Math.imul(view.getInt32((at + 4) | 0, true), 33)) | 0;
    hash = Math.imul((hash << 13 | hash >>> 19) ^ word, 0x9e3779b1);
  }
  return hash;
}

function isSame(a: DataView, aAt: number, b: DataView, bAt: number, length: number): boolean {
  let difference = 0;
  for (let at = 0; at < length; at = (at + 4) | 0) {
    difference |= a.getInt32((aAt + at) | 0, true) ^ b.getInt32((bAt + at) | 0, true);
  }
  return difference === 0;
}
