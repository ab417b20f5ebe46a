import { checkInterrupt } from "../bytes/interrupt.ts";

/** The boundaries that share their upper 32 bits, with a table that narrows the search among them. */
interface Zone {
  readonly high: number;
  readonly lowest: number;
  readonly shift: number;
  /** Bucket `b` covers boundaries `buckets[b]` up to `buckets[b + 1]`. */
  readonly buckets: Uint32Array;
}

/**
 * Batches are searched in short runs, so that V8 optimizes the whole function. Optimizing a loop while it
 * runs gives much slower code.
 */
const RUN = 256;
const ONE_ADDRESS = new Uint32Array(2);
const ONE_ANSWER = new Int32Array(1);

/** Disjoint intervals in address order. Each reaches to the start of the next. */
export interface Intervals {
  readonly count: number;
  /** Where each interval starts: two words, low first. */
  readonly bounds: Uint32Array;
  readonly owners: Int32Array;
}

/** Finds the owner of the interval that holds an address. */
export class AddressMap {
  readonly #bounds: Uint32Array;
  readonly #owners: Int32Array;
  readonly #count: number;
  readonly #zones = new Map<number, Zone>();
  #zone: Zone;

  constructor({ count, bounds, owners }: Intervals) {
    this.#bounds = bounds;
    this.#owners = owners;
    this.#count = count;
    this.#zone = this.#zoneOf(0);
  }

  /** The owner of an address, or -1 before the first interval. */
  find(high: number, low: number): number {
    if (high !== this.#zone.high) this.#zone = this.#zoneOf(high);
    ONE_ADDRESS[0] = low;
    ONE_ADDRESS[1] = high;
    this.#findInZone(ONE_ADDRESS, 0, 1, ONE_ANSWER);
    return ONE_ANSWER[0];
  }

  /** `find` for each address of a batch, given as two words, low first. */
  findAll(halves: Uint32Array): Int32Array {
    const found = new Int32Array(halves.length / 2);
    for (let index = 0; index < found.length;) {
      checkInterrupt();
      if (halves[2 * index + 1] !== this.#zone.high) this.#zone = this.#zoneOf(halves[2 * index + 1]);
      index = this.#findInZone(halves, index, Math.min(index + RUN, found.length), found);
    }
    return found;
  }

  /** Answers addresses from `first` on while they are in the current zone, and returns where it stopped. */
  #findInZone(halves: Uint32Array, first: number, most: number, found: Int32Array): number {
    const { high, lowest, shift, buckets } = this.#zone;
    const bounds = this.#bounds;
    const owners = this.#owners;
    const lastBucket = buckets.length - 2;
    let index = first;
    for (; index < most && halves[2 * index + 1] === high; index++) {
      const low = halves[2 * index];
      const bucket = low < lowest ? 0 : Math.min((low - lowest) >>> shift, lastBucket);
      let after = buckets[bucket];
      for (let last = buckets[bucket + 1]; after < last;) {
        const middle = (after + last) >>> 1;
        if (bounds[2 * middle] <= low) after = middle + 1;
        else last = middle;
      }
      found[index] = after === 0 ? -1 : owners[after - 1];
    }
    return index;
  }

  #zoneOf(high: number): Zone {
    const known = this.#zones.get(high);
    if (known) return known;
    const first = this.#firstFrom(high);
    const end = this.#firstFrom(high + 1);
    if (first >= end) return { high, lowest: 0, shift: 0, buckets: Uint32Array.of(first, first) };
    const lowest = this.#bounds[2 * first];
    const span = this.#bounds[2 * (end - 1)] - lowest >>> 0;
    const shift = Math.max(0, Math.clz32(end - first) - Math.clz32(span) - 1);
    const buckets = new Uint32Array((span >>> shift) + 2).fill(end);
    for (let interval = first, bucket = 0; interval < end; interval++) {
      // An index could hold bounds that are out of order.
      const own = Math.min((this.#bounds[2 * interval] - lowest) >>> shift, buckets.length);
      while (bucket <= own) {
        buckets[bucket++] = interval;
      }
    }
    const zone = { high, lowest, shift, buckets };
    this.#zones.set(high, zone);
    return zone;
  }

  #firstFrom(high: number): number {
    let first = 0;
    for (let last = this.#count; first < last;) {
      const middle = (first + last) >>> 1;
      if (this.#bounds[2 * middle + 1] < high) first = middle + 1;
      else last = middle;
    }
    return first;
  }
}
