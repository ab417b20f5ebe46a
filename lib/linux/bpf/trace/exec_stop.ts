// Holds a command with ptrace between its exec and its first instruction, when its executable has just been mapped.
import { viewOf } from "../../../bytes/source.ts";
import type { HeldChild } from "../../sys/child.ts";
import { syscall } from "../../sys/libc.ts";
import { hasExited } from "../../threads/tracee.ts";

const PTRACE = { CONTINUE: 7, DETACH: 17, GETSIGINFO: 0x4202, SEIZE: 0x4206, O_TRACEEXEC: 0x10 } as const;
const EVENT = { EXEC: 4, STOP: 128 } as const;
const SIGINFO = { bytes: 128, signal: 0, code: 8 } as const;

/**
 * Releases the command, and returns once it has done its exec. Disposing of the result lets it go on. Undefined if
 * it may not be traced, or has exited. This blocks, so that Deno's wait for the child does not consume a stop.
 */
export function releaseUntilExec(child: HeldChild): Disposable | undefined {
  const { pid } = child;
  const isSeized = syscall("ptrace", PTRACE.SEIZE, pid, 0, PTRACE.O_TRACEEXEC) >= 0;
  child.release();
  const info = new Uint8Array(SIGINFO.bytes);
  while (isSeized && !hasExited(pid)) {
    if (syscall("ptrace", PTRACE.GETSIGINFO, pid, 0, info) < 0) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      continue;
    }
    const event = viewOf(info).getInt32(SIGINFO.code, true) >> 8;
    if (event === EVENT.EXEC) return { [Symbol.dispose]: () => syscall("ptrace", PTRACE.DETACH, pid, 0, 0) };
    // Any other stop is on the way to a signal, which the command must still get.
    const signal = event === EVENT.STOP ? 0 : viewOf(info).getInt32(SIGINFO.signal, true);
    syscall("ptrace", PTRACE.CONTINUE, pid, 0, signal);
  }
}
