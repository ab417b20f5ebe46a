// The DWARF reader is compared with LLVM in ../dwarf. Here an index must give that reader's answers, byte for byte.
import assert from "node:assert/strict";
import { openDso } from "objscope";
import { addressLines, DEBUG_LIBSTDCXX, LIBC } from "../../support/addresses.ts";
import { testWith, VMLINUX } from "../../support/needs.ts";
import { seededRandom } from "../../support/random.ts";
import { fixture, objscope, objscopeOutput, output, temporaryDirectory } from "../../support/run.ts";

const GO = "/usr/lib/go-1.19/bin/go";

/** Asks for every function's first and last byte, the byte after it, and one within it. */
async function assertSameAnswers(path, leastFunctions) {
  using folder = temporaryDirectory();
  await objscopeOutput(["index", path, "-o", folder.path]);
  assert.notEqual(openDso(path, { debugDirs: [folder.path] }).debugSearch().indexFile, null);
  const random = seededRandom(1);
  const functions = openDso(path, { demangle: false }).symbols().filter(({ type, size }) =>
    type !== "object" && size > 0
  );
  assert(functions.length >= leastFunctions);
  const input = addressLines(
    functions.flatMap(({ address, end, size }) => [address, address + BigInt(random(size)), end - 1n, end]),
  );
  // Only addr2line prints discriminators.
  for (const command of path === VMLINUX ? [["symbolize"]] : [["symbolize"], ["addr2line", "-afi"]]) {
    const [indexed, direct] = await Promise.all(
      [["--debug-dir", folder.path], ["--no-index"]].map((flags) =>
        objscope([...command, "-e", path, ...flags], { input })
      ),
    );
    assert.match(direct.stdout, /\.(c|cc|go):\d+/);
    assert.equal(indexed.stderr, direct.stderr);
    const lines = direct.stdout.split("\n");
    assert.equal(indexed.stdout.split("\n").find((line, at) => line !== lines[at]), undefined);
    assert.equal(indexed.stdout.length, direct.stdout.length);
  }
}

for (
  const [name, path, least] of [["vmlinux", VMLINUX, 30_000], ["libc", LIBC, 3000], [
    "libstdc++",
    DEBUG_LIBSTDCXX,
    3000,
  ]]
) {
  testWith([path], `the index of ${name} answers as its DWARF does`, () => assertSameAnswers(path, least));
}

testWith(["g++"], "the index of an LTO build answers as its DWARF does", async () => {
  using folder = temporaryDirectory();
  await output(["g++", "-O2", "-g", "-flto", fixture("dwarf/words.cc"), "-o", `${folder.path}/words`]);
  await assertSameAnswers(`${folder.path}/words`, 10);
});

testWith([GO], "the index of a Go program answers as its DWARF does", async () => {
  using folder = temporaryDirectory();
  Deno.writeTextFileSync(
    `${folder.path}/main.go`,
    'package main\n\nimport "fmt"\n\nfunc main() { fmt.Println(1) }\n',
  );
  const env = { GOCACHE: `${folder.path}/cache`, CGO_ENABLED: "0" };
  await output([GO, "build", "-o", "program", "main.go"], { cwd: folder.path, env });
  await assertSameAnswers(`${folder.path}/program`, 1000);
});
