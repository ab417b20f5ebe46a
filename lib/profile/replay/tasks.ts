import type { JitCode } from "../../recording/jitdump.ts";
import type { ForkEvent, NameEvent } from "../../recording/stream/events.ts";
import type { DsoCache } from "../../space/dso_cache.ts";
import { SpaceState } from "../../space/state.ts";
import type { Binary, Runtime } from "./binary.ts";
import type { JitSource } from "./jit_code.ts";

/** A sample can follow its process's exit, so this many ended threads are kept. */
const ENDED_KEPT = 2048;
/** More generations than a server has, so that a damaged recording cannot make the list long. */
const FOREBEARS_KEPT = 8;

/** A thread, by the names that it had at some time. */
export interface Task {
  readonly pid: number;
  readonly tid: number;
  readonly process: string;
  readonly thread: string;
}

/** A parent's jitdump, which names the code that was in its memory at the time of the fork. */
interface InheritedJit {
  readonly source: JitSource;
  readonly time: number;
}

export class Process {
  /** The address cache's key for the present mappings. It is reset to 0 when they change. */
  context = 0;
  threadCount = 0;
  jit: JitSource | undefined;
  /** The nearest forebear is first. Forks share the list. */
  inheritedJits: readonly InheritedJit[] = [];
  /** The path of a jitdump that it mapped, and that cannot be read. */
  lostJitDump: string | undefined;
  /** The times at which its JIT addresses may pass to other functions, and how many the samples have passed. */
  jitTimes: readonly number[] = [];
  jitArrivals = 0;
  /** The time of its fork or its last exec; 0 if that came before the recording. */
  startedAt = 0;
  /** The runtime that writes its JIT code, as told by the files that it maps. */
  runtime: Runtime | undefined;
  /** hwpmc images whose files are not there to say how far they reach. Forks share the list. */
  unplaced: readonly { readonly start: bigint; readonly binary: Binary }[] = [];

  constructor(readonly pid: number, public name: string, readonly space: SpaceState) {}

  /** The function that a jitdump has at an address. A child that starts a jitdump lists only its own code there. */
  jitCodeAt(address: bigint, time: number): { source: JitSource; code: JitCode | "ambiguous" } | undefined {
    // Without its own jitdump, there is no telling what the child has put in place of its parent's code.
    if (!this.jit) return undefined;
    for (const { source, time: then } of [{ source: this.jit, time }, ...this.inheritedJits]) {
      const code = source.history.find(address, then);
      if (code) return { source, code };
    }
  }
}

export class Thread {
  #task: Task | undefined;

  constructor(readonly tid: number, public name: string, readonly process: Process) {
    process.threadCount++;
  }

  /** Returns the same object until the thread or its process is renamed. */
  get task(): Task {
    const { tid, name, process } = this;
    if (this.#task?.thread === name && this.#task.process === process.name) return this.#task;
    return this.#task = { pid: process.pid, tid, process: process.name, thread: name };
  }
}

/** The processes and threads that exist at one moment of a recording. */
export class Tasks {
  readonly #processes = new Map<number, Process>();
  readonly #threads = new Map<number, Thread>();
  readonly #ended = new Set<Thread>();

  constructor(readonly dsos: DsoCache) {}

  existing(pid: number): Process | undefined {
    return this.#processes.get(pid);
  }

  process(pid: number): Process {
    return this.#processes.get(pid) ??
      this.#start(pid, pid === 0 ? "swapper" : `:${pid}`, new SpaceState(`process ${pid}`, this.dsos));
  }

  thread(pid: number, tid: number): Thread {
    const known = this.#threads.get(tid);
    // A thread on its way out has the pid -1.
    if (known !== undefined && (known.process.pid === pid || pid === -1)) return known;
    const process = this.process(pid);
    return this.#addThread(tid, process.name, process);
  }

  fork({ pid, tid, parentPid, parentTid, inheritsMappings, time }: ForkEvent): void {
    const name = this.#threads.get(parentTid)?.name ?? this.existing(parentPid)?.name ?? `:${pid}`;
    if (pid !== tid) return void this.#addThread(tid, name, this.process(pid));
    const parent = inheritsMappings ? this.existing(parentPid) : undefined;
    const label = `process ${pid}`;
    const child = this.#start(pid, name, parent?.space.fork(label) ?? new SpaceState(label, this.dsos));
    child.startedAt = time ?? 0;
    child.runtime = parent?.runtime;
    child.jit = parent?.jit;
    if (parent?.jit) {
      const earlier = parent.inheritedJits.filter(({ source }) => source !== parent.jit);
      child.inheritedJits = [{ source: parent.jit, time: time ?? NaN }, ...earlier.slice(0, FOREBEARS_KEPT)];
    }
    child.jitTimes = parent?.jitTimes ?? [];
    child.lostJitDump = parent?.lostJitDump;
    child.unplaced = parent?.unplaced ?? [];
    this.#addThread(tid, name, child);
  }

  rename({ pid, tid, name, isExec, time }: NameEvent): void {
    const thread = this.thread(pid, tid);
    const { process } = thread;
    thread.name = name;
    if (pid === tid) process.name = name;
    if (!isExec) return;
    // An exec by another thread ends the leader, and takes its id.
    this.#ended.delete(thread);
    process.space.clear();
    process.context = 0;
    process.startedAt = time ?? 0;
    process.jit = process.lostJitDump = process.runtime = undefined;
    process.jitTimes = [];
    process.inheritedJits = [];
    process.unplaced = [];
  }

  exit(tid: number): void {
    const thread = this.#threads.get(tid);
    if (thread) this.#ended.add(thread);
    if (this.#ended.size <= 2 * ENDED_KEPT) return;
    for (const old of this.#ended.values().take(ENDED_KEPT)) {
      this.#ended.delete(old);
      if (this.#threads.get(old.tid) === old) this.#threads.delete(old.tid);
      const { process } = old;
      if (--process.threadCount === 0 && this.existing(process.pid) === process) {
        this.#processes.delete(process.pid);
      }
    }
  }

  #start(pid: number, name: string, space: SpaceState): Process {
    const process = new Process(pid, name, space);
    this.#processes.set(pid, process);
    return process;
  }

  #addThread(tid: number, name: string, process: Process): Thread {
    const thread = new Thread(tid, name, process);
    this.#threads.set(tid, thread);
    return thread;
  }
}
