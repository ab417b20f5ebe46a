import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { perfBuilder } from "../../recording/builders.ts";
import { fixture, objscope } from "../../support/run.ts";
import { recorded, ROOT, ROOT_FLAGS, WORK } from "../support.ts";

const perf = perfBuilder();
const BASE = 0x10000;
const [inRender, fromMain, fromParse] = [WORK.render, WORK.main + 1, WORK.parse + 1].map((at) => BASE + at);
const samples = (count, ...chain) => Array.from({ length: count }, () => perf.sample(1, 2, chain));
const open = (records, options = { buildId: WORK.buildId }) =>
  openProfile(perf.file([perf.mmap(1, 1, WORK.path, BASE, 0x1000, options), records]), { root: ROOT });
const sharesOf = (doubts) => doubts.map(({ kind, percent, dsos }) => [kind, Math.round(percent), ...dsos]);

Deno.test("each doubt has its share and binaries, and a sound recording has none", () => {
  const whole = (count) => samples(count, inRender, fromMain);
  const deep = (count, depth) => samples(count, inRender, ...Array(depth - 1).fill(fromParse));
  for (
    const [profile, expected] of [
      [recorded("frames"), []],
      [open(whole(4), {}), [["unverified", 100, WORK.path]]],
      [open([whole(1), samples(3, inRender)]), [["broken-stacks", 75, WORK.path]]],
      [open([whole(3), samples(1, inRender)]), []],
      [open([whole(1), deep(4, 127)]), [["cut-stacks", 80, WORK.path]]],
      // With the limit raised, a stack may be 127 frames deep by chance.
      [open([deep(4, 127), samples(1, inRender, ...Array(200).fill(fromMain))]), []],
      [open([whole(9), perf.lostSamples(3, 1)]), [["lost-samples", 10]]],
    ]
  ) assert.deepEqual(sharesOf(profile.doubts()), expected);
  const [{ cause, callerSamples }] = open([whole(1), deep(4, 127)]).why().causes;
  assert.deepEqual([cause, callerSamples], ["depth-limit", 4]);
});

Deno.test("the survey of a large recording covers all of it, whichever call reads it", () => {
  // The stray callers differ, so that these samples cannot be merged.
  const broken = Array.from(
    { length: 14_000 },
    (_, index) => perf.sample(1, 3, [inRender, 0x900000 + index]),
  );
  const profile = open([samples(6000, inRender, fromMain), broken]);
  for (
    const read of [
      () => profile.report(),
      () => profile.stacks().toArray(),
      () => profile.samples().toArray(),
    ]
  ) {
    read();
    assert.deepEqual(sharesOf(profile.latestDoubts), [["broken-stacks", 70, WORK.path]]);
  }
  profile.samples().take(5).toArray();
  assert.deepEqual([profile.latestDoubts.length, profile.doubts().length], [0, 1]);
});

Deno.test("every output states a doubt once", async () => {
  const formats = ["text", "json", "folded", "pprof", "html"].map((format) => ["report", "--format", format]);
  for (const command of [...formats, ["samples", "-n", "90"]]) {
    const { stdout, stderr } = await objscope([...command, fixture("profile/events.data"), ...ROOT_FLAGS]);
    const text = command.includes("text") ? stdout + stderr : stderr;
    assert.equal(text.match(/not verified.*work-nofp/gi)?.length, 1, command.join(" "));
    if (command[0] === "report") assert.match(stderr, /of the stacks end early.*objscope why/);
  }
});
