import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { stableName } from "../../../lib/demangle/stable_name.ts";
import { stableDsoName } from "../../../lib/profile/reports/stable_names.ts";
import { perfBuilder } from "../../recording/builders.ts";
import { seededRandom } from "../../support/random.ts";
import { fixture, temporaryDirectory } from "../../support/run.ts";
import { folded, perfAnswers, recorded, ROOT, writeUnder } from "../support.ts";

const run = (counts) => folded(Object.entries(counts).map(([name, count]) => `main;${name} ${count}`));
const runs = (...each) => openProfile(each.map(run));
const grown = (diff) => diff.regressions.map(({ row }) => row?.name ?? "total");

Deno.test("a run that is twice as slow throughout has the same shares, and twice the time", () => {
  const diff = runs({ a: 1200, b: 800 }).diff(runs({ a: 590, b: 400 }, { a: 610, b: 400 }), { failOver: 10 });
  const [{ before, after, baselineRuns }] = diff.totals;
  assert.deepEqual([before, after, baselineRuns.map(({ period }) => period)], [1000, 2000, [990, 1010]]);
  const a = diff.rows.find(({ name }) => name === "a");
  assert.deepEqual([a.before, a.after, a.selfChange], [600, 1200, 0]);
  const main = diff.rows.find(({ name }) => name === "main");
  assert.deepEqual([main.totalBefore, main.totalAfter], [1000, 2000]);
  assert.deepEqual(grown(diff), ["total", "a", "b"]);
});

Deno.test("growth must pass the threshold, the sampling error and the spread, in a function that matters", () => {
  const judge = (now, ...before) => grown(runs(now).diff(runs(...before), { failOver: 10 }));
  assert.deepEqual(judge({ a: 109_000 }, { a: 100_000 }), []);
  assert.deepEqual(judge({ a: 14 }, { a: 10 }), []);
  assert.deepEqual(judge({ a: 130_000 }, { a: 100_000 }), ["total", "a"]);
  assert.deepEqual(judge({ a: 130_000 }, { a: 70_000 }, { a: 100_000 }, { a: 130_000 }), []);
  assert.deepEqual(judge({ a: 70_000, b: 30_000 }, { a: 80_000, b: 20_000 }), ["b"]);
  assert.deepEqual(judge({ a: 99_000, b: 2000 }, { a: 99_000, b: 1000 }), []);
  assert.deepEqual(judge({ a: 90_000, added: 10_000 }, { a: 100_000 }), ["added"]);
});

Deno.test("a baseline run on a busy machine does not hide a function whose share grew", () => {
  const at = (slowdown, a, b) => ({ a: a * slowdown, b: b * slowdown });
  const baselines = runs(...[1, 1, 1.125].map((slowdown) => at(slowdown, 4000, 4000)));
  const judge = (now) => grown(runs(now).diff(baselines, { failOver: 10 }));
  assert.deepEqual(judge(at(1, 4800, 3200)), ["a"]);
  assert.deepEqual(judge(at(1.25, 4000, 4000)), []);
  // Shares that wander from run to run prove nothing.
  const wandering = runs({ a: 3400, b: 4600 }, { a: 4000, b: 4000 }, { a: 4600, b: 3400 });
  assert.deepEqual(grown(runs({ a: 4800, b: 3200 }).diff(wandering, { failOver: 10 })), []);
});

Deno.test("of 100 noisy comparisons, at most 2 fail unchanged, and at least 95 catch twice the threshold", () => {
  const random = seededRandom(1);
  const normal = () => Array.from({ length: 12 }, () => random(1000) / 1000).reduce((a, b) => a + b) - 6;
  const noisyRun = (slowdown) => {
    const speed = slowdown * (1 + 0.03 * normal());
    const count = (mean) => Math.round(mean * speed + Math.sqrt(mean * speed) * normal());
    return { a: count(1000), b: count(500), c: count(300), d: count(150), e: count(50) };
  };
  const threeRuns = (slowdown) => runs(noisyRun(slowdown), noisyRun(slowdown), noisyRun(slowdown));
  const failures = (slowdown) =>
    Array.from({ length: 100 }, () => grown(threeRuns(slowdown).diff(threeRuns(1), { failOver: 10 })))
      .filter((names) => names.length > 0).length;
  assert(failures(1) <= 2);
  assert(failures(1.2) >= 95);
});

Deno.test("names pair across builds whatever compilers append", () => {
  const names = {
    "helper.llvm.14170823991": "helper",
    "parse.isra.0.cold": "parse",
    "lex.constprop.3.part.1": "lex",
    "walk.lto_priv.0": "walk",
    "f.__uniq.2281.llvm.77": "f",
    "app::run(int) [clone .isra.0] [clone .cold]": "app::run(int)",
    "app::run(int) (.llvm.123)": "app::run(int)",
    "core::fmt::write::h0123456789abcdef": "core::fmt::write",
    "core::fmt::write::h0123456789abcdef.llvm.42": "core::fmt::write",
    "app[3c1c0fa1b2c3d4e5]::main": "app::main",
    "bpf_prog_0123456789abcdef_count": "bpf_prog_count",
    "App$$Lambda$14/0x0000000800c03000.run": "App$$Lambda.run",
  };
  for (const [name, stable] of Object.entries(names)) assert.equal(stableName(name), stable);
  for (const name of ["main.func1", "strings.clone", "main.part", "runtime.main"]) {
    assert.equal(stableName(name), name);
  }
  assert.equal(stableDsoName("/tmp/perf-41.map"), stableDsoName("/tmp/perf-977.map"));
});

Deno.test("a JavaScript function is one row, whichever tier compiled it and wherever an edit moved it", () => {
  const now = openProfile(folded([
    "JS:^fib /app.js:5:13;JS:*fib /app.js:5:13 30",
    "JS:+'fib /app.js:5:13 10",
    "JS:* /app.js:1:1 3",
    "JS:^ /app.js:9:4 2",
  ]));
  const before = openProfile(folded(["JS:~fib /app.js:2:13 40", "JS:^ /app.js:1:1 3", "JS: /app.js:9:4 2"]));
  assert.deepEqual(now.diff(before).rows.map((row) => [row.name, row.totalSamples, row.before]).sort(), [
    ["JS: /app.js:1:1", 3, 3],
    ["JS: /app.js:9:4", 2, 2],
    ["JS:fib /app.js", 40, 40],
  ]);
  assert.equal(stableName("Function::~Function()"), "Function::~Function()");
});

Deno.test("a function and the piece that it calls are one row, which counts each sample once", () => {
  const now = openProfile(folded(["lex;lex.part.1 30", "lex 10"]));
  const { rows } = now.diff(openProfile(folded(["lex.llvm.7 40"])));
  assert.deepEqual(rows.map((row) => [row.name, row.samples, row.totalSamples, row.before]), [[
    "lex",
    40,
    40,
    40,
  ]]);
});

Deno.test("JIT functions pair and merge although each run's map has its own pid", () => {
  using root = temporaryDirectory();
  const perf = perfBuilder();
  const [a, b, c] = [7, 8, 9].map((pid) => {
    writeUnder(root.path, `/tmp/perf-${pid}.map`, `${pid}0000 40 tick\n`);
    return perf.file([
      perf.mmap(pid, 1, "//anon", pid << 16, 0x1000),
      perf.sample(pid, 2, [(pid << 16) + 8]),
    ]);
  });
  const open = (...files) => openProfile(files, { root: root.path });
  assert.deepEqual(open(a, b).report().rows.map(({ name, samples }) => [name, samples]), [["tick", 2]]);
  for (const by of ["symbol", "dso"]) {
    assert.deepEqual(open(a, b).diff(open(c), { by }).rows.map(({ before, after }) => [before, after]), [[
      1000,
      1000,
    ]]);
  }
});

Deno.test("different events are compared only with a note, and cannot be judged", () => {
  const [clock, counts] = [recorded("frames"), runs({ checksum: 5 })];
  const { notes, totals, rows } = clock.diff(counts);
  assert.match(notes.join(), /cpu-clock:u is compared with a different event of the baseline, samples/);
  assert.deepEqual([totals[0].before, rows[0].before], [null, null]);
  assert.throws(() => clock.diff(counts, { failOver: 10 }), /are different events/);
  assert.deepEqual(clock.diff(recorded("dwarf")).notes, []);
  assert.match(clock.diff(recorded("events")).notes.join(), /only the baseline has samples of page-faults/);
});

Deno.test("merged recordings have the samples of all, and one DSO for each binary", () => {
  const names = ["frames", "threads", "frames", "events"];
  const merged = openProfile(names.map((name) => fixture(`profile/${name}.data`)), { root: ROOT });
  const answers = names.flatMap(perfAnswers);
  const inChecksum = answers.filter(({ stack }) => stack[0].symbol === "checksum").length;
  for (const options of [{}, { inline: false, ignore: "nothing" }]) {
    const { samples, rows } = merged.report(options);
    assert.equal(samples, answers.length);
    assert.equal(
      rows.filter(({ name }) => name === "checksum").reduce((sum, row) => sum + row.samples, 0),
      inChecksum,
    );
  }
  assert.equal(merged.samples().toArray().length, answers.length);
  const faults = answers.filter(({ event }) => event.startsWith("page-faults")).length;
  assert.equal(merged.report({ event: "page-faults" }).samples, faults);
  assert.equal(merged.dsos().filter(({ path }) => path === "/opt/work").length, 1);
  assert.throws(() => merged.report({ event: "cycles" }), /no recording has an event named cycles/);
});

Deno.test("growth from no samples fails the gate, and a fall to none passes it", () => {
  const [without, having] = [runs({ a: 1000 }), runs({ a: 1000, retry: 400 })];
  const rise = having.diff(without, { focus: "retry", failOver: 10 });
  assert.deepEqual([rise.totals[0].before, rise.totals[0].after, grown(rise)], [0, 400, ["total", "retry"]]);
  const fall = without.diff(having, { focus: "retry", failOver: 10 });
  assert.deepEqual([fall.totals[0].before, fall.totals[0].after, grown(fall)], [400, 0, []]);
  assert.throws(() => without.diff(without, { focus: "retry" }), /neither side has any samples/);
  assert.throws(() => runs({ a: 0 }).diff(without, { failOver: 10 }), /the new runs have no samples/);
});

Deno.test("functions do not count as new because the other side's binary has gone", () => {
  using empty = temporaryDirectory();
  const [named, unnamed] = [ROOT, empty.path].map((root) =>
    openProfile(fixture("profile/frames.data"), { root })
  );
  for (const [now, before, side] of [[named, unnamed, "baseline"], [unnamed, named, "new runs"]]) {
    const diff = now.diff(before, { failOver: 10 });
    assert.deepEqual(grown(diff), []);
    assert.match(diff.notes.join(), new RegExp(`work lacks names in the ${side}`));
  }
  const slower = runs({ a: 3000, b: 500 }).diff(runs({ "[unknown]": 1000 }), { failOver: 10 });
  assert.deepEqual(grown(slower), ["total", "a"]);
  const added = runs({ a: 1000, "[unknown]": 4000 }).diff(runs({ a: 1000 }), { failOver: 10 });
  assert.deepEqual([grown(added), added.notes], [["total", "[unknown]"], []]);
});

Deno.test("a merged row of a function and its pieces has the function's name", () => {
  const { rows } = runs({ "parse.cold": 1, parse: 60, "lex.part.0": 9 }, { parse: 30 }).report();
  assert.deepEqual(rows.slice(0, 2).map(({ name, samples }) => [name, samples]), [["parse", 91], [
    "lex.part.0",
    9,
  ]]);
});
