import assert from "node:assert/strict";
import { openCore } from "../../../lib/mod.ts";
import { LIBC_32, testWith } from "../../support/needs.ts";
import { fixture, output, temporaryDirectory } from "../../support/run.ts";
import { compareVariables, gdb, PRINT_VARIABLES } from "./support.ts";

const BUILDS = [
  ...["-O0", "-O2"].flatMap((level) => [
    ["locals.c", "gcc", level],
    ["locals.c", "clang-19", level],
    ["locals.cc", "g++", level],
    ["locals.cc", "clang++-19", level],
    ["locals.rs", "rustc", `-Copt-level=${level[2]}`],
  ]),
  ["locals.c", "gcc", "-O2", "-gdwarf-4"],
  ["locals.c", "gcc", "-O2", "-m32"],
];

for (const [source, ...compiler] of BUILDS) {
  testWith(
    [compiler[0], "gdb", LIBC_32],
    `frames' variables equal gdb's: ${compiler.join(" ")}`,
    async () => {
      using directory = temporaryDirectory();
      const [program, core] = ["program", "core"].map((name) => `${directory.path}/${name}`);
      await output([...compiler, "-g", "-o", program, fixture(`frames/${source}`)]);
      const printed = await gdb(["run", `gcore ${core}`, PRINT_VARIABLES], program);
      const { count, different, missing } = compareVariables(openCore(core).threads()[0], printed);
      assert.deepEqual(different, []);
      // clang describes only the first 8 bytes of this string. gdb 13 shows the rest too, with a wrong length.
      const lacking = missing.filter((place) => !(compiler[0] === "clang++-19" && place.includes("owner")));
      assert.ok(count >= 10 && lacking.length <= 0.05 * count, lacking.join("\n"));
    },
  );
}

// gdb 13 reads few of these, so the expected values follow from the source.
for (
  const compiler of [["gcc", "-gdwarf-4"], ["gcc", "-gdwarf-5"], ["clang-19", "-gdwarf-4"], [
    "clang-19",
    "-gdwarf-5",
  ]]
) {
  testWith(
    [compiler[0], "gdb", "llvm-dwp-19"],
    `location lists are read from split DWARF: ${compiler.join(" ")}`,
    async () => {
      using directory = temporaryDirectory();
      const [program, core] = ["program", "core"].map((name) => `${directory.path}/${name}`);
      await output([
        ...compiler,
        "-O2",
        "-gsplit-dwarf",
        "-c",
        "-o",
        `${program}.o`,
        fixture("frames/locals.c"),
      ]);
      await output([compiler[0], "-o", program, `${program}.o`]);
      await gdb(["set debug-file-directory /nonexistent", "run", `gcore ${core}`], "--readnever", program);
      const values = () => {
        const [crash, pieces] = openCore(core).threads()[0].stack();
        return [
          crash.variable("wide").toBigInt(),
          crash.variable("scale").toJs(),
          pieces.variable("inner").toNumber(),
        ];
      };
      assert.deepEqual(values(), [0xfedcba9876543217n, 2.5, 28]);
      if (compiler[0] === "gcc") return;
      await output(["llvm-dwp-19", "-o", `${program}.dwp`, `${program}.dwo`]);
      Deno.removeSync(`${program}.dwo`);
      assert.deepEqual(values(), [0xfedcba9876543217n, 2.5, 28]);
    },
  );
}

testWith(["clang-19", "gdb"], "clang's spilled vector registers and long doubles are read", async () => {
  using directory = temporaryDirectory();
  const [program, core] = ["program", "core"].map((name) => `${directory.path}/${name}`);
  const input = `#include <stdlib.h>
    struct point { float x, y; };
    volatile int g_zero;
    __attribute__((noinline)) void stop(void) { if (!g_zero) abort(); }
    __attribute__((noinline)) float add(struct point point, float scale, long double wide) {
      stop();
      return (point.x + point.y) * scale + wide;
    }
    int main(void) { return add((struct point){1.5 + g_zero, 2.5}, 0.25 + g_zero, 4.5 + g_zero); }`;
  await output(["clang-19", "-g", "-O2", "-xc", "-o", program, "-"], { input });
  await gdb(["run", `gcore ${core}`], "--readnever", program);
  const frame = openCore(core).threads()[0].stack().find(({ symbol }) => symbol?.name === "add");
  assert.deepEqual(["scale", "wide"].map((name) => frame.variable(name).toJs()), [0.25, 4.5]);
});
