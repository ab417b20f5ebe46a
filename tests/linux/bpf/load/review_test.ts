import assert from "node:assert/strict";
import { countVisits, readStatistics } from "../../../../lib/linux/bpf/load/verifier_log.ts";
import { compareBpfCosts, loadBpf, verifyBpf } from "../../../../lib/mod.ts";
import { refusal } from "../../../support/errors.ts";
import { testWith } from "../../../support/needs.ts";
import { fixture, objscope, temporaryDirectory } from "../../../support/run.ts";
import { KERNEL, lineWith, live } from "../support.ts";

const LINES = live("lines.bpf.o");
const [OLD, NEW] = ["review", "review-new"].map((name) => fixture(`bpf/${name}.bpf.o`));
const line = (comment) => lineWith("lines.bpf.c", `// ${comment}`);
const verdictOn = (path, program, options) =>
  verifyBpf(path, { programs: [program], ...options }).programs[0];

testWith(KERNEL, "a rejection names the inlined calls that lead to it, and where a leak was taken", () => {
  const { source, callSites } = verdictOn(LINES, "short_check");
  assert.equal(source.line, line("the access"));
  assert.deepEqual(callSites.map(({ callee, line }) => [callee, line]), [
    ["read16", line("inner call")],
    ["is_dns", line("outer call")],
  ]);
  const [leak] = verdictOn(LINES, "leak").leaks;
  assert.deepEqual([leak.source.line, leak.callSites[0].line], [line("the reference"), line("taken")]);
});

testWith(KERNEL, "programs that share a program array are verified apart, and the conflict is named", () => {
  const programs = ["first_user", "second_user"];
  const { ok, warnings } = verifyBpf(LINES, { programs });
  assert(ok);
  assert.match(warnings.join(), /xdp and sched_cls programs use the program array jumps/);
  assert.throws(
    () => loadBpf(LINES, { programs }),
    refusal("unsupported", /second_user .*program array jumps/),
  );
});

testWith(KERNEL, "a callee without func_info makes its caller unloadable, as in libbpf", () => {
  const { verdict, reason } = verdictOn(fixture("bpf/releases.bpf.o"), "never_callee_without_btf");
  assert.equal(verdict, "unloadable");
  assert.match(reason, /undescribed, which has no func_info/);
});

testWith(KERNEL, "the costliest line is the unrolled one, and stack and time are reported", () => {
  const { costs: [first], microseconds } = verdictOn(NEW, "costlier", { costs: true });
  assert.match(first.text, /\/\/ costly/);
  assert.equal(first.instructionCount, 40);
  assert(first.instructionsProcessed >= 40 && Number.isInteger(microseconds));
  assert.equal(
    verdictOn(fixture("bpf/releases.bpf.o"), "since_5_10_tail_call_in_subprogram").stackDepth,
    224,
  );
});

testWith(KERNEL, "sizes of keys and values, and the BTF for CO-RE, can be given", () => {
  using loaded = loadBpf(OLD, { programs: ["longer"], keySizes: { totals: 6 }, valueSizes: { totals: 24 } });
  const { keySize, valueSize } = loaded.map("totals").definition;
  assert.deepEqual([keySize, valueSize], [6, 24]);
  // In the fixture's kernel, pid follows a list_head, __state with its padding, and tgid.
  const { log } = verdictOn(OLD, "only_moved", { btf: fixture("btf/kernel/vmlinux"), logLevel: 2 });
  assert.match(log, /= \*\(u32 \*\)\(r0 \+28\)/);
});

testWith(KERNEL, "--baseline fails on growth over the limit, with one object or many", async () => {
  using directory = temporaryDirectory();
  const baseline = `${directory.path}/main.json`;
  const saved = await objscope(["bpf", "verify", "--json", OLD, LINES]);
  assert.deepEqual(JSON.parse(saved.stdout).objects.map(({ ok }) => ok), [true, false]);
  Deno.writeTextFileSync(baseline, `\ufeff${saved.stdout.replaceAll("\n", "\r\n")}`);
  const gate = (limit) =>
    objscope(["bpf", "verify", "--baseline", baseline, "--max-growth", limit, NEW, LINES]);
  const [strict, lax] = [await gate("50%"), await gate("100%")];
  assert.match(strict.stdout, /costlier +22 +42 +\+90.9% +REGRESSION: over 50%/);
  assert.match(strict.stdout, /^Costliest lines of costlier:\n.*\n.*\/\/ costly$/m);
  assert.deepEqual([saved.code, strict.code, lax.code], [1, 1, 0]);
});

testWith(
  [...KERNEL, "clang-19"],
  "verify compiles with -I and -D, and gives each object its own settings",
  async () => {
    using directory = temporaryDirectory();
    const source = `${directory.path}/main.c`;
    Deno.writeTextFileSync(source, '#include "review.bpf.c"\n');
    const flags = ["-I", fixture("bpf"), "-DNEW", "--set", "mask=3", "--json"];
    const { stdout } = await objscope([
      "bpf",
      "verify",
      ...flags,
      source,
      live("rejected.bpf.o"),
      "added",
      "out_of_bounds",
    ]);
    const verdicts = JSON.parse(stdout).objects.flatMap(({ programs }) => programs);
    assert.deepEqual(verdicts.map(({ program, verdict }) => `${program} ${verdict}`), [
      "added accepted",
      "out_of_bounds accepted",
    ]);
  },
);

Deno.test("programs are paired by name, the closest paths first, and only new trouble is a regression", () => {
  const object = (path, costs) => ({
    path,
    programs: Object.entries(costs).map(([program, cost]) => (
      { program, verdict: cost ? "accepted" : "rejected", instructionsProcessed: cost }
    )),
  });
  const before = [
    object("old/a.o", { main: 100, gone: 5, broke: 5, bad: 0, mended: 0 }),
    object("old/b.o", { main: 1000 }),
  ];
  const after = [
    object("new/b.o", { main: 1101 }),
    object("new/a.o", { main: 110, broke: 0, bad: 0, mended: 9, born: 0 }),
  ];
  const { programs } = compareBpfCosts(before, after, { maxGrowth: 10 });
  assert.deepEqual(
    programs.map(({ program, change, isRegression }) => `${program} ${change} ${isRegression}`),
    [
      ...["main grew true", "main grew false", "broke rejected true", "bad still-rejected false"],
      ...["mended fixed false", "born rejected true", "gone removed false"],
    ],
  );
  assert.throws(() => compareBpfCosts(live("lines.bpf.c"), []), refusal("malformed", /it is not JSON/));
});

Deno.test("the logs of older kernels give their frames and their visits", () => {
  for (const depth of ["8+32", "8+32 max 48\ninsns processed 4"]) {
    const { stackDepth, microseconds } = readStatistics(`verification time 61 usec\nstack depth ${depth}\n`);
    assert.deepEqual([stackDepth, microseconds], [40, 61]);
  }
  const log =
    "0: R1=ctx() R10=fp0\n0: (15) if r1 == 0x0 goto pc+0\n1: R10=fp0\n1: (95) exit\nfrom 0 to 1: safe\n";
  assert.deepEqual([...countVisits(log)], [[0, 1], [1, 2]]);
});
