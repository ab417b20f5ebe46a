import { HashTable } from "../../bytes/tables/hash_table.ts";
import { PrefixTree } from "../../bytes/tables/prefix_tree.ts";
import { withRoom } from "../../bytes/tables/with_room.ts";
import { WALL } from "../../recording/stream/events.ts";
import type { UnwindStop } from "../../unwind/unwind.ts";
import type { Routine } from "./sites.ts";
import type { ProfileFrame, ProfileStack } from "./stack.ts";
import type { ThreadState } from "./thread_state.ts";

export interface TableEvent {
  readonly name: string;
  readonly unit: ProfileStack["unit"];
  /** Whether its samples were recorded with their callers. */
  readonly hasStacks: boolean;
  readonly lacksCounts?: true;
}

/** A thread by the names that it had at the time. The ids that the table was not asked to keep are null. */
export type TableThread = Pick<ProfileStack, "pid" | "tid" | "process" | "thread">;

/** All that a row says besides its stack, time and amounts. Many rows share one, so a row stores its number. */
export interface SampleContext {
  readonly event: TableEvent;
  readonly thread: TableThread;
  readonly state: ThreadState;
  /** How unwinding ended, if the sample had a saved stack. */
  readonly stop: UnwindStop | undefined;
}

/** The rows of a table as records. A renderer that knows tables can skip making the records. */
export interface TableStacks extends IteratorObject<ProfileStack> {
  /** Ends the iterator and gives its table, or gives undefined if some records have been read. */
  takeTable(): SampleTable | undefined;
}

/**
 * The samples of a profile as columns. Reports, trees, annotations and exports are all made from this.
 *
 * A row is one sample if the table has times. Otherwise it is all the samples with the same context and stack,
 * so that memory follows the number of distinct stack nodes. The columns may be longer than `size`.
 *
 * ```ts
 * for (let row = 0; row < table.size; row++) {
 *   const { event, thread, state } = table.contextOf(row);
 *   const sampled = table.frames[table.stacks.stepOf(table.stackIds[row])];
 * }
 * ```
 */
export class SampleTable {
  size = 0;
  /** Indexes into `contexts`. */
  contextIds = new Int32Array(1 << 8);
  /** Nodes of `stacks`: that of the sampled frame, whose ancestors are its callers. Never the root. */
  stackIds = new Int32Array(1 << 8);
  /** How many samples each row stands for. */
  counts = new Float64Array(1 << 8);
  /** The sum of their periods, in the event's unit. */
  weights = new Float64Array(1 << 8);
  /** Seconds on the recording's clock, or NaN. Empty unless `hasTimes`. */
  times = new Float64Array(0);

  readonly contexts: SampleContext[] = [];
  /** Each step of a path is an index into `frames` and `routines`. */
  stacks = new PrefixTree();
  /** These may include frames that no row uses. */
  frames: readonly ProfileFrame[] = [];
  /** For each frame, the function that its code is part of: its binary and symbol, or why it has none. */
  routines: readonly Routine[] = [];
  /** What the kernel says that it dropped, whatever the filters. */
  readonly lost = { records: 0, samples: 0 };
  /** Each row plus one, by the hash of its context and stack. */
  #rows: HashTable | undefined;

  constructor(readonly hasTimes: boolean) {}

  contextOf(row: number): SampleContext {
    return this.contexts[this.contextIds[row]];
  }

  /** A row's stack as indexes into `frames`, innermost first. */
  stepsOf(row: number): number[] {
    const { stacks } = this;
    const steps = [];
    for (let node = this.stackIds[row]; node !== 0; node = stacks.parentOf(node)) {
      steps.push(stacks.stepOf(node));
    }
    return steps;
  }

  /** Yields each row as a record. */
  profileStacks(): TableStacks {
    let isUnread = true;
    const records = this.#records(() => isUnread = false);
    const takeTable = () => {
      if (!isUnread) return undefined;
      isUnread = false;
      records.return();
      return this;
    };
    return Object.defineProperty(records, "takeTable", { value: takeTable }) as unknown as TableStacks;
  }

  *#records(onStart: () => void): Generator<ProfileStack, void> {
    onStart();
    for (let row = 0; row < this.size; row++) {
      const { event: { name: event, unit, lacksCounts }, thread: names, state } = this.contextOf(row);
      const { pid, tid, process, thread } = names;
      const frames = this.stepsOf(row).map((step) => this.frames[step]);
      yield {
        event,
        unit,
        pid,
        tid,
        process,
        thread,
        frames,
        samples: this.counts[row],
        period: this.weights[row],
        ...event === WALL && { state },
        ...lacksCounts && { lacksCounts },
        ...this.hasTimes && !Number.isNaN(this.times[row]) && { time: this.times[row] },
      };
    }
  }

  add(context: number, stack: number, count: number, weight: number, time: number): void {
    const row = this.hasTimes ? this.#addRow(context, stack) : this.#rowOf(context, stack);
    this.counts[row] += count;
    this.weights[row] += weight;
    if (this.hasTimes) this.times[row] = time;
  }

  /** Frees the memory that only `add` needs. No row may be added afterwards. */
  finish(): void {
    this.#rows = undefined;
  }

  /** Frees the table now, rather than when the garbage collector comes by. It is then unusable. */
  release(): void {
    this.stacks.release();
    for (const { buffer } of [this.contextIds, this.stackIds, this.counts, this.weights, this.times]) {
      buffer.transfer(0);
    }
  }

  /** Removes the rows for which `isKept` is false. It is called in order, before its row is moved. */
  keepRows(isKept: (row: number) => boolean): void {
    const columns = [this.contextIds, this.stackIds, this.counts, this.weights];
    if (this.hasTimes) columns.push(this.times);
    let kept = 0;
    for (let row = 0; row < this.size; row++) {
      if (!isKept(row)) continue;
      for (const column of columns) column[kept] = column[row];
      kept++;
    }
    this.size = kept;
  }

  #rowOf(context: number, stack: number): number {
    const rows = this.#rows ??= new HashTable();
    const hash = Math.imul(context, 0x9e3779b1) ^ stack;
    let slot = rows.find(hash);
    // With the same hash and the same context, the stack is the same too.
    for (; rows.valueAt(slot) !== 0; slot = rows.findNext(slot)) {
      if (this.contextIds[rows.valueAt(slot) - 1] === context) return rows.valueAt(slot) - 1;
    }
    rows.insertAt(slot, hash, this.size + 1);
    return this.#addRow(context, stack);
  }

  #addRow(context: number, stack: number): number {
    const row = this.size++;
    if (row === this.stackIds.length) {
      this.contextIds = withRoom(this.contextIds, this.size);
      this.stackIds = withRoom(this.stackIds, this.size);
      this.counts = withRoom(this.counts, this.size);
      this.weights = withRoom(this.weights, this.size);
    }
    if (this.hasTimes) this.times = withRoom(this.times, this.size);
    this.contextIds[row] = context;
    this.stackIds[row] = stack;
    return row;
  }
}
