import { onInterruptCheck } from "../../lib/bytes/interrupt.ts";

export class Interrupted extends Error {
  override readonly name = "Interrupted";
}

/**
 * Nothing pre-empts running JavaScript, not even a signal listener. So a worker listens, and counts the
 * presses in shared memory, where loops look. As a data URL it needs no file in any build.
 */
const LISTENER = `onmessage = ({ data: presses }) => {
  const say = (text) => Deno.stderr.writeSync(new TextEncoder().encode(text));
  Deno.addSignalListener("SIGINT", () => {
    if (Atomics.load(presses, 0) < 0) return;
    const count = Atomics.add(presses, 0, 1) + 1;
    if (count === 2) say("\\nThis call cannot be stopped. Press Ctrl-C once more to quit.\\n");
    if (count >= 3) Deno.kill(Deno.pid, "SIGTERM");
    postMessage("pressed");
  });
  postMessage("ready");
};`;

/** Turns Ctrl-C into an `Interrupted` exception in the code that is running, once `listen` is called. */
export class Interrupts {
  readonly #presses = new Int32Array(new SharedArrayBuffer(4));
  readonly #waits = new Set<(error: Interrupted) => void>();
  #listening?: Promise<void>;

  get isPressed(): boolean {
    return Atomics.load(this.#presses, 0) > 0;
  }

  get isListening(): boolean {
    return this.#listening !== undefined;
  }

  listen(): Promise<void> {
    return this.#listening ??= new Promise((resolve) => {
      onInterruptCheck(this.check);
      const worker = new Worker(`data:text/javascript,${encodeURIComponent(LISTENER)}`, { type: "module" });
      worker.onmessage = ({ data }) => {
        if (data === "ready") return resolve();
        if (!this.isPressed) return;
        for (const reject of this.#waits) reject(new Interrupted());
        this.#waits.clear();
      };
      // The error is reported as any stray one is, and the prompt must not wait for ever.
      worker.onerror = () => resolve();
      worker.postMessage(this.#presses);
    });
  }

  /** While `run` has another program at the terminal, Ctrl-C is that program's key. */
  ignoredDuring<T>(run: () => T): T {
    Atomics.store(this.#presses, 0, -1);
    try {
      return run();
    } finally {
      this.reset();
    }
  }

  reset(): void {
    Atomics.store(this.#presses, 0, 0);
  }

  readonly check = (): undefined => {
    if (this.isPressed) throw new Interrupted();
  };

  /** The value, or if it is a promise, one that Ctrl-C rejects. */
  readonly untilInterrupt = <T>(value: T): T | Promise<unknown> => {
    if (!(value instanceof Promise) || !this.#listening) return value;
    return new Promise((resolve, reject) => {
      this.#waits.add(reject);
      value.then(resolve, reject).finally(() => this.#waits.delete(reject));
    });
  };
}
