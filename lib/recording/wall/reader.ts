import { addWarning } from "../../bytes/error.ts";
import { readChain } from "../perf/call_chain.ts";
import type { PerfReader } from "../perf/reader.ts";
import { ACTIVITY, type EventReader, MODE, RawSample, type RecordedEvent } from "../stream/events.ts";
import { amountAt } from "../stream/input.ts";
import { traceValue } from "../stream/trace_fields.ts";
import { HeldStack, setPlaceholder } from "./held_stack.ts";
import type { Source, WallSources } from "./sources.ts";
import { type Span, Timelines } from "./timelines.ts";

/** The bits of sched_switch's prev_state that name a way to sleep. A preempted thread has none of them. */
const SLEEPING_STATES = 0xff;
/** perf stamps its sums of off-CPU time with a time of this many seconds or more, so that they sort last. */
const OFF_CPU_TIME = 2 ** 63 / 1e9;

/** Passes a recording's events on, and adds a sample of `wall` at the end of each span of a thread's life. */
export class WallReader implements EventReader {
  readonly #spans: Span[] = [];
  #given = 0;
  readonly #timelines = new Timelines((span) => this.#spans.push(span));
  readonly #sample = new RawSample();
  readonly #stack = new HeldStack();
  readonly #littleEndian: boolean;
  /**
   * The event that ended the spans. It is returned after them, since an exec or an exit changes the mappings
   * that their stacks need.
   */
  #cause: RecordedEvent | undefined;
  /** The process of each thread, since sched_switch gives only the thread id of the next thread. */
  readonly #processes = new Map<number, number>();
  #now = 0;
  #hasEnded = false;

  constructor(readonly recorded: PerfReader, readonly sources: WallSources) {
    recorded.withSwitches = true;
    this.#littleEndian = sources.metadata.byteOrder === "little";
    this.#sample.counter = sources.counter;
  }

  get progress(): number {
    return this.recorded.progress;
  }

  next(): RecordedEvent | undefined {
    for (;;) {
      if (this.#given < this.#spans.length) return this.#sampleOf(this.#spans[this.#given++]);
      if (this.#given > 0) this.#spans.length = this.#given = 0;
      const cause = this.#cause;
      this.#cause = undefined;
      if (cause || this.#hasEnded) return cause;
      const event = this.recorded.next();
      if (!event) this.#finish();
      else if (this.#follow(event)) this.#cause = event;
    }
  }

  #finish(): void {
    const { metadata: { facts }, warning } = this.sources;
    this.#hasEnded = true;
    this.#timelines.finish(Math.max(this.#now, facts.lastSampleTime ?? 0));
    if (warning) addWarning(facts.warnings, warning);
  }

  #sampleOf({ thread, activity, end, length, stack }: Span): RawSample {
    const sample = this.#sample;
    if (typeof stack === "number") setPlaceholder(sample, stack);
    else stack.giveTo(sample);
    sample.pid = thread.pid === -1 ? this.#processes.get(thread.tid) ?? thread.tid : thread.pid;
    sample.tid = thread.tid;
    sample.time = end;
    sample.period = Math.round(length * 1e9);
    sample.activity = activity;
    return sample;
  }

  /** Returns whether the event is to be passed on. */
  #follow(event: RecordedEvent): boolean {
    const timelines = this.#timelines;
    const { timing } = this.sources;
    // What was there before the recording is described with the time 0.
    const time = "time" in event && event.time! < OFF_CPU_TIME ? event.time! : 0;
    if (time > this.#now) this.#now = time;
    if (time > 0) timelines.start ||= time;
    if (timing === "sched-switch" && "tid" in event) this.#processes.set(event.tid, event.pid);
    if (event.kind === "sample") {
      const source = this.sources.byCounter[event.counter];
      if (!source) return false;
      if (timing === "off-cpu") this.#addEstimate(event, source);
      else if (time > 0) this.#followSample(event, source);
      return event.counter < this.sources.counter;
    }
    if (timing === "off-cpu" || time === 0) return event.kind !== "switch";
    if (event.kind === "switch") {
      if (event.isOut) timelines.switchOut(event.pid, event.tid, time, event.isPreempted);
      else timelines.switchIn(event.pid, event.tid, time);
      return false;
    }
    if (event.kind === "fork") timelines.fork(event.pid, event.tid, time);
    else if (event.kind === "exit") timelines.exit(event.tid, time);
    else if (event.kind === "name" && event.isExec) timelines.exec(event.pid, time);
    return true;
  }

  #followSample(sample: RawSample, source: Source): void {
    const timelines = this.#timelines;
    const { role } = source;
    if (role === "clock") timelines.clockSample(sample);
    else if (role === "wake") timelines.wake(this.#field(sample, source, "pid"), sample.time);
    else if (role === "timeout") timelines.setTimeout(sample, this.#field(sample, source, "expires") / 1e9);
    else if (role === "switch" || role === "start") timelines.keepStack(sample, role === "start");
    if (role !== "switch" || this.sources.timing !== "sched-switch" || source.fields.size === 0) return;
    const isPreempted = (this.#field(sample, source, "prev_state") & SLEEPING_STATES) === 0;
    timelines.switchOut(sample.pid, this.#field(sample, source, "prev_pid"), sample.time, isPreempted);
    timelines.switchIn(-1, this.#field(sample, source, "next_pid"), sample.time);
  }

  #field(sample: RawSample, { fields }: Source, name: string): number {
    const field = fields.get(name);
    return field ? Number(traceValue(sample, field, this.#littleEndian)) : 0;
  }

  /**
   * `perf record --off-cpu` records no context switches. So its sums are taken as the waits, and the periods
   * of the clock's samples as the running time.
   */
  #addEstimate(sample: RawSample, { role, attribute }: Source): void {
    if (role === "off-cpu" && sample.rawBytes > 0) this.#unpackOffCpu(sample);
    const length = role === "off-cpu" || attribute.unit === "nanoseconds"
      ? sample.period / 1e9
      : role === "clock" && attribute.frequency && 1 / attribute.frequency;
    if (!length) return;
    this.#stack.hold(sample);
    const activity = role === "clock" ? ACTIVITY.running : ACTIVITY.blocked;
    const stack = this.#stack.depth > 0 ? this.#stack : activity;
    this.#spans.push({ thread: sample, activity, end: this.#now, length, stack });
  }

  /** Since Linux 6.16, the thread, the period and the call chain are in the sample's raw data. */
  #unpackOffCpu(sample: RawSample): void {
    const { view, rawAt, rawBytes } = sample;
    const chainEnd = rawBytes < 24
      ? Infinity
      : rawAt + 24 + 8 * amountAt(view, rawAt + 16, this.#littleEndian);
    if (chainEnd > rawAt + rawBytes) return;
    sample.pid = view.getInt32(rawAt, this.#littleEndian);
    sample.tid = view.getInt32(rawAt + 4, this.#littleEndian);
    sample.period = amountAt(view, rawAt + 8, this.#littleEndian);
    sample.depth = 0;
    readChain(sample, view, rawAt + 24, chainEnd, MODE.user, this.#littleEndian);
    if (sample.depth === 0) sample.push(0, 0, MODE.user);
  }
}
