/** Some of a program's memory: `size` bytes from the address `start`, held at `offset` of `view`. */
export interface MemoryWindow {
  readonly view: DataView;
  readonly offset: number;
  readonly start: number;
  readonly size: number;
}

const NO_WINDOW: MemoryWindow = { view: new DataView(new ArrayBuffer(0)), offset: 0, start: 0, size: 0 };

/** Reads little-endian words as numbers, which hold every user address exactly. An unreadable word is NaN. */
export class StackMemory {
  #window = NO_WINDOW;
  #windowAt: ((address: number) => MemoryWindow | undefined) | undefined;

  constructor(readonly wordBytes: number) {}

  /** `windowAt` is asked for whatever lies outside `window`. */
  reset(window = NO_WINDOW, windowAt?: (address: number) => MemoryWindow | undefined): void {
    this.#window = window;
    this.#windowAt = windowAt;
  }

  /** The word at an address. `highMask` is applied to its upper 32 bits, to strip pointer authentication. */
  word(address: number, highMask = -1): number {
    const at = this.#locate(address, this.wordBytes);
    if (at < 0) return NaN;
    const { view } = this.#window;
    const low = view.getUint32(at, true);
    return this.wordBytes === 4 ? low : ((view.getInt32(at + 4, true) & highMask) >>> 0) * 2 ** 32 + low;
  }

  exact(address: bigint, bytes: number): bigint | undefined {
    const at = this.#locate(Number(address), bytes);
    if (at < 0) return undefined;
    let value = 0n;
    while (bytes-- > 0) value = value << 8n | BigInt(this.#window.view.getUint8(at + bytes));
    return value;
  }

  #locate(address: number, bytes: number): number {
    if (!this.#holds(address, bytes)) {
      if (!this.#windowAt || !Number.isSafeInteger(address) || address < 0) return -1;
      this.#window = this.#windowAt(address) ?? NO_WINDOW;
      if (!this.#holds(address, bytes)) return -1;
    }
    return this.#window.offset + (address - this.#window.start);
  }

  #holds(address: number, bytes: number): boolean {
    const distance = address - this.#window.start;
    return distance >= 0 && distance + bytes <= this.#window.size;
  }
}
