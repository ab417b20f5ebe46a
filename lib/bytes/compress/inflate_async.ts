import { decompressionCap } from "./decompress.ts";

/** Input is fed in pieces, as each is inflated in one go and may grow a thousandfold. */
const PIECE_BYTES = 1 << 16;

/**
 * zlib data of a known size, for callers that can wait: the web's decompressor loads in a sixth of the time
 * that node:zlib takes. Undefined if anything is wrong with the data, which `decompress` then explains.
 */
export async function inflateAsync(input: Uint8Array, size: number): Promise<Uint8Array | undefined> {
  if (size > decompressionCap(input.length)) return undefined;
  const output = new Uint8Array(size);
  const pieces = Array.from(
    { length: Math.ceil(input.length / PIECE_BYTES) },
    (_, index) => input.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES) as Uint8Array<ArrayBuffer>,
  );
  let length = 0;
  try {
    for await (const part of ReadableStream.from(pieces).pipeThrough(new DecompressionStream("deflate"))) {
      if (length + part.length > size) return undefined;
      output.set(part, length);
      length += part.length;
    }
  } catch {
    return undefined;
  }
  return length === size ? output : undefined;
}
