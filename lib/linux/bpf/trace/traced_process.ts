import { ObjscopeError, unlessUnreachable } from "../../../bytes/error.ts";
import { onFile } from "../../../host/file.ts";
import { LiveProcess } from "../../../host/process.ts";
import { findProgram, HeldChild } from "../../sys/child.ts";
import { ERRNO, SystemError } from "../../sys/libc.ts";
import { processOf, processStatus, threadsOf } from "../../sys/proc.ts";
import type { ShadowedSemaphore } from "./semaphores.ts";

/** A file that a process has mapped. */
export interface MappedFile {
  /** A path by which we reach that very file, even if it was deleted or is in a container. */
  readonly path: string;
  /** The path by which the process knows it. */
  readonly shown: string;
}

/** The process that a trace is of: a command that is held before its exec, or one that was running already. */
export class TracedProcess {
  readonly pid: number;
  /** What its absolute paths start with, seen from here. */
  readonly root: string;
  readonly child?: HeldChild;
  /** As it was when the trace started. */
  readonly running?: LiveProcess;
  /** The USDT sites that need help if the process is a command that has yet to start. */
  readonly shadowedSemaphores: ShadowedSemaphore[] = [];
  readonly #program?: string;

  static async open(
    { command = [], pid }: { command?: readonly string[]; pid?: number },
  ): Promise<TracedProcess> {
    if ((command.length > 0) === (pid !== undefined)) {
      throw new ObjscopeError("usage", "Cannot trace: give either a command or a process id");
    }
    if (pid === undefined) return new TracedProcess(await HeldChild.start(command), findProgram(command[0]));
    return new TracedProcess(new LiveProcess(processOf(pid) ?? pid));
  }

  private constructor(process: HeldChild | LiveProcess, program?: string) {
    if (process instanceof HeldChild) this.child = process;
    else this.running = process;
    this.pid = process.pid;
    this.root = this.running?.root ?? "";
    this.#program = program;
    if (this.child) endOnExit(this.child);
  }

  get hasEnded(): boolean {
    return this.child?.hasEnded ?? !unlessUnreachable(() => (this.running!.checkAlive(), true));
  }

  /** As after `pthread_exit` in `main`. It is also true for a moment as any process with threads ends. */
  get outlivesMainThread(): boolean {
    return processStatus(this.pid)?.state === "Z" && threadsOf(this.pid).length > 1;
  }

  executable(): MappedFile {
    if (this.#program) return { path: this.#program, shown: this.#program };
    const path = `/proc/${this.pid}/exe`;
    return { path, shown: onFile(path, () => Deno.readLinkSync(path)).replace(/ \(deleted\)$/, "") };
  }

  /** Empty for a command, which has mapped nothing yet. */
  mappedFiles(): MappedFile[] {
    const { running } = this;
    return running?.mappings.filter(({ inode, permissions }) => inode !== 0 && permissions.includes("x")).map(
      (mapping) => {
        const shown = running.innerPath(mapping);
        const range = `${mapping.start.toString(16)}-${mapping.end.toString(16)}`;
        const isDeleted = mapping.path.endsWith(" (deleted)");
        return { path: isDeleted ? `/proc/${this.pid}/map_files/${range}` : this.root + shown, shown };
      },
    ) ?? [];
  }

  /** A thread that ends meanwhile is passed over. */
  forEachThread(visit: (thread: number) => void): void {
    for (const thread of threadsOf(this.pid)) {
      try {
        visit(thread);
      } catch (error) {
        if (!(error instanceof SystemError && error.errno === ERRNO.ESRCH)) throw error;
      }
    }
  }
}

/** `Deno.exit`, as after a closed pipe, disposes of nothing, and would leave the command running. */
function endOnExit(child: HeldChild): void {
  // One that is still held acts on the first signal only after the second.
  const end = () =>
    (["SIGTERM", "SIGCONT"] as const).forEach((signal) =>
      unlessUnreachable(() => onFile("the command", () => Deno.kill(child.pid, signal)))
    );
  addEventListener("unload", end);
  child.status.then(() => removeEventListener("unload", end));
}
