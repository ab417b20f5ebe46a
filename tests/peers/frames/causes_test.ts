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
  index: /^SIGSEGV reading order->lines\[\.\.\.\] at 0x3c, which is not mapped$/,
  frozen: /^SIGSEGV writing order->cents \(offset 40\): order is 0x\w+/,
  wild:
    /^SIG(SEGV|BUS) reading order->cents \(offset 40\): order is 0xdead0000beef0000, which is not mapped$/,
  call: /^SIGSEGV calling order->on_paid in pay: order->on_paid is NULL$/,
  assert: /^SIGABRT from abort\(\) in check: .*Assertion `.*cents > 0.*' failed\.$/,
  overflow: /^SIGSEGV from a stack overflow in (odd|even): [\d,]{5,} frames take \d+ KiB$/,
  sent: /^$/,
  handled:
    /^A fault reading order->cents \(offset 40\): order is NULL; the process then ended in its signal handler$/,
};

for (const compiler of [["gcc", "-O0"], ["gcc", "-O2"], ["clang-19", "-O0"], ["clang-19", "-O2"]]) {
  testWith([compiler[0], "gdb"], `a crash's cause is told: ${compiler.join(" ")}`, async () => {
    using directory = temporaryDirectory();
    const program = `${directory.path}/crashes`;
    await output([...compiler, "-g", "-o", program, fixture("frames/crashes.c")]);
    const runs = Object.keys(CAUSES).flatMap((mode) => [
      ...mode === "handled" ? ["handle SIGSEGV nostop pass"] : [],
      `run ${mode}`,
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

for (const compiler of [["g++"], ["clang++-19", "-stdlib=libc++"]]) {
  testWith(
    [compiler[0], "gdb"],
    `an uncaught exception is told with its text: ${compiler.join(" ")}`,
    async () => {
      using directory = temporaryDirectory();
      const [program, core] = ["program", "core"].map((name) => `${directory.path}/${name}`);
      const input = `#include <stdexcept>
      namespace shop { struct Empty : std::runtime_error { using runtime_error::runtime_error; }; }
      int main() { throw shop::Empty("no stock"); }`;
      await output([...compiler, "-xc++", "-o", program, "-"], { input });
      await gdb(["run", `gcore ${core}`], "--readnever", program);
      assert.equal(
        openCore(core).crashCause().text,
        "SIGABRT from an uncaught exception in main: shop::Empty: no stock",
      );
    },
  );
}
