import { firstAtLeast, IntList } from "./int_list.ts";

export const NOT_FOUND = -1;

/** Collects ranges of keys, each with a value of zero or more. */
export class RangeList {
  readonly #ranges = new IntList();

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
    const data = this.#ranges.data;
    const order: number[] = [];
    for (let at = 0; at < this.#ranges.length; at += 3) order.push(at);
    const direction = tie === "last" ? 1 : -1;
    order.sort((a, b) => data[a] - data[b] || (a - b) * direction);
    return flatten(data, order);
  }
}

function flatten(data: Int32Array, order: number[]): RangeIndex {
  const valuesAt = order.length * 2;
  const pieces = new Int32Array(valuesAt * 2);
  const open: number[] = [];
  let count = 0;
  for (let next = 0; next <= order.length; next++) {
    const start = next < order.length ? data[order[next]] : 0x7fffffff;
    while (open.length > 0 && data[open[open.length - 1] + 1] <= start) {
      const end = data[open.pop()! + 1];
      while (open.length > 0 && data[open[open.length - 1] + 1] <= end) open.pop();
      pieces[count] = end;
      pieces[valuesAt + count++] = open.length > 0 ? data[open[open.length - 1] + 2] : NOT_FOUND;
    }
    if (next === order.length) break;
    pieces[count] = start;
    pieces[valuesAt + count++] = data[order[next] + 2];
    open.push(order[next]);
  }
  return new RangeIndex(pieces, count);
}

/** Finds the value of the range that holds a key. */
export class RangeIndex {
  /** The first half of `pieces` has the keys at which the answer changes, the second half the answers. */
  constructor(readonly pieces: Int32Array, readonly count: number) {}

  find(key: number): number {
    const after = firstAtLeast(this.pieces, 0, this.count, key + 1);
    return after === 0 ? NOT_FOUND : this.pieces[(this.pieces.length >> 1) + after - 1];
  }
}
