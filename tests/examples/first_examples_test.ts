// The expected values are those of testdata/examples' sources and compiler flags.
import assert from "node:assert/strict";
import { fixture, objscope, objscopeOutput, ROOT } from "../support/run.ts";

const example = (name, ...args) => ["run", `${ROOT}/examples/${name}.ts`, ...args];
const options = { cwd: fixture("examples") };
const rowsOf = (text) => text.trimEnd().split("\n").map((line) => line.trim().split(/ +/).join(" "));

Deno.test("size_diff.ts lists the symbols that grew and appeared, largest change first", async () => {
  const rows = rowsOf(await objscopeOutput(example("size_diff", "bin/hardened", "bin/weak"), options));
  assert.equal(rows[rows.indexOf("Symbols:") + 2], "1024 64 1088 table");
  assert(rows.includes("48 0 48 extra"));
  assert.match(rows[2], / \.data$/);
});

Deno.test("hardening.ts tells each protection, and fails on a weak binary", async () => {
  const { code, stdout, stderr } = await objscope(example("hardening", "."), options);
  assert.deepEqual([code, stderr], [1, ""]);
  assert.deepEqual(rowsOf(stdout), [
    "pie relro nx canary fortify runpath path",
    "true full true true true ./bin/hardened",
    "false none false false false /opt/lib ./bin/weak",
  ]);
});

Deno.test("bpf_helper_usage.ts counts each helper's calls and names their programs", async () => {
  assert.deepEqual(rowsOf(await objscopeOutput(example("bpf_helper_usage", "clock.bpf.o"), options)), [
    "calls helper callers",
    "3 bpf_ktime_get_ns clock.bpf.o:elapsed clock.bpf.o:stamp",
    "1 bpf_get_current_pid_tgid clock.bpf.o:stamp",
  ]);
});
