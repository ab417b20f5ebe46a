import type { Intervals } from "./address_map.ts";
import { distance, type Extents } from "./extents.ts";

/** Overlapping extents, flattened into disjoint intervals so that a lookup is one search. */
export class ExtentIntervals implements Intervals {
  count = 0;
  readonly bounds: Uint32Array;
  /** The extent that covers each interval or, for a gap, -2 minus the extent before it. */
  readonly owners: Int32Array;

  /** Where extents overlap, the one of highest `priority` covers the address. */
  constructor(extents: Extents, priority: (extent: number) => number) {
    this.bounds = new Uint32Array(4 * extents.count);
    this.owners = new Int32Array(2 * extents.count);
    this.#sweep(extents, new Heap(priority));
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
    const last = this.count - 1;
    const isSamePlace = last >= 0 && (this.bounds[2 * last] | 0) === low &&
      (this.bounds[2 * last + 1] | 0) === high;
    const interval = isSamePlace ? last : this.count++;
    this.bounds[2 * interval] = low;
    this.bounds[2 * interval + 1] = high;
    this.owners[interval] = owner;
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
