/** Whole numbers from 1, by 32-bit key. Several times quicker than a `Map` when it is large. */
export class IntMap {
  /** Pairs of a key and its value. */
  #slots = new Int32Array(32);
  #shift = 28;
  #count = 0;
  /** Unknown to a file's author, who could otherwise make every key collide. */
  readonly #multiplier = Math.random() * 2 ** 32 | 1;

  /** 0 when there is none. */
  get(key: number): number {
    return this.#slots[this.#find(key | 0) + 1];
  }

  set(key: number, value: number): void {
    const slot = this.#find(key | 0);
    this.#slots[slot] = key;
    this.#slots[slot + 1] = value;
    if (++this.#count * 4 > this.#slots.length) this.#grow();
  }

  #find(key: number): number {
    const slots = this.#slots;
    const mixed = Math.imul(key, this.#multiplier);
    let slot = Math.imul(mixed ^ mixed >>> 16, 0x2c1b3c6d) >>> this.#shift << 1;
    while (slots[slot + 1] !== 0 && slots[slot] !== key) slot = (slot + 2) & (slots.length - 1);
    return slot;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(old.length * 4);
    this.#shift -= 2;
    this.#count = 0;
    for (let slot = 0; slot < old.length; slot += 2) {
      if (old[slot + 1] !== 0) this.set(old[slot], old[slot + 1]);
    }
  }
}
