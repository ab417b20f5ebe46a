import assert from "node:assert/strict";
import { countBy, parsePerfScript, perfAnswers, ROOT_FLAGS, samplesByName } from "../profile/support.ts";
import { perfBuilder } from "../recording/builders.ts";
import { fixture, objscope, objscopeOutput, temporaryDirectory } from "../support/run.ts";

const FRAMES = [fixture("profile/frames.data"), ...ROOT_FLAGS];
const EVENTS = [fixture("profile/events.data"), ...ROOT_FLAGS];
const answers = perfAnswers("frames");
const counts = countBy(answers, ({ stack }) => stack[0].symbol);

Deno.test("report prints a table, and JSON from standard input", async () => {
  const table = await objscope(["report", ...FRAMES]);
  assert.match(table.stdout, new RegExp(`% +${counts.checksum}  work +checksum\n`));
  assert.equal(table.stderr, "");
  const input = Deno.readFileSync(FRAMES[0]);
  const { samples, rows } = JSON.parse(
    await objscopeOutput(["report", "-", ...ROOT_FLAGS, "--json"], { input }),
  );
  assert.deepEqual([samples, samplesByName(rows)], [answers.length, counts]);
});

Deno.test("report merges runs, and --fail-over exits 1 and names what grew", async () => {
  using folder = temporaryDirectory();
  const place = { cwd: folder.path };
  for (const [name, parse] of Object.entries({ a: 1000, b: 1010, c: 990, slow: 2000 })) {
    Deno.writeTextFileSync(`${folder.path}/${name}`, `main;void parse<int>(int) ${parse}\nmain;emit 9000\n`);
  }
  const gate = (run) => objscope(["report", run, "--diff", "a", "--diff", "b", "--fail-over", "20%"], place);
  const [same, slow, tree] = await Promise.all([
    gate("c"),
    gate("slow"),
    objscopeOutput(["report", "a", "b", "--tree", "--ignore", "emit", "--names", "short"], place),
  ]);
  assert.deepEqual([same.code, same.stderr, slow.code], [0, "", 1]);
  assert.match(slow.stdout, /Before: 10005, the mean of 2 runs \(10000, 10010\)\nAfter: +11000 in slow/);
  assert.match(
    slow.stderr,
    /^objscope: void parse<int>\(int\) grew from 1005 to 2000 of samples: \+99.0%.*\n$/,
  );
  assert.match(tree, / 2010 .* └parse<…>\n$/);
});

Deno.test("report takes a time range from the first sample, and its format from the output's name", async () => {
  using folder = temporaryDirectory();
  await objscopeOutput(["report", ...FRAMES, "--time", "+0.0105,+0.0505", "-o", `${folder.path}/out.json`]);
  const inside = answers.map(({ time }) => time - answers[0].time).filter((time) =>
    time >= 0.0105 && time <= 0.0505
  );
  assert.equal(JSON.parse(Deno.readTextFileSync(`${folder.path}/out.json`)).samples, inside.length);
});

Deno.test("report points to why, and why fails over the given share", async () => {
  const all = perfAnswers("events");
  const share = (100 * all.filter(({ stack }) => !stack[0].dso.startsWith("/opt")).length / all.length)
    .toFixed(2);
  assert.match(
    (await objscope(["report", ...EVENTS])).stderr,
    new RegExp(`^objscope: ${share}% .*objscope why.*\n$`, "m"),
  );
  const failed = await objscope(["why", ...EVENTS, "--fail-over", "5%"]);
  assert.equal(failed.code, 1);
  assert.match(failed.stdout, /binary-missing .*libc.so.6\n.*\n +Fix: .*\n +Tried:\n +missing /);
  assert.equal((await objscope(["why", ...EVENTS, "--fail-over", "50", "--json"])).code, 0);
});

Deno.test("samples prints JSON lines, and text with perf's frames", async () => {
  const lines = (await objscopeOutput(["samples", ...FRAMES, "--json"])).trim().split("\n").map((line) =>
    JSON.parse(line)
  );
  assert.deepEqual(
    lines.map(({ tid, stack }) => [tid, stack[0].symbol.name]),
    answers.map(({ tid, stack }) => [tid, stack[0].symbol]),
  );
  const text = await objscopeOutput(["samples", ...FRAMES, "--limit", "1"]);
  const [{ stack }] = parsePerfScript(text.replace(/: \d+ /, ": ").replace(/\+0x\w+/g, ""));
  assert.deepEqual(stack.slice(0, -1), answers[0].stack.slice(0, -1));
});

Deno.test("names in a recording cannot drive the terminal", async () => {
  const perf = perfBuilder();
  const input = perf.pipe([
    perf.comm(1, 1, "\x1b[2J"),
    perf.mmap(1, 1, "/\x1b]0;x\x07", 0x1000, 0x1000),
    perf.sample(1, 2, [0x1000]),
  ]);
  for (const command of [["report", "--by", "thread,symbol"], ["samples"], ["why"]]) {
    const { stdout, stderr } = await objscope([...command, "-"], { input });
    assert.ok(stdout.includes("\\x1b]0;x") && !(stdout + stderr).includes("\x1b"), stdout);
  }
});

Deno.test("wrong usage exits with 2 and names the flag", async () => {
  const cases = [[["--by", "colour"], /colour/], [["--time", "3"], /--time/], [[
    "--format",
    "html",
    "--callers",
    "f",
  ], /--callers/]];
  for (const [flags, message] of cases) {
    const { code, stderr } = await objscope(["report", ...FRAMES, ...flags]);
    assert.match(stderr, message);
    assert.equal(code, 2);
  }
});
