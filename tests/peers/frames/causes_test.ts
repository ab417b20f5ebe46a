// The expected sentences follow from testdata/frames/crashes.c. gdb only runs the program and writes its cores.
import assert from "node:assert/strict";
import { openCore } from "../../../lib/mod.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, objscopeOutput, output, temporaryDirectory } from "../../support/run.ts";
import { gdb } from "./support.ts";

const CAUSES = {
  null: /^SIGSEGV reading order->cents \(offset 40\): order is NULL$/,
  chain: /^SIGSEGV reading order->customer->address.zip \(offset 8\): order->customer is NULL$/,
  global: /^SIGSEGV reading g_current->cents \(offset 40\): g_current is NULL$/,
  index: /^SIGSEGV reading order->lines\[\.\.\.\] at 0x3c: order is NULL$/,
  frozen: /^SIGSEGV writing order->cents \(offset 40\): order is 0x\w+/,
  wild:
    /^SIG(SEGV|BUS) reading order->cents \(offset 40\): order is 0xdead0000beef0000, which is not mapped$/,
  call: /^SIGSEGV calling order->on_paid in pay: order->on_paid is NULL$/,
  assert: /^SIGABRT from abort\(\) in check: .*Assertion `.*cents > 0.*' failed\.$/,
  overflow: /^SIGSEGV from a stack overflow in (odd|even): [\d,]{5,} frames take \d+ KiB$/,
  returned: /^SIGSEGV reading find\(\.\.\.\)->cents \(offset 40\): find\(\.\.\.\) is NULL$/,
  smash:
    /^SIG(SEGV|BUS) returning from smash: its return address is 0x4141414141414141, which is not mapped$/,
  sent: /^$/,
  raised: /^SIGSEGV reading order->cents \(offset 40\): order is NULL \(by the registers; a handler raised/,
  handled:
    /^A fault reading order->cents \(offset 40\): order is NULL; the process then ended in its signal handler$/,
  handled_wild:
    /^A fault reading order->cents \(offset 40\): order is 0xdead0000beef0000, which is not mapped; the/,
};

/** Its locals lie above a lowered stack pointer, as in unoptimized arm64 code. */
const FRAMELESS = ["gcc", "-O0", "-fomit-frame-pointer", "-mno-red-zone"];

for (
  const compiler of [["gcc", "-O0"], ["gcc", "-O2"], ["clang-19", "-O0"], ["clang-19", "-O2"], FRAMELESS]
) {
  testWith([compiler[0], "gdb"], `a crash's cause is told: ${compiler.join(" ")}`, async () => {
    using directory = temporaryDirectory();
    const program = `${directory.path}/crashes`;
    await output([...compiler, "-g", "-o", program, fixture("frames/crashes.c")]);
    const runs = Object.keys(CAUSES).flatMap((mode) => [
      ...mode === "handled" ? ["handle SIGSEGV nostop pass"] : [],
      `run ${mode}`,
      ...mode === "raised" ? ["continue"] : [],
      `gcore ${program}.${mode}`,
    ]);
    await gdb(
      ["set debug-file-directory /nonexistent", "set exec-wrapper prlimit --stack=262144", ...runs],
      "--readnever",
      program,
    );
    for (const [mode, expected] of Object.entries(CAUSES)) {
      assert.match(openCore(`${program}.${mode}`).crashCause()?.text ?? "", expected);
    }
    if (compiler.join(" ") !== "gcc -O0") return;
    const text = await objscopeOutput(["stack", "--locals", `${program}.overflow`]);
    assert.match(
      text,
      /frames \d to [\d,]{5,} repeat frames \d to \d\n(.*\n){1,12} +depth = 0\n.*\n#\d+ .* begin\+/,
    );
    const prompt = await objscopeOutput(["repl", `${program}.moved`, `${program}.null`], {
      input:
        (Deno.renameSync(program, `${program}.moved`),
          'core.threads()[0].stack()[1].variable("mode").toText()\n'),
    });
    assert.equal(prompt, "null\n");
  });
}

testWith(["gcc", "gdb"], "a library's global is named through the GOT", async () => {
  using directory = temporaryDirectory();
  const [program, core] = ["program", "core"].map((name) => `${directory.path}/${name}`);
  const input = `struct order { long id, cents; } *g_current;
    int main(void) { return g_current->cents; }`;
  const flags = ["-g", "-O2", "-fPIC"];
  await output(["gcc", ...flags, "-shared", "-xc", "-o", `${program}.so`, "-"], { input });
  await output(["gcc", "-o", program, `${program}.so`]);
  await gdb(["run", `gcore ${core}`], "--readnever", program);
  assert.equal(
    openCore(core).crashCause().text,
    "SIGSEGV reading g_current->cents (offset 8): g_current is NULL",
  );
});

/** Builds a fixture, and checks the cause that is told for each of its modes. */
async function checkCauses(build, causes) {
  using directory = temporaryDirectory();
  const program = `${directory.path}/program`;
  await output([...build, "-o", program]);
  const modes = Object.keys(causes);
  await gdb(modes.flatMap((mode) => [`run ${mode}`, `gcore ${program}.${mode}`]), "--readnever", program);
  for (const mode of modes) {
    const { text } = openCore(`${program}.${mode}`).crashCause();
    (causes[mode] instanceof RegExp ? assert.match : assert.equal)(text, causes[mode]);
  }
}

for (const compiler of [["gcc", "-O0"], ["clang-19", "-O2"]]) {
  const reading = (field, offset) => `SIGSEGV reading ${field} (offset ${offset}): cell is NULL`;
  testWith(
    [compiler[0], "gdb"],
    `members that share their bytes are named: ${compiler.join(" ")}`,
    () =>
      checkCauses([...compiler, "-g", fixture("frames/unions.c")], {
        alike: reading("cell->{whole|part}", 8),
        wide: reading("cell->both", 16),
        nested: reading("cell->high", 20),
        bits: reading("cell->{ready|state}", 24),
        hidden: "SIGSEGV reading *handle (offset 8): handle is NULL",
      }),
  );
}

testWith(
  ["gcc", "gdb"],
  "a double free in a static program is placed in the program's function",
  async () => {
    using directory = temporaryDirectory();
    const source = `${directory.path}/twice.c`;
    Deno.writeTextFileSync(
      source,
      "#include <stdlib.h>\nint main(void) { void *p = malloc(9); free(p); free(p); }",
    );
    await checkCauses(["gcc", "-g", "-static", source], {
      any: /^SIGABRT from abort\(\) in main: .*double free/,
    });
  },
);

const UNCAUGHT = "SIGABRT from an uncaught exception in";

for (const compiler of [["g++", "-O0"], ["g++", "-O2", "-static"], ["clang++-19", "-stdlib=libc++", "-O0"]]) {
  testWith(
    [compiler[0], "gdb"],
    `the ends of a C++ program are told: ${compiler.join(" ")}`,
    () =>
      checkCauses([...compiler, "-g", fixture("frames/exceptions.cc")], {
        stored: `${UNCAUGHT} main: shop::Empty: no stock`,
        second: `${UNCAUGHT} main: shop::Late: too late`,
        literal: `${UNCAUGHT} main: shop::Closed: we are closed`,
        number: `${UNCAUGHT} main: int: 42`,
        text: /^SIGABRT from an uncaught exception in main: char const\*: 0x\w+ "plain"$/,
        again: `${UNCAUGHT} main: shop::Empty: kept`,
        noexcept: /^SIGABRT from an uncaught exception in (quiet|refuse)\(\): shop::Empty: refused$/,
        handler: `${UNCAUGHT} main: shop::Empty: own handler`,
        caught: "SIGABRT from abort() in main (while handling shop::Empty: caught)",
        finished: "SIGABRT from abort() in main",
        terminate: "SIGABRT from std::terminate() in main",
        ...compiler.includes("-O0") && { smart: "SIGSEGV reading till->cents (offset 8): till is NULL" },
      }),
  );
}

for (const level of [0, 2]) {
  const build = ["rustc", "--edition=2021", "-g", "-Cpanic=abort", `-Copt-level=${level}`];
  const panic = "SIGABRT from a Rust panic in panics::fail";
  testWith(
    ["rustc", "gdb"],
    `a Rust panic is told with its message: -O${level}`,
    () =>
      checkCauses([...build, fixture("frames/panics.rs")], {
        literal: `${panic}: no stock`,
        formatted: `${panic}: order 7 of Zoë is late`,
        unwrap: `${panic}: called \`Option::unwrap()\` on a \`None\` value`,
        other: panic,
      }),
  );
}
