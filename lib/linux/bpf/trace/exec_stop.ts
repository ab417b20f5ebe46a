// Holds a command with ptrace between its exec and its first instruction, when its executable has just been mapped.
import type { HeldChild } from "../../sys/child.ts";
import { Tracee } from "../../threads/tracee.ts";

/**
 * Releases the command, and returns once it has done its exec. Disposing of the result lets it go on. Undefined if
 * it may not be traced, or has exited. This blocks, so that Deno's wait for the child does not consume a stop.
 */
export function releaseUntilExec(child: HeldChild): Disposable | undefined {
  const tracee = Tracee.watchForExec(child.pid);
  child.release();
  return tracee?.waitForExec() ? { [Symbol.dispose]: () => tracee.release() } : undefined;
}
