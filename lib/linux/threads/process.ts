import { ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { viewOf } from "../../bytes/source.ts";
import type { SearchOptions } from "../../dso/search/request.ts";
import { LiveProcess } from "../../host/process.ts";
import { processState } from "../../space/process/open_process.ts";
import { Space, stateOf } from "../../space/space.ts";
import type { ThreadContext } from "../../space/threads/state.ts";
import { Thread } from "../../space/threads/thread.ts";
import { UnwoundStack } from "../../space/threads/unwound.ts";
import { scopeOf } from "../../space/values/scope.ts";
import { unwinderFor } from "../../unwind/unwind.ts";
import type { ValueScope } from "../../value/scope.ts";
import { processOf, threadsOf } from "../sys/proc.ts";
import { CopiedMemory } from "./copied_memory.ts";
import { type CopiedThread, Snapshot } from "./snapshot.ts";
import { hasExited } from "./tracee.ts";

const PAGE_BYTES = 4096;

/**
 * Opens a snapshot of a running process's address space, without stopping the process. Binaries are read
 * through /proc, so the names are right even for a deleted binary or one in a container.
 *
 * @example
 * openProcess(Deno.pid).findSymbol("malloc", { dso: "libc.so.6" })
 */
export function openProcess(pid: number, options: SearchOptions = {}): Process {
  return new Process(new LiveProcess(pid), options);
}

/** The address space of a running process, with its threads. */
export class Process extends Space {
  readonly pid: number;
  readonly #live: LiveProcess;

  /** @internal */
  constructor(live: LiveProcess, options: SearchOptions) {
    super(processState(live, options));
    this.pid = live.pid;
    this.#live = live;
  }

  /**
   * The threads as they are now, with the main thread first. They are stopped only while their registers and
   * stacks are copied, and nothing is written to the process. Throws `denied`, naming the setting, if tracing is
   * not allowed.
   *
   * @example
   * openProcess(4121).threads()[0].stack()[2].variables()
   */
  threads(): ProcessThread[] {
    this.#live.checkAlive();
    const pid = processOf(this.pid) ?? this.pid;
    using memory = new CopiedMemory(threadsOf(pid).find((id) => !hasExited(id)) ?? pid);
    const context = this.#contextOver(memory, () => copied);
    const copied = new Snapshot(pid, context.machine, memory).take((thread) =>
      new UnwoundStack(thread, context).stop === "end"
    );
    if (copied.length === 0) throw new ObjscopeError("not-found", `process ${pid} has exited`);
    return copied.map((thread) => new ProcessThread(thread, context));
  }

  #contextOver(copies: CopiedMemory, threads: () => readonly CopiedThread[]): ThreadContext {
    const is32Bit = this.#live.mappings.every(({ end }) => end <= 2n ** 32n);
    const machine = Deno.build.arch === "x86_64"
      ? (is32Bit ? "EM_386" : "EM_X86_64")
      : is32Bit
      ? "EM_ARM"
      : "EM_AARCH64";
    const unwinder = unwinderFor(machine, undefined, LIMITS.threadFrames);
    if (!unwinder) {
      throw new ObjscopeError("unsupported", "the stacks of a 32-bit Arm process are not unwound", {
        path: this.name,
      });
    }
    let scope: ValueScope | undefined;
    let ids: Map<number | undefined, number> | undefined;
    return {
      space: this,
      machine,
      unwinder,
      // A handler on a stack of its own has its callers on the usual one, which stays as it is until the handler returns.
      windowAt: (address) => {
        const start = address - address % PAGE_BYTES;
        const copy = copies.windowAt(address);
        const page = copy ? undefined : stateOf(this).readMemory(BigInt(start), PAGE_BYTES);
        return copy ?? (page && { view: viewOf(page), offset: 0, start, size: PAGE_BYTES });
      },
      scope: () => {
        const live = scopeOf(this);
        return scope ??= {
          ...live,
          memory: {
            read: (address, length) => copies.read(address, length) ?? live.memory.read(address, length),
          },
        };
      },
      threadWithOwnId: (ownId) => {
        const isNested = () => this.#live.innerPid !== (processOf(this.pid) ?? this.pid);
        const list = (inner: boolean) =>
          new Map(threads().map(({ id }) => [inner ? this.#live.innerThreadId(id) : id, id]));
        return (ids ??= list(isNested())).get(ownId);
      },
    };
  }
}

/** One thread of a running process, at the moment when it was copied. */
export class ProcessThread extends Thread {
  /** The name that `top -H` shows. */
  readonly name: string;
  /** The letter that `ps` shows: `R` is running, `S` sleeping, `D` in uninterruptible sleep and `T` stopped. */
  readonly state: string;
  /**
   * False for a thread that could not be stopped, or whose system call a stop would have failed. Only its stack
   * pointer, its program counter and its call's arguments are then among its registers.
   */
  readonly wasStopped: boolean;

  /** @internal */
  constructor(copied: CopiedThread, context: ThreadContext) {
    super(copied, context);
    this.name = copied.name;
    this.state = copied.state;
    this.wasStopped = copied.wasStopped;
  }

  /** A one-line summary. */
  override toString(): string {
    return `Thread ${this.id} (${this.name}), state ${this.state}`;
  }
}
