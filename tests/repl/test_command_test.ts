import assert from "node:assert/strict";
import { folderWith } from "../support/folder.ts";
import { objscope, run } from "../support/run.ts";

const FILES = {
  "deno_test.ts": `const log: string[] = [];
    Deno.test.beforeEach(() => void log.push("before"));
    Deno.test("passes", () => { if (log.join() !== "before") throw new Error("hook"); });
    Deno.test(function fails() { throw new Error("boom"); });
    Deno.test.ignore("ignored", () => { throw new Error("ran"); });
    Deno.test({ name: "steps", async fn(t) {
      await t.step("good", () => {});
      await t.step("bad", () => { throw new Error("in a step"); });
    } });
    Deno.test.each([[1, 1], [1, 2]])("%d is %d", (a, b) => { if (a !== b) throw new Error("differ"); });`,
  "sub/node.test.js": `import { before, describe, it, test } from "node:test";
    let isReady = false;
    before(() => { isReady = true; });
    test("ready", () => { if (!isReady) throw new Error("hook"); });
    test("skipped", { skip: true }, () => {});
    describe("suite", () => { it("one", () => {}); it("two", () => { throw new Error("two"); }); });`,
  "node_modules/x/x_test.ts": 'throw new Error("not ours");',
};

Deno.test("test gives each test the outcome that deno test gives it", async () => {
  using folder = folderWith(FILES);
  const options = { cwd: folder.path, env: { NO_COLOR: "1" } };
  const peer = await run(
    [Deno.execPath(), "test", "-A", "--no-check", "--no-config", "--reporter=tap"],
    options,
  );
  const expected = [...peer.stdout.matchAll(/^(not )?ok \d+ - (.*?)( # SKIP)?$/gm)]
    .map(([, not, name, skip]) => `${name}: ${skip ? "skipped" : not ? "failed" : "passed"}`);
  assert.equal(expected.length, 9);
  const { code, stdout } = await objscope(["test", "--json"], options);
  const { tests, passed, failed, skipped } = JSON.parse(stdout);
  assert.deepEqual(
    tests.filter(({ isStep }) => !isStep).map(({ name, outcome }) => `${name}: ${outcome}`),
    expected,
  );
  assert.deepEqual([code, passed, failed, skipped], [1, 3, 4, 2]);
  assert.match(tests.find(({ name }) => name === "steps > bad").error, /in a step\n.*deno_test\.ts:8:/);
  const filtered = await objscope(["test", "--filter", "passes"], options);
  assert.deepEqual([filtered.code, filtered.stdout], [
    0,
    "ok      deno_test.ts: passes\n\n1 passed, 0 failed\n",
  ]);
});

Deno.test("nothing that goes wrong in a test lets it pass, or keeps the rest from running", async () => {
  using folder = folderWith({
    "a_test.ts": `Deno.test("exits", () => Deno.exit(0));
      Deno.test("hangs", () => new Promise(() => {}));
      Deno.test("forgets", () => void Promise.reject(new Error("lost")));
      Deno.test("leaves a timer", () => void setInterval(() => {}, 1e6));`,
    "b_test.ts": "this is not code",
    "c_test.ts": 'Deno.test.only("chosen", () => {}); Deno.test("other", () => {});',
    "empty/none.ts": "",
  });
  const options = { cwd: folder.path };
  const { code, stdout } = await objscope(["test"], options);
  assert.equal(code, 1);
  assert.match(stdout, /\n2 passed, 5 failed, 1 skipped\n$/);
  for (const operand of ["empty", "empty/none.ts"]) {
    const nothing = await objscope(["test", operand], options);
    assert.deepEqual([nothing.code, /nothing to run/.test(nothing.stderr)], [1, true]);
  }
});

Deno.test("run on a file with tests runs them, and leaves standard output to the script", async () => {
  using folder = folderWith(FILES);
  for (const file of ["deno_test.ts", "sub/node.test.js"]) {
    const { code, stdout, stderr } = await objscope(["run", file], { cwd: folder.path });
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /\d passed, \d failed, 1 skipped\n$/);
  }
});

Deno.test("each file's node:test hooks run as under deno test, for its own tests only", async () => {
  const source = (n) =>
    `import { after, before, beforeEach, describe, it } from "node:test";
    const say = (text) => () => console.log("hook", text, ${n});
    beforeEach(say("each")); before(say("before")); after(say("after"));
    it("one", say("one"));
    describe("suite", () => { before(say("inner")); it("two", say("two")); });`;
  using folder = folderWith({ "a_test.js": source(1), "b_test.js": source(2) });
  const options = { cwd: folder.path, env: { NO_COLOR: "1" } };
  const said = ({ stdout }) => stdout.match(/hook \w+ \d/g);
  const expected = said(await run([Deno.execPath(), "test", "-A", "--no-check", "--no-config"], options));
  assert.equal(expected.length, 14);
  assert.deepEqual(said(await objscope(["test"], options)), expected);
});

Deno.test("a test that times out, or that run never reaches, does not pass", async () => {
  using folder = folderWith({
    "slow.ts": 'Deno.test({ name: "x", timeout: 1, fn: () => new Promise(() => setInterval(() => {}, 9)) });',
    "exits.ts": 'Deno.test("x", () => {}); Deno.exit(0);',
    "late.ts": 'setTimeout(() => Deno.test("x", () => {}), 20);',
  });
  for (const args of [["test", "slow.ts"], ["run", "exits.ts"], ["run", "late.ts"]]) {
    const { code, stdout, stderr } = await objscope(args, { cwd: folder.path });
    assert.equal(code, 1, args[1]);
    assert.match(stdout + stderr, /timed out|before the test "x" could run/);
  }
});

Deno.test("scripts and tests work in a package whose type is commonjs, as npm init makes it", async () => {
  using folder = folderWith({
    "package.json": '{ "type": "commonjs" }',
    "old.js": "module.exports = { value: 5 };",
    "main.ts": `import old from "./old.js"; import "objscope";
      if (import.meta.main) console.log(old.value, import.meta.url === Deno.mainModule, import.meta.filename);
      throw new Error("here");`,
    "plain.ts": 'import { openElf } from "objscope"; if (import.meta.main) console.log(typeof openElf);',
    "required.js": 'console.log(require("./old.js").value);',
    "a_test.ts": 'import test from "node:test"; test("imported", () => {});',
    "b_test.js": 'require("node:test")("required", () => {});',
  });
  const options = { cwd: folder.path };
  const main = await objscope(["run", "main.ts"], options);
  assert.equal(main.stdout, `5 true ${Deno.realPathSync(folder.path)}/main.ts\n`);
  assert.match(main.stderr, /main\.ts:3:/);
  assert.equal((await objscope(["run", "plain.ts"], options)).stdout, "function\n");
  assert.equal((await objscope(["run", "required.js"], options)).stdout, "5\n");
  assert.match((await objscope(["test"], options)).stdout, /\n2 passed, 0 failed\n/);
});

Deno.test("under run, a rejection that nobody awaits fails its test, and the others go on", async () => {
  using folder = folderWith({
    "x.ts": 'Deno.test("a", () => void Promise.reject(new Error("late"))); Deno.test("b", () => {});',
  });
  const { code, stderr } = await objscope(["run", "x.ts"], { cwd: folder.path });
  assert.equal(code, 1);
  assert.match(stderr, /^FAILED +x.ts: a\nok +x.ts: b\n[^]*late[^]*\n1 passed, 1 failed\n$/);
});
