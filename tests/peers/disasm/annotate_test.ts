import assert from "node:assert/strict";
import { openCore, openDso, openElf, openProfile } from "objscope";
import { CONTEXT_KERNEL, KERNEL, perfBuilder } from "../../recording/builders.ts";
import { testWith, VMLINUX } from "../../support/needs.ts";
import { output, temporaryDirectory } from "../../support/run.ts";
import { objdumpListing } from "./objdump.ts";

const BUSY =
  `function spin(rounds) { let total = 0; for (let i = 0; i < rounds; i++) total = total * 31 + i | 0; return total; }
while (process.cpuUsage().user < 500_000) spin(100_000);`;

testWith(
  ["perf", "node", "root"],
  "JIT code from a jitdump has perf script's count at each instruction",
  async () => {
    using folder = temporaryDirectory();
    const place = { cwd: folder.path, env: { HOME: folder.path } };
    const record = "perf record -q --no-bpf-event -o perf.data -k mono -e cpu-clock:u node --perf-prof -e"
      .split(" ");
    await output([...record, BUSY], place);
    const sampled = (await output(["perf", "script", "-i", "perf.data", "-F", "ip"], place)).trim().split(
      /\s+/,
    )
      .map((address) => BigInt(`0x${address}`));
    const [spin] = openProfile(`${folder.path}/perf.data`).annotate("spin").functions;
    assert.ok(spin.samples > 50 && spin.loops.length > 0);
    for (const { address, samples } of spin.instructions) {
      assert.equal(samples, sampled.filter((each) => each === address).length);
    }
  },
);

const CRASH = `int main(int count, char **words) {
  volatile long total = 0;
  for (long round = 0; round < 50000000; round++) total += round;
  return count > 1 ? *(volatile int *)8 : 0;
}`;

testWith(["gcc", "perf", "root"], "a pack makes annotate read no source file outside it", async () => {
  using folder = temporaryDirectory();
  const place = { cwd: folder.path, env: { HOME: folder.path } };
  Deno.writeTextFileSync(`${folder.path}/main.c`, CRASH);
  await output(["gcc", "-g", "main.c", "-o", "main"], place);
  await output("perf record -q --no-bpf-event -o perf.data -e cpu-clock:u ./main".split(" "), place);
  const states = (path) =>
    new Set(openProfile(path).annotate("main").functions[0].lines.map(({ state }) => state));
  openProfile(`${folder.path}/perf.data`).pack(`${folder.path}/pack.tar`);
  assert.deepEqual(states(`${folder.path}/perf.data`), new Set(["unverified"]));
  assert.deepEqual(states(`${folder.path}/pack.tar`), new Set(["missing"]));
});

testWith(["gcc", "gdb"], "a core's code is not taken from a program that was rebuilt", async () => {
  using folder = temporaryDirectory();
  const place = { cwd: folder.path };
  Deno.writeTextFileSync(`${folder.path}/main.c`, CRASH);
  await output(["gcc", "-O1", "main.c", "-o", "main"], place);
  const steps = ["run crash", "x/i $pc", "gcore core"].flatMap((step) => ["-ex", step]);
  const [, shown] = /^=> .*:\t(.*)$/m.exec(await output(["gdb", "-nx", "-batch", ...steps, "./main"], place));
  // Unlike the kernel, gdb saves the program's code, so p_filesz of each executable segment is cleared.
  const core = Deno.readFileSync(`${folder.path}/core`);
  openElf(core).segments().forEach(({ flags }, index) => {
    if (flags.includes("X")) core.fill(0, 64 + 56 * index + 32, 64 + 56 * index + 40);
  });
  Deno.writeFileSync(`${folder.path}/core`, core);
  const { mnemonic, operands } = openCore(`${folder.path}/core`).faultingInstruction();
  assert.deepEqual([mnemonic, operands], shown.split(/ +/));
  await output(["gcc", "-O0", "main.c", "-o", "main"], place);
  assert.throws(
    () => openCore(`${folder.path}/core`).faultingInstruction(),
    /cannot show the code .*build id/,
  );
});

testWith(["objdump", VMLINUX], "a moved kernel's samples land on the instructions of its vmlinux", () => {
  using folder = temporaryDirectory();
  const kernel = openDso(VMLINUX);
  const [text, slide] = [kernel.findSymbol("_text").address, 0x1e00000n];
  const [address] = objdumpListing(VMLINUX, "--disassemble=tcp_sendmsg").entries().find(([, { line }]) =>
    /^ret|^jmp/.test(line)
  );
  const perf = perfBuilder();
  const recording = perf.file([
    perf.mmap(-1, 0, "[kernel.kallsyms]_text", text + slide, 0x2000000, {
      offset: text + slide,
      mode: KERNEL,
    }),
    perf.sample(7, 1, [CONTEXT_KERNEL, address + slide], { mode: KERNEL }),
  ], { buildIds: [["[kernel.kallsyms]", kernel.buildId, KERNEL]] });
  Deno.writeFileSync(`${folder.path}/perf.data`, recording);
  const [own] = openProfile(`${folder.path}/perf.data`, { vmlinux: VMLINUX }).annotate().functions;
  const sampled = own.instructions.filter(({ samples }) => samples > 0).map((each) => each.address);
  assert.deepEqual([own.symbol, own.trust, sampled], ["tcp_sendmsg", "verified", [address]]);
  assert.match(own.lines.find(({ samples }) => samples > 0).file, /net\/ipv4\/tcp\.c$/);
});
