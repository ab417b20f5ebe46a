const STATUS_OF_SIGNAL = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

/** `timeout` signals both its child and its process group, and npm passes on the terminal's Ctrl-C. */
const ECHO_MS = 500;

/** Turns Ctrl-C, SIGTERM and a hang-up into a request to finish. A later one ends the process at once. */
export function stopRequest(): Disposable & { readonly signal: AbortSignal } {
  const controller = new AbortController();
  let askedAt = Infinity;
  const listeners = Object.entries(STATUS_OF_SIGNAL).map(([name, status]) => {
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
