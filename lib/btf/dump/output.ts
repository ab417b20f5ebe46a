import { checkInterrupt } from "../../bytes/interrupt.ts";
import { LIMITS } from "../../bytes/limits.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { TypeTable } from "../table/table.ts";

/** Takes what is in the writer, and empties it. */
export type Drain = () => void;

/** A little less than a new writer holds, so that it need not grow. */
const CHUNK_BYTES = 56 << 10;

/**
 * Where a dump goes. Names may overlap and anonymous types are written out at each use, so a small file could
 * ask for endless text: it is held to the ratio that compressed data gets.
 */
export class DumpOutput {
  #allowance: number = LIMITS.decompressionFreeBytes;
  /** The writer's length when its output was last counted against the limit. */
  #counted: number;

  constructor(readonly table: TypeTable, readonly writer: ByteWriter, readonly drain?: Drain) {
    for (let each: TypeTable | undefined = table; each; each = each.base) {
      this.#allowance += (each.words.byteLength + each.strings.length) * LIMITS.decompressionRatio;
    }
    // Without a drain the text becomes one string.
    if (!drain) this.#allowance = Math.min(this.#allowance, LIMITS.textFileBytes);
    this.#counted = writer.length;
  }

  /** Checks the output limit and drains a full writer. Call it at least every few kilobytes. */
  pace(): void {
    if (this.writer.length - this.#counted >= CHUNK_BYTES) this.#pass();
  }

  #pass(): void {
    this.#allowance -= this.writer.length - this.#counted;
    if (this.#allowance < 0) {
      this.table.fail("the text of these types is out of proportion to the file", "limit");
    }
    checkInterrupt();
    this.drain?.();
    this.#counted = this.writer.length;
  }
}
