/** A growing list of 32-bit integers, meant to be emptied and reused. */
export class IntList {
  data: Int32Array = new Int32Array();
  length = 0;

  constructor(capacity = 16) {
    this.data = new Int32Array(capacity);
  }

  /**
   * Adds `count` elements, and returns the index of the first. Read `data` afterwards: it may be a new array.
   */
  extend(count: number): number {
    const first = this.length;
    this.length = first + count;
    if (this.length > this.data.length) this.reserve(this.length);
    return first;
  }

  /** Returns `data`, made at least this long. */
  reserve(capacity: number): Int32Array {
    if (capacity <= this.data.length) return this.data;
    const larger = new Int32Array(capacity * 2);
    larger.set(this.data);
    return this.data = larger;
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
}
