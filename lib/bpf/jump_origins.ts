import type { Slots } from "./slots.ts";

/** For each instruction, the jumps that land on it, as linked lists in rising order. */
export class JumpOrigins {
  /** 1 for each jump and for each target. */
  readonly isMarked: Uint8Array;
  // Both hold an index plus one, so that zero is the end of a list.
  readonly #first: Int32Array;
  readonly #after: Int32Array;

  constructor(slots: Slots, isWanted: boolean) {
    this.isMarked = new Uint8Array(slots.count);
    const count = isWanted ? slots.count : 0;
    this.#first = new Int32Array(count);
    this.#after = new Int32Array(count);
    for (let index = count - 1; index >= 0; index--) {
      const target = slots.jumpTarget(index);
      if (target === undefined) continue;
      this.isMarked[index] = 1;
      if (target < 0 || target >= slots.count) continue;
      this.isMarked[target] = 1;
      this.#after[index] = this.#first[target];
      this.#first[target] = index + 1;
    }
  }

  /** The first jump to `target`, or -1. */
  first(target: number): number {
    return this.#first[target] - 1;
  }

  /** The next jump to the same target, or -1. */
  after(origin: number): number {
    return this.#after[origin] - 1;
  }
}
