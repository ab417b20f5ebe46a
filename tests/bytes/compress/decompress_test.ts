import assert from "node:assert/strict";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { uncompressed } from "../../../lib/bytes/compress/compressed_file.ts";
import { concatBytes, memorySource } from "../../../lib/bytes/source.ts";
import { refusal } from "../../support/errors.ts";
import { testWith } from "../../support/needs.ts";
import { seededRandom } from "../../support/random.ts";
import { fixture, run } from "../../support/run.ts";

function unpack(bytes) {
  const source = uncompressed(memorySource(bytes, "file"));
  return source.read(0, source.size);
}

const MODULE = Deno.readFileSync(fixture("dso/demo-fs.ko"));

for (const suffix of ["gz", "xz", "zst"]) {
  Deno.test(`.${suffix} unpacks whole, in one piece or two, and a cut or damaged one is refused`, () => {
    const packed = Deno.readFileSync(fixture(`dso/demo-fs.ko.${suffix}`));
    assert.deepEqual(unpack(packed), MODULE);
    assert.deepEqual(unpack(concatBytes([packed, packed])), concatBytes([MODULE, MODULE]));
    assert.throws(() => unpack(packed.subarray(0, -40)), refusal("malformed", /^file: /));
    assert.throws(() => unpack(packed.with(200, ~packed[200])), refusal("malformed", /^file: /));
  });
}

Deno.test("a decompression bomb is refused", () => {
  for (const compress of [gzipSync, zstdCompressSync]) {
    const bomb = concatBytes(Array(200).fill(compress(new Uint8Array(1 << 20))));
    assert.throws(() => unpack(bomb), refusal("limit", /decompressionRatio/));
  }
});

testWith(["xz"], "xz files of every preset, check and block size unpack to their input", async () => {
  const random = seededRandom(1);
  const noise = Uint8Array.from({ length: 150_000 }, () => random(256));
  const input = concatBytes([
    MODULE,
    noise,
    Deno.readFileSync(Deno.execPath()).subarray(0, 2_500_000),
    noise.subarray(0, 999),
  ]);
  for (
    const flags of [
      "-0 -Cnone",
      "-6 -Ccrc64",
      "-1 -Csha256 --block-size=300k -T2",
      "--lzma2=preset=1,lc=0,lp=4,pb=4",
    ]
  ) {
    assert.deepEqual(unpack((await run(["xz", ...flags.split(" ")], { input })).bytes), input, flags);
  }
  assert.equal(unpack((await run(["xz"], { input: "" })).bytes).length, 0);
  const filtered = (await run(["xz", "--x86", "--lzma2"], { input: MODULE })).bytes;
  assert.throws(() => unpack(filtered), refusal("unsupported", /xz filter 0x4/));
  const bomb = (await run(["sh", "-c", "head -c 100000000 /dev/zero | xz -0"])).bytes;
  assert.throws(() => unpack(bomb), refusal("limit", /decompressionRatio/));
});
