import { countAtMost } from "../bytes/tables/search.ts";
import { AddressMap, type Intervals } from "../symbol/address_map.ts";
import type { Part } from "./file.ts";

/** A batch of this many addresses touches most pages of a table anyway, so the table is read whole. */
export const MANY_ADDRESSES = 512;

/** An `AddressMap` whose two tables are in an index. A few addresses read only the pages on their way. */
export class StoredMap {
  readonly count: number;
  #whole?: AddressMap;

  constructor(readonly bounds: Part, readonly owners: Part) {
    this.count = Math.min(bounds.size >>> 3, owners.size >>> 2);
  }

  /** The owner of each address's interval, or -1 before the first. `halves` has two words for each, low first. */
  findAll(halves: Uint32Array): Int32Array {
    if (halves.length >= 2 * MANY_ADDRESSES) this.#whole ??= new AddressMap(this.intervals());
    if (this.#whole) return this.#whole.findAll(halves);
    return new Int32Array(halves.length / 2).map((_, at) => this.#find(halves[2 * at + 1], halves[2 * at]));
  }

  intervals(): Intervals {
    const { file, start } = this.bounds.load();
    const { count } = this;
    return {
      count,
      bounds: new Uint32Array(file.bytes.buffer, start, 2 * count),
      owners: this.owners.load().words,
    };
  }

  #find(high: number, low: number): number {
    const side = (interval: number) => {
      const { words } = this.bounds.load(8 * interval, 8);
      return (words[2 * interval + 1] >>> 0) - high || (words[2 * interval] >>> 0) - low;
    };
    const after = countAtMost(this.count, side, 0);
    return after === 0 ? -1 : this.owners.load(4 * after - 4, 4).words[after - 1];
  }
}
