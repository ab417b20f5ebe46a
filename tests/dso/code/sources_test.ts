import assert from "node:assert/strict";
import { openDso, openSources } from "objscope";
import { fixture, objscope, temporaryDirectory } from "../../support/run.ts";

const SAMPLE = Deno.readTextFileSync(fixture("disasm/sample.c"));
const CALL = 'puts("hello, listing"); // line:greet';
const built = (name) => fixture(`disasm/built/${name}.so`);
const [PAST, FUTURE] = [new Date(0), new Date("2200-01-01")];

function write(path, text, time) {
  Deno.mkdirSync(path.slice(0, path.lastIndexOf("/")), { recursive: true });
  Deno.writeTextFileSync(path, text);
  Deno.utimeSync(path, time, time);
}

/** The state and the text of the line that calls puts. */
function callIn(name, options) {
  const instructions = openDso(built(name)).disassemble("greet", {
    source: true,
    sources: openSources(options),
  });
  const { state, text } = instructions.find(({ targetName }) => targetName === "puts@plt").source;
  return [state, text?.trim() ?? null];
}

Deno.test("a source file is found under a root, by a prefix, in a folder, or in the DWARF itself", () => {
  using folder = temporaryDirectory();
  write(`${folder.path}/src/sample.c`, SAMPLE, FUTURE);
  const places = [
    { root: folder.path },
    { sourceMap: { "/src": `${folder.path}/src` } },
    { sourceDirs: [folder.path] },
    { sourceDirs: ["/nowhere", `${folder.path}/src/`] },
  ];
  for (const options of places) assert.deepEqual(callIn("checksum", options), ["verified", CALL]);
  assert.deepEqual(callIn("checksum", { root: fixture("elf") }), ["missing", null]);
  assert.deepEqual(callIn("embedded", { root: fixture("elf") }), ["verified", CALL]);
});

Deno.test("a file whose MD5 differs is not shown, and a right copy elsewhere is preferred to it", () => {
  using folder = temporaryDirectory();
  write(`${folder.path}/sample.c`, `\n${SAMPLE}`, PAST);
  assert.deepEqual(callIn("checksum", { sourceDirs: [folder.path] }), ["changed", null]);
  assert.deepEqual(callIn("checksum", { sourceDirs: [folder.path, fixture("disasm")] }), ["verified", CALL]);
});

Deno.test("without an MD5, a file that is newer than the binary is flagged wherever it is shown", async () => {
  using folder = temporaryDirectory();
  write(`${folder.path}/sample.c`, SAMPLE.replaceAll("\n", "\r\n"), PAST);
  assert.deepEqual(callIn("dated", { sourceDirs: [folder.path] }), ["unverified", CALL]);
  write(`${folder.path}/sample.c`, SAMPLE, FUTURE);
  const flags = ["-e", built("dated"), "--source-dir", folder.path];
  const { stdout, stderr } = await objscope(["disasm", ...flags, "sum", "--source"]);
  assert.match(stdout, /inlined weight at sample\.c:16\n.*sample\.c:9 +return value .*\(may have changed/);
  assert.match(stderr, /sample\.c is newer than the binary/);
  const address = openDso(built("dated")).findSymbol("sum").address.toString(16);
  assert.match((await objscope(["symbolize", ...flags, "--source", "0", address])).stderr, /is newer than/);
});

Deno.test("--debuginfod fetches a source file by build id, once", async () => {
  using folder = temporaryDirectory();
  const asked = [];
  const wanted = `/buildid/${openDso(built("dated")).buildId}/source/src/sample.c`;
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    asked.push(new URL(url).pathname);
    return asked.at(-1) === wanted ? new Response(SAMPLE) : new Response(null, { status: 404 });
  });
  const env = { DEBUGINFOD_URLS: `http://127.0.0.1:${server.addr.port}`, DEBUGINFOD_CACHE_PATH: folder.path };
  for (let run = 0; run < 2; run++) {
    const { stdout, stderr } = await objscope(["disasm", built("dated"), "greet", "-S", "--debuginfod"], {
      env,
    });
    assert.ok(stdout.includes(`sample.c:21  ${CALL}\n`), stdout + stderr);
  }
  assert.deepEqual(asked, [wanted]);
});
