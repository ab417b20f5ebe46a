/** A growing list of 32-bit integers, meant to be emptied and reused. */
export class IntList {
  data: Int32Array;
  length = 0;

  constructor(capacity = 16) {
    this.data = new Int32Array(capacity);
  }

  /** Adds `count` places, and returns the first. Read `data` afterwards: it may be a new array. */
  extend(count: number): number {
    const first = this.length;
    this.length = first + count;
    if (this.length > this.data.length) this.#grow();
    return first;
  }

  push(value: number): void {
    const at = this.extend(1);
    this.data[at] = value;
  }

  pushPair(first: number, second: number): void {
    const at = this.extend(2);
    this.data[at] = first;
    this.data[at + 1] = second;
  }

  copy(): Int32Array {
    return this.data.slice(0, this.length);
  }

  #grow(): void {
    const larger = new Int32Array(this.length * 2);
    larger.set(this.data);
    this.data = larger;
  }
}

/** The first place in `from` to `to` of a rising list whose value is at least `wanted`, else `to`. */
export function firstAtLeast(sorted: Int32Array, from: number, to: number, wanted: number): number {
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (sorted[middle] < wanted) from = middle + 1;
    else to = middle;
  }
  return from;
}
