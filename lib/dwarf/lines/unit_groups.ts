import type { IntList } from "../../bytes/tables/int_list.ts";
import type { RangeIndex } from "./range_index.ts";
import type { Queries } from "./scopes.ts";

/**
 * Groups a batch's sorted addresses by unit. Each unit has runs of them, given as pairs of start and end
 * positions.
 */
export class UnitGroups {
  readonly #keys: Int32Array;
  readonly #indexes: Int32Array;
  readonly #runs = new Map<number, number[]>();
  readonly #queries: Queries;

  /** `pairs` has an index and a key for each address, in the order of the keys. */
  constructor(pairs: Int32Array, units: RangeIndex) {
    const count = pairs.length >> 1;
    const column = () => new Int32Array(count);
    this.#queries = { keys: column(), functions: column(), frames: column(), count: 0 };
    unzip(pairs, this.#indexes = column(), this.#keys = column());
    const numbers = this.#queries.frames;
    units.findAll(this.#keys, count, numbers);
    for (let from = 0; from < count;) {
      if (!this.#runs.has(numbers[from])) this.#runs.set(numbers[from], []);
      this.#runs.get(numbers[from])!.push(from, from = endOfRun(numbers, from));
    }
  }

  /** Each unit's number and runs, in the order of the file. */
  inOrder(offsets: readonly number[]): [number, number[]][] {
    return [...this.#runs].sort((a, b) => (offsets[a[0]] ?? -1) - (offsets[b[0]] ?? -1));
  }

  /** The addresses of one unit's runs. The result is valid until the next call. */
  queriesOf(runs: readonly number[]): Queries {
    const queries = this.#queries;
    queries.count = 0;
    for (let at = 0; at < runs.length; at += 2) {
      queries.keys.set(this.#keys.subarray(runs[at], runs[at + 1]), queries.count);
      queries.count += runs[at + 1] - runs[at];
    }
    return queries;
  }

  /** Copies the frames found for `queriesOf(runs)` to `innermost`, in the order of the caller's addresses. */
  giveAnswers(runs: readonly number[], innermost: Int32Array): void {
    const indexes = this.#indexes;
    const { frames } = this.#queries;
    for (let at = 0, query = 0; at < runs.length; at += 2) {
      for (let place = runs[at]; place < runs[at + 1]; place++) innermost[indexes[place]] = frames[query++];
    }
  }

  addPairs(runs: readonly number[], pairs: IntList): void {
    for (let at = 0; at < runs.length; at += 2) {
      for (let place = runs[at]; place < runs[at + 1]; place++) {
        pairs.pushPair(this.#indexes[place], this.#keys[place]);
      }
    }
  }
}

function unzip(pairs: Int32Array, firsts: Int32Array, seconds: Int32Array): void {
  for (let index = 0; index < firsts.length; index++) {
    firsts[index] = pairs[2 * index];
    seconds[index] = pairs[2 * index + 1];
  }
}

function endOfRun(values: Int32Array, from: number): number {
  let end = from + 1;
  while (end < values.length && values[end] === values[from]) end++;
  return end;
}
