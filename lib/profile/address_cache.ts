const ENTRY = 4;
const FIRST_SLOTS = 1 << 10;
/** When this many are half full they are emptied, since most then belong to processes that have ended. */
const MOST_SLOTS = 1 << 20;

/**
 * The site of each run-time address that was met lately. `context` stands for the state of one address space,
 * so a new mapping needs no flush. The table starts small, because it is fast only while the CPU caches it.
 */
export class AddressCache {
  /** Open addressing. An entry is an address's low and high word, its context and its site. */
  #entries = new Int32Array(ENTRY * FIRST_SLOTS);
  #count = 0;

  /** The site, or -1. `context` is never 0. */
  get(context: number, high: number, low: number): number {
    const entries = this.#entries;
    const mask = entries.length - ENTRY;
    for (let at = hashOf(context, high, low) & mask;; at = (at + ENTRY) & mask) {
      const held = entries[at + 2];
      if (entries[at] === low && held === context && entries[at + 1] === high) return entries[at + 3];
      if (held === 0) return -1;
    }
  }

  add(context: number, high: number, low: number, site: number): void {
    if (2 * ENTRY * ++this.#count > this.#entries.length) this.#makeRoom();
    const entries = this.#entries;
    const mask = entries.length - ENTRY;
    let at = hashOf(context, high, low) & mask;
    while (entries[at + 2] !== 0) at = (at + ENTRY) & mask;
    entries[at] = low;
    entries[at + 1] = high;
    entries[at + 2] = context;
    entries[at + 3] = site;
  }

  #makeRoom(): void {
    const old = this.#entries;
    this.#count = 1;
    if (old.length === ENTRY * MOST_SLOTS) return void old.fill(0);
    this.#entries = new Int32Array(2 * old.length);
    for (let at = 0; at < old.length; at += ENTRY) {
      if (old[at + 2] !== 0) this.add(old[at + 2], old[at + 1], old[at], old[at + 3]);
    }
  }
}

function hashOf(context: number, high: number, low: number): number {
  return Math.imul(low ^ high << 7 ^ context << 12, 0x9e3779b1) >>> 10;
}
