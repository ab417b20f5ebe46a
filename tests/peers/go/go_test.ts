import assert from "node:assert/strict";
import { openCore, openDso, openElf } from "../../../lib/mod.ts";
import { lineMarks } from "../../space/support.ts";
import { addressLines } from "../../support/addresses.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, output, run, temporaryDirectory } from "../../support/run.ts";

const GO = "/usr/lib/go-1.19/bin/go";

testWith([GO], "the stripped go command has go tool addr2line's functions and lines", async () => {
  const dso = openDso(GO);
  const addresses = dso.symbols().filter(({ name, isSizeInferred }) =>
    /^\w.*\./.test(name) && !isSizeInferred
  )
    .flatMap(({ address, size }) => [0, size >> 1, size - 1].map((offset) => address + BigInt(offset)));
  assert.ok(addresses.length > 20_000);
  const expected = await output([GO, "tool", "addr2line", GO], { input: addressLines(addresses) });
  const actual = dso.symbolizeMany(addresses).map(({ symbol, frames: [{ file, line }] }) =>
    `${symbol.name}\n${file}:${line}\n`
  );
  assert.equal([...actual].join(""), expected);
});

testWith(
  [GO, "gcc", "ld.lld-19", "llvm-objcopy-19"],
  "a stripped PIE or cgo build has the inlined calls that its runtime reports",
  async () => {
    using directory = temporaryDirectory();
    const { path } = directory;
    // lld leaves a PIE's pointers to its relocations.
    Deno.symlinkSync("/usr/bin/ld.lld-19", `${path}/ld.lld`);
    const external = `-linkmode=external -extldflags '-B${path} -fuse-ld=lld'`;
    for (const flags of ["-linkmode=internal", external]) {
      const options = { cwd: path, env: { GOCACHE: `${path}/cache` } };
      await output(
        [GO, "build", "-buildmode=pie", `-ldflags=${flags}`, "-o", "full", fixture("go/calls.go")],
        options,
      );
      const [, ...callers] = (await run([`${path}/full`])).stderr.trim().split("\n");
      const { address, size } = openElf(`${path}/full`).symbols().find(({ name }) => name === "main.main");
      for (const stripping of ["--strip-all", "--strip-sections"]) {
        await output(["llvm-objcopy-19", stripping, "full", "bare"], options);
        const dso = openDso(`${path}/bare`);
        const { address: start, size: length } = dso.findSymbol("main.main");
        assert.deepEqual([start, length], [address, size]);
        const chains = dso.symbolizeMany(Array.from({ length }, (_, offset) => start + BigInt(offset)))
          .map(({ frames }) => frames.map((frame) => `${frame.function} ${frame.file} ${frame.line}`).join());
        assert.ok([...chains].includes(callers.join()), `${flags} ${stripping}`);
        if (flags === external) {
          assert.match(dso.debugSearch().explanation, /stripped of all but its Go names/);
        }
      }
    }
  },
);

testWith(
  [GO, "gdb"],
  "a stripped program's core unwinds through a panic to the goroutine's start",
  async () => {
    using directory = temporaryDirectory();
    const options = { cwd: directory.path, env: { GOCACHE: `${directory.path}/cache`, CGO_ENABLED: "0" } };
    await output([GO, "build", "-ldflags=-s -w", "-o", "panic", fixture("space/panic.go")], options);
    const commands = ["handle SIGSEGV nostop noprint pass", "run", "gcore core"].flatMap((
      each,
    ) => ["-ex", each]);
    await run(["gdb", "-nx", "-batch", ...commands, "./panic"], options);
    const threads = openCore(`${directory.path}/core`).threads();
    const thread = threads.find((each) => each.stack().some(({ symbol }) => symbol?.name === "main.main"));
    const places = thread.stack().map(({ symbol, frames }) => [symbol.name, frames[0].line]);
    assert.deepEqual(
      places.filter(([name]) => name.startsWith("main.")),
      ["load", "outer", "main"].map((name) => [`main.${name}`, lineMarks("panic.go")(name)]),
    );
    assert.deepEqual([places.at(-1)[0], thread.stackEnd], ["runtime.goexit", "end"]);
  },
);
