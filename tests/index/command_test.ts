import assert from "node:assert/strict";
import { APP_ID, appAddress, tree } from "../dso/tree.ts";
import { fixture, objscope, objscopeOutput, output, temporaryDirectory } from "../support/run.ts";

/** A stripped program, and a cache of its own. Deno keeps its usual cache. */
function setUp() {
  const root = tree({ "/app": "app" });
  const caches = Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/.cache`;
  const env = {
    XDG_CACHE_HOME: `${root.path}/cache`,
    DENO_DIR: Deno.env.get("DENO_DIR") ?? `${caches}/deno`,
  };
  const symbolize = (...flags) =>
    objscope(["symbolize", "-e", `${root.path}/app`, ...flags, appAddress("hidden").toString(16)], { env });
  return { ...root, env, symbolize, folder: `${root.path}/cache/objscope/index` };
}

Deno.test("two writers fill the cache, which commands then use, list and clear", async () => {
  using place = setUp();
  const { env, symbolize, folder } = place;
  await Promise.all([0, 1].map(() => objscopeOutput(["index", fixture("dso/app-full")], { env })));
  assert.deepEqual([...Deno.readDirSync(folder)].map(({ name }) => name), [`${APP_ID}.index`]);
  assert.match((await symbolize()).stdout, /hidden\+0x0 {2}\.\/app\.c:/);
  assert.match((await symbolize("--no-index")).stdout, /no-debug-file/);
  assert.match(
    await objscopeOutput(["dso", `${place.path}/app`], { env }),
    /^found +index-cache +\S+\.index$/m,
  );
  const listed = JSON.parse(await objscopeOutput(["index", "--list", "--json"], { env }));
  assert.deepEqual(listed.map(({ dso, buildId }) => [dso, buildId]), [[fixture("dso/app-full"), APP_ID]]);
  assert.match(await objscopeOutput(["index", "--clear"], { env }), /Removed 1 index,/);
  assert.deepEqual([...Deno.readDirSync(folder)], []);
});

Deno.test("a cache that other users can write is neither read nor written", async () => {
  using place = setUp();
  const { env, symbolize, folder } = place;
  await objscopeOutput(["index", fixture("dso/app-full")], { env });
  for (const path of [`${folder}/${APP_ID}.index`, folder]) {
    Deno.chmodSync(path, 0o777);
    const { stdout, stderr } = await symbolize();
    assert.match(stdout, /no-debug-file/);
    assert.equal(
      stderr,
      `objscope: warning: ${path}: other users can write to it, so it is not trusted; the index is not used\n`,
    );
    Deno.chmodSync(`${folder}/${APP_ID}.index`, 0o600);
  }
  assert.equal((await objscope(["index", fixture("dso/app-full")], { env })).code, 1);
});

Deno.test("an index is never written over its input", async () => {
  using root = tree({ "/app": "app", "/app.debug": "app.debug" });
  for (const name of ["app", "app.debug"]) {
    assert.notEqual((await objscope(["index", `${root.path}/app`, "-o", `${root.path}/${name}`])).code, 0);
    assert.deepEqual(Deno.readFileSync(`${root.path}/${name}`), Deno.readFileSync(fixture(`dso/${name}`)));
  }
});

Deno.test("a recording's indexes stand in for its binaries in a report", async () => {
  using folder = temporaryDirectory();
  const [recording, root] = [fixture("profile/frames.data"), fixture("profile/root")];
  await objscopeOutput(["index", recording, "--root", root, "-o", `${folder.path}/indexes`]);
  const samples = (...flags) => objscopeOutput(["report", recording, "--by", "line", ...flags]);
  const direct = await samples("--root", root);
  assert.match(direct, /work\.c:\d+/);
  // Without the binaries their layout is inferred, as from a debug file, and a last line says so.
  const indexed = await samples("--root", folder.path, "--debug-dir", "/indexes");
  assert.equal(indexed.replace(/\nNot verified.*\n$/, ""), direct);
  const pack = `${folder.path}/pack.tar`;
  await objscopeOutput(["pack", recording, "--root", folder.path, "--debug-dir", "/indexes", "-o", pack]);
  assert.equal(await objscopeOutput(["report", pack, "--by", "line"]), indexed);
});

Deno.test("an index that was written with -o can be written again", async () => {
  using folder = temporaryDirectory();
  const args = ["index", fixture("dso/app-full"), "-o", `${folder.path}/app.index`];
  assert.equal(await objscopeOutput(args), await objscopeOutput(args));
});

Deno.test("a FIFO in an index's place in the cache is refused, not waited for", async () => {
  using place = setUp();
  Deno.mkdirSync(place.folder, { recursive: true, mode: 0o700 });
  await output(["mkfifo", `${place.folder}/${APP_ID}.index`]);
  const { code, stderr } = await objscope(["index", fixture("dso/app-full")], { env: place.env });
  assert.deepEqual([code, /is not a regular file/.test(stderr)], [1, true], stderr);
});
