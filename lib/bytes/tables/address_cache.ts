export const ENTRY = 4;
const FIRST_SLOTS = 1 << 10;
/** A cache of this many slots is emptied rather than grown: most entries are then of processes that have ended. */
const MOST_SLOTS = 1 << 20;

/** A stack of `depth` addresses, each as a low and a high word, and the flags of each. */
interface FlaggedAddresses {
  readonly addresses: Int32Array;
  readonly flags: Uint8Array;
  readonly depth: number;
}

/**
 * Caches a number for each pair of a 64-bit address and a context. A context is a nonzero number for one state
 * of an address space, with the address's flags in its low bits, so a new mapping needs no flush.
 *
 * It is read once for every frame of every sample. So, unlike `HashTable`, it stores the whole 96-bit key in the
 * slot, where a lookup needs one memory access and callers can probe it in a loop that makes no call.
 */
export class AddressCache {
  /** Open addressing. An entry is an address's low and high word, its context and its value. */
  entries = new Int32Array(ENTRY * FIRST_SLOTS);
  #count = 0;

  /** A sparse table seldom needs a second probe, which the CPU would mispredict. A large one is less sparse. */
  constructor(readonly slotsPerEntry = 4) {}

  /**
   * Looks up a sample's addresses from `first` on, and returns the index of the first that is not here.
   * `contexts` has the user's context, then the kernel's, whose modes are odd.
   */
  lookUp(
    { addresses, flags, depth }: FlaggedAddresses,
    first: number,
    contexts: Int32Array,
    values: Int32Array,
  ): number {
    const entries = this.entries;
    const mask = (entries.length | 0) - ENTRY;
    for (let index = first; index < depth; index++) {
      const low = addresses[index << 1];
      const high = addresses[index << 1 | 1];
      const context = contexts[flags[index] & 1] | flags[index];
      let at = hashOf(context, high, low) & mask;
      while (((entries[at] ^ low) | (entries[at | 1] ^ high) | (entries[at | 2] ^ context)) !== 0) {
        if (entries[at | 2] === 0) return index;
        at = (at + ENTRY) & mask;
      }
      values[index] = entries[at | 3];
    }
    return depth;
  }

  /** -1 for an address that is not here. */
  get(context: number, high: number, low: number): number {
    const { entries } = this;
    const mask = (entries.length | 0) - ENTRY;
    for (let at = hashOf(context, high, low) & mask; entries[at | 2] !== 0; at = (at + ENTRY) & mask) {
      if (entries[at] === low && entries[at | 1] === high && entries[at | 2] === context) {
        return entries[at | 3];
      }
    }
    return -1;
  }

  add(context: number, high: number, low: number, value: number): void {
    if (
      (this.entries.length < ENTRY << 16 ? this.slotsPerEntry : 2) * ENTRY * ++this.#count >
        this.entries.length
    ) {
      this.#makeRoom();
    }
    const entries = this.entries;
    const mask = entries.length - ENTRY;
    let at = hashOf(context, high, low) & mask;
    while (entries[at + 2] !== 0) at = (at + ENTRY) & mask;
    entries[at] = low;
    entries[at + 1] = high;
    entries[at + 2] = context;
    entries[at + 3] = value;
  }

  #makeRoom(): void {
    const old = this.entries;
    this.#count = 1;
    if (old.length === ENTRY * MOST_SLOTS) return void old.fill(0);
    this.entries = new Int32Array(2 * old.length);
    for (let at = 0; at < old.length; at += ENTRY) {
      if (old[at + 2] !== 0) this.add(old[at + 2], old[at + 1], old[at], old[at + 3]);
    }
  }
}

export const hashOf = (context: number, high: number, low: number) =>
  Math.imul(low ^ high << 7 ^ context << 12, 0x9e3779b1) >>> 10;
