import { ByteWriter } from "../bytes/writer.ts";

/** Texts are copied by words, so a copy may run this far past its end. */
const OVERRUN = 16;
/** Past this length, a call of the engine's own copy is quicker. */
const LONG_TEXT = 160;

/** Texts by number, each made and encoded once, however often it is written. */
export class TextCache {
  readonly #bytes = new ByteWriter(1 << 10);
  /** For each number, where its text starts in `#bytes`, and its length. */
  #ranges = new Int32Array(0);
  readonly #longTexts: Uint8Array[] = [];

  /** `make` writes the text of a number, which must be printable. */
  constructor(readonly make: (id: number, output: ByteWriter) => void) {
    this.#bytes.length = 1;
  }

  /**
   * Makes the text if need be, and starts to load it. Texts lie far apart, and loads that are asked for in a
   * run overlap their waits. The result means nothing, but must be used, or the load is optimised away.
   */
  touch(id: number): number {
    if (2 * id >= this.#ranges.length || this.#ranges[2 * id] === 0) this.#add(id);
    return this.#bytes.buffer[this.#ranges[2 * id]];
  }

  write(id: number, output: ByteWriter): void {
    if (2 * id >= this.#ranges.length || this.#ranges[2 * id] === 0) this.#add(id);
    const start = this.#ranges[2 * id];
    const length = this.#ranges[2 * id + 1];
    output.reserve(length + OVERRUN);
    const target = output.length;
    output.length = target + length;
    if (length > LONG_TEXT) return output.buffer.set(this.#longTexts[start - 1], target);
    const from = this.#bytes.view;
    const to = output.view;
    // No eight printable bytes spell a NaN, so a double carries them unchanged.
    for (let at = 0; at < length; at += 16) {
      to.setFloat64(target + at, from.getFloat64(start + at, true), true);
      to.setFloat64(target + at + 8, from.getFloat64(start + at + 8, true), true);
    }
  }

  #clear(): void {
    this.#ranges = new Int32Array(0);
    this.#bytes.length = 1;
    this.#longTexts.length = 0;
  }

  #add(id: number): void {
    if (this.#bytes.length > 2 ** 28) this.#clear();
    if (2 * id >= this.#ranges.length) {
      const larger = new Int32Array(4 * id + 64);
      larger.set(this.#ranges);
      this.#ranges = larger;
    }
    const start = this.#bytes.length;
    this.make(id, this.#bytes);
    this.#bytes.reserve(OVERRUN);
    const length = this.#bytes.length - start;
    // A long text is found by its place in the list instead.
    const place = length > LONG_TEXT
      ? this.#longTexts.push(this.#bytes.buffer.subarray(start, start + length))
      : start;
    this.#ranges[2 * id] = place;
    this.#ranges[2 * id + 1] = length;
  }
}
