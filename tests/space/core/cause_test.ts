import assert from "node:assert/strict";
import { openCore } from "../../../lib/mod.ts";
import { fixture } from "../../support/run.ts";
import { coreBytes, ROOT_OF_CORES as root } from "../support.ts";

Deno.test("arm64: the base register's variable is named, with a remark where qemu kept no fault address", () => {
  const core = openCore(fixture("frames/locals-arm64.core.gz"), { root: fixture("frames") });
  assert.equal(
    core.crashCause().text,
    "SIGSEGV reading pair->high (offset 8): pair is NULL (by the registers; the core has no fault address)",
  );
});

Deno.test("a call through a null pointer is told on both CPUs", () => {
  for (const cpu of ["x86_64", "arm64"]) {
    const { kind, frame, text } = openCore(coreBytes(`crash-${cpu}.null`), { root }).crashCause();
    assert.deepEqual([kind, frame], ["bad-call", 1]);
    assert.match(text, /^SIGSEGV calling .* is NULL/);
  }
});

Deno.test("nothing is said if the instruction's address is not the fault's", () => {
  const bytes = coreBytes("crash-x86_64.threads");
  assert.equal(openCore(bytes, { root }).crashCause().kind, "bad-access");
  // NT_SIGINFO's type is followed by the owner's name, and its address lies 16 bytes into the data.
  const note = new TextDecoder("latin1").decode(bytes).indexOf("IGISCORE");
  bytes[note + 12 + 16] += 8;
  assert.equal(openCore(bytes, { root }).crashCause(), null);
});
