// Real recordings of testdata/profile/work.c, against what perf printed for them.
import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { fixture } from "../../support/run.ts";
import { countBy, perfAnswers, recorded, ROOT, samplesByName } from "../support.ts";

const isOurs = ({ dso }) => dso?.startsWith("/opt/");
const answers = perfAnswers("frames");
const having = (name) => answers.filter(({ stack }) => stack.some(({ symbol }) => symbol === name));

for (const name of ["frames", "dwarf", "events", "threads", "group"]) {
  Deno.test(`each sample of ${name}.data has perf's time, thread, event and stack`, () => {
    // The C library is not in the root, so stacks are compared up to their first frame outside it.
    const ours = (stack) => stack.slice(0, [...stack, {}].findIndex((frame) => !isOurs(frame)));
    const actual = recorded(name).samples().map(({ thread, pid, tid, time, event, stack }) => (
      {
        thread,
        pid,
        tid,
        time: time.toFixed(9),
        event,
        stack: ours(stack).map(({ symbol, dso }) => ({ symbol: symbol.name, dso })),
      }
    ));
    assert.deepEqual(
      actual.toArray(),
      perfAnswers(name).map((sample) => ({ ...sample, stack: ours(sample.stack) })),
    );
  });
}

Deno.test("self and total by symbol count a recursive function once", () => {
  const { rows, samples } = recorded("frames").report();
  assert.equal(samples, answers.length);
  assert.deepEqual(samplesByName(rows), countBy(answers, ({ stack }) => stack[0].symbol));
  for (const name of ["parse", "main", "render", "plugin_run"]) {
    assert.equal(samplesByName(rows, "totalSamples")[name], having(name).length);
  }
  assert.equal(rows[0].selfPercent.toFixed(6), (100 * rows[0].samples / samples).toFixed(6));
});

Deno.test("rows by DSO, process and thread", () => {
  const keys = { dso: ({ stack }) => stack[0].dso, process: ({ pid }) => pid, thread: ({ tid }) => tid };
  for (const [by, keyOf] of Object.entries(keys)) {
    const rows = recorded("frames").report({ by }).rows.filter(({ samples }) => samples > 0);
    assert.deepEqual(
      Object.fromEntries(rows.map((row) => [row.tid ?? row.pid ?? row.dso, row.samples])),
      countBy(answers, keyOf),
    );
  }
});

Deno.test("rows by line and inlined function lie where work.c has its loops", () => {
  const sampled = (options) => recorded("frames").report(options).rows.filter(({ samples }) => samples > 0);
  const lines = sampled({ by: "line", inline: true }).map(({ name, file, line }) =>
    `${name} ${file}:${line}`
  );
  assert.deepEqual(lines.sort(), [
    "checksum ./work.c:18",
    "mix ./work.c:13",
    "plugin_sum ./plugin.c:4",
    "render ./work.c:29",
  ]);
  assert.deepEqual(sampled({ inline: true }).filter(({ isInlined }) => isInlined).map(({ name }) => name), [
    "mix",
  ]);
  const callers = recorded("frames").report({ by: "line", callers: "render" }).rows;
  assert.deepEqual(callers.map(({ name, line }) => [name, line]), [["main", 42]]);
});

Deno.test("callers and callees", () => {
  const profile = recorded("frames");
  const callers = countBy(having("checksum"), ({ stack }) => stack[1].symbol);
  assert.deepEqual(samplesByName(profile.report({ callers: "checksum" }).rows), callers);
  const { rows, focus } = profile.report({ callees: "parse" });
  assert.deepEqual(samplesByName(rows, "totalSamples"), { parse: callers.parse, checksum: callers.parse });
  assert.deepEqual(samplesByName(rows), { checksum: callers.parse });
  assert.deepEqual([focus[0].samples, focus[0].totalSamples], [0, callers.parse]);
  assert.throws(() => profile.report({ callers: "absent" }), { code: "not-found" });
});

Deno.test("filters by event, pid, tid and time", () => {
  const all = perfAnswers("events");
  const count = (filter) => recorded("events").report(filter).samples;
  const { pid } = all.at(-1);
  const { tid } = all.find(({ thread }) => thread === "helper");
  assert.equal(count({ event: "page-faults" }), all.filter(({ event }) => event.startsWith("page")).length);
  assert.equal(count({ pid }), all.filter((sample) => sample.pid === pid).length);
  assert.equal(count({ tid: [tid] }), all.filter((sample) => sample.tid === tid).length);
  assert.equal(count({ from: +all[10].time, to: +all[29].time }), 20);
  assert.throws(() => count({ event: "cycles" }), /no event named cycles; it has cpu-clock:u, page-faults/);
});

Deno.test("a diff pairs the functions of two builds that have different file names", () => {
  const before = countBy(perfAnswers("dwarf"), ({ stack }) => stack[0].symbol);
  const { rows, baselineSamples } = recorded("frames").diff(recorded("dwarf"));
  assert.deepEqual(samplesByName(rows, "baselineSamples"), before);
  const row = rows.find(({ name }) => name === "checksum");
  const expected = 100 * (having("checksum").length / answers.length - before.checksum / baselineSamples);
  assert.ok(Math.abs(row.selfChange - expected) < 1e-9);
});

Deno.test("findSymbol on a recorded process gives the range that its samples fall in", () => {
  const profile = recorded("frames");
  const [parent, child] = profile.processes();
  assert.deepEqual(
    { [parent.pid]: parent.samples, [child.pid]: child.samples },
    countBy(answers, ({ pid }) => pid),
  );
  const { address, end } = profile.process(child.pid).findSymbol("plugin.so!plugin_sum");
  const inside = profile.samples().filter(({ stack }) =>
    stack[0].address >= address && stack[0].address < end
  );
  assert.equal(inside.toArray().length, having("plugin_sum").length);
  assert.throws(() => profile.process(1), { code: "not-found" });
});

Deno.test("a recording given as bytes, or by the file in its folder, reads the same", () => {
  const bytes = Deno.readFileSync(fixture("profile/frames.data"));
  assert.equal(openProfile(bytes, { root: ROOT }).report().samples, answers.length);
  assert.equal(
    openProfile(fixture("profile/threads.data/data")).report().samples,
    perfAnswers("threads").length,
  );
});

Deno.test("why blames missing frame pointers only where there are none", () => {
  const blamed = (name) =>
    recorded(name).why().causes.filter(({ cause }) => cause === "no-frame-pointers").map(({ dso }) => dso);
  assert.equal(blamed("events")[0], "/opt/work-nofp");
  assert.deepEqual([...blamed("frames"), ...blamed("dwarf")], []);
});
