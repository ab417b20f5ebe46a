import { distance, type Extents } from "./extents.ts";

/** The boundaries that share their upper 32 bits, with a table that narrows the search among them. */
interface Zone {
  readonly high: number;
  readonly lowest: number;
  readonly shift: number;
  /** Bucket `b` covers boundaries `buckets[b]` up to `buckets[b + 1]`. */
  readonly buckets: Uint32Array;
}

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
    const { lowest, shift, buckets } = this.#zone;
    const bounds = this.#bounds;
    const bucket = low < lowest ? 0 : Math.min((low - lowest) >>> shift, buckets.length - 2);
    let after = buckets[bucket];
    for (let last = buckets[bucket + 1]; after < last;) {
      const middle = (after + last) >>> 1;
      if (bounds[2 * middle] <= low) after = middle + 1;
      else last = middle;
    }
    return after === 0 ? -1 : this.#owners[after - 1];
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
        const low = starts[2 * ended] + sizes[ended];
        const high = starts[2 * ended + 1] + Math.floor(low / 2 ** 32);
        if (high < 2 ** 32) this.#mark(high, low >>> 0, active.top >= 0 ? active.top : -2 - ended);
      }
      if (next === count) break;
      // One that ends where the next starts, as all of kallsyms' do, needs no heap.
      if (
        active.top < 0 && next + 1 < count && sizes[next + 1] > 0 &&
        sizes[next] === distance(starts, next, starts, next + 1)
      ) {
        this.#mark(starts[2 * next + 1], starts[2 * next], next);
        continue;
      }
      active.push(next);
      if (active.top === next) this.#mark(starts[2 * next + 1], starts[2 * next], next);
    }
  }

  #mark(high: number, low: number, owner: number): void {
    const last = this.#count - 1;
    const isSamePlace = last >= 0 && this.#bounds[2 * last] === low && this.#bounds[2 * last + 1] === high;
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
    const shift = Math.max(0, Math.clz32(end - first) - Math.clz32(span));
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
