// Holding one thread still with ptrace. PTRACE_SEIZE sends no signal, and no stop is ever waited for, which would
// consume it. So if objscope is killed, the kernel lets the thread go on with whatever signal it was about to get.
import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { viewOf } from "../../bytes/source.ts";
import { onFile } from "../../host/file.ts";
import { hostAt, textOf } from "../../host/host.ts";
import { addressOf, ERRNO, syscall, SystemError } from "../sys/libc.ts";
import { kernelSetting, processOf, processStatus } from "../sys/proc.ts";

const PTRACE = {
  CONTINUE: 7,
  DETACH: 17,
  GETSIGINFO: 0x4202,
  GETREGSET: 0x4204,
  SEIZE: 0x4206,
  INTERRUPT: 0x4207,
} as const;
const PTRACE_O_TRACEEXEC = 0x10;
const PTRACE_EVENT_EXEC = 4;
const WAIT_ANY_KIND_WITHOUT_BLOCKING = 0x40000001;
const REGISTER_SET_BYTES = 1024;
const SIGINFO_BYTES = 128;
const RELEASE_POLL_MILLISECONDS = 10;

export class Tracee {
  private constructor(readonly id: number) {}

  /** Asks a thread to stop. Undefined if it has exited. */
  static interrupt(id: number): Tracee | undefined {
    const result = syscall("ptrace", PTRACE.SEIZE, id, 0, 0);
    if (result === -ERRNO.ESRCH || (result < 0 && hasExited(id))) return undefined;
    if (result < 0) {
      throw result === -ERRNO.EPERM ? refusal(id) : new SystemError(-result, `cannot stop thread ${id}`);
    }
    syscall("ptrace", PTRACE.INTERRUPT, id, 0, 0);
    return new Tracee(id);
  }

  /** Lets a process run on, but has it stop at its next exec. Undefined if it may not be traced. */
  static watchForExec(id: number): Tracee | undefined {
    return syscall("ptrace", PTRACE.SEIZE, id, 0, PTRACE_O_TRACEEXEC) < 0 ? undefined : new Tracee(id);
  }

  /** Blocks until the stop that `watchForExec` asked for, and passes signals on. False if the process exits first. */
  waitForExec(): boolean {
    while (!hasExited(this.id)) {
      const stop = this.#stop();
      if (stop?.event === PTRACE_EVENT_EXEC) return true;
      if (stop) syscall("ptrace", PTRACE.CONTINUE, this.id, 0, stop.signal);
      else sleep(1);
    }
    return false;
  }

  /** The content of a core's note of this type. Undefined while the thread has not stopped. */
  registerSet(noteType: number): Uint8Array | undefined {
    // The kernel fills the buffer that follows this iovec, and sets the length.
    const bytes = new Uint8Array(16 + REGISTER_SET_BYTES);
    const vector = new BigUint64Array(bytes.buffer, 0, 2);
    vector.set([addressOf(bytes) + 16n, BigInt(REGISTER_SET_BYTES)]);
    const result = syscall("ptrace", PTRACE.GETREGSET, this.id, noteType, bytes);
    return result < 0 ? undefined : bytes.subarray(16, 16 + Number(vector[1]));
  }

  /** Only a stopped thread can be let go. One that has yet to stop is let go when it does, or when objscope ends. */
  release(): void {
    if (!this.#detach()) Deno.unrefTimer(setTimeout(() => this.release(), RELEASE_POLL_MILLISECONDS));
  }

  /** Undefined while the thread runs. One that stopped on its way to a signal must still get that `signal`. */
  #stop(): { event: number; signal: number } | undefined {
    const info = new Uint8Array(SIGINFO_BYTES);
    if (syscall("ptrace", PTRACE.GETSIGINFO, this.id, 0, info) < 0) return undefined;
    // A real signal's si_code is at most 0x80, and negative if it came from tgkill or a timer.
    const event = Math.max(0, viewOf(info).getInt32(8, true) >> 8);
    return { event, signal: event === 0 ? viewOf(info).getInt32(0, true) : 0 };
  }

  #detach(): boolean {
    const stop = this.#stop();
    if (stop && syscall("ptrace", PTRACE.DETACH, this.id, 0, stop.signal) >= 0) return true;
    if (!hasExited(this.id)) return false;
    // A thread that died while traced goes to its parent only once the tracer has waited for it.
    const isOwnChild = processStatus(this.id)?.parent === Deno.pid && processOf(this.id) === this.id;
    if (!isOwnChild) syscall("wait4", this.id, 0, WAIT_ANY_KIND_WITHOUT_BLOCKING, 0);
    return true;
  }
}

export function hasExited(id: number): boolean {
  return /[ZX]/.test(processStatus(id)?.state ?? "X");
}

/** What `refusalReason` judges by. */
export interface TracingFacts {
  readonly isOwnProcess: boolean;
  readonly tracer: number;
  readonly yamaScope: number | undefined;
  readonly hasCapability: boolean;
  readonly isSameUser: boolean;
  readonly isDumpable: boolean;
  readonly hasSeccompFilter: boolean;
}

/** The setting behind a refusal to trace. */
export function refusalReason(facts: TracingFacts): string {
  const { tracer, yamaScope = 0, hasCapability } = facts;
  if (facts.isOwnProcess) return "a process cannot stop its own threads";
  if (tracer !== 0) return `process ${tracer} is already tracing it`;
  if (yamaScope === 3) return "kernel.yama.ptrace_scope is 3, which forbids all tracing until the next boot";
  if (!hasCapability) {
    if (!facts.isSameUser) return "it runs as another user or group, which takes CAP_SYS_PTRACE";
    if (yamaScope > 0) {
      return `kernel.yama.ptrace_scope is ${yamaScope}: set it to 0, or run with CAP_SYS_PTRACE`;
    }
    if (!facts.isDumpable) return "it is not dumpable (prctl PR_SET_DUMPABLE), which takes CAP_SYS_PTRACE";
  }
  return facts.hasSeccompFilter
    ? "a seccomp filter or a security module forbids ptrace; in Docker, add --cap-add=SYS_PTRACE"
    : "it has capabilities that objscope lacks, or a security module such as SELinux or AppArmor forbids ptrace";
}

function refusal(id: number): ObjscopeError {
  const [own, theirs] = ["self", id].map((name) => textOf(hostAt(), `/proc/${name}/status`) ?? "");
  const field = (status: string, name: string) =>
    new RegExp(`^${name}:\\s*(.*)`, "m").exec(status)?.[1].split(/\s+/) ?? ["0"];
  const CAP_SYS_PTRACE = 19n;
  const reason = refusalReason({
    isOwnProcess: processOf(id) === Deno.pid,
    tracer: Number(field(theirs, "TracerPid")[0]),
    yamaScope: kernelSetting("yama/ptrace_scope"),
    hasCapability: (BigInt(`0x${field(own, "CapEff")[0]}`) >> CAP_SYS_PTRACE & 1n) === 1n,
    isSameUser: ["Uid", "Gid"].every((name) =>
      field(theirs, name).every((each) => each === field(own, name)[0])
    ),
    // The files of a process that is not dumpable belong to root.
    isDumpable: unlessUnreachable(() =>
      onFile("/proc", () => Deno.statSync(`/proc/${id}/mem`))
    )?.uid === Deno.uid(),
    hasSeccompFilter: field(own, "Seccomp")[0] !== "0",
  });
  return new ObjscopeError("denied", `cannot stop thread ${id}: ${reason}`);
}

/** Blocks this thread, between two looks at whether a tracee has stopped. */
export function sleep(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
