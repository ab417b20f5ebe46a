import assert from "node:assert/strict";
import { toFirefox, toFlameSvg, toSpeedscope } from "../../../lib/render/mod.ts";
import { countBy, perfAnswers, recorded, ROOT_FLAGS, stackOf } from "../../profile/support.ts";
import { has } from "../../support/needs.ts";
import {
  fixture,
  objscope,
  objscopeOutput,
  output,
  ROOT,
  run,
  temporaryDirectory,
} from "../../support/run.ts";
import { waitUntil } from "../../support/wait.ts";

const FIREFOX_READER = [
  Deno.execPath(),
  "run",
  "-A",
  `${ROOT}/node_modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js`,
];
const REPORT = ["report", fixture("profile/frames.data"), ...ROOT_FLAGS];
const answers = perfAnswers("frames");
const parsed = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

Deno.test("Firefox Profiler's reader finds perf's threads, functions and times in the export", async () => {
  using folder = temporaryDirectory();
  const path = `${folder.path}/frames.firefox.json`;
  await objscopeOutput([...REPORT, "-o", path]);
  const env = { PROFILER_CLI_SESSION_DIR: `${folder.path}/sessions`, PROFILER_CLI_NO_SYMBOLICATE: "1" };
  const session = ["--session", "test"];
  // `load` would give the reader half a second to start.
  const [program, ...args] = [...FIREFOX_READER, "--daemon", path, ...session];
  await using _reader = new Deno.Command(program, { args, env, stdout: "null" }).spawn();
  const ask = async (...words) =>
    JSON.parse(await output([...FIREFOX_READER, ...words, "--json", ...session], { env }));
  // A client that comes before the socket takes the session for a dead one, and removes it.
  await waitUntil(
    "the reader to listen",
    () =>
      has(`${env.PROFILER_CLI_SESSION_DIR}/test.sock`) && has(`${env.PROFILER_CLI_SESSION_DIR}/test.json`),
  );
  await waitUntil(
    "the profile to load",
    async () => (await run([...FIREFOX_READER, "thread", "list", ...session], { env })).code === 0,
  );
  const { threads } = await ask("thread", "list");
  assert.deepEqual(
    threads.map(({ tid, name }) => `${tid} ${name}`).sort(),
    [...new Set(answers.map(({ tid, thread }) => `${tid} ${thread}`))].sort(),
  );
  await ask("zoom", "push", "0.0505,0.1205");
  const elapsed = ({ time }) => time - answers[0].time;
  const own = answers.filter((sample) =>
    sample.tid === threads[0].tid && elapsed(sample) >= 0.0505 && elapsed(sample) < 0.1205
  );
  const sampled = (await ask("thread", "functions")).functions.filter(({ selfSamples }) => selfSamples > 0);
  assert.deepEqual(
    Object.fromEntries(sampled.map(({ name, selfSamples }) => [name, selfSamples])),
    countBy(own, ({ stack }) => stack[0].symbol),
  );
});

Deno.test("in speedscope's format, a thread's work starts when perf says that it did", () => {
  const { profiles } = parsed(toSpeedscope(recorded("frames").stacks({ perSample: true })));
  const { samples, weights, unit } = profiles.find(({ name }) => name.startsWith("helper"));
  const own = answers.filter(({ thread }) => thread === "helper");
  assert.deepEqual([unit, samples[0]], ["nanoseconds", []]);
  assert.ok(Math.abs(weights[0] - (own[0].time - answers[0].time) * 1e9) < 2000);
  assert.equal(
    weights.filter((_, index) => samples[index].length > 0).reduce((a, b) => a + b),
    own.length * 1e6,
  );
});

Deno.test("each event of a thread is a track of its own, and no stacks make an empty export", () => {
  const stacks = [
    stackOf(["main", "f"], 3),
    { ...stackOf(["main", "g"], 1), period: 50 },
    stackOf(["main"], 2, "faults"),
  ];
  const { threads } = parsed(toFirefox(stacks));
  assert.deepEqual(threads.map(({ name, samples }) => [name, samples.weight]), [
    ["app (cycles)", [1.5, 2.5]],
    ["app (faults)", [2]],
  ]);
  assert.notEqual(threads[0].tid, threads[1].tid);
  assert.deepEqual([parsed(toFirefox([])).threads, parsed(toSpeedscope([])).profiles], [[], []]);
  assert.match(toFlameSvg([]), /^<svg[^]*<\/svg>\n$/);
});

Deno.test("an output that ends in .svg is a flame graph with perf's shares", async () => {
  using folder = temporaryDirectory();
  await objscopeOutput([...REPORT, "-o", `${folder.path}/flame.svg`]);
  const share = answers.filter(({ stack }) => stack.some(({ symbol }) => symbol === "render")).length /
    answers.length;
  const [, percent, width] = /<title>render \((.*?)%\).*? width="(.*?)"/.exec(
    Deno.readTextFileSync(`${folder.path}/flame.svg`),
  );
  assert.deepEqual([percent, width], [(100 * share).toFixed(2), (1176 * share - 1).toFixed(1)]);
});

Deno.test("--open writes the page and hands it to BROWSER, or says why it could not", async () => {
  using folder = temporaryDirectory();
  const place = (BROWSER) => ({ cwd: folder.path, env: { BROWSER, DISPLAY: "", WAYLAND_DISPLAY: "" } });
  const opened = await objscope([...REPORT, "--open"], place("no-such-browser:ln -s %s shown"));
  assert.equal(opened.code, 0, opened.stderr);
  await waitUntil("the browser to run", () => [...Deno.readDirSync(folder.path)].length === 2);
  assert.equal(Deno.readLinkSync(`${folder.path}/shown`), `${folder.path}/frames.data.html`);
  assert.match(Deno.readTextFileSync(`${folder.path}/shown`), /^<!doctype html>/);
  const failed = await objscope([...REPORT, "--open", "-o", "kept.html"], place("no-such-browser"));
  assert.deepEqual([failed.code, Deno.statSync(`${folder.path}/kept.html`).isFile], [1, true]);
  assert.match(failed.stderr, /kept.html: written, but not opened, because no-such-browser failed/);
  assert.match(
    (await objscope([...REPORT, "--open", "--json"])).stderr,
    /--open does not go with --format json/,
  );
});

Deno.test("report says when a page holds source, and --no-source leaves it out", async () => {
  for (const [flags, holdsSource] of [[[], true], [["--no-source"], false]]) {
    const { stdout, stderr } = await objscope([
      ...REPORT,
      "--format",
      "html",
      "--source-dir",
      fixture("profile"),
      ...flags,
    ]);
    const data = new Blob([Uint8Array.fromBase64(/id="data">([^<]*)/.exec(stdout)[1])]).stream();
    const text = await new Response(data.pipeThrough(new DecompressionStream("deflate"))).text();
    assert.deepEqual([text.includes("sink * 31"), stderr.includes("holds source code")], [
      holdsSource,
      holdsSource,
    ]);
  }
});
