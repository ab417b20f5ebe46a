import assert from "node:assert/strict";
import { deflateSync, zstdCompressSync } from "node:zlib";
import { decompress } from "../../../lib/bytes/compress/decompress.ts";
import { inflatingSource } from "../../../lib/bytes/compress/inflating_source.ts";
import { concatBytes, memorySource } from "../../../lib/bytes/source.ts";

const MiB = 1 << 20;
const DATA = new Uint8Array(new Uint32Array(10 * MiB + 5).map((_, index) => index >> 8).buffer);

function open(format, packed, isSequential = true) {
  const source = memorySource(packed);
  const seen = { end: 0, wholes: 0 };
  const readInto = (target, offset) => (seen.end = offset + target.length, source.readInto(target, offset));
  const whole = () => (seen.wholes++, decompress(format, packed, { path: "app" }, DATA.length));
  const content = { format, source: { ...source, readInto }, size: DATA.length };
  return { seen, inflated: inflatingSource(content, isSequential, whole) };
}

function assertReads(inflated, offsets) {
  for (const at of offsets) assert.deepEqual(inflated.read(at, 40), DATA.slice(at, at + 40));
}

const ZLIB = deflateSync(DATA, { level: 1 });
const JUMPS = [MiB - 7, DATA.length - 40, 0, 39 * MiB, 5, 20 * MiB - 1, 3 * MiB];

Deno.test("reads in any order give the original bytes, without decompressing all at once", () => {
  for (const [format, packed] of [["zlib", ZLIB], ["zstd", zstdCompressSync(DATA)]]) {
    for (const isSequential of [true, false]) {
      const { seen, inflated } = open(format, packed, isSequential);
      assertReads(inflated, JUMPS);
      assert.equal(seen.wholes, 0);
    }
  }
});

Deno.test("a read near the start leaves the rest of the input unread", () => {
  const stored = deflateSync(DATA, { level: 0 });
  const { seen, inflated } = open("zlib", stored);
  assertReads(inflated, [100]);
  assert(seen.end < 2 * MiB);
});

Deno.test("zstd data in several frames is read whole", () => {
  const frames = [DATA.subarray(0, 2 * MiB), DATA.subarray(2 * MiB)].map((part) => zstdCompressSync(part));
  assertReads(open("zstd", concatBytes(frames)).inflated, JUMPS);
});

Deno.test("cut or bad data is an error that names the file, and is explained once", () => {
  for (const packed of [ZLIB.subarray(0, ZLIB.length >> 1), ZLIB.with(0, 0xff)]) {
    const { seen, inflated } = open("zlib", packed);
    for (const _ of [1, 2]) assert.throws(() => inflated.read(39 * MiB, 8), /app: bad zlib data/);
    assert.equal(seen.wholes, 1);
  }
});
