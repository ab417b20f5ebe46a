/**
 * Follows each thread on and off the CPU, and cuts its life into spans that leave no gap and do not overlap.
 *
 * A wait is timed exactly: it is blocked from the switch out until the wake-up, then preempted until the switch in.
 * Both parts have the stack of the switch out. The time on a CPU is exact too, but its stacks are samples: each
 * clock sample gets all the running time since the one before. What is left at a thread's end has no stack.
 */
import { ACTIVITY, type RawSample } from "../stream/events.ts";
import { HeldStack, NOT_STARTED } from "./held_stack.ts";

export interface Span {
  readonly thread: { readonly pid: number; readonly tid: number };
  readonly activity: number;
  /** In seconds. */
  readonly end: number;
  readonly length: number;
  /** A stack, or the index of a placeholder. */
  readonly stack: HeldStack | number;
}

/**
 * A timer counts as the timeout of a wait only if the wait starts within `TIMEOUT_LEAD` seconds after the
 * timer was set, and ends within `LONGEST_WAKE_DELAY` seconds after it expires.
 */
const TIMEOUT_LEAD = 0.0005;
const LONGEST_WAKE_DELAY = 2;

class Timeline {
  activity: number = ACTIVITY.running;
  /** Running time that no clock sample has taken yet. */
  unsampled = 0;
  /**
   * `assumed`: its activity is a guess that its first event may correct. `new`: it was forked, but is not yet known
   * to be among the recorded threads.
   */
  standing: "assumed" | "new" | "known" = "known";
  /** Whether `stack` was taken for a switch that is yet to come. */
  hasNextStack = false;
  readonly stack = new HeldStack();
  /** When it last set a timeout, and when that expires. */
  timeoutSetAt = 0;
  timeout = 0;

  /** `since` is when the present activity began. */
  constructor(readonly pid: number, readonly tid: number, public since: number) {}
}

export class Timelines {
  /** When the recording began. A thread that appears without a fork has been there since. */
  start = NaN;
  readonly #threads = new Map<number, Timeline>();
  /** A thread still switches for a moment after its exit record. */
  readonly #ended = new Set<number>();
  readonly #clockStack = new HeldStack();

  /** A span's stack is valid only until the next call of a method. */
  constructor(readonly emit: (span: Span) => void) {}

  fork(pid: number, tid: number, time: number): void {
    this.exit(tid, time);
    this.#ended.delete(tid);
    Object.assign(this.#add(pid, tid, time), { activity: ACTIVITY.preempted, standing: "new" });
  }

  exec(pid: number, time: number): void {
    // A thread other than the main one that calls exec takes over the id of the main thread, which has just
    // ended.
    if (this.#ended.delete(pid)) {
      for (const thread of this.#threads.values()) if (thread.pid === pid) this.exit(thread.tid, time);
    }
    if (!this.#threads.has(pid)) this.#add(pid, pid, time).standing = "new";
  }

  exit(tid: number, time: number): void {
    const thread = this.#threads.get(tid);
    this.#ended.add(tid);
    if (!thread) return;
    this.#threads.delete(tid);
    if (thread.standing === "assumed") thread.activity = ACTIVITY.running;
    this.#close(thread, time);
  }

  /** Ends the waits that outlast the recording. */
  finish(time: number): void {
    for (const thread of this.#threads.values()) this.#close(thread, time);
    this.#threads.clear();
  }

  /** The stack of a thread that is about to leave the CPU or, with `isSnapshot`, was found waiting. */
  keepStack(sample: RawSample, isSnapshot: boolean): void {
    const thread = this.#find(sample.pid, sample.tid);
    if (!thread) return;
    thread.stack.hold(sample);
    thread.hasNextStack = true;
    if (isSnapshot) Object.assign(thread, { standing: "new", since: sample.time });
  }

  switchOut(pid: number, tid: number, time: number, isPreempted: boolean): void {
    const thread = this.#find(pid, tid);
    if (!thread) return;
    const isSnapshot = thread.hasNextStack && thread.standing === "new" && thread.since === time;
    this.#expect(thread, true, time);
    thread.unsampled += Math.max(0, time - thread.since);
    thread.since = time;
    thread.activity = isPreempted ? ACTIVITY.preempted : ACTIVITY.blocked;
    if (isSnapshot) thread.standing = "assumed";
    if (isPreempted || time - thread.timeoutSetAt > TIMEOUT_LEAD) thread.timeout = 0;
    thread.timeoutSetAt = 0;
    if (!thread.hasNextStack) thread.stack.depth = 0;
    thread.hasNextStack = false;
  }

  setTimeout({ tid, time }: RawSample, expiry: number): void {
    const thread = this.#threads.get(tid);
    if (thread) [thread.timeoutSetAt, thread.timeout] = [time, expiry];
  }

  wake(tid: number, time: number): void {
    const thread = this.#threads.get(tid);
    if (thread?.activity === ACTIVITY.blocked) this.#endWait(thread, time, ACTIVITY.preempted);
  }

  switchIn(pid: number, tid: number, time: number): void {
    const thread = this.#find(pid, tid);
    if (!thread) return;
    if (thread.standing === "new" && thread.activity === ACTIVITY.preempted) {
      this.#emitUntil(thread, time, ACTIVITY.preempted, NOT_STARTED);
    }
    this.#expect(thread, false, time);
    const { timeout } = thread;
    if (timeout > thread.since && timeout < time && time - timeout < LONGEST_WAKE_DELAY) {
      this.wake(tid, timeout);
    }
    this.#endWait(thread, time, ACTIVITY.running);
  }

  clockSample(sample: RawSample): void {
    const thread = this.#find(sample.pid, sample.tid);
    // A clock interrupt can fall between a context switch and its record. Such a sample is skipped, and the
    // next one gets its running time.
    if (!thread || (thread.activity !== ACTIVITY.running && thread.standing === "known")) return;
    this.#expect(thread, true, sample.time);
    this.#clockStack.hold(sample);
    this.#endRun(thread, sample.time, this.#clockStack);
  }

  #add(pid: number, tid: number, time: number): Timeline {
    const thread = new Timeline(pid, tid, time);
    this.#threads.set(tid, thread);
    return thread;
  }

  /** Thread 0 is an idle CPU. */
  #find(pid: number, tid: number): Timeline | undefined {
    const known = this.#threads.get(tid);
    if (known !== undefined || tid <= 0 || this.#ended.has(tid)) return known;
    return Object.assign(this.#add(pid, tid, this.start), {
      activity: ACTIVITY.blocked,
      standing: "assumed",
    });
  }

  /**
   * Checks the thread's state against an event that shows whether it was running. If they disagree, and the
   * state was known rather than assumed, records were lost, and the time since is `unknown`.
   */
  #expect(thread: Timeline, wasRunning: boolean, time: number): void {
    if (wasRunning !== (thread.activity === ACTIVITY.running)) {
      if (thread.standing === "known") this.#emitUntil(thread, time, ACTIVITY.unknown, ACTIVITY.unknown);
      thread.activity = wasRunning ? ACTIVITY.running : ACTIVITY.preempted;
    }
    thread.standing = "known";
  }

  #close(thread: Timeline, time: number): void {
    if (thread.standing === "new") return;
    if (thread.activity !== ACTIVITY.running) this.#endWait(thread, time, ACTIVITY.running);
    this.#endRun(thread, time, ACTIVITY.running);
  }

  #endWait(thread: Timeline, time: number, next: number): void {
    this.#emitUntil(thread, time, thread.activity, thread.stack.depth > 0 ? thread.stack : thread.activity);
    thread.activity = next;
  }

  #endRun(thread: Timeline, time: number, stack: Span["stack"]): void {
    thread.since = Math.min(thread.since, time) - thread.unsampled;
    thread.unsampled = 0;
    this.#emitUntil(thread, time, ACTIVITY.running, stack);
  }

  #emitUntil(thread: Timeline, end: number, activity: number, stack: Span["stack"]): void {
    if (!(end > thread.since)) return;
    this.emit({ thread, activity, end, length: end - thread.since, stack });
    thread.since = end;
  }
}
