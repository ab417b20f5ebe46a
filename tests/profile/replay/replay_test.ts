// Made-up recordings of real binaries, for what a real recording cannot be made to do on demand.
import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { Profile as Pprof } from "pprof-format";
import { openProfile } from "../../../lib/open/profile.ts";
import { toPprof } from "../../../lib/render/profile/pprof.ts";
import {
  CONTEXT_KERNEL,
  CONTEXT_USER,
  jitdumpBuilder,
  KERNEL,
  perfBuilder,
} from "../../recording/builders.ts";
import { seededRandom } from "../../support/random.ts";
import { temporaryDirectory } from "../../support/run.ts";
import { PLUGIN, ROOT, samplesByName, stacksOf, WORK, writeUnder } from "../support.ts";
import { SYSTEM_STACKS, writeSystem } from "../system.ts";

const perf = perfBuilder();
const BASE = 0x10000;
const open = (records, header) => openProfile(perf.file(records, header), { root: ROOT });
const mapWork = (pid, time, options) => perf.mmap(pid, time, WORK.path, BASE, 0x1000, options);
const inRender = (pid, time) => perf.sample(pid, time, [BASE + WORK.render]);

Deno.test("a sample sees the mappings of its own time, wherever it lies in the file", () => {
  const plugin = perf.mmap(1, 30, PLUGIN.path, BASE, 0x1000);
  const profile = open([
    perf.sample(1, 40, [BASE + PLUGIN.sum]),
    plugin,
    inRender(1, 20),
    inRender(1, 5),
    mapWork(1, 10),
  ]);
  assert.deepEqual(stacksOf(profile), ["unmapped", "render", "plugin_sum"]);
});

Deno.test("fork keeps the mappings, exec drops them, exit does not, and a pid used again starts afresh", () => {
  const profile = open([
    [perf.comm(1, 1, "parent"), mapWork(1, 2), perf.fork(2, 3, 1), inRender(2, 4)],
    [perf.comm(2, 5, "child", true), inRender(2, 6)],
    [perf.exit(1, 7), inRender(1, 8), perf.fork(1, 9, 2), inRender(1, 10)],
  ]);
  assert.deepEqual(stacksOf(profile), ["render", "unmapped", "render", "unmapped"]);
  assert.deepEqual(profile.samples().map(({ process }) => process).toArray(), [
    "parent",
    "child",
    "parent",
    "child",
  ]);
});

Deno.test("a return address just past a function belongs to that function", () => {
  const end = BASE + WORK.endOfRender;
  assert.deepEqual(stacksOf(open([mapWork(1, 1), perf.sample(1, 2, [end, end])])), [
    "between-symbols render",
  ]);
});

Deno.test("only a build id from the mapping itself verifies a binary under a root, and a wrong one gives no names", () => {
  const outcome = (options, buildIds) => {
    const profile = open([mapWork(1, 1, options), inRender(1, 2)], { buildIds });
    const [{ symbol, trust }] = profile.report().rows;
    assert.equal(profile.process(1).symbolize(BASE + WORK.render).trust, trust);
    return [symbol, trust];
  };
  const other = "ab".repeat(20);
  assert.deepEqual(outcome({ buildId: WORK.buildId }), ["render", "verified"]);
  assert.deepEqual(outcome({ inode: 5 }, [[WORK.path, WORK.buildId]]), ["render", "unverified"]);
  assert.deepEqual(outcome({}), ["render", "unverified"]);
  assert.deepEqual(outcome({ buildId: other }), [null, "mismatch"]);
  assert.deepEqual(outcome({ inode: 5 }, [[WORK.path, other]]), [null, "mismatch"]);
});

Deno.test("the build id that perf read at the end serves only the last file at that path", () => {
  for (const second of [{ inode: 6, generation: 1 }, { inode: 5, generation: 2 }]) {
    const records = [
      mapWork(1, 1, { inode: 5, generation: 1 }),
      inRender(1, 2),
      mapWork(2, 3, second),
      inRender(2, 4),
    ];
    assert.deepEqual(stacksOf(open(records, { buildIds: [[WORK.path, WORK.buildId]] })), [
      "binary-changed",
      "render",
    ]);
  }
});

Deno.test("kernel, module, BPF and JIT code are named from the files under the root", () => {
  using root = temporaryDirectory();
  const profile = openProfile(writeSystem(root.path), { root: root.path });
  assert.deepEqual(stacksOf(profile), SYSTEM_STACKS);
  assert.equal(profile.kernel().findSymbol("vfs_read").address, 0xffffffff9a002000n);
  assert.equal(profile.process(8).findSymbol("dumped").address, 0x70000n);
});

Deno.test("a kallsyms of another boot names the kernel after its slide, but none of its modules", () => {
  using root = temporaryDirectory();
  const recording = writeSystem(root.path);
  const moved = Deno.readTextFileSync(`${root.path}/proc/kallsyms`).replaceAll("ffffffff9a", "ffffffff81");
  writeUnder(root.path, "/proc/kallsyms", moved);
  const stacks = stacksOf(openProfile(recording, { root: root.path }));
  assert.deepEqual(stacks.slice(0, 2), [SYSTEM_STACKS[0], "binary-missing vfs_read"]);
});

Deno.test("why groups the unnamed samples by cause and binary, the worst first", () => {
  const samples = (count, address, mode) =>
    Array(count).fill(perf.sample(1, 9, mode ? [CONTEXT_KERNEL, address] : [address], { mode }));
  const why = open([
    [
      mapWork(1, 1),
      perf.mmap(1, 1, "//anon", 0x70000, 0x1000),
      perf.mmap(1, 1, "/opt/gone", 0x80000, 0x1000),
    ],
    [
      samples(4, BASE + WORK.main),
      samples(1, 0x80000),
      samples(3, 0x70000),
      samples(2, 0xffffffff81000000n, KERNEL),
    ],
  ]).why();
  const causes = why.causes.filter(({ samples }) => samples > 0);
  assert.deepEqual(causes.map(({ cause, dso, percent }) => [cause, dso, percent]), [
    ["no-jit-map", "/tmp/perf-1.map", 30],
    ["restricted-kallsyms", "[kernel.kallsyms]", 20],
    ["binary-missing", "/opt/gone", 10],
  ]);
  assert.deepEqual(causes[0].attempts.map(({ path }) => path), [`${ROOT}/tmp/perf-1.map`]);
  assert.ok(causes.every(({ advice }) => advice));
  assert.deepEqual([why.unnamedPercent, why.unverified], [60, [{ dso: WORK.path, samples: 4 }]]);
});

Deno.test("a recorded path cannot lead out of the root", () => {
  using root = temporaryDirectory();
  const outside = `/${"../".repeat(12)}${ROOT}${WORK.path}`;
  const recording = perf.file([perf.mmap(1, 1, outside, BASE, 0x1000), inRender(1, 2)]);
  assert.deepEqual(stacksOf(openProfile(recording)), ["render"]);
  assert.deepEqual(stacksOf(openProfile(recording, { root: root.path })), ["binary-missing"]);
});

Deno.test("with no build id, a file for another CPU gives no names, and one of another machine a warning", () => {
  const records = [perf.mmap(1, 1, ROOT + WORK.path, BASE, 0x1000), inRender(1, 2)];
  assert.deepEqual(stacksOf(openProfile(perf.file(records, { arch: "armv7l" }))), ["binary-changed"]);
  const profile = openProfile(perf.file(records));
  assert.deepEqual(stacksOf(profile), ["render"]);
  assert.match(profile.warnings.join(), /another machine.*--root/);
});

Deno.test("lost records and samples are counted and warned of", () => {
  const profile = open([perf.lost(1, 5), perf.lost(2, 7), perf.lostSamples(3, 2)]);
  const { lostRecords, lostSamples } = profile.report();
  assert.deepEqual([lostRecords, lostSamples], [12, 2]);
  assert.match(profile.warnings.join(), /lost 12 records/);
});

Deno.test("shares follow periods, not counts", () => {
  const heavy = perf.sample(1, 4, [BASE + WORK.main], { period: 8000 });
  const { rows } = open([mapWork(1, 1), inRender(1, 2), inRender(1, 3), heavy]).report();
  assert.deepEqual(rows.map(({ symbol, samples, selfPercent }) => [symbol, samples, selfPercent]), [[
    "main",
    1,
    80,
  ], ["render", 2, 20]]);
});

Deno.test("merging equal samples changes no count, when its table fills or a mapping changes", () => {
  const random = seededRandom(8);
  const template = perf.sample(1, 0, [1, 1], { period: 3 });
  const expected = { render: 0, main: 0, plugin_sum: 0 };
  const samples = (count, names) =>
    Array.from({ length: count }, (_, index) => {
      const name = names[random(names.length)];
      const view = new DataView(template.slice().buffer);
      expected[name] += 3;
      for (const at of [8, 48]) view.setUint32(at, BASE + (WORK[name] ?? PLUGIN.sum), true);
      // Two of three have a caller of their own.
      view.setUint32(56, index % 3 ? 0x900000 + index : 0, true);
      return new Uint8Array(view.buffer);
    });
  const records = [
    mapWork(1, 0),
    samples(110_000, ["render", "main"]),
    perf.mmap(1, 0, PLUGIN.path, BASE, 0x1000),
    samples(50, ["plugin_sum"]),
  ];
  const { rows, samples: count } = open(records).report();
  assert.deepEqual([count, samplesByName(rows, "period")], [110_050, expected]);
});

Deno.test("totals count each function of a chain once, whether samples are merged, counted in place or decoded", () => {
  const [render, main, sum] = [BASE + WORK.render + 1, BASE + WORK.main + 1, BASE + PLUGIN.sum + 1];
  const samples = (time, callee) =>
    [1, 2].flatMap((tid) => [
      perf.sample(1, time, [CONTEXT_USER, callee, callee, 0, callee], { tid, period: 2 }),
      perf.sample(1, time, [CONTEXT_KERNEL, 0x99, 0x98, CONTEXT_USER, callee], {
        tid,
        period: 3,
        mode: KERNEL,
      }),
      // What follows an unknown mark is not part of the stack.
      perf.sample(1, time, [CONTEXT_USER, callee, 0x900000, -640, main], { tid, period: 5 }),
    ]);
  const profile = open([
    mapWork(1, 1),
    [
      samples(2, render),
      samples(3, render),
      perf.sample(1, 4, [CONTEXT_USER, render, render, main], { period: 7 }),
    ],
    perf.mmap(1, 5, PLUGIN.path, BASE, 0x1000),
    samples(6, sum),
  ]);
  const amounts = (options) => {
    const { rows, unnamedSamples } = profile.report(options);
    const named = rows.filter(({ symbol }) => symbol).map((
      row,
    ) => [row.symbol, row.samples, row.totalSamples, row.totalPeriod]);
    return [unnamedSamples, ...named];
  };
  // A time filter has each sample decoded by itself.
  for (const from of [undefined, 0]) {
    assert.deepEqual(amounts({ from }), [6, ["render", 9, 13, 47], ["plugin_sum", 4, 6, 20], [
      "main",
      0,
      1,
      7,
    ]]);
    assert.deepEqual(amounts({ from, tid: 2 }), [3, ["render", 4, 6, 20], ["plugin_sum", 2, 3, 10]]);
    assert.deepEqual(amounts({ from, by: ["thread", "symbol"] }).filter((row) => row[0] === "render"), [[
      "render",
      5,
      7,
      27,
    ], ["render", 4, 6, 20]]);
  }
});

function jitProfile(root, { monotonic, littleEndian = true }) {
  const [perf, dump] = [perfBuilder({ monotonic }), jitdumpBuilder({ littleEndian })];
  writeUnder(
    root,
    "/jit-1.dump",
    dump.file([
      dump.lines(10, 0x70000, [[0x70000, 3, "app.js"], [0x70010, 4, null]]),
      dump.load(10, 1, "first", 0x70000, 33),
      dump.move(20, 1, 0x70000, 0x70800, 33),
      dump.load(30, 2, "second", 0x70000, 33),
    ]),
  );
  const maps = [perf.mmap(1, 1, "/jit-1.dump", 0x60000, 0x1000), perf.mmap(1, 1, "//anon", 0x70000, 0x1000)];
  const samples = [[5, 0x70004], [15, 0x70004], [25, 0x70814], [35, 0x70004]].map(([time, at]) =>
    perf.sample(1, time, [at])
  );
  return openProfile(perf.file([maps, samples]), { root });
}

Deno.test("why names a jitdump that is gone, not a perf map that was never written", () => {
  const maps = [perf.mmap(1, 1, "/jit-1.dump", 0x60000, 0x1000), perf.mmap(1, 1, "//anon", 0x70000, 0x1000)];
  const [{ cause, dso }] = open([maps, perf.sample(1, 2, [0x70004])]).why().causes;
  assert.deepEqual([cause, dso], ["no-jit-map", "/jit-1.dump"]);
});

Deno.test("pprof output starts with the program's mapping, not a library's", () => {
  const maps = [mapWork(1, 1), perf.mmap(1, 1, PLUGIN.path, 2 * BASE, 0x1000)];
  const stacks = open([maps, perf.sample(1, 2, [2 * BASE + PLUGIN.sum, BASE + WORK.main + 1])]).stacks();
  const { mapping, stringTable } = Pprof.decode(gunzipSync(toPprof(stacks)));
  assert.deepEqual(mapping.map(({ filename }) => stringTable.strings[filename]), [WORK.path, PLUGIN.path]);
});

Deno.test("jitdump code is named by its time, with its lines, after moves too", () => {
  using root = temporaryDirectory();
  for (const littleEndian of [true, false]) {
    const profile = jitProfile(root.path, { monotonic: true, littleEndian });
    assert.deepEqual(stacksOf(profile), ["not-in-jit-map", "first", "first", "second"]);
    const rows = profile.report({ by: "line" }).rows.filter(({ file }) => file);
    assert.deepEqual(rows.map(({ file, line }) => `${file}:${line}`), ["app.js:3", "app.js:4"]);
  }
});

Deno.test("a child with a jitdump of its own keeps the functions that its parent had at the fork", () => {
  using root = temporaryDirectory();
  const [perf, dump] = [perfBuilder({ monotonic: true }), jitdumpBuilder()];
  const parents = [dump.load(2, 1, "inherited", 0x70000, 64), dump.load(3, 2, "replaced", 0x70100, 64)];
  const afterFork = [dump.load(6, 3, "later", 0x70000, 64), dump.load(6, 4, "unshared", 0x70200, 64)];
  writeUnder(root.path, "/jit-1.dump", dump.file([...parents, ...afterFork]));
  writeUnder(root.path, "/jit-2.dump", dump.file([dump.load(7, 1, "own", 0x70100, 64)]));
  const recording = perf.file([
    perf.mmap(1, 1, "/jit-1.dump", 0x60000, 0x1000),
    perf.mmap(1, 1, "//anon", 0x70000, 0x1000),
    perf.fork(2, 4, 1),
    perf.mmap(2, 5, "/jit-2.dump", 0x61000, 0x1000),
    ...[0x70004, 0x70104, 0x70204].map((address, index) => perf.sample(2, 10 + index, [address])),
  ]);
  assert.deepEqual(stacksOf(openProfile(recording, { root: root.path })), [
    "inherited",
    "own",
    "not-in-jit-map",
  ]);
});

Deno.test("a jitdump is read past the copies of its buffered end that forked children wrote", () => {
  using root = temporaryDirectory();
  const [perf, dump] = [perfBuilder({ monotonic: true }), jitdumpBuilder()];
  const [early, late] = [dump.load(2, 1, "early", 0x70100, 5000), dump.load(3, 2, "late", 0x70000, 64)];
  // stdio has written whole blocks of 4096 bytes, and each child writes what is left.
  const buffered = dump.file([early]).subarray(4096);
  writeUnder(root.path, "/jit-1.dump", dump.file([early, buffered, buffered, late]));
  const recording = perf.file([
    perf.mmap(1, 1, "/jit-1.dump", 0x60000, 0x1000),
    perf.mmap(1, 1, "//anon", 0x70000, 0x1000),
    perf.sample(1, 10, [0x70004]),
    perf.sample(1, 11, [0x70104]),
  ]);
  const profile = openProfile(recording, { root: root.path });
  assert.deepEqual([stacksOf(profile), profile.warnings], [["late", "early"], []]);
});

Deno.test("on another clock, an address that two JIT functions had gets no name", () => {
  using root = temporaryDirectory();
  const profile = jitProfile(root.path, { monotonic: false });
  assert.deepEqual(stacksOf(profile), ["not-in-jit-map", "not-in-jit-map", "first", "not-in-jit-map"]);
  assert.match(profile.why().causes[0].advice, /-k mono/);
});
