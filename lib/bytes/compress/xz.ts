import { Cursor } from "../cursor.ts";
import { decompressionBomb, decompressionCap, zlib } from "./decompress.ts";
import type { ErrorPlace } from "../error.ts";
import { checkLimit } from "../limits.ts";
import { decodeLzma2, lzma2Size } from "./lzma2.ts";
import { concatBytes } from "../source.ts";
import { bytesToHex } from "../text.ts";

const LZMA2_FILTER = 0x21;

/** Each check's value in hex, as the file stores it, by its id in the stream flags. */
const CHECKS: Record<number, (data: Uint8Array) => string> = {
  1: (data) => bytesToHex(new Uint8Array(Uint32Array.of(zlib().crc32(data)).buffer)),
  4: crc64,
  10: (data) => process.getBuiltinModule("node:crypto").hash("sha256", data),
};

/** Decodes an .xz file with the plain LZMA2 filter, as .gnu_debugdata and kernel modules use. */
export function decompressXz(input: Uint8Array, place: ErrorPlace): Uint8Array {
  const blocks = [...xzBlocks(input, place, decompressionCap(input.length))];
  return blocks.length === 1 ? blocks[0] : concatBytes(blocks);
}

/** The decoded blocks, of at most `room` bytes in all. `onChunk` sees each part as soon as it is decoded. */
export function* xzBlocks(
  input: Uint8Array,
  place: ErrorPlace,
  room: number,
  onChunk?: (bytes: Uint8Array) => void,
): Generator<Uint8Array> {
  const cursor = new Cursor(input, "little", place);
  do {
    if (bytesToHex(cursor.bytes(7, "xz header")) !== "fd377a585a0000") {
      cursor.fail("bad xz data: no stream header");
    }
    const check = cursor.u8() & 15;
    cursor.skip(4, "xz header");
    while (input[cursor.offset] !== 0) {
      skipBlockHeader(cursor);
      const start = cursor.offset;
      const size = lzma2Size(cursor);
      if ((room -= size) < 0) throw decompressionBomb(input.length, place);
      checkLimit("bufferBytes", size, "the size of an xz block", place);
      const block = new Uint8Array(size);
      decodeLzma2(cursor.seek(start), block, onChunk);
      cursor.align(4);
      const stored = bytesToHex(cursor.bytes(check && 4 << Math.floor((check - 1) / 3), "xz check"));
      if (check in CHECKS && CHECKS[check](block) !== stored) cursor.fail("bad xz data: wrong checksum");
      yield block;
    }
    skipIndexAndFooter(cursor);
  } while (cursor.remaining > 0);
}

function skipBlockHeader(cursor: Cursor): void {
  const header = cursor.sub(cursor.u8() * 4 + 3, "xz block header");
  const flags = header.u8();
  if (flags & 0x40) header.uleb();
  if (flags & 0x80) header.uleb();
  const filter = header.uleb();
  if (filter !== LZMA2_FILTER) {
    header.fail(`xz filter 0x${filter.toString(16)} is not supported`, "unsupported");
  }
}

function skipIndexAndFooter(cursor: Cursor): void {
  cursor.skip(1);
  for (let fields = 2 * cursor.uleb(); fields > 0; fields--) cursor.uleb();
  cursor.align(4);
  cursor.skip(4 + 12, "xz footer");
  while (cursor.data[cursor.offset] === 0) cursor.skip(1);
}

let crc64Table: Uint32Array | undefined;

/** CRC-64/XZ, in two 32-bit halves. */
function crc64(data: Uint8Array): string {
  const table = crc64Table ??= new Uint32Array(
    BigUint64Array.from({ length: 256 }, (_, byte) => {
      let value = BigInt(byte);
      for (let bit = 0; bit < 8; bit++) value = value >> 1n ^ (value & 1n) * 0xc96c5795d7870f42n;
      return value;
    }).buffer,
  );
  let low = -1;
  let high = -1;
  for (let at = 0; at < data.length; at++) {
    const entry = 2 * ((low ^ data[at]) & 0xff);
    low = table[entry] ^ (low >>> 8 | high << 24);
    high = table[entry + 1] ^ high >>> 8;
  }
  return bytesToHex(new Uint8Array(Int32Array.of(~low, ~high).buffer));
}
