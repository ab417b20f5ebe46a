import { addWarning, ObjscopeError } from "../../bytes/error.ts";
import type { PerfAttribute } from "../../recording/perf/write/attributes.ts";
import type { FileEvent } from "../../recording/perf/write/file.ts";
import { ERRNO, pageSize, SystemError } from "../sys/libc.ts";
import { explainRefusal, isRefusal, PerfEvent } from "../sys/perf_event.ts";
import { EVENT_TYPE, parseEventName } from "../sys/perf_event_names.ts";
import { PerfRing } from "../sys/perf_event_ring.ts";
import { cpuList } from "../sys/proc.ts";
import {
  type Attempt,
  nameOf,
  type PlannedEvent,
  samplerAttribute,
  type SamplingPlan,
  watcherAttribute,
} from "./plan.ts";

/** Given in place of a thread's id, this samples whatever runs on the CPU. */
export const ANY_THREAD = -1;
const NO_SUCH_EVENT: number[] = [ERRNO.ENOENT, ERRNO.ENODEV, ERRNO.EOPNOTSUPP, ERRNO.EINVAL];

/**
 * The perf events on some threads and on all the threads that those start. The kernel gives an inherited
 * event a ring buffer only if the event is tied to a CPU, so each CPU has its own ring for samples. Mappings,
 * forks and names go to a second ring, which wakes us for each record, because a mapped file must be opened
 * before it can be replaced.
 */
export class RecordEvents implements Disposable {
  readonly sampleRings: PerfRing[] = [];
  readonly sideRings: PerfRing[] = [];
  /** `samplers` has a list for each of the attempt's events. */
  readonly #byCpu: { samplers: PerfEvent[][]; watchers: PerfEvent[] }[] = [];
  readonly #events: PerfEvent[] = [];
  #opening: PlannedEvent;

  /**
   * Opens the events. A line is added to `notes` for each part of the plan that the kernel refused. `threads`
   * are sampled, and the mappings of `watched` are followed. The two differ when only some threads of a
   * process are sampled, since any of its threads may map code.
   */
  static open(
    plan: SamplingPlan,
    threads: readonly number[],
    notes: string[],
    watched = threads,
  ): RecordEvents {
    const isBusy = plan.wall || plan.events.some(({ tracepoint }) => tracepoint);
    const ringBytes = plan.callGraph === "dwarf" ? 8 << 20 : isBusy ? 4 << 20 : 512 << 10;
    let attempt: Attempt = { events: plan.events, ringBytes, kernel: "6.0" };
    for (;;) {
      const events = new RecordEvents(plan, attempt);
      let step: "open" | "map" = "open";
      try {
        events.#open(threads, watched);
        step = "map";
        events.#map();
        return events;
      } catch (error) {
        events[Symbol.dispose]();
        if (threads.includes(ANY_THREAD) && step === "open" && isRefusal(error)) {
          throw explainRefusal(error, 0);
        }
        attempt = step === "open"
          ? afterFailedOpen(error, events.#opening, attempt, notes)
          : afterFailedMap(error, attempt);
      }
    }
  }

  private constructor(readonly plan: SamplingPlan, readonly attempt: Attempt) {
    this.#opening = attempt.events[0];
  }

  get fds(): number[] {
    return this.#events.map(({ fd }) => fd);
  }

  get samplerFds(): number[] {
    return this.#samplers.map(({ fd }) => fd);
  }

  get #samplers(): PerfEvent[] {
    return this.#byCpu.flatMap(({ samplers }) => samplers.flat());
  }

  /**
   * The events as perf.data lists them. The watchers get no entry of their own: their flags and ids are added
   * to the first event.
   */
  describe(): FileEvent[] {
    const { plan, attempt } = this;
    return attempt.events.map((event, index) => {
      const sampler = samplerAttribute(plan, attempt, event);
      const flags = { ...index === 0 && watcherAttribute(plan, attempt).flags, ...sampler.flags };
      const opened = this.#byCpu.flatMap(({ samplers, watchers }) => [
        ...samplers[index],
        ...index === 0 ? watchers : [],
      ]);
      return {
        name: nameOf(event),
        attribute: { ...sampler, readFormat: 0, flags },
        ids: opened.map(({ id }) => id),
      };
    });
  }

  control(request: "enable" | "disable"): void {
    for (const event of this.#events) event.control(request);
  }

  /**
   * The kernel's count of lost samples. It includes those lost after the last record, which no record can
   * report. Zero before Linux 6.0.
   */
  lostSamples(): number {
    return this.attempt.kernel === "6.0"
      ? this.#samplers.reduce((sum, event) => sum + Number(event.read(2)[1]), 0)
      : 0;
  }

  [Symbol.dispose](): void {
    for (const each of [...this.sampleRings, ...this.sideRings, ...this.#events]) each[Symbol.dispose]();
  }

  #open(threads: readonly number[], watched: readonly number[]): void {
    const { plan, attempt } = this;
    for (const cpu of cpuList("online")) {
      const samplers = attempt.events.map((event) =>
        this.#openOn(threads, cpu, samplerAttribute(plan, attempt, this.#opening = event))
      );
      this.#opening = attempt.events[0];
      this.#byCpu.push({ samplers, watchers: this.#openOn(watched, cpu, watcherAttribute(plan, attempt)) });
    }
  }

  #openOn(threads: readonly number[], cpu: number, attribute: PerfAttribute): PerfEvent[] {
    const { name, filter } = this.#opening;
    const first = this.#events.length;
    for (const thread of threads) {
      try {
        this.#events.push(new PerfEvent(attribute, thread, cpu, `the ${name} event`));
        if (filter) this.#events.at(-1)!.setFilter(filter);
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
      share(samplers.flat(), this.sampleRings, this.attempt.ringBytes);
      share(watchers, this.sideRings, Math.min(this.attempt.ringBytes / 2, 512 << 10));
    }
  }
}

function afterFailedOpen(error: unknown, event: PlannedEvent, attempt: Attempt, notes: string[]): Attempt {
  const { events, kernel } = attempt;
  const replacing = (...others: PlannedEvent[]) => events.toSpliced(events.indexOf(event), 1, ...others);
  if (!(error instanceof SystemError)) throw error;
  if (event.isHelper && (isRefusal(error) || event.tracepoint)) return { ...attempt, events: replacing() };
  if (isRefusal(error) && event.tracepoint) throw explainRefusal(error, -1);
  if (isRefusal(error) && event.only === "") {
    addWarning(
      notes,
      "only user code is sampled: the kernel's needs CAP_PERFMON, or kernel.perf_event_paranoid at 1 or less",
    );
    return { ...attempt, events: replacing({ ...event, only: "u" }) };
  }
  if (error.errno === ERRNO.EINVAL && kernel !== "older") {
    return { ...attempt, kernel: kernel === "6.0" ? "5.12" : "older" };
  }
  if (error.errno === ERRNO.EMFILE) {
    throw new ObjscopeError(
      "limit",
      `${error.message} (each event takes one for each thread and CPU: raise ulimit -n)`,
    );
  }
  if (!NO_SUCH_EVENT.includes(error.errno)) throw explainRefusal(error, event.only === "k" ? 1 : 2);
  if (event.type === EVENT_TYPE.software || event.tracepoint) throw error;
  if (!event.isDefault) {
    throw new ObjscopeError(
      "unsupported",
      `this machine has no counter that can sample ${event.name}: try cpu-clock`,
    );
  }
  return {
    ...attempt,
    kernel: "6.0",
    events: replacing({ ...parseEventName("cpu-clock"), only: event.only }),
  };
}

function afterFailedMap(error: unknown, attempt: Attempt): Attempt {
  if (!(error instanceof SystemError && (error.errno === ERRNO.EPERM || error.errno === ERRNO.ENOMEM))) {
    throw error;
  }
  if (attempt.ringBytes > 64 << 10) return { ...attempt, ringBytes: attempt.ringBytes / 2 };
  throw new ObjscopeError("denied", `${error.message} (raise kernel.perf_event_mlock_kb or ulimit -l)`);
}
