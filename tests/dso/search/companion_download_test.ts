import assert from "node:assert/strict";
import { openElf } from "../../../lib/mod.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, objscope, output, temporaryDirectory } from "../../support/run.ts";

const SOURCES = ["main.c", "other.c"].map((name) => fixture(`dwarf/${name}`));

/** Symbolizes every byte of `outer` with --debuginfod, from a loopback server that has `files` by build id. */
async function symbolizeOuter(folder, program, { address, size }, files) {
  const answer = ({ url }) => {
    const bytes = files[/buildid\/(\w+)\/debuginfo$/.exec(url)?.[1]];
    return new Response(bytes ?? "", { status: bytes ? 200 : 404 });
  };
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, answer);
  const env = {
    DEBUGINFOD_CACHE_PATH: Deno.makeTempDirSync({ dir: folder }),
    DEBUGINFOD_URLS: `http://127.0.0.1:${server.addr.port}`,
  };
  const input = Array.from({ length: size }, (_, offset) => (address + BigInt(offset)).toString(16)).join(
    "\n",
  );
  const { stdout, stderr } = await objscope(["symbolize", "--debuginfod", "-e", program], {
    cwd: folder,
    env,
    input,
  });
  return stdout + stderr;
}

const outerOf = (path) => openElf(path).symbols().find(({ name }) => name === "outer");

function take(path) {
  const bytes = Deno.readFileSync(path);
  Deno.removeSync(path);
  return bytes;
}

testWith(
  ["gcc", "dwz", "strip"],
  "dwz's supplementary file is fetched, with the debug file or alone",
  async () => {
    using directory = temporaryDirectory();
    const { path } = directory;
    const options = { cwd: path };
    await output(["gcc", "-g", "-O2", "-nostdlib", "-Wl,--build-id", ...SOURCES, "-o", "app"], options);
    const outer = outerOf(`${path}/app`);
    const expected = await symbolizeOuter(path, "app", outer, {});
    assert.match(expected, /inlined/);
    await output(["sh", "-c", "cp app twin && dwz -m common app twin && strip app -o bare"], options);
    const files = Object.fromEntries(
      [take(`${path}/common`), take(`${path}/twin`)].map((bytes) => [openElf(bytes).buildId, bytes]),
    );
    assert.match(await symbolizeOuter(path, "app", outer, {}), /supplementary file common was not found/);
    for (const program of ["app", "bare"]) {
      assert.equal(
        await symbolizeOuter(path, program, outer, files),
        expected,
      );
    }
  },
);

testWith(
  ["clang-19", "llvm-dwp-19"],
  "a package of split DWARF is taken from a server that gives it as the debug file",
  async () => {
    using directory = temporaryDirectory();
    const { path } = directory;
    const options = { cwd: path };
    await output(["clang-19", "-g", "-gsplit-dwarf", "-O2", "-c", ...SOURCES], options);
    await output(["clang-19", "-nostdlib", "-Wl,--build-id", "main.o", "other.o", "-o", "app"], options);
    const outer = outerOf(`${path}/app`);
    const expected = await symbolizeOuter(path, "app", outer, {});
    await output(["sh", "-c", "llvm-dwp-19 -e app -o package && rm *.dwo"], options);
    assert.match(await symbolizeOuter(path, "app", outer, {}), /no matching split file/);
    const files = { [openElf(`${path}/app`).buildId]: take(`${path}/package`) };
    assert.equal(await symbolizeOuter(path, "app", outer, files), expected);
  },
);
