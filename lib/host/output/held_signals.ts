import { libc } from "./libc.ts";

/** SIGHUP, SIGINT, SIGQUIT and SIGTERM. */
const ENDING_SIGNALS = [1, 2, 3, 15];
const SIG_BLOCK = 0;
const SIG_SETMASK = 2;
/** Enough 64-bit words for glibc's `sigset_t`, and for its `struct sigaction`, which begins with the handler. */
const STRUCT_WORDS = 19;

function structStartingWith(word: bigint): BigUint64Array<ArrayBuffer> {
  return new BigUint64Array(STRUCT_WORDS).fill(word, 0, 1);
}

/**
 * Makes a signal that would end the process wait until `work` is done, on Linux.
 *
 * Blocking a signal is not enough, since it then goes to one of V8's threads. So `raise` stands in as the
 * handler: that thread keeps sending itself the signal until the earlier action is back.
 */
export function withSignalsHeld(work: () => void): void {
  const { pthread_sigmask, sigaction, raise } = libc();
  const handler = Deno.UnsafePointer.value(raise);
  const mask = ENDING_SIGNALS.reduce((bits, signal) => bits | 1n << BigInt(signal - 1), 0n);
  const earlierMask = structStartingWith(0n);
  pthread_sigmask(SIG_BLOCK, structStartingWith(mask), earlierMask);
  const earlierActions = ENDING_SIGNALS.map((signal) => {
    const action = structStartingWith(0n);
    sigaction(signal, structStartingWith(handler), action);
    return { signal, action };
  });
  try {
    work();
  } finally {
    // If a worker already held the signals, it is the one that knows the earlier action.
    for (const { signal, action } of earlierActions) {
      if (action[0] !== handler) sigaction(signal, action, null);
    }
    pthread_sigmask(SIG_SETMASK, earlierMask, null);
  }
}
