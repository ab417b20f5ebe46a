import { ByteWriter } from "../bytes/writer.ts";

/** Texts by number, each made and encoded once, however often it is written. */
export class TextCache {
  readonly #bytes = new ByteWriter();
  /** For each number, where its text starts and ends in `#bytes`. */
  #ranges = new Int32Array(0);

  /** `make` writes the text of a number. */
  constructor(readonly make: (id: number, output: ByteWriter) => void) {
    this.#bytes.length = 1;
  }

  write(id: number, output: ByteWriter): void {
    if (2 * id >= this.#ranges.length || this.#ranges[2 * id] === 0) this.#add(id);
    const start = this.#ranges[2 * id];
    const end = this.#ranges[2 * id + 1];
    output.reserve(end - start);
    const from = this.#bytes.buffer;
    const to = output.buffer;
    let length = output.length;
    for (let at = start; at < end; at++) to[length++] = from[at];
    output.length = length;
  }

  #add(id: number): void {
    if (2 * id >= this.#ranges.length || this.#bytes.length > 2 ** 28) {
      const larger = new Int32Array(Math.max(4 * id + 64, this.#ranges.length));
      if (this.#bytes.length > 2 ** 28) this.#bytes.length = 1;
      else larger.set(this.#ranges);
      this.#ranges = larger;
    }
    const start = this.#bytes.length;
    this.make(id, this.#bytes);
    this.#ranges[2 * id] = start;
    this.#ranges[2 * id + 1] = this.#bytes.length;
  }
}
