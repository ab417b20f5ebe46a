import assert from "node:assert/strict";
import { fixture, objscopeOutput, ROOT } from "../support/run.ts";

Deno.test("struct_changes.ts lists what kernel.c changes", async () => {
  const kernels = [fixture("btf/old.btf"), fixture("btf/kernel/vmlinux")];
  const text = await objscopeOutput(["run", `${ROOT}/examples/struct_changes.ts`, ...kernels, "task_struct"]);
  assert.match(text, /^removed state: long\n/);
  assert.match(text, /^changed comm: char\[8\] to char\[16\]$/m);
  assert.match(text, /^added {3}tgid: int$/m);
  assert.doesNotMatch(text, / pid:/);
});
