// Copies the registers and stacks of a process's threads. They are all stopped at once, and only for that long.
import { type RegisterSet, registerSetOf } from "../../arch/registers.ts";
import { Cursor } from "../../bytes/cursor.ts";
import { hostAt, textOf } from "../../host/host.ts";
import { futexOf, MUTEX_HEAD_BYTES } from "../../space/threads/mutexes.ts";
import type { StoppedThread } from "../../space/threads/state.ts";
import { threadsOf } from "../sys/proc.ts";
import type { CopiedMemory } from "./copied_memory.ts";
import { hasExited, sleep, Tracee } from "./tracee.ts";

/** A thread of a live process, as it was copied. */
export interface CopiedThread extends StoppedThread {
  readonly name: string;
  /** ps's letter, from before the stop. */
  readonly state: string;
  readonly wasStopped: boolean;
}

const [NT_PRSTATUS, NT_FPREGSET] = [1, 2];
/** How long the other threads are kept waiting for one that does not stop. */
const STOP_MILLISECONDS = 1000;
/** How long a thread in uninterruptible sleep is given to come out of it, before any thread is stopped. */
const DISK_WAIT_MILLISECONDS = 50;
/** Threads that are started while others are being stopped are looked for this many times. */
const LISTINGS = 4;
/**
 * The calls that fail with EINTR after any stop, by signal(7): epoll_wait and its kin, sigtimedwait, semop and
 * io_getevents, and io_uring_enter. The calls on sockets do so only with a timeout, which cannot be seen.
 */
const UNRESTARTED_CALLS: Readonly<Record<string, readonly bigint[]>> = {
  EM_X86_64: [232n, 281n, 441n, 128n, 65n, 220n, 208n, 333n, 426n],
  EM_386: [256n, 319n, 441n, 177n, 421n, 420n, 247n, 385n, 426n],
  EM_AARCH64: [22n, 441n, 137n, 193n, 192n, 4n, 292n, 426n],
};

export class Snapshot {
  readonly #cpu: RegisterSet;
  readonly #threads = new Map<number, CopiedThread>();

  constructor(readonly pid: number, readonly machine: string, readonly memory: CopiedMemory) {
    this.#cpu = registerSetOf(machine)!;
  }

  /** `canUnwind` says whether the little that the kernel shows of a sleeping thread gives its whole stack. */
  take(canUnwind: (thread: StoppedThread) => boolean): CopiedThread[] {
    const patience = performance.now() + DISK_WAIT_MILLISECONDS;
    const listed = threadsOf(this.pid).flatMap((id) => this.#describe(id, patience) ?? []);
    const toStop = listed.filter((thread) => {
      const asleep = this.#asleep(thread, thread.state !== "D");
      const isSpared = thread.state === "D" || (asleep !== undefined && canUnwind(asleep));
      if (isSpared) this.#threads.set(thread.id, asleep ?? thread);
      return !isSpared;
    });
    const tracees = new Map<Tracee, CopiedThread>();
    try {
      const seen = new Set(listed.map(({ id }) => id));
      for (let round = 0, batch = toStop; round < LISTINGS && batch.length > 0; round++) {
        for (const thread of batch) {
          const tracee = Tracee.interrupt(thread.id);
          if (tracee) tracees.set(tracee, thread);
        }
        batch = threadsOf(this.pid).filter((id) => seen.size < seen.add(id).size).flatMap((id) =>
          this.#describe(id, 0) ?? []
        );
      }
      this.#copyStopped(tracees);
    } finally {
      // After a refusal, some threads may still be on their way to the stop.
      const deadline = performance.now() + STOP_MILLISECONDS;
      for (const tracee of tracees.keys()) {
        if (!this.#threads.has(tracee.id)) this.#awaitStop(tracee, deadline);
        tracee.release();
      }
    }
    return [...this.#threads.values()].sort((a, b) =>
      Number(b.id === this.pid) - Number(a.id === this.pid) || a.id - b.id
    );
  }

  #read(id: number, file: string): string | undefined {
    return textOf(hostAt(), `/proc/${this.pid}/task/${id}/${file}`);
  }

  #describe(id: number, patience: number): CopiedThread | undefined {
    for (;; sleep(1)) {
      const [, name, state = "X"] = /\((.*)\) (.)/s.exec(this.#read(id, "stat") ?? "") ?? [];
      if (state === "Z" || state === "X") return undefined;
      if (state !== "D" || performance.now() > patience) {
        return { id, name, state, registers: {}, wasStopped: false };
      }
    }
  }

  /** Without a stop, the kernel shows a sleeping thread's call, its stack pointer and its program counter. */
  #asleep(thread: CopiedThread, onlyUnrestarted: boolean): CopiedThread | undefined {
    const { names, stackPointer, programCounter, systemCall } = this.#cpu;
    const before = this.#read(thread.id, "syscall");
    if (!before || !/^-?\d+( 0x\w+)+\s*$/.test(before)) return undefined;
    const words = before.trim().split(" ").map(BigInt);
    if (onlyUnrestarted && !UNRESTARTED_CALLS[this.machine].includes(words[0])) return undefined;
    const [stack, counter] = words.splice(-2);
    const registers = Object.fromEntries([
      ...words.length > 1 ? systemCall.map((name, index) => [name, words[index]]) : [],
      [names[stackPointer], stack],
      [names[programCounter], counter],
    ]);
    this.memory.copyStack(stack);
    return this.#read(thread.id, "syscall") === before ? { ...thread, registers } : undefined;
  }

  #awaitStop(tracee: Tracee, deadline: number): Uint8Array | undefined {
    for (;; sleep(0.2)) {
      const general = tracee.registerSet(NT_PRSTATUS);
      if (general || hasExited(tracee.id) || performance.now() > deadline) return general;
    }
  }

  #copyStopped(tracees: ReadonlyMap<Tracee, CopiedThread>): void {
    const { coreOrder, wordBytes, names, stackPointer } = this.#cpu;
    const deadline = performance.now() + STOP_MILLISECONDS;
    const stopped = [...tracees].map(([tracee, thread]) => ({
      tracee,
      thread,
      general: this.#awaitStop(tracee, deadline),
    }));
    for (const { tracee, thread, general } of stopped) {
      if (!general) {
        if (!hasExited(thread.id)) this.#threads.set(thread.id, this.#asleep(thread, false) ?? thread);
        continue;
      }
      const cursor = new Cursor(general, "little");
      const registers = Object.fromEntries(coreOrder.map((name) => [name, cursor.address(wordBytes)]));
      const copied = {
        ...thread,
        registers,
        floatRegisters: tracee.registerSet(NT_FPREGSET),
        wasStopped: true,
      };
      this.#threads.set(thread.id, copied);
      this.memory.copyStack(registers[names[stackPointer]]);
    }
    // Read later, the owners of different moments could look like a deadlock.
    for (
      const address of new Set(this.#threads.values().map((thread) => futexOf(thread, this.machine)?.address))
    ) {
      if (address !== undefined && !this.memory.read(address, MUTEX_HEAD_BYTES)) {
        this.memory.copy(address, MUTEX_HEAD_BYTES);
      }
    }
  }
}
