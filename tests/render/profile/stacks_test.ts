import assert from "node:assert/strict";
import fc from "fast-check";
import { openProfile } from "../../../lib/open/profile.ts";
import { toFolded, toPprof } from "../../../lib/render/mod.ts";
import { countBy, perfAnswers, recorded, stackOf } from "../../profile/support.ts";
import { has, testWith } from "../../support/needs.ts";
import { output, temporaryDirectory } from "../../support/run.ts";

const answers = perfAnswers("frames");
const GO = has("go") ? "go" : "/usr/lib/go-1.19/bin/go";

Deno.test("folded stacks are perf's, outermost first", () => {
  const lineOf = ({ thread, stack }) =>
    [thread, ...stack.map(({ symbol, dso }) => dso.startsWith("/opt") ? symbol : "[libc.so.6]").reverse()]
      .join(";");
  const expected = Object.entries(countBy(answers, lineOf)).map(([line, count]) => `${line} ${count}`);
  assert.deepEqual(toFolded(recorded("frames").stacks()).trimEnd().split("\n").sort(), expected.sort());
});

Deno.test("folded stacks of several events say which, and may count periods", () => {
  const stacks = [stackOf(["f"], 1), stackOf(["f"], 2, "faults"), stackOf(["f"], 3)];
  assert.equal(toFolded(stacks, { weight: "period" }), "cycles;app;f 40\nfaults;app;f 20\n");
});

Deno.test("no name breaks a folded line", () => {
  const name = fc.string({ unit: fc.constantFrom(..."a; \n\r\t\x1b\u2028é7") });
  fc.assert(
    fc.property(name, name, (outer, inner) => {
      assert.match(toFolded([stackOf([outer, inner], 5)]), /^app(;[^;\p{Cc}\u2028]+){2} 5\n$/u);
    }),
    { seed: 8 },
  );
});

testWith([GO], "go tool pprof reads our pprof, with perf's counts, lines and inlined calls", async () => {
  using folder = temporaryDirectory();
  const path = `${folder.path}/cpu.pb.gz`;
  Deno.writeFileSync(path, toPprof(recorded("frames").stacks({ inline: true, perThread: true })));
  const pprof = (...flags) =>
    output([GO, "tool", "pprof", "-symbolize=none", ...flags, path], { env: { HOME: folder.path } });
  const top = await pprof("-top", "-noinlines", "-sample_index=samples");
  const flat = [...top.matchAll(/^ +([1-9]\d*) .*% +(\S+)$/gm)].map((
    [, count, name],
  ) => [name, Number(count)]);
  assert.deepEqual(Object.fromEntries(flat), countBy(answers, ({ stack }) => stack[0].symbol));
  const lines = await pprof("-top", "-lines");
  assert.match(lines, new RegExp(`100% of ${answers.length}ms total`));
  assert.match(lines, /mix .*work.c:13 \(inline\)/);
  assert.match(await pprof("-tags"), /thread: Total[^]*helper/);
});

testWith([GO], "go tool pprof merges our exports of one event, and we read what it writes", async () => {
  using folder = temporaryDirectory();
  const place = { cwd: folder.path, env: { HOME: folder.path, TZ: "UTC" } };
  for (const [name, event] of [["a", "cycles:u"], ["b", "cycles:ppp"], ["c", "cpu/cycles,period=9/"]]) {
    const bytes = toPprof([stackOf(["main", name], 2, event)], { startedAt: 1e9, duration: 1.5 });
    Deno.writeFileSync(`${folder.path}/${name}.pb.gz`, bytes);
  }
  const pprof = (...args) => output([GO, "tool", "pprof", "-symbolize=none", ...args], place);
  await pprof("-proto", "-output=all.pb.gz", "a.pb.gz", "b.pb.gz", "c.pb.gz");
  assert.match(await pprof("-top", "all.pb.gz"), /Type: cycles\nTime: Sep 9, 2001[^]*Duration: 4.50s/);
  const read = openProfile(`${folder.path}/all.pb.gz`);
  assert.equal(
    toFolded(read.stacks(), { weight: "period" }),
    "app;main;a 20\napp;main;b 20\napp;main;c 20\n",
  );
});

Deno.test("stacks that a script has begun to read, or has copied, fold like the others", () => {
  const stacksOf = () => recorded("events").stacks({ lines: true });
  assert.equal(toFolded(stacksOf().toArray()), toFolded(stacksOf()));
  const begun = stacksOf();
  begun.next();
  assert.equal(toFolded(begun), toFolded(stacksOf().drop(1)));
});

testWith([GO], "in pprof, an event that turns up late has a value of its own in every sample", async () => {
  using folder = temporaryDirectory();
  const stacks = [...Array(450).fill(stackOf(["f"], 1)), stackOf(["g"], 7, "faults")];
  Deno.writeFileSync(`${folder.path}/two.pb.gz`, toPprof(stacks));
  const raw = await output([GO, "tool", "pprof", "-raw", `${folder.path}/two.pb.gz`], {
    env: { HOME: folder.path },
  });
  assert.match(raw, /samples\/count cycles\/count\[dflt\] faults\/count\n/);
  const sum = (column) =>
    [...raw.matchAll(/^ +(\d+) +(\d+) +(\d+):/gm)].reduce(
      (total, values) => total + Number(values[column]),
      0,
    );
  assert.deepEqual([1, 2, 3].map(sum), [457, 4500, 70]);
});
