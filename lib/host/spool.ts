import { writeAll } from "../bytes/sink.ts";
import { fill, onFile } from "./file.ts";

const COPY_BYTES = 1 << 18;

/**
 * Standard input or a FIFO, readable at any offset and more than once. What has arrived is kept in a
 * temporary file that has no name, so it goes when the process does. Nothing is read before it is asked for.
 */
export class Spool {
  readonly size = null;
  readonly name: string;
  readonly #pipe: { readSync(target: Uint8Array): number | null };
  readonly #copy: Deno.FsFile;
  readonly #buffer = new Uint8Array(COPY_BYTES);
  #length = 0;
  #hasEnded = false;

  /** The path `-` is standard input. */
  constructor(path: string) {
    this.name = path === "-" ? "standard input" : path;
    this.#pipe = path === "-" ? Deno.stdin : onFile(path, () => Deno.openSync(path));
    this.#copy = this.#onCopy(() => {
      const temporary = Deno.makeTempFileSync({ prefix: "objscope-" });
      const file = Deno.openSync(temporary, { read: true, append: true });
      Deno.removeSync(temporary);
      return file;
    });
  }

  /** Reads up to `target.length` bytes: at least `minimum`, unless the pipe ends first. */
  readSome(target: Uint8Array, offset: number, minimum: number): number {
    this.#waitFor(offset + minimum);
    if (offset >= this.#length) return 0;
    return this.#onCopy(() => {
      this.#copy.seekSync(offset, Deno.SeekMode.Start);
      return fill(this.#copy, target);
    });
  }

  finalSize(): number {
    this.#waitFor(Infinity);
    return this.#length;
  }

  #waitFor(wanted: number): void {
    while (this.#length < wanted && !this.#hasEnded) {
      const count = onFile(this.name, () => this.#pipe.readSync(this.#buffer)) ?? 0;
      this.#onCopy(() => writeAll(this.#copy, this.#buffer.subarray(0, count)));
      this.#length += count;
      this.#hasEnded = count === 0;
    }
  }

  #onCopy<T>(call: () => T): T {
    return onFile(`the temporary copy of ${this.name}`, call);
  }
}
