import { AddressCache, ENTRY, hashOf } from "../../bytes/tables/address_cache.ts";
import type { ChainCounter } from "../../recording/stream/events.ts";
import type { Replay } from "../replay/replay.ts";
import { type Account, addToTotal, type ReportRows } from "./rows.ts";
import type { Process, Task } from "../replay/tasks.ts";

const SAMPLES_PER_PROGRESS = 1 << 13;
const CONTEXTS_KEPT = 1 << 16;
const UNNAMED = 1;

/** How one thread's samples of one event are counted. */
interface Lane {
  readonly account: Account;
  readonly process: Process;
  /** The replay's contexts, when ours were made from them. */
  userState: number;
  kernelState: number;
  userContext: number;
  kernelContext: number;
}

/**
 * Adds call chains to a report's rows in the reader's own buffer, with one lookup for each address. Decoding a
 * stack, resolving it and adding it up would be three passes over it. On a million samples in 270,000 stacks this
 * takes a third of the CPU time that a sample table does.
 */
export class ChainTotals implements ChainCounter {
  unnamedSamples = 0;
  /** Gives twice a sampled address's place among the amounts, plus UNNAMED. */
  readonly #sampled = new AddressCache();
  /** Gives a caller's place. There are far fewer of these, and they are looked up far more often. */
  readonly #callers = new AddressCache(32);
  /** Ours stand for a state of an address space together with a group of rows. */
  readonly #contexts = new Map<number, number>();
  #contextCount = 0;
  readonly #lanes = new WeakMap<Task, (Lane | null)[]>();
  /** Of the latest sample. Null if the filter leaves it out. */
  #lane: Lane | null = null;
  #counter = -1;
  #pid = 0;
  #tid = 0;
  #count = 0;
  #period = 0;
  #untilProgress = SAMPLES_PER_PROGRESS;

  constructor(
    readonly replay: Replay,
    readonly rows: ReportRows,
    readonly accountOf: (task: Task, counter: number) => Account,
  ) {}

  /** An event has come that may change a thread's names or mappings. */
  forgetThread(): void {
    this.#counter = -1;
  }

  begin(counter: number, pid: number, tid: number, count: number, period: number): boolean {
    if (counter !== this.#counter || pid !== this.#pid || tid !== this.#tid) {
      this.#switchTo(counter, pid, tid);
    }
    if (this.#lane === null || !this.replay.survey.skips(count)) return false;
    if ((this.#untilProgress -= count) <= 0) {
      this.#untilProgress = SAMPLES_PER_PROGRESS;
      this.replay.tellProgress();
    }
    const { total } = this.#lane.account;
    total.samples += this.#count = count;
    total.period += this.#period = period;
    this.rows.stackCount++;
    return true;
  }

  addSampled(high: number, low: number, flags: number): void {
    let value = this.#sampled.get(this.#contextOf(flags), high, low);
    if (value < 0) value = this.#learn(this.#sampled, high, low, flags);
    this.unnamedSamples += (value & UNNAMED) * this.#count;
    addToTotal(this.rows.amounts, value >> 1, this.rows.stackCount, this.#count, this.#period);
    this.rows.addSelfAt(value >> 1, this.#count, this.#period);
  }

  addCaller(high: number, low: number, flags: number): void {
    let at = this.#callers.get(this.#contextOf(flags), high, low);
    if (at < 0) at = this.#learn(this.#callers, high, low, flags);
    addToTotal(this.rows.amounts, at, this.rows.stackCount, this.#count, this.#period);
  }

  /** A loop that calls nothing runs several times faster, so it stops at the first new address. */
  addKnownCallers(words: Int32Array, at: number, end: number, flags: number): number {
    const context = this.#contextOf(flags);
    const { entries } = this.#callers;
    const mask = (entries.length | 0) - ENTRY;
    const { amounts, stackCount } = this.rows;
    const count = this.#count;
    const period = this.#period;
    for (; at < end; at = at + 2 | 0) {
      const low = words[at];
      const high = words[at + 1 | 0];
      let slot = hashOf(context, high, low) & mask;
      while (((entries[slot] ^ low) | (entries[slot | 1] ^ high) | (entries[slot | 2] ^ context)) !== 0) {
        if (entries[slot | 2] === 0) return at;
        slot = slot + ENTRY & mask;
      }
      addToTotal(amounts, entries[slot | 3], stackCount, count, period);
    }
    return at;
  }

  #contextOf(flags: number): number {
    return (flags & 1 ? this.#lane!.kernelContext : this.#lane!.userContext) | flags;
  }

  #learn(cache: AddressCache, high: number, low: number, flags: number): number {
    const { process, account: { group } } = this.#lane!;
    const step = this.replay.stepOf(process, high, low, flags, NaN);
    const at = this.rows.placeOfRow(group, step);
    const value = cache === this.#callers
      ? at
      : at << 1 | (this.rows.frameOf(step).symbol === null ? UNNAMED : 0);
    cache.add(this.#contextOf(flags), high, low, value);
    return value;
  }

  #switchTo(counter: number, pid: number, tid: number): void {
    const { replay } = this;
    const { process, task } = replay.state.tasks.thread(pid, tid);
    const lanes = this.#lanes.get(task) ?? this.#lanes.getOrInsert(task, []);
    if (lanes[counter] === undefined) {
      const contexts = { userState: 0, kernelState: 0, userContext: 0, kernelContext: 0 };
      lanes[counter] = replay.isWanted({ counter, pid, tid, time: NaN }) &&
          replay.isThreadWanted?.(task.thread, 0) !== false
        ? { account: this.accountOf(task, counter), process, ...contexts }
        : null;
    }
    const lane = this.#lane = lanes[counter];
    this.#counter = counter;
    this.#pid = pid;
    this.#tid = tid;
    if (lane === null) return;
    const userState = replay.contextOf(process);
    const kernelState = replay.contextOf(replay.state.kernel);
    const { group } = lane.account;
    if (userState !== lane.userState) lane.userContext = this.#contextFor(lane.userState = userState, group);
    if (kernelState !== lane.kernelState) {
      lane.kernelContext = this.#contextFor(lane.kernelState = kernelState, group);
    }
  }

  #contextFor(state: number, group: number): number {
    // Groups count from 1. Most reports have one, whose keys are then small integers, which a Map finds faster.
    if (this.#contexts.size === CONTEXTS_KEPT) this.#contexts.clear();
    return this.#contexts.getOrInsertComputed((group - 1) * 2 ** 32 + state, () => ++this.#contextCount << 4);
  }
}
