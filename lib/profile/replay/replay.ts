import { addWarning } from "../../bytes/error.ts";
import { AddressCache } from "../../bytes/tables/address_cache.ts";
import {
  ACTIVITY,
  addressOfWords,
  type EventReader,
  IS_RETURN,
  MODE,
  MODE_MASK,
  type RawSample,
  WALL,
} from "../../recording/stream/events.ts";
import type { UnwindStop } from "../../unwind/unwind.ts";
import type { ChainTotals } from "../reports/chain_totals.ts";
import { compileFilter, compileThreadFilter, filterText, type SampleFilter } from "../model/filter.ts";
import type { Session } from "./session.ts";
import { SiteFinder } from "./site_finder.ts";
import type { Routine, Sites } from "../model/sites.ts";
import { StackSurvey } from "../model/stack_survey.ts";
import { indexOfState } from "../model/thread_state.ts";
import { SystemState } from "./system_state.ts";
import type { Process, Task } from "./tasks.ts";
import { UserStacks } from "./user_stacks.ts";
import { Waits } from "./waits.ts";

const EVENTS_PER_PROGRESS = 1 << 13;

export interface ReplayMode {
  /** Steps are instructions rather than functions. */
  readonly bySite: boolean;
  /** The samples' times and order do not matter, so the reader may merge equal samples. */
  readonly onlyCounts: boolean;
  /** Leave out an event that is only implied by the recorded ones, unless the filter names it. */
  readonly onlyRecorded?: boolean;
}

/** One pass over a recording that keeps the address spaces in step, and stops at each wanted sample. */
export class Replay {
  readonly state: SystemState;
  readonly sites: Sites;
  /** These five describe the sample that `next` returned last. */
  task!: Task;
  process!: Process;
  /** The site or routine of each of its addresses. */
  readonly steps = new Int32Array(1 << 14);
  /** Why unwinding its saved stack stopped. */
  stop: UnwindStop | undefined;
  /** What its thread was doing, as an index into THREAD_STATES. */
  threadState = 0;
  readonly isWanted: ReturnType<typeof compileFilter>;
  readonly isThreadWanted: ReturnType<typeof compileThreadFilter>;
  readonly survey: StackSurvey;
  readonly #reader: EventReader;
  readonly #cache = new AddressCache();
  readonly #finder: SiteFinder;
  readonly #userStacks: UserStacks;
  readonly #contexts = new Int32Array(2);
  readonly #waits: Waits;
  /** The index of the counter `wall`, or -1. */
  readonly #wall: number;
  #chains: ChainTotals | undefined;
  #contextCount = 0;
  #eventCount = 0;

  constructor(readonly session: Session, readonly filter: SampleFilter, readonly mode: ReplayMode) {
    this.isWanted = compileFilter(filter, session.recording.facts.counters, session.source.path);
    this.isThreadWanted = compileThreadFilter(filter);
    this.state = new SystemState(session.binaries, session.jitSources);
    this.sites = session.sites;
    this.survey = session.survey = new StackSurvey(filterText(filter));
    this.#finder = new SiteFinder(this.state, this.sites);
    const { counters } = session.recording.facts;
    this.#wall = session.recording.format === "perf.data"
      ? counters.findIndex(({ name }) => name === WALL)
      : -1;
    this.#waits = new Waits((step) => this.#routineOf(step));
    const withWall = filter.event === undefined
      ? !(mode.onlyRecorded && counters[this.#wall]?.isImplied)
      : filter.event === WALL;
    this.#reader = session.recording.events(true, withWall);
    this.#reader.mayMergeSamples = mode.onlyCounts && filter.from === undefined && filter.to === undefined;
    this.#userStacks = new UserStacks(session.recording, session.arch);
  }

  /** Lets `chains` count samples directly as they are read. `next` skips the samples that it counted. */
  countWith(chains: ChainTotals): void {
    this.#reader.chainCounter = this.#chains = chains;
  }

  tellProgress(): void {
    this.session.onProgress?.(this.#reader.progress);
  }

  /** The address cache's key for a process's present mappings. The low four bits are left for an address's flags. */
  contextOf(process: Process): number {
    return process.context ||= ++this.#contextCount << 4;
  }

  stepOf(process: Process, high: number, low: number, flags: number, time: number): number {
    const address = addressOfWords(high, low);
    const sought = flags & IS_RETURN && address > 0n ? address - 1n : address;
    const named = flags === MODE.named ? this.session.recording.locations?.[low] : undefined;
    const site = named
      ? this.sites.named(named)
      : this.#finder.siteOf(process, flags & MODE_MASK, sought, time);
    return this.mode.bySite ? site : this.sites.routineIds[site];
  }

  next(): RawSample | undefined {
    for (let event; (event = this.#reader.next());) {
      this.#eventCount += event.kind === "sample" ? event.count : 1;
      if (this.#eventCount >= EVENTS_PER_PROGRESS) {
        this.#eventCount = 0;
        this.tellProgress();
      }
      if (event.kind === "sample") {
        if (event.counter === this.#wall && !cutToTimes(event, this.filter)) continue;
        if (this.isWanted(event) && this.#resolve(event)) return event;
      } else {
        this.state.apply(event);
        this.#chains?.forgetThread();
        // What a jitdump says of an address depends on the sample's own time.
        if (this.state.hasJitDump) this.#reader.mayMergeSamples = false;
      }
    }
    const { warnings } = this.session.recording.facts;
    for (const warning of this.state.kernel.space.warnings) addWarning(warnings, warning);
    const { records, samples } = Object.assign(this.survey.lost, this.state.lost);
    this.survey.isComplete = true;
    for (const [count, what] of [[records, "records"], [samples, "samples"]]) {
      if (count) addWarning(warnings, `the kernel lost ${count} ${what} while recording`);
    }
  }

  #routineOf(step: number): Routine {
    return this.mode.bySite ? this.sites.routineOf(step) : this.sites.routines[step];
  }

  /** False if the sample's thread or state turns out not to be wanted. */
  #resolve(sample: RawSample): boolean {
    const { kernel, tasks } = this.state;
    const { process, task } = tasks.thread(sample.pid, sample.tid);
    this.task = sample.task ?? task;
    this.process = process;
    this.stop = sample.registerAbi === 0 ? undefined : this.#userStacks.unwind(sample, process);
    if (process.jitTimes.length > 0) passJitArrivals(process, sample.time);
    const contexts = this.#contexts;
    contexts[0] = this.contextOf(process);
    contexts[1] = this.contextOf(kernel);
    for (let index = 0; (index = this.#cache.lookUp(sample, index, contexts, this.steps)) < sample.depth;) {
      this.#learn(sample, index, process);
    }
    if (sample.state !== undefined) this.threadState = indexOfState(sample.state);
    else if (sample.activity === ACTIVITY.running) this.threadState = 0;
    else this.threadState = this.#waits.explain(sample, this.steps);
    if (this.isThreadWanted?.(this.task.thread || this.task.process, this.threadState) === false) {
      return false;
    }
    if (!this.survey.skips(sample.count)) this.#addToSurvey(sample);
    return true;
  }

  #addToSurvey({ counter, depth, count }: RawSample): void {
    const { stop } = this;
    const routines = Array.from(
      this.steps.subarray(0, depth),
      (step) => this.#routineOf(step),
    );
    this.survey.add(
      { routines, stop, hasCallers: this.session.recording.facts.counters[counter].hasStacks },
      count,
    );
  }

  #learn({ addresses, flags, time }: RawSample, index: number, process: Process): void {
    const [high, low] = [addresses[2 * index + 1], addresses[2 * index]];
    const step = this.stepOf(process, high, low, flags[index], time);
    this.#cache.add(this.#contexts[flags[index] & 1] | flags[index], high, low, step);
  }
}

/** A sample of `wall` covers the time before it. Returns whether some of that lies between the filter's times. */
function cutToTimes(sample: RawSample, { from = -Infinity, to = Infinity }: SampleFilter): boolean {
  const start = sample.time - sample.period / 1e9;
  if (start >= from && sample.time <= to) return true;
  sample.time = Math.min(sample.time, to);
  sample.period = Math.round(1e9 * (sample.time - Math.max(start, from)));
  return sample.period > 0;
}

/** A new JIT function may lie where an old one did, so what was cached no longer holds. */
function passJitArrivals(process: Process, time: number): void {
  const times = process.jitTimes;
  for (; times[process.jitArrivals] <= time; process.jitArrivals++) process.context = 0;
}
