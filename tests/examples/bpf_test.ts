import assert from "node:assert/strict";
import { KERNEL, live } from "../linux/bpf/support.ts";
import { testWith } from "../support/needs.ts";
import { fixture, objscope, objscopeOutput, ROOT } from "../support/run.ts";
import { example, rowsOf } from "./support.ts";

Deno.test("bpf_helper_usage.ts counts each helper's calls and names their programs", async () => {
  const options = { cwd: fixture("examples") };
  assert.deepEqual(rowsOf(await objscopeOutput(example("bpf_helper_usage", "clock.bpf.o"), options)), [
    "calls helper callers",
    "3 bpf_ktime_get_ns clock.bpf.o:elapsed clock.bpf.o:stamp",
    "1 bpf_get_current_pid_tgid clock.bpf.o:stamp",
  ]);
});

Deno.test("bpf_kernel_floor.ts names what is newer than a kernel", async () => {
  const check = (floor) => objscope(example("bpf_kernel_floor", floor, fixture("bpf/trace.bpf.o")));
  const [old, recent] = await Promise.all([check("5.4"), check("5.10")]);
  assert.deepEqual([old.code, recent.code, recent.stdout], [1, 0, ""]);
  assert.match(old.stdout, /: ringbuf needs Linux 5\.8 \(events\)\n/);
});

Deno.test("struct_changes.ts lists what kernel.c changes", async () => {
  const kernels = [fixture("btf/old.btf"), fixture("btf/kernel/vmlinux")];
  const text = await objscopeOutput(example("struct_changes", ...kernels, "task_struct"));
  assert.match(text, /^removed state: long\n/);
  assert.match(text, /^changed comm: char\[8\] to char\[16\]$/m);
  assert.match(text, /^added {3}tgid: int$/m);
  assert.doesNotMatch(text, / pid:/);
});

testWith(KERNEL, "bpf_filter_check.ts tests a filter against a table of packets", async () => {
  const printed = await objscopeOutput(example("bpf_filter_check", live("filter.bpf.o")));
  assert.match(printed, /port 23: XDP_DROP.*\nport 53: XDP_TX.*\nport 80: XDP_PASS/);
});

testWith(
  [...KERNEL, "clang-19", "/usr/include/bpf/bpf_helpers.h"],
  "opens.bpf.c shows the files that a command opens",
  async () => {
    const printed = await objscopeOutput([
      "bpf",
      "trace",
      `${ROOT}/examples/opens.bpf.c`,
      "--",
      "cat",
      "/dev/null",
    ]);
    assert.match(printed, /^opens: flags=0 path="\/dev\/null"\nglobals:\n {2}dropped = 0\n$/m);
  },
);
