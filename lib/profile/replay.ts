import { addWarning } from "../bytes/error.ts";
import { type EventReader, IS_RETURN, MODE_MASK, type RawSample } from "../recording/events.ts";
import type { UnwindStop } from "../space/unwind.ts";
import { AddressCache } from "./address_cache.ts";
import { compileFilter, type SampleFilter } from "./filter.ts";
import type { Session } from "./session.ts";
import { SiteFinder } from "./site_finder.ts";
import type { Sites } from "./sites.ts";
import { SystemState } from "./system_state.ts";
import type { Process, Task } from "./tasks.ts";
import { UserStacks } from "./user_stacks.ts";

const EVENTS_PER_PROGRESS = 1 << 13;

/** One pass over a recording that keeps the address spaces in step, and stops at each wanted sample. */
export class Replay {
  readonly state: SystemState;
  readonly sites: Sites;
  /** Of the sample that `next` gave: who took it and, after `resolve`, the site or routine of each address. */
  task!: Task;
  readonly steps = new Int32Array(1 << 14);
  readonly #isWanted: (sample: RawSample) => boolean;
  readonly #reader: EventReader;
  readonly #cache = new AddressCache();
  readonly #finder: SiteFinder;
  readonly #userStacks: UserStacks;
  readonly #contexts = new Int32Array(2);
  #process!: Process;
  #contextCount = 0;
  #eventCount = 0;

  constructor(readonly session: Session, filter: SampleFilter, readonly bySite: boolean) {
    this.#isWanted = compileFilter(filter, session.recording.facts.counters, session.source.path);
    this.state = new SystemState(session.binaries, session.jitSources);
    this.sites = session.sites;
    this.#finder = new SiteFinder(this.state, this.sites);
    this.#reader = session.recording.events();
    this.#userStacks = new UserStacks(session.recording, session.arch);
  }

  next(): RawSample | undefined {
    for (let event; (event = this.#reader.next());) {
      if (++this.#eventCount % EVENTS_PER_PROGRESS === 0) this.session.onProgress?.(this.#reader.progress);
      if (event.kind !== "sample") this.state.apply(event);
      else if (this.#isWanted(event)) return this.#enter(event);
    }
    const { warnings } = this.session.recording.facts;
    for (const warning of this.state.kernel.space.ownWarnings) addWarning(warnings, warning);
    const { records, samples } = this.state.lost;
    for (const [count, what] of [[records, "records"], [samples, "samples"]]) {
      if (count) addWarning(warnings, `the kernel lost ${count} ${what} while recording`);
    }
  }

  /** Fills `steps` for the present sample, and says how its unwinding ended if it needed any. */
  resolve(sample: RawSample): UnwindStop | undefined {
    sample.packedCallers?.unpack();
    const stop = sample.registerAbi === 0 ? undefined : this.#userStacks.unwind(sample, this.#process.space);
    this.#lookUp(sample);
    return stop;
  }

  /** Starts a hash with all but the callers that decides a sample's steps and whose they are. */
  hashOuterState(sample: RawSample, hash: Int32Array): void {
    this.#lookUp(sample);
    hash[0] = mix(
      mix(mix(this.steps[0], this.task.serial), this.#contexts[0]),
      sample.counter << 4 | sample.flags[0],
    );
    hash[1] = mix(mix(mix(this.#contexts[1], sample.counter), this.task.serial), this.steps[0] + hash[0]);
  }

  #enter(sample: RawSample): RawSample {
    const { kernel, tasks } = this.state;
    const { process, task } = tasks.thread(sample.pid, sample.tid);
    this.task = task;
    this.#process = process;
    if (process.jit !== undefined) passJitArrivals(process, sample.time);
    // The low four bits of a context are left for an address's flags.
    this.#contexts[0] = process.context ||= ++this.#contextCount << 4;
    this.#contexts[1] = kernel.context ||= ++this.#contextCount << 4;
    return sample;
  }

  #lookUp(sample: RawSample): void {
    for (
      let index = 0;
      (index = this.#cache.lookUp(sample, index, this.#contexts, this.steps)) < sample.depth;
    ) {
      this.#learn(sample, index);
    }
  }

  #learn(sample: RawSample, index: number): void {
    const flags = sample.flags[index];
    const address = sample.address(index);
    const sought = flags & IS_RETURN && address > 0n ? address - 1n : address;
    const site = this.#finder.siteOf(this.#process, flags & MODE_MASK, sought, sample.time);
    const step = this.bySite ? site : this.sites.routineIds[site];
    const { addresses } = sample;
    this.#cache.add(this.#contexts[flags & 1] | flags, addresses[2 * index + 1], addresses[2 * index], step);
  }
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash, 0x9e3779b1);
  return Math.imul(product ^ product >>> 15, 0x85ebca6b) ^ word;
}

/** A new JIT function may lie where an old one did, so what was cached no longer holds. */
function passJitArrivals(process: Process, time: number): void {
  const { times } = process.jit!.timeline;
  for (; times[process.jitArrivals] <= time; process.jitArrivals++) process.context = 0;
}
