// A content id identifies a binary that has no build id. It is the first 20 bytes of the file's SHA-256, so
// that it fits in the field for a build id.
import { checkInterrupt } from "../bytes/interrupt.ts";
import type { ByteSource } from "../bytes/source.ts";

const BLOCK_BYTES = 4 << 20;

/** Computes a content id from a file's blocks, which must be added in order. */
export class ContentHash {
  readonly #hash = process.getBuiltinModule("node:crypto").createHash("sha256");

  add(bytes: Uint8Array): void {
    this.#hash.update(bytes);
  }

  finish(): string {
    return this.#hash.digest("hex").slice(0, 40);
  }
}

/** A source's bytes in order. Each block is overwritten by the next. */
export function* blocksOf(source: ByteSource): Generator<Uint8Array> {
  const buffer = new Uint8Array(Math.min(source.size, BLOCK_BYTES));
  for (let offset = 0; offset < source.size; offset += buffer.length) {
    checkInterrupt();
    const block = buffer.subarray(0, source.size - offset);
    source.readInto(block, offset);
    yield block;
  }
}

export function contentIdOf(source: ByteSource): string {
  const hash = new ContentHash();
  for (const block of blocksOf(source)) hash.add(block);
  return hash.finish();
}

/** Where a build-id cache keeps the copy of such a binary. perf does not look in this folder. */
export function keptContentPath(cache: string, contentId: string): string {
  return `${cache}/.content-id/${contentId}`;
}
