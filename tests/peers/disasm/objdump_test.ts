import assert from "node:assert/strict";
import { openDso } from "objscope";
import { testWith, VMLINUX } from "../../support/needs.ts";
import { compareWithObjdump, objdumpListing } from "./objdump.ts";

// The dynamic loader has hand-written code and literal pools as libc does, at a tenth of the size.
const LOADERS = [
  "/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2",
  "/usr/lib32/ld-linux.so.2",
  "/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1",
  "/usr/arm-linux-gnueabihf/lib/ld-linux-armhf.so.3",
  "/usr/riscv64-linux-gnu/lib/ld-linux-riscv64-lp64d.so.1",
  "/usr/powerpc64-linux-gnu/lib/ld64.so.1",
  "/usr/s390x-linux-gnu/lib/ld64.so.1",
  "/usr/mips-linux-gnu/lib/ld.so.1",
];

for (const path of [...LOADERS, "/lib/x86_64-linux-gnu/libc.so.6"]) {
  testWith(["objdump", path], `99.9% of boundaries and branch targets are objdump's in ${path}`, () => {
    const { instructions, targets, boundaries, wrongTargets } = compareWithObjdump(path);
    assert.ok(instructions > 10_000 && targets > 1000);
    assert.ok(boundaries.length <= instructions / 1000, boundaries.slice(0, 20).join("\n"));
    assert.ok(wrongTargets.length <= targets / 1000, wrongTargets.slice(0, 20).join("\n"));
  });
}

testWith(["objdump", VMLINUX], "a kernel function's calls have the names that objdump gives them", () => {
  const theirs = objdumpListing(VMLINUX, "--disassemble=tcp_sendmsg_locked");
  const ours = openDso(VMLINUX).disassemble("tcp_sendmsg_locked").filter(({ address }) =>
    theirs.has(address)
  );
  assert.equal(ours.length, theirs.size);
  const calls = ours.filter(({ kind, targetName }) => kind === "call" && /^(tcp|sk)_/.test(targetName));
  assert.ok(calls.length > 10);
  for (const { address, targetName } of calls) {
    assert.ok(theirs.get(address).line.endsWith(`<${targetName}>`));
  }
});
