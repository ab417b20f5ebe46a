const SLOTS = 1 << 17;

/**
 * The site of each run-time address that was met lately. Its size is fixed, and a collision only costs a
 * lookup. `context` stands for the state of one address space, so a new mapping needs no flush.
 */
export class AddressCache {
  readonly #entries = new Int32Array(4 * SLOTS);

  /** The site, or -1. `context` is never 0. */
  get(context: number, high: number, low: number): number {
    const entries = this.#entries;
    const at = slotOf(context, low);
    return entries[at] === low && entries[at + 1] === high && entries[at + 2] === context
      ? entries[at + 3]
      : -1;
  }

  set(context: number, high: number, low: number, site: number): void {
    const entries = this.#entries;
    const at = slotOf(context, low);
    entries[at] = low;
    entries[at + 1] = high;
    entries[at + 2] = context;
    entries[at + 3] = site;
  }
}

function slotOf(context: number, low: number): number {
  return (Math.imul(low ^ Math.imul(context, 0x85ebca6b), 0x9e3779b1) >>> 15) * 4;
}
