import assert from "node:assert/strict";
import fc from "fast-check";
import { zlib } from "../../../lib/bytes/compress/decompress.ts";
import { concatBytes, memorySource } from "../../../lib/bytes/source.ts";
import { inputOf } from "../../../lib/recording/stream/input.ts";
import { readRecording } from "../../../lib/recording/recording.ts";
import { CONTEXT_KERNEL, CONTEXT_USER, fields, KERNEL, perfBuilder } from "../builders.ts";

function read(bytes) {
  const recording = readRecording(inputOf(memorySource(bytes)));
  const reader = recording.events();
  const events = [];
  for (let event; (event = reader.next());) {
    const { kind, pid, depth, time, flags } = event;
    const stack = Array.from({ length: depth }, (_, index) => [event.address(index), flags[index]]);
    events.push(kind === "sample" ? { kind, pid, nanoseconds: Math.round(time * 1e9), stack } : event);
  }
  return { events, ...recording.facts };
}

const perf = perfBuilder();
const { u32, u64, join, padded } = fields();
const pidsOf = (bytes) => read(bytes).events.map(({ pid }) => pid);
const sampleOf = (pid) => perf.sample(pid, pid, [0x1000]);

Deno.test("both byte orders and word sizes give the recorded fields, in file and pipe form", () => {
  for (const [littleEndian, longBytes] of [[true, 8], [true, 4], [false, 8], [false, 4]]) {
    const perf = perfBuilder({ littleEndian });
    const records = [
      perf.sample(7, 30, [
        CONTEXT_KERNEL,
        0xffffffff81000010n,
        0xffffffff81000020n,
        CONTEXT_USER,
        0x1004,
        0x1008,
      ], { mode: KERNEL }),
      perf.mmap(7, 20, "/bin/a b", 0x1000, 0x2000, { offset: 0x3000, buildId: "0102030405060708" }),
    ];
    const file = perf.file(records, { longBytes, arch: "s390x", buildIds: [["/bin/c", "ab".repeat(20)]] });
    assert.equal(read(file).arch, "s390x");
    assert.equal(read(file).buildIds.get("/bin/c")[0].id, "ab".repeat(20));
    for (const { events: [map, sample], warnings } of [read(file), read(perf.pipe(records))]) {
      assert.deepEqual(warnings, []);
      assert.deepEqual([map.path, map.start, map.end, map.fileOffset, map.buildId], [
        "/bin/a b",
        0x1000n,
        0x3000n,
        0x3000n,
        "0102030405060708",
      ]);
      const stack = [[0xffffffff81000010n, 1], [0xffffffff81000020n, 9], [0x1004n, 2], [0x1008n, 10]];
      assert.deepEqual(sample, { kind: "sample", pid: 7, nanoseconds: 30, stack });
    }
  }
});

Deno.test("records come in time order however the buffers were interleaved", () => {
  const rounds = fc.array(fc.array(fc.integer({ min: 1, max: 19 }), { maxLength: 20 }), { maxLength: 8 });
  fc.assert(
    fc.property(rounds, fc.boolean(), (offsets, hasRounds) => {
      // A round may reach back into the one before it, but no further.
      const times = offsets.map((round, index) => round.map((offset) => 10 * index + offset));
      const records = times.map((round) => [round.map(sampleOf), hasRounds ? perf.round : []]);
      assert.deepEqual(pidsOf(perf.pipe(records)), times.flat().sort((a, b) => a - b));
    }),
    { seed: 8, numRuns: 60 },
  );
});

Deno.test("times that differ by a nanosecond keep their order on a clock that counts from 1970", () => {
  const now = 1_800_000_000_000_000_000n;
  assert.deepEqual(pidsOf(perf.file([perf.sample(2, now + 1n, [1]), perf.sample(1, now, [1])])), [1, 2]);
});

Deno.test("a file with no rounds, too large to hold, is still read in order", () => {
  const filler = perf.record(40, 0, new Uint8Array(65000), u32(0, 0), u64(5));
  const bytes = perf.file([sampleOf(3), Array(600).fill(filler), sampleOf(2), sampleOf(4), sampleOf(1)]);
  assert.deepEqual(pidsOf(bytes), [1, 2, 3, 4]);
});

Deno.test("unknown records, and the bytes that follow some of perf's own, are skipped", () => {
  const trailing = join(u64(-1, -1));
  const records = [
    perf.record(55, 0, u64(1)),
    perf.record(99, 0),
    perf.record(66, 0, u32(16, 0)),
    trailing,
    sampleOf(1),
  ];
  assert.deepEqual(
    pidsOf(perf.pipe([records, perf.record(71, 0, u64(16, 0, 0, 0, 0)), trailing, sampleOf(2)])),
    [1, 2],
  );
});

Deno.test("compressed records may straddle payloads of either kind", () => {
  const pids = Array.from({ length: 9000 }, (_, index) => index + 1);
  const stream = zlib().zstdCompressSync(join(pids.map(sampleOf)));
  const [first, second] = [stream.subarray(0, 999), stream.subarray(999)];
  const records = [
    perf.record(81, 0, first),
    perf.round,
    perf.record(83, 0, u64(second.length), padded(second, 8)),
  ];
  assert.deepEqual(pidsOf(perf.file(records)), pids);
});

Deno.test("an LBR call stack stands for the user part of the chain", () => {
  // Each entry is where a call was made, where it went, and flags.
  const branches = u64(2, 0x2010, 0x1000, 0, 0x3010, 0x2000, 0);
  const bytes = perf.pipe(
    perf.record(9, 2, u64(0x1004), u32(1, 1), u64(5, 1, 3, CONTEXT_USER, 0x1004, 0xbad), branches),
  );
  const attribute = 24;
  bytes.set(join(u64(0x927)), attribute + 24);
  bytes.set(join(u64(1 << 11)), attribute + 72);
  assert.deepEqual(read(bytes).events[0].stack.map(([address]) => address), [0x1004n, 0x2010n, 0x3010n]);
});

Deno.test("a decompression bomb is refused by name", () => {
  const block = join(Uint8Array.of(2, 0, 16, 8));
  const frame = concatBytes([Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0, 0x58), ...Array(16000).fill(block)]);
  assert.throws(() => read(perf.file([perf.record(81, 0, frame)])), {
    code: "limit",
    message: /recordingRatio/,
  });
});

Deno.test("a file cut anywhere in its data gives the whole records before the cut, with a warning", () => {
  const whole = perf.file([1, 2, 3].map(sampleOf));
  const [start, size] = [216, sampleOf(1).length];
  for (let length = start; length < start + 3 * size; length += 5) {
    const { events, warnings } = read(whole.subarray(0, length));
    assert.equal(events.length, Math.floor((length - start) / size));
    assert.match(warnings.join(), /cut off/);
  }
});

Deno.test("the records of a recorder that was killed are read to the end of the file", () => {
  const bytes = perf.file([1, 2].map(sampleOf)).slice(0, 216 + 2 * sampleOf(1).length).fill(0, 48, 56);
  assert.deepEqual(pidsOf(bytes), [1, 2]);
  assert.match(read(bytes).warnings.join(), /did not finish/);
});

Deno.test("a sample that claims more than its record holds is left out", () => {
  const damaged = sampleOf(1).fill(0xff, 40, 48);
  const { events, warnings } = read(perf.file([damaged, sampleOf(2)]));
  assert.deepEqual(events.map(({ pid }) => pid), [2]);
  assert.match(warnings.join(), /damaged/);
});

Deno.test("a header that claims a terabyte, and a file of another kind, are refused", () => {
  const bytes = perf.file([]);
  bytes.set(join(u64(2 ** 40)), 32);
  assert.throws(() => read(bytes), { code: "limit" });
  assert.throws(() => read(new Uint8Array(0)), /is empty/);
  assert.throws(() => read(new TextEncoder().encode("some text here")), /not a perf.data file/);
});
