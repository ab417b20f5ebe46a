// What recent kernels and versions of perf write. The fixtures and their .txt files are perf 7.2's own.
import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { perfAnswers, recorded, ROOT, stacksOf, WORK } from "../../profile/support.ts";
import { fixture } from "../../support/run.ts";
import { CONTEXT_KERNEL, CONTEXT_USER, fields, KERNEL, perfBuilder } from "../builders.ts";

const perf = perfBuilder();
const { u32, u64 } = fields();
const BASE = 0x10000;
const DEFERRED = -640;
const open = (...records) =>
  openProfile(perf.file([perf.mmap(1, 1, WORK.path, BASE, 0x1000), records]), { root: ROOT });

Deno.test("deferred call chains give the user frames that perf gives", () => {
  const own = (stack) =>
    stack.filter(({ dso }) => dso === WORK.path).map(({ symbol }) => symbol?.name ?? symbol).join(" ");
  // perf holds a sample back until its chain comes.
  const theirs = perfAnswers("deferred").sort((a, b) => a.time - b.time).map(({ stack }) => own(stack));
  assert.ok(theirs.filter((stack) => stack.endsWith(" main")).length > 20);
  assert.deepEqual(recorded("deferred").samples().map(({ stack }) => own(stack)).toArray(), theirs);
  const main = recorded("deferred").report().rows.find(({ symbol }) => symbol === "main");
  assert.equal(main.totalSamples, theirs.filter((stack) => /\bmain\b/.test(stack)).length);
});

Deno.test("a deferred chain serves every sample with its cookie, in time order, and no other sample", () => {
  const inKernel = (time, tid, cookie) =>
    perf.sample(1, time, [CONTEXT_KERNEL, 0x99, DEFERRED, cookie], { tid, mode: KERNEL });
  const chain = (time, tid, cookie, name) =>
    perf.record(22, 2, u64(cookie, 1, BASE + WORK[name]), u32(1, tid), u64(time));
  const records = [
    [inKernel(2, 1, 7), inKernel(3, 2, 7), chain(4, 2, 7, "parse"), inKernel(5, 1, 7)],
    // This one's chain was lost.
    [inKernel(6, 2, 8), inKernel(7, 2, 9), chain(8, 2, 9, "main"), chain(9, 1, 7, "render")],
  ];
  assert.deepEqual(stacksOf(open(records)).map((stack) => stack.split(" ")[1]), [
    "render",
    "parse",
    "render",
    undefined,
    "main",
  ]);
});

Deno.test("an inherited group's counters count by thread, as perf has them", () => {
  const theirs = Deno.readTextFileSync(fixture("profile/inherited.txt")).matchAll(/(\d+) +([a-z-]+)/g);
  const periods = {};
  for (const [, period, event] of theirs) periods[event] = Number(period) + (periods[event] ?? 0);
  const { events } = recorded("inherited").report();
  assert.deepEqual(
    Object.fromEntries(events.map(({ name, period }) => [name.replace(/:.*/, ""), period])),
    periods,
  );
  assert.ok(recorded("inherited").processes().length > 1);
});

Deno.test("samples that a filter dropped are not lost", () => {
  const profile = open(perf.record(13, 1 << 15, u64(900), u32(1, 1), u64(2)), perf.lostSamples(3, 2));
  assert.equal(profile.report().lostSamples, 2);
});

Deno.test("an unknown record or marker warns that frames may be missing", () => {
  // Enough samples for most to be counted without being decoded.
  const usual = Array.from(
    { length: 3000 },
    (_, index) => perf.sample(1, 2, [CONTEXT_USER, BASE + WORK.main, index + 1]),
  );
  for (
    const [record, pattern] of [
      [perf.sample(1, 3, [CONTEXT_USER, BASE + WORK.render, -768, 5]), /unknown marker/],
      [perf.sample(1, 3, [CONTEXT_USER, BASE + WORK.render, -1, 5]), /^$/],
      [perf.record(40, 0, u64(0), u32(1, 1), u64(3)), /unknown type 40/],
      [perf.record(120, 0, u64(0)), /unknown type 120/],
      [perf.record(21, 0, u64(0), u32(1, 1), u64(3)), /^$/],
    ]
  ) {
    const profile = open(usual, record);
    profile.report();
    assert.match(profile.warnings.join(), pattern);
  }
});
