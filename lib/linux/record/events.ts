import { ObjscopeError } from "../../bytes/error.ts";
import { READ, SAMPLE } from "../../recording/perf/attributes.ts";
import type { PerfAttribute } from "../../recording/perf/write/attributes.ts";
import { BASIC_SAMPLE } from "../../recording/perf/write/records.ts";
import { ERRNO, pageSize, SystemError } from "../sys/libc.ts";
import { explainRefusal, isRefusal, PerfEvent } from "../sys/perf_event.ts";
import { EVENT_TYPE, type NamedEvent, parseEventName } from "../sys/perf_event_names.ts";
import { PerfRing } from "../sys/perf_event_ring.ts";
import { cpuList } from "../sys/proc.ts";

export interface SamplingPlan {
  /** Undefined for the best that the machine has. */
  readonly event: NamedEvent | undefined;
  readonly period: number;
  readonly isFrequency: boolean;
  readonly callGraph: "fp" | "dwarf" | undefined;
  readonly stackBytes: number;
  readonly startsAtExec: boolean;
}

const CLOCK_MONOTONIC = 1;
const SOFTWARE_DUMMY = 9n;
/** All general registers. x86-64 refuses to sample DS, ES, FS and GS. */
const USER_REGISTERS = { x86_64: 0xff0fffn, aarch64: (1n << 33n) - 1n };
const NO_SUCH_EVENT: number[] = [ERRNO.ENOENT, ERRNO.ENODEV, ERRNO.EOPNOTSUPP, ERRNO.EINVAL];

/** What is asked of the kernel. Each refusal makes it more modest. */
interface Attempt {
  readonly event: NamedEvent;
  readonly ringBytes: number;
  /** Counts of lost samples came with Linux 6.0, and build ids in mapping records with 5.12. */
  readonly kernel: "6.0" | "5.12" | "older";
}

/**
 * The events on some threads and on all that they start. The kernel lets an inherited event have a ring only
 * if it is tied to a CPU, so each CPU has one for samples. Mappings, forks and names go to a second ring,
 * which wakes us for each record: a mapped file must be opened before it can be replaced.
 */
export class RecordEvents implements Disposable {
  readonly sampleRings: PerfRing[] = [];
  readonly sideRings: PerfRing[] = [];
  readonly #byCpu: { samplers: PerfEvent[]; watchers: PerfEvent[] }[] = [];
  readonly #events: PerfEvent[] = [];

  /** `notes` hears of each way in which the result is less than what was asked for. */
  static open(plan: SamplingPlan, threads: readonly number[], notes: string[]): RecordEvents {
    const ringBytes = plan.callGraph === "dwarf" ? 8 << 20 : 512 << 10;
    let attempt: Attempt = { event: plan.event ?? parseEventName("cycles"), ringBytes, kernel: "6.0" };
    for (;;) {
      const events = new RecordEvents(plan, attempt);
      let step: "open" | "map" = "open";
      try {
        events.#open(threads);
        step = "map";
        events.#map();
        return events;
      } catch (error) {
        events[Symbol.dispose]();
        attempt = step === "open"
          ? afterFailedOpen(error, plan, attempt, notes)
          : afterFailedMap(error, attempt);
      }
    }
  }

  private constructor(readonly plan: SamplingPlan, readonly attempt: Attempt) {}

  /** As perf names it. */
  get name(): string {
    const { name, only } = this.attempt.event;
    return only ? `${name}:${only}` : name;
  }

  get fds(): number[] {
    return this.#events.map(({ fd }) => fd);
  }

  /** The two kinds of event as one, which is how the file describes them. */
  get attribute(): PerfAttribute {
    const sampler = this.#samplerAttribute();
    return { ...sampler, readFormat: 0, flags: { ...this.#watcherAttribute().flags, ...sampler.flags } };
  }

  control(request: "enable" | "disable"): void {
    for (const event of this.#events) event.control(request);
  }

  /** Includes those after the last record, which no record could tell of. Zero before Linux 6.0. */
  lostSamples(): number {
    return this.attempt.kernel === "6.0"
      ? this.#byCpu.flatMap(({ samplers }) => samplers).reduce(
        (sum, event) => sum + Number(event.read(2)[1]),
        0,
      )
      : 0;
  }

  [Symbol.dispose](): void {
    for (const each of [...this.sampleRings, ...this.sideRings, ...this.#events]) each[Symbol.dispose]();
  }

  #open(threads: readonly number[]): void {
    const [sampler, watcher] = [this.#samplerAttribute(), this.#watcherAttribute()];
    for (const cpu of cpuList("online")) {
      const samplers = this.#openOn(threads, cpu, sampler);
      this.#byCpu.push({ samplers, watchers: this.#openOn(threads, cpu, watcher) });
    }
  }

  #openOn(threads: readonly number[], cpu: number, attribute: PerfAttribute): PerfEvent[] {
    const first = this.#events.length;
    for (const thread of threads) {
      try {
        this.#events.push(new PerfEvent(attribute, thread, cpu, `the ${this.attempt.event.name} event`));
      } catch (error) {
        // A thread may end at any time.
        if (!(error instanceof SystemError && error.errno === ERRNO.ESRCH)) throw error;
      }
    }
    if (this.#events.length === first) throw new ObjscopeError("not-found", "the process has ended");
    return this.#events.slice(first);
  }

  #map(): void {
    const share = ([owner, ...others]: PerfEvent[], rings: PerfRing[], size: number) => {
      rings.push(new PerfRing(owner, Math.max(size, pageSize())));
      for (const event of others) event.control("set-output", owner.fd);
    };
    for (const { samplers, watchers } of this.#byCpu) {
      share(samplers, this.sampleRings, this.attempt.ringBytes);
      share(watchers, this.sideRings, Math.min(this.attempt.ringBytes / 2, 512 << 10));
    }
  }

  #commonFlags() {
    const enableOnExec = this.plan.startsAtExec;
    return {
      disabled: true,
      inherit: true,
      enableOnExec,
      sampleIdAll: true,
      useClock: true,
      watermark: true,
    };
  }

  #samplerAttribute(): PerfAttribute {
    const { event: { type, config, only }, ringBytes, kernel } = this.attempt;
    const { period, isFrequency, callGraph, stackBytes } = this.plan;
    const copiesStacks = callGraph === "dwarf";
    return {
      type,
      config,
      period,
      // With a fixed period, asking a software event for each sample's period makes it sample every event.
      sampleType: BASIC_SAMPLE & ~(isFrequency ? 0 : SAMPLE.period) | (callGraph ? SAMPLE.callChain : 0) |
        (copiesStacks ? SAMPLE.userRegisters | SAMPLE.userStack : 0),
      readFormat: kernel === "6.0" ? READ.lost : 0,
      wakeup: ringBytes / 4,
      clock: CLOCK_MONOTONIC,
      userRegisters: copiesStacks ? USER_REGISTERS[Deno.build.arch] : 0n,
      userStackBytes: copiesStacks ? stackBytes : 0,
      flags: {
        ...this.#commonFlags(),
        frequency: isFrequency,
        excludeUser: only === "k",
        excludeKernel: only === "u",
        excludeHypervisor: only !== "",
        excludeGuest: true,
        // Newer kernels want privileges for the kernel's frames, even if no sample is taken there.
        excludeKernelCallChain: only === "u" && callGraph !== undefined,
        excludeUserCallChain: copiesStacks,
      },
    };
  }

  #watcherAttribute(): PerfAttribute {
    const records = { mmap: true, mmap2: true, comm: true, commExec: true, task: true };
    const followsBpf = this.attempt.kernel !== "older" && this.attempt.event.only !== "u";
    return {
      type: EVENT_TYPE.software,
      config: SOFTWARE_DUMMY,
      sampleType: BASIC_SAMPLE,
      wakeup: 1,
      clock: CLOCK_MONOTONIC,
      flags: {
        ...this.#commonFlags(),
        ...records,
        excludeKernel: true,
        // perf's unwinder finds a file's base by its first mapping, which is not code.
        mmapData: this.plan.callGraph === "dwarf",
        buildId: this.attempt.kernel !== "older",
        kernelSymbols: followsBpf,
        bpfEvents: followsBpf,
      },
    };
  }
}

function afterFailedOpen(error: unknown, plan: SamplingPlan, attempt: Attempt, notes: string[]): Attempt {
  const { event, kernel } = attempt;
  if (!(error instanceof SystemError)) throw error;
  if (isRefusal(error) && event.only === "") {
    notes.push(
      "only user code is sampled: the kernel's needs CAP_PERFMON, or kernel.perf_event_paranoid at 1 or less",
    );
    return { ...attempt, event: { ...event, only: "u" } };
  }
  if (error.errno === ERRNO.EINVAL && kernel !== "older") {
    return { ...attempt, kernel: kernel === "6.0" ? "5.12" : "older" };
  }
  if (!NO_SUCH_EVENT.includes(error.errno)) throw explainRefusal(error, event.only === "k" ? 1 : 2);
  if (event.type === EVENT_TYPE.software) throw error;
  if (plan.event) {
    throw new ObjscopeError(
      "unsupported",
      `this machine has no counter that can sample ${event.name}: try cpu-clock`,
    );
  }
  return { ...attempt, kernel: "6.0", event: { ...parseEventName("cpu-clock"), only: event.only } };
}

function afterFailedMap(error: unknown, attempt: Attempt): Attempt {
  if (!(error instanceof SystemError && (error.errno === ERRNO.EPERM || error.errno === ERRNO.ENOMEM))) {
    throw error;
  }
  if (attempt.ringBytes > 64 << 10) return { ...attempt, ringBytes: attempt.ringBytes / 2 };
  throw new ObjscopeError("denied", `${error.message} (raise kernel.perf_event_mlock_kb or ulimit -l)`);
}
