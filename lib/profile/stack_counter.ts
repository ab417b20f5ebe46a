import { withRoom } from "../bytes/tuple_table.ts";
import type { RawSample } from "../recording/events.ts";
import type { UnwindStop } from "../space/unwind.ts";
import type { Replay } from "./replay.ts";
import type { Task } from "./tasks.ts";

/** Some samples that had one stack. Its steps are valid only during the call that gives it. */
export interface CountedStack {
  readonly counter: number;
  readonly task: Task;
  readonly stop: UnwindStop | undefined;
  /** Sites or routines, innermost first: `depth` of them from `start`. */
  readonly steps: Int32Array;
  readonly start: number;
  readonly depth: number;
  readonly samples: number;
  readonly period: number;
}

/** A slot is two words of hash, the number of an entry plus one, and a count of samples. */
const SLOT = 4;
const FIRST_SLOTS = 1 << 10;
/** The counts are handed on, and begun again, at this many stacks or steps. */
const MOST_STACKS = 1 << 19;
const MOST_STEPS = 1 << 23;

/**
 * Gives all of a replay's samples to `take`, most of them merged by stack. A call chain that was met before is
 * known by a 64-bit hash of its bytes, which costs a third of decoding and resolving it.
 */
export function countStacks(replay: Replay, take: (stack: CountedStack) => void): void {
  const counter = new StackCounter(replay, take);
  for (let sample; (sample = replay.next());) counter.count(sample);
  counter.flush();
}

class StackCounter {
  readonly #hash = new Int32Array(2);
  #slots = new Int32Array(SLOT * FIRST_SLOTS);
  /** For each entry, in the order met. Its steps follow its counter and its depth in `#pool`. */
  #tasks: Task[] = [];
  #periods = new Float64Array(FIRST_SLOTS);
  #pool = new Int32Array(1 << 12);
  #poolLength = 0;

  constructor(readonly replay: Replay, readonly take: (stack: CountedStack) => void) {}

  count(sample: RawSample): void {
    const { replay } = this;
    const callers = sample.packedCallers;
    if (callers === undefined) {
      const stop = replay.resolve(sample);
      const { counter, depth, period } = sample;
      return this.take({
        counter,
        task: replay.task,
        stop,
        steps: replay.steps,
        start: 0,
        depth,
        samples: 1,
        period,
      });
    }
    const hash = this.#hash;
    replay.hashOuterState(sample, hash);
    callers.hashInto(hash);
    const slots = this.#slots;
    const at = slotOf(slots, hash[0], hash[1]);
    if (slots[at + 2] === 0) return this.#add(sample, at);
    slots[at + 3]++;
    this.#periods[slots[at + 2] - 1] += sample.period;
  }

  flush(): void {
    const [slots, pool] = [this.#slots, this.#pool];
    const counts = new Uint32Array(this.#tasks.length);
    for (let at = 0; at < slots.length; at += SLOT) {
      if (slots[at + 2] !== 0) counts[slots[at + 2] - 1] = slots[at + 3];
    }
    for (let entry = 0, at = 0; entry < counts.length; entry++, at += 2 + pool[at + 1]) {
      this.take({
        counter: pool[at],
        task: this.#tasks[entry],
        stop: undefined,
        steps: pool,
        start: at + 2,
        depth: pool[at + 1],
        samples: counts[entry],
        period: this.#periods[entry],
      });
    }
    slots.fill(0);
    this.#tasks = [];
    this.#poolLength = 0;
  }

  #add(sample: RawSample, slot: number): void {
    const { replay } = this;
    replay.resolve(sample);
    const { depth } = sample;
    const { steps } = replay;
    const count = this.#tasks.push(replay.task);
    const start = this.#poolLength + 2;
    const pool = this.#pool = withRoom(this.#pool, this.#poolLength = start + depth);
    pool[start - 2] = sample.counter;
    pool[start - 1] = depth;
    for (let index = 0; index < depth; index++) pool[start + index] = steps[index];
    (this.#periods = withRoom(this.#periods, count))[count - 1] = sample.period;
    fillSlot(this.#slots, slot, this.#hash[0], this.#hash[1], count, 1);
    if (count === MOST_STACKS || this.#poolLength > MOST_STEPS - steps.length) this.flush();
    else if (2 * SLOT * count > this.#slots.length) this.#slots = doubled(this.#slots);
  }
}

/** The slot that has this hash, or the empty one where it belongs. */
function slotOf(slots: Int32Array, first: number, second: number): number {
  const mask = slots.length - SLOT;
  let at = (Math.imul(first ^ second, 0x9e3779b1) >>> 10) & mask;
  while ((slots[at] !== first || slots[at + 1] !== second) && slots[at + 2] !== 0) at = (at + SLOT) & mask;
  return at;
}

function fillSlot(
  slots: Int32Array,
  at: number,
  first: number,
  second: number,
  entry: number,
  count: number,
): void {
  slots[at] = first;
  slots[at + 1] = second;
  slots[at + 2] = entry;
  slots[at + 3] = count;
}

function doubled(old: Int32Array): Int32Array<ArrayBuffer> {
  const slots = new Int32Array(2 * old.length);
  for (let at = 0; at < old.length; at += SLOT) {
    if (old[at + 2] === 0) continue;
    fillSlot(slots, slotOf(slots, old[at], old[at + 1]), old[at], old[at + 1], old[at + 2], old[at + 3]);
  }
  return slots;
}
