import assert from "node:assert/strict";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { uncompressed } from "../../../lib/bytes/compress/compressed_file.ts";
import { sparseCore } from "../../../lib/bytes/compress/sparse_core.ts";
import { memorySource } from "../../../lib/bytes/source.ts";
import { elfBytes } from "../../support/elf_bytes.ts";
import { refusal } from "../../support/errors.ts";
import { testWith } from "../../support/needs.ts";
import { run } from "../../support/run.ts";

const [EXEC, CORE] = [2, 4];
const MARK = Uint8Array.of(1, 2, 3, 4);

/** An ELF header, then `filler`, with a mark that lies across two pages. */
function content(type, megabytes, filler = 0) {
  const bytes = new Uint8Array(megabytes << 20).fill(filler);
  bytes.set(elfBytes({ type }));
  bytes.set(MARK, (1 << 20) - 2);
  return bytes;
}

testWith(["xz"], "a core reads the same without its pages of zeros, in each format", async () => {
  const bytes = content(CORE, 3);
  const xz = (await run(["xz", "-0"], { input: bytes })).bytes;
  for (
    const [format, input] of Object.entries({ gzip: gzipSync(bytes), zstd: zstdCompressSync(bytes), xz })
  ) {
    const core = sparseCore(format, input, "core");
    assert.deepEqual(core.read(0, core.size), bytes, format);
  }
});

Deno.test("only a core's zeros may grow past the decompression ratio", () => {
  const open = (bytes) => uncompressed(memorySource(zstdCompressSync(bytes)));
  const core = open(content(CORE, 70));
  assert.deepEqual([core.size, core.read((1 << 20) - 2, 4)], [70 << 20, MARK]);
  assert.throws(() => core.read(0, core.size), refusal("limit", /decompressionRatio/));
  assert.throws(() => open(content(CORE, 70, 1)), refusal("limit", /unpack the core first/));
  assert.throws(() => open(content(EXEC, 70)), refusal("limit", /decompressionRatio/));
});
