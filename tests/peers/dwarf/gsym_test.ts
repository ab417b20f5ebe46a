import assert from "node:assert/strict";
import { openDso, openElf } from "../../../lib/mod.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, output, temporaryDirectory } from "../../support/run.ts";

const GSYMUTIL = "llvm-gsymutil-19";

testWith(
  [GSYMUTIL, "g++", "strip"],
  "a GSYM file gives llvm-gsymutil's frames, alone or beside its binary",
  async () => {
    using directory = temporaryDirectory();
    const options = { cwd: directory.path };
    const [program, table] = [`${directory.path}/words`, `${directory.path}/words.gsym`];
    await output(["g++", "-g", "-O2", "-Wl,--build-id", fixture("dwarf/words.cc"), "-o", program]);
    await output([GSYMUTIL, "--quiet", "--convert", program, "-o", table]);
    const addresses = openElf(program).symbols().filter(({ type }) => type === "FUNC")
      .flatMap(({ address, size }) =>
        Array.from({ length: size >> 2 }, (_, step) => address + BigInt(4 * step))
      );
    const input = addresses.map((address) => `0x${address.toString(16)} ${table}\n`).join("");
    const answers = (await output([GSYMUTIL, "--addresses-from-stdin"], { input })).trim().split(/\n+(?=0x)/);
    const expected = answers.map((answer) =>
      [...answer.matchAll(/^(?:0x\w+:)? +(\S+).* @ (.*):(\d+)/gm)].map(([, name, file, line]) =>
        `${name} ${file}:${line}`
      )
    );
    assert.ok(expected.some((frames) => frames.length > 3));
    await output(["strip", "words"], options);
    for (const dso of [table, program].map((path) => openDso(path, { demangle: false }))) {
      const actual = dso.symbolizeMany(addresses).toArray()
        .map(({ frames }) =>
          frames.map((frame) => `${frame.function.split(" ")[0]} ${frame.file}:${frame.line ?? 0}`)
        );
      assert.deepEqual(actual, expected);
      assert.deepEqual([dso.type, dso.trust, dso.buildId], ["gsym", "verified", openElf(program).buildId]);
      const [{ address, frames: [{ file, line }] }] = dso.symbolizeMany([dso.findSymbol("main").address]);
      assert.ok(dso.findLine(file, line).some((match) => match.address === address));
    }

    Deno.copyFileSync(fixture("gsym/app.gsym"), table);
    const { attempts, reason } = openDso(program).debugSearch();
    assert.deepEqual([attempts.at(-1).outcome, reason], ["wrong-build-id", "stale-debug-file"]);
  },
);
