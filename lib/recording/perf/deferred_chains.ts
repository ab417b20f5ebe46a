/**
 * With `perf record --call-graph fp,defer`, the kernel reads a user stack when the thread next returns to user
 * code. A sample then ends in a cookie, and its user frames come in a later record that has the same cookie.
 *
 * Holding samples back until then would break their time order, since a thread can wait in the kernel for long.
 * So a second pass runs ahead of the reader, and keeps the chains that it meets until their samples ask.
 */
import { LIMITS } from "../../bytes/limits.ts";
import { viewOf } from "../../bytes/source.ts";

/** A thread's PERF_RECORD_CALLCHAIN_DEFERRED or, without a cookie, its exit. */
export interface DeferredChain {
  readonly tid: number;
  /** In seconds. */
  readonly time: number;
  readonly cookie?: bigint;
  readonly addresses: Uint8Array;
}

/**
 * How many of a thread's later chains are searched for a cookie. The first is not always the right one: a
 * sample that interrupts the writing of one chain belongs to the next.
 */
const LATER_CHAINS_TRIED = 3;
const BYTES_PER_ENTRY = 200;

export class DeferredChains {
  readonly #byThread = new Map<number, DeferredChain[]>();
  #heldBytes = 0;

  constructor(readonly readAhead: () => DeferredChain | undefined) {}

  /** Whether the chains that wait for their samples leave no room to read further ahead. */
  get isFull(): boolean {
    return this.#heldBytes >= LIMITS.reorderBytes;
  }

  /** The user addresses of a sample. Undefined if the thread or the recording ended first, or they were lost. */
  find(tid: number, cookie: bigint, time: number): DataView | undefined {
    const chains = this.#byThread.getOrInsertComputed(tid, () => []);
    for (let later = 0; later < LATER_CHAINS_TRIED;) {
      if (later === chains.length && !this.#readUntilThread(tid, time)) return undefined;
      const chain = chains[later];
      if (chain.cookie === cookie) return viewOf(chain.addresses);
      if (!(chain.time >= time)) this.#heldBytes -= costOf(chains.splice(later, 1)[0]);
      else if (chain.cookie === undefined) return undefined;
      else later++;
    }
  }

  #readUntilThread(tid: number, now: number): boolean {
    for (let chain; !this.isFull && (chain = this.readAhead());) {
      // Samples are read in time order, so no sample that is still to come can need a chain from before
      // `now`.
      if (chain.time < now && chain.tid !== tid) continue;
      this.#byThread.getOrInsertComputed(chain.tid, () => []).push(chain);
      this.#heldBytes += costOf(chain);
      if (chain.tid === tid) return true;
    }
    return false;
  }
}

function costOf({ addresses }: DeferredChain): number {
  return BYTES_PER_ENTRY + addresses.length;
}
