import { checkInterrupt } from "../bytes/interrupt.ts";
import { distance, type Extents } from "./extents.ts";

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

/** Overlapping extents, flattened into disjoint intervals so that a lookup is one search. */
export class AddressMap {
  /** Where each interval starts: two words, low first. */
  readonly #bounds: Uint32Array;
  /** The extent that covers each interval or, for a gap, -2 minus the extent before it. */
  readonly #owners: Int32Array;
  #count = 0;
  readonly #zones = new Map<number, Zone>();
  #zone: Zone;

  /** Where extents overlap, the one of highest `priority` covers the address. */
  constructor(extents: Extents, priority: (extent: number) => number) {
    this.#bounds = new Uint32Array(4 * extents.count);
    this.#owners = new Int32Array(2 * extents.count);
    this.#sweep(extents, new Heap(priority));
    this.#zone = this.#zoneOf(0);
  }

  /** The covering extent; else -1 before the first, or -2 minus the extent that the gap follows. */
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

  #sweep({ count, starts, sizes }: Extents, active: Heap): void {
    for (let next = 0; next <= count; next++) {
      if (next < count && sizes[next] === 0) continue;
      // Close whatever ends before the next extent starts.
      while (
        active.top >= 0 && (next === count || sizes[active.top] <= distance(starts, active.top, starts, next))
      ) {
        const ended = active.pop();
        while (
          active.top >= 0 && sizes[active.top] <= distance(starts, active.top, starts, ended) + sizes[ended]
        ) {
          active.pop();
        }
        this.#markEnd(starts, sizes, ended, active.top >= 0 ? active.top : -2 - ended);
      }
      if (next === count) break;
      // Most overlap nothing, and need no heap.
      const room = next + 1 < count && active.top < 0 ? distance(starts, next, starts, next + 1) : 0;
      if (sizes[next] <= room) {
        this.#mark(starts[2 * next + 1] | 0, starts[2 * next] | 0, next);
        if (sizes[next] < room || sizes[next + 1] === 0) this.#markEnd(starts, sizes, next, -2 - next);
        continue;
      }
      active.push(next);
      if (active.top === next) this.#mark(starts[2 * next + 1] | 0, starts[2 * next] | 0, next);
    }
  }

  #markEnd(starts: Uint32Array, sizes: Float64Array, extent: number, owner: number): void {
    const low = starts[2 * extent] + sizes[extent];
    const high = starts[2 * extent + 1] + Math.floor(low / 2 ** 32);
    if (high < 2 ** 32) this.#mark(high | 0, low | 0, owner);
  }

  /** The words are signed, since the engine boxes an unsigned one of 2^31 or more each time that it is passed. */
  #mark(high: number, low: number, owner: number): void {
    const last = this.#count - 1;
    const isSamePlace = last >= 0 && (this.#bounds[2 * last] | 0) === low &&
      (this.#bounds[2 * last + 1] | 0) === high;
    const interval = isSamePlace ? last : this.#count++;
    this.#bounds[2 * interval] = low;
    this.#bounds[2 * interval + 1] = high;
    this.#owners[interval] = owner;
  }

  #zoneOf(high: number): Zone {
    const known = this.#zones.get(high);
    if (known) return known;
    const first = this.#firstFrom(high);
    const end = this.#firstFrom(high + 1);
    if (first === end) return { high, lowest: 0, shift: 0, buckets: Uint32Array.of(first, first) };
    const lowest = this.#bounds[2 * first];
    const span = this.#bounds[2 * (end - 1)] - lowest;
    const shift = Math.max(0, Math.clz32(end - first) - Math.clz32(span) - 1);
    const buckets = new Uint32Array((span >>> shift) + 2).fill(end);
    for (let interval = first, bucket = 0; interval < end; interval++) {
      for (const own = (this.#bounds[2 * interval] - lowest) >>> shift; bucket <= own;) {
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

/** The extents that have started, highest priority on top. */
class Heap {
  top = -1;
  readonly #items: number[] = [];

  constructor(readonly priority: (extent: number) => number) {}

  push(item: number): void {
    const items = this.#items;
    let at = items.length;
    for (; at > 0 && this.priority(items[(at - 1) >> 1]) < this.priority(item); at = (at - 1) >> 1) {
      items[at] = items[(at - 1) >> 1];
    }
    items[at] = item;
    this.top = items[0];
  }

  pop(): number {
    const items = this.#items;
    const popped = this.top;
    const moved = items.pop()!;
    let at = 0;
    for (let child = 1; child < items.length; at = child, child = 2 * at + 1) {
      if (child + 1 < items.length && this.priority(items[child + 1]) > this.priority(items[child])) child++;
      if (this.priority(items[child]) <= this.priority(moved)) break;
      items[at] = items[child];
    }
    if (items.length > 0) items[at] = moved;
    this.top = items.length > 0 ? items[0] : -1;
    return popped;
  }
}
