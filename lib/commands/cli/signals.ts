import { callerState } from "../../host/caller.ts";

const SIGHUP = 1;
const STATUS_OF_SIGNAL = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

/** `timeout` signals both its child and its process group, and npm passes on the terminal's Ctrl-C. */
const ECHO_MS = 500;

/**
 * Turns Ctrl-C, SIGTERM and a hang-up into a request to finish. A later one ends the process at once. Under nohup
 * a hang-up stays ignored. SIGINT does not: a script's background jobs ignore it, yet are stopped with it.
 */
export function stopRequest(): Disposable & { readonly signal: AbortSignal } {
  const controller = new AbortController();
  let askedAt = Infinity;
  const isUnderNohup = callerState().ignoredSignals.includes(SIGHUP);
  // Once there is any listener, Deno handles SIGHUP too, and dies of it unless it has a listener of its own.
  if (isUnderNohup) Deno.addSignalListener("SIGHUP", () => {});
  const heeded = Object.entries(STATUS_OF_SIGNAL).filter(([name]) => name !== "SIGHUP" || !isUnderNohup);
  const listeners = heeded.map(([name, status]) => {
    const listener = () => {
      if (performance.now() - askedAt > ECHO_MS) Deno.exit(status);
      askedAt = Math.min(askedAt, performance.now());
      controller.abort();
    };
    return [name as Deno.Signal, listener] as const;
  });
  for (const [name, listener] of listeners) Deno.addSignalListener(name, listener);
  return {
    signal: controller.signal,
    [Symbol.dispose]: () =>
      listeners.forEach(([name, listener]) => Deno.removeSignalListener(name, listener)),
  };
}
