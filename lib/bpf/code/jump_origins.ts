import type { Slots } from "../isa/slots.ts";

/** For each instruction, the jumps that land on it, as linked lists in rising order. */
export class JumpOrigins {
  // Each holds an index plus two, with 1 for the end of a list and 0 for no jump. Typed arrays would cost more
  // to make than a small function does to list.
  readonly #first: number[];
  readonly #after: number[];

  constructor(slots: Slots, isWanted: boolean) {
    this.#first = new Array(slots.count).fill(0);
    this.#after = new Array(slots.count).fill(0);
    const count = isWanted ? slots.count : 0;
    for (let index = count - 1; index >= 0; index--) {
      const target = slots.jumpTarget(index);
      if (target === undefined) continue;
      const isInside = target >= 0 && target < slots.count;
      this.#after[index] = (isInside && this.#first[target]) || 1;
      if (isInside) this.#first[target] = index + 2;
    }
  }

  /** Whether an instruction is a jump or a target. */
  isMarked(index: number): boolean {
    return (this.#first[index] | this.#after[index]) !== 0;
  }

  /** The first jump to `target`; negative if there is none. */
  first(target: number): number {
    return this.#first[target] - 2;
  }

  /** The next jump to the same target; negative if there is none. */
  after(origin: number): number {
    return this.#after[origin] - 2;
  }
}
