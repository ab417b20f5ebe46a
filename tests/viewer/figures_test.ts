// The page's arithmetic, run without a browser.
import assert from "node:assert/strict";
import fc from "fast-check";
import { openProfile } from "../../lib/open/profile.ts";
import { profilePage } from "../../lib/open/profile_page.ts";
import { toFlameGraph } from "../../lib/render/mod.ts";
import { renderPage } from "../../lib/render/profile/page/page.ts";
import { rowsOf } from "../../lib/render/profile/rows.ts";
import {
  changeColor,
  fadedColor,
  functionColor,
  inkColor,
  KIND_NAMES,
  matchColor,
} from "../../lib/viewer/colors.ts";
import { calleeTree, callerTree, neighboursOf } from "../../lib/viewer/model/branches.ts";
import { commandFor } from "../../lib/viewer/model/figures.ts";
import { decodeProfile } from "../../lib/viewer/model/profile.ts";
import { functionsIn, select } from "../../lib/viewer/model/selection.ts";
import { activityOf, tracksOf } from "../../lib/viewer/model/tracks.ts";
import { FIRST_VIEW, viewFromHash, viewToHash } from "../../lib/viewer/model/view.ts";
import { countBy, folded, perfAnswers, recorded, ROOT, stackOf } from "../profile/support.ts";
import { fixture, OBJSCOPE, output } from "../support/run.ts";

const decoded = (html) => decodeProfile(/id="data">([^<]*)/.exec(html)[1]);
const idOf = ({ functions }, wanted) => functions.findIndex(({ name }) => name === wanted);

/** Each function's name and binary, with its own and its total weight. */
function tableOf(page, filter = {}) {
  const selection = select(page, { ...FIRST_VIEW, ...filter });
  const { self, total } = selection.functions;
  return functionsIn(selection).map((id) =>
    `${page.functions[id].name} ${page.binaries[page.functions[id].binary]} ${self.weights[id]} ${
      total.weights[id]
    }`
  ).sort();
}

const rowsText = ({ rows }) =>
  rows.map((row) => `${row.name} ${row.dso} ${row.period} ${row.totalPeriod}`).sort();

Deno.test("a thread's samples in a range of time are perf's", async () => {
  const answers = perfAnswers("frames");
  const page = await decoded(profilePage(recorded("frames")).html);
  const ticksOf = ({ time }) => (time - answers[0].time) * page.clock.ticksPerSecond;
  const range = [0.05, 0.17].map((seconds) => Math.round(seconds * page.clock.ticksPerSecond) + 500);
  assert.equal(page.threads.length, 3);
  page.threads.forEach(({ tid }, thread) => {
    const own = answers.filter((sample) =>
      sample.tid === tid && ticksOf(sample) >= range[0] && ticksOf(sample) < range[1]
    );
    const { samples } = select(page, { ...FIRST_VIEW, threads: [thread], range }).functions.self;
    const counted = page.functions.map(({ name }, id) => [name, samples[id]]).filter(([, count]) =>
      count > 0
    );
    assert.deepEqual(Object.fromEntries(counted), countBy(own, ({ stack }) => stack[0].symbol));
  });
});

Deno.test("the functions of every event are the report's, also with inlining and merging", async () => {
  const merged = () =>
    openProfile(["frames", "dwarf"].map((name) => fixture(`profile/${name}.data`)), { root: ROOT });
  for (const open of [() => recorded("events"), () => recorded("group"), () => recorded("dwarf"), merged]) {
    for (const inline of [false, true]) {
      const page = await decoded(profilePage(open(), { inline }).html);
      assert.deepEqual(page.events.map(({ name }) => name), open().report().events.map(({ name }) => name));
      page.events.forEach(({ name }, event) =>
        assert.deepEqual(tableOf(page, { event }), rowsText(open().report({ event: name, inline })))
      );
    }
  }
});

Deno.test("the command that the page shows prints the selection's figures", async () => {
  const page = await decoded(profilePage(recorded("events"), { inline: true }).html);
  const event = page.events.findIndex(({ name }) => name.startsWith("cpu-clock"));
  const range = [0.0105, 0.1].map((seconds) => Math.round(seconds * page.clock.ticksPerSecond));
  const filter = {
    ...FIRST_VIEW,
    event,
    threads: [0],
    range,
    focus: [idOf(page, "checksum")],
    ignore: [idOf(page, "helper")].filter((id) => id >= 0),
  };
  const command = commandFor(page, filter).replace("objscope", '"$@"');
  const printed = await output(["sh", "-c", `${command} --json --root '${ROOT}'`, "sh", ...OBJSCOPE]);
  assert.ok(tableOf(page, filter).length > 0);
  assert.deepEqual(tableOf(page, filter), rowsText(JSON.parse(printed)));
});

Deno.test("trees, callers and callees are the command line's, whatever the recursion", async () => {
  const stack = fc.tuple(
    fc.array(fc.constantFrom(..."abcd"), { minLength: 1, maxLength: 7 }),
    fc.integer({ min: 1, max: 99 }),
  );
  const property = fc.asyncProperty(fc.array(stack, { maxLength: 12 }), async (stacks) => {
    const profile = openProfile(
      folded(["b;a 1", ...stacks.map(([names, count]) => `${names.join(";")} ${count}`)]),
    );
    const page = await decoded(profilePage(profile).html);
    const selection = select(page, FIRST_VIEW);
    assert.deepEqual(tableOf(page), rowsText(profile.report()));
    const linesOf = (branch, above) => {
      const path = [...above, page.functions[branch.functionId].name];
      return [
        `${path} ${branch.self.samples} ${branch.total.samples}`,
        ...branch.children.flatMap((child) => linesOf(child, path)),
      ];
    };
    for (const [tree, bottomUp] of [[calleeTree, false], [callerTree, true]]) {
      for (const root of [undefined, "a"]) {
        const path = [];
        const expected = profile.callTree({ bottomUp, root, minPercent: 0 }).rows.map((row) => {
          path.splice(row.depth, Infinity, row.name);
          return `${path} ${row.samples} ${row.totalSamples}`;
        });
        const tops = root ? [tree(page, selection, idOf(page, root))] : tree(page, selection).children;
        assert.deepEqual(tops.flatMap((top) => linesOf(top, [])).sort(), expected.sort());
      }
    }
    for (const side of ["callers", "callees"]) {
      const found = neighboursOf(page, selection, idOf(page, "a"), side).map(({ functionId, total }) =>
        `${page.functions[functionId].name} ${total.samples}`
      );
      assert.deepEqual(
        found.sort(),
        profile.report({ [side]: "a" }).rows.map((row) => `${row.name} ${row.totalSamples}`).sort(),
      );
    }
  });
  await fc.assert(property, { seed: 20, numRuns: 40 });
});

Deno.test("a comparison has the mean of each side's runs, and pairs a function's copies across builds", async () => {
  const baseline = openProfile([folded(["main;f.isra.0 10", "main;gone 4"]), folded(["main;f.isra.0 30"])]);
  const page = await decoded(
    profilePage(openProfile(folded(["main;f.part.1 50", "main;added 5"])), { baseline }).html,
  );
  const { total } = select(page, FIRST_VIEW).functions;
  assert.deepEqual(
    Object.fromEntries(page.functions.map(({ name }, id) => [name, [total.befores[id], total.weights[id]]])),
    { main: [22, 55], f: [20, 50], gone: [2, 0], added: [0, 5] },
  );
});

Deno.test("a page that drops rare callers says so, and keeps each function's own cost and the heavy stacks", async () => {
  const rare = Array.from(
    { length: 50 },
    (_, index) => stackOf(["main", `caller${index}`, "middle", "leaf"], 1),
  );
  const longWait = { ...stackOf(["main", "rare", "but", "heavy"], 1), period: 5000 };
  const rows = () =>
    rowsOf([stackOf(["main", "hot", "leaf"], 149), ...rare, longWait].map(withSharedFrames()));
  const page = await decoded(renderPage({ title: "", rows: rows(), mostNodes: 20 }).html);
  assert.deepEqual(tableOf(page), [
    "[rare callers]  0 500",
    "but /bin/a 0 5000",
    "heavy /bin/a 5000 5000",
    "hot /bin/a 0 1490",
    "leaf /bin/a 1990 1990",
    "main /bin/a 0 6990",
    "rare /bin/a 0 5000",
  ]);
  assert.match(page.doubts[0].text, /25\.00% of the samples have their rarest callers replaced/);
  assert.deepEqual((await decoded(renderPage({ title: "", rows: rows() }).html)).doubts, []);
});

Deno.test("a page of many samples has coarse times, says so, and still counts a range exactly", async () => {
  const [even, odd] = [stackOf(["main", "even"], 1), stackOf(["main", "odd"], 1)];
  const samples = Array.from(
    { length: 260_000 },
    (_, index) => ({ ...index % 2 ? odd : even, time: (index + 0.5) / 1e4 }),
  );
  const page = await decoded(toFlameGraph(samples));
  assert.match(page.doubts[0].text, /steps of 50 ms/);
  assert.deepEqual(tableOf(page, { range: [20, 40] }), [
    "even /bin/a 50000 50000",
    "main /bin/a 0 100000",
    "odd /bin/a 50000 50000",
  ]);
});

/** As in a profile's own stacks, equal frames become one object. */
function withSharedFrames() {
  const frames = new Map();
  return (stack) => ({
    ...stack,
    frames: stack.frames.map((frame) => frames.getOrInsert(frame.name, frame)),
  });
}

Deno.test("a wait fills the timeline up to the time of its sample, in its own state", async () => {
  const sample = (time, period) => ({
    ...stackOf(["f"], 1, "wall"),
    unit: "nanoseconds",
    pid: 1,
    tid: 1,
    time,
    period,
  });
  const rows = rowsOf([sample(10, 1e6), sample(13, 2e9)]);
  const waiting = { ...rows.contexts[0], state: "sleep" };
  const page = await decoded(
    renderPage({ title: "", rows: { ...rows, contexts: [...rows.contexts, waiting], contextIds: [0, 1] } })
      .html,
  );
  const tracks = tracksOf(page, 0);
  const { states } = activityOf(page, tracks, tracks.tracks[0], {
    from: 0,
    to: 4 * page.clock.ticksPerSecond,
    count: 4,
  });
  assert.deepEqual(page.states, ["running", "sleep"]);
  assert.deepEqual([...states[1]].map((weight) => Math.round(weight / 1e7)), [0, 100, 100, 0]);
  assert.equal(select(page, { ...FIRST_VIEW, state: [1] }).whole.weight, 2e9);
  const weightIn = (...seconds) =>
    select(page, { ...FIRST_VIEW, range: seconds.map((each) => each * page.clock.ticksPerSecond) }).whole
      .weight;
  assert.deepEqual([weightIn(0.5, 1.5), weightIn(1.5, 1.75), weightIn(2, 9), weightIn(0.25, 0.5)], [
    5e8,
    2.5e8,
    1e9,
    0,
  ]);
});

Deno.test("an address gives its view back, and one that does not fit the page gives the first view", async () => {
  const page = await decoded(toFlameGraph([{ ...stackOf(["main", "f"], 1), time: 1 }]));
  const view = {
    ...FIRST_VIEW,
    tab: "tree",
    search: "a&b=#c %",
    isInverted: true,
    range: [3, 9],
    zoom: [0, 1],
    threads: [0],
  };
  assert.deepEqual(viewFromHash(viewToHash(view), page), view);
  assert.deepEqual(
    viewFromHash("#tab=x&event=9&zoom=0.7&range=9.3&threads=-1&selected=a&focus=&%", page),
    FIRST_VIEW,
  );
});

Deno.test("text on every colour of frame has the contrast of 4.5 to 1 that WCAG asks for", () => {
  const channelsOf = (color) => {
    if (color[0] === "#") return color.match(/\w\w/g).map((hex) => parseInt(hex, 16) / 255);
    const [hue, saturation, lightness] = color.match(/\d+/g).map((text, index) =>
      index ? text / 100 : text / 30
    );
    const spread = saturation * Math.min(lightness, 1 - lightness);
    return [0, 8, 4].map((shift) => (shift + hue) % 12).map((k) =>
      lightness - spread * Math.max(-1, Math.min(k - 3, 9 - k, 1))
    );
  };
  const luminanceOf = (color) =>
    channelsOf(color).map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
      .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
  for (const isDark of [false, true]) {
    const fills = Array.from({ length: 500 }, (_, index) => [
      changeColor(index / 250 - 1, isDark),
      ...Object.keys(KIND_NAMES).map((kind) => functionColor(kind, `f${index}`, isDark)),
    ]).flat();
    const isFaint = (fill) =>
      Math.abs(Math.log(luminanceOf(fill) / luminanceOf(inkColor(isDark)))) < Math.log(4.5);
    assert.deepEqual([...fills, matchColor(isDark), fadedColor(isDark)].filter(isFaint), []);
  }
});
