import assert from "node:assert/strict";
import { built, recordedFrames } from "../../dwarf/expected.ts";
import { addressLines } from "../../support/addresses.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, objscopeOutput, output, run, temporaryDirectory } from "../../support/run.ts";

/** A program of this name that notes its start in `started`, and is objscope's command of that name. */
function standIn(directory, name) {
  const words = OBJSCOPE.map((word) => `'${word}'`).join(" ");
  const script = `#!/bin/sh\necho "$@" >>'${directory}/started'\nexec ${words} ${name} "$@"\n`;
  Deno.writeTextFileSync(`${directory}/${name}`, script, { mode: 0o755 });
  return `${directory}/${name}`;
}

testWith(["clang-19"], "AddressSanitizer reports through our llvm-symbolizer and our addr2line", async () => {
  using directory = temporaryDirectory();
  const program = `${directory.path}/overflow`;
  await output(["clang-19", "-O1", "-g", "-fsanitize=address", fixture("dwarf/overflow.c"), "-o", program]);
  for (const name of ["llvm-symbolizer", "addr2line"]) {
    const { stderr } = await run([program], { env: { ASAN_SYMBOLIZER_PATH: standIn(directory.path, name) } });
    assert.match(stderr, /#0 0x\w+ in last_of \S+overflow\.c:6\b.*\n +#1 0x\w+ in main \S+overflow\.c:16\b/);
    assert.match(stderr, /allocated by thread T0 here:\n +#0 0x\w+ in \w*malloc/);
    assert.doesNotMatch(stderr, /objscope:|WARNING/);
    Deno.removeSync(`${directory.path}/started`);
  }
});

testWith(
  ["gcc", "perf", "addr2line"],
  "perf report --sort srcline is the same with our addr2line",
  async () => {
    using directory = temporaryDirectory();
    const options = { cwd: directory.path, env: { HOME: directory.path } };
    await output(["gcc", "-O1", "-g", fixture("dwarf/overflow.c"), "-o", "spin"], options);
    await output(
      ["perf", "record", "-q", "-N", "-o", "data", "-e", "cpu-clock:u", "./spin", "150"],
      options,
    );
    const report = ["perf", "report", "-i", "data", "--stdio", "-q", "--dsos", "spin", "--sort", "srcline"];
    const expected = await output(report, options);
    standIn(directory.path, "addr2line");
    // perf puts this folder, and then its own, before those of PATH.
    options.env.PERF_EXEC_PATH = directory.path;
    assert.equal(await output(report, options), expected);
    assert.match(expected, /overflow\.c:11/);
    assert.match(Deno.readTextFileSync(`${directory.path}/started`), /spin/);
  },
);

/** The padding after a function is left out: GNU gives it to that function, which is a wrong name. */
function requestsFor(name) {
  const inFunctions = recordedFrames(name).filter(({ frames }) => frames[0].function !== null);
  return `${addressLines(inFunctions.map(({ address }) => address))},\n\n0x1\n`;
}

async function assertSameText(tool, ours, name, flagLists) {
  for (const flags of flagLists) {
    const args = [...flags.split(" "), built(name)];
    const options = { input: requestsFor(name) };
    assert.equal(
      await objscopeOutput([ours, ...args], options),
      await output([tool, ...args], options),
      flags,
    );
  }
}

testWith(["addr2line"], "addr2line prints what GNU's does", async () => {
  await assertSameText("addr2line", "addr2line", "gcc-4", ["-e", "-afiCe", "-pie", "--func -aips --exe"]);
  await assertSameText("addr2line", "addr2line", "gcc-i386", ["-afe"]);
});

testWith(["llvm-symbolizer-19"], "llvm-symbolizer prints what LLVM's does", async () => {
  const flagLists = [
    "-apse",
    "--output-style=JSON --obj",
    "--verbose -e",
    "--output-style=GNU --no-inlines -e",
    "--inlining=false --adjust-vma=0x4 -e",
    "--functions=short --relativenames -e",
  ];
  await assertSameText("llvm-symbolizer-19", "llvm-symbolizer", "clang-5", flagLists);
});
