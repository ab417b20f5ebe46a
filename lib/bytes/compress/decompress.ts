import { Cursor } from "../cursor.ts";
import { type ErrorPlace, ObjscopeError } from "../error.ts";
import { checkLimit, LIMITS } from "../limits.ts";
import { concatBytes } from "../source.ts";

/** Loading node:zlib costs as much as Deno's start, so it waits for the first compressed byte. */
export function zlib(): typeof import("node:zlib") {
  return process.getBuiltinModule("node:zlib");
}

/** The most that `compressedBytes` of input may grow to. */
export function decompressionCap(compressedBytes: number): number {
  return Math.min(
    LIMITS.bufferBytes,
    LIMITS.decompressionFreeBytes + compressedBytes * LIMITS.decompressionRatio,
  );
}

export function decompressionBomb(compressedBytes: number, place: ErrorPlace): ObjscopeError {
  const cause =
    `${compressedBytes} compressed bytes grow past the decompressionRatio limit of ${LIMITS.decompressionRatio}`;
  return new ObjscopeError("limit", cause, place);
}

const METHODS = {
  zlib: "inflateSync",
  deflate: "inflateRawSync",
  gzip: "gunzipSync",
  zstd: "zstdDecompressSync",
} as const;

/** Decompresses all of `input`. `size`, where the container states one, is checked. */
export function decompress(
  format: keyof typeof METHODS,
  input: Uint8Array,
  place: ErrorPlace,
  size?: number,
): Uint8Array {
  checkLimit("bufferBytes", size ?? 0, "decompressed size", place);
  let room = decompressionCap(input.length);
  if (size !== undefined && size > room) throw decompressionBomb(input.length, place);
  room = size ?? room;
  const method = METHODS[format];
  const pieces = format === "zstd" ? zstdFrames(input, place) : [input];
  // One chunk of the known size saves joining many.
  const chunkSize = size !== undefined && pieces.length === 1 ? Math.min(size + 64, 2 ** 30) : 1 << 16;
  const parts = pieces.map((piece) => {
    try {
      const part = zlib()[method](piece, { maxOutputLength: Math.max(room, 1), chunkSize });
      room -= part.length;
      return new Uint8Array(part.buffer, part.byteOffset, part.length);
    } catch (error) {
      if (error instanceof RangeError && size === undefined) throw decompressionBomb(input.length, place);
      const cause = error instanceof RangeError ? "longer than its header says" : (error as Error).message;
      throw new ObjscopeError("malformed", `bad ${format} data: ${cause}`, place);
    }
  });
  if (size !== undefined && room !== 0) {
    throw new ObjscopeError(
      "malformed",
      `bad ${format} data: ${size - room} bytes, but its header says ${size}`,
      place,
    );
  }
  return parts.length === 1 ? parts[0] : concatBytes(parts);
}

/** node:zlib stops after one zstd frame and accepts a cut one, so the frames are walked here (RFC 8878). */
export function zstdFrames(input: Uint8Array, place: ErrorPlace): Uint8Array[] {
  const cursor = new Cursor(input, "little", place);
  const frames: Uint8Array[] = [];
  while (cursor.remaining > 0) {
    const start = cursor.offset;
    const magic = cursor.u32();
    if (magic >>> 4 === 0x184d2a5) {
      cursor.skip(cursor.u32(), "skippable zstd frame");
      continue;
    }
    if (magic !== 0xfd2fb528) cursor.fail("bad zstd data: not a frame");
    const descriptor = cursor.u8();
    const singleSegment = (descriptor >> 5) & 1;
    const contentSizeBytes = [singleSegment, 2, 4, 8][descriptor >> 6];
    cursor.skip(1 - singleSegment + [0, 1, 2, 4][descriptor & 3] + contentSizeBytes, "zstd frame");
    for (let header = 0; !(header & 1);) {
      header = cursor.u16() | (cursor.u8() << 16);
      const isRun = ((header >> 1) & 3) === 1;
      cursor.skip(isRun ? 1 : header >> 3, "zstd block");
    }
    if (descriptor & 4) cursor.skip(4, "zstd checksum");
    frames.push(input.subarray(start, cursor.offset));
  }
  return frames;
}
