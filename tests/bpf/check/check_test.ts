import assert from "node:assert/strict";
import fc from "fast-check";
import { TargetKernel } from "../../../lib/bpf/check/kernel.ts";
import { calculate, constant, decide, merge } from "../../../lib/bpf/check/values.ts";
import { checkBpf } from "../../../lib/open/bpf/check.ts";
import { openBtf } from "../../../lib/open/btf.ts";
import { elfBytes } from "../../support/elf_bytes.ts";
import { fixture, objscope, ROOT } from "../../support/run.ts";

const FOLDER = fixture("btf/kernel");
const NEW = fixture("btf/kernel/vmlinux");
const OLD = fixture("btf/old.btf");
const FEATURES = fixture("btf/features.bpf.o");
const GUARDS = fixture("btf/guards.bpf.o");

function named({ programs }, verdict) {
  return programs.filter((program) => program.verdict === verdict).map(({ name }) => name);
}

Deno.test("each way to guard an access gets the verdict in its program's name", () => {
  for (const path of [GUARDS, fixture("btf/guards-v4-big.bpf.o")]) {
    const { programs } = checkBpf(path, [NEW]).targets[0];
    assert.equal(programs.length, 35);
    assert.deepEqual(programs.filter(({ name, verdict }) => !name.startsWith(verdict)), []);
  }
});

Deno.test("an object without a symbol table fails, as it does in libbpf", () => {
  const exit = new Uint8Array([0x95, 0, 0, 0, 0, 0, 0, 0]);
  const stripped = elfBytes({ type: 1, machine: 247, sections: [{ name: "raw_tp", flags: 6, data: exit }] });
  const { ok, targets: [{ problems }] } = checkBpf(stripped, [NEW]);
  assert.equal(ok, false);
  assert.match(problems[0].cause, /no symbol table/);
});

Deno.test("an older verifier checks a global function that is not called", () => {
  assert.equal(checkBpf(GUARDS, [OLD], { programs: ["ok_global_not_called"] }).ok, false);
});

Deno.test("an unknown verdict names the setting, and is no failure", () => {
  const { ok, problems } = checkBpf(GUARDS, [NEW], { programs: ["unknown_chosen"] }).targets[0];
  assert(ok);
  assert.match(problems[0].cause, /has no member missing; whether this is reached depends on setting$/);
});

Deno.test("kfuncs, ksyms, attach targets, helpers and types are checked against each kernel", () => {
  const [old, current, withModules] = checkBpf(FEATURES, [OLD, NEW, FOLDER]).targets;
  assert.deepEqual(named(old, "ok"), ["guarded_helper", "guarded_kfunc", "no_kfunc"]);
  assert.deepEqual(named(old, "unknown"), ["by_version", "bare_ksym"]);
  assert.deepEqual(
    old.problems.filter(({ verdict }) => verdict === "fails").map(({ program, kind }) =>
      `${program} ${kind}`
    ),
    [
      ...[
        "map_type map",
        "helper helper",
        "kfunc kfunc",
        "weak_kfunc kfunc",
        "ksym ksym",
        "fentry attach-target",
      ],
      ...["tracepoint attach-target", "program_type program-type", "release attach-target"],
      ...["in_module kfunc", "in_module core"],
    ],
  );
  assert.deepEqual(named(current, "fails"), ["in_module", "no_kfunc"]);
  assert.deepEqual(named(withModules, "fails"), ["no_kfunc"]);
  assert.deepEqual([old.ok, current.ok], [false, true]);
});

Deno.test("an optional program counts when it is asked for, and a module stands for its kernel", () => {
  const options = { programs: ["in_module"] };
  assert.deepEqual(checkBpf(FEATURES, [NEW, `${FOLDER}/nf_conntrack`], options).targets.map(({ ok }) => ok), [
    false,
    true,
  ]);
});

Deno.test("what the loader needs for the whole object fails it, whichever program is checked", () => {
  const { ok, programs, problems } = checkBpf(FEATURES, [OLD], { programs: ["guarded_helper"] }).targets[0];
  assert.deepEqual([ok, programs[0].verdict], [false, "ok"]);
  assert.deepEqual(problems.map(({ program, kind }) => [program, kind]), [[null, "map"], [null, "kfunc"], [
    null,
    "ksym",
  ]]);
});

Deno.test("BTF without the kernel's enums is noted, not failed", () => {
  const { notes } = checkBpf(FEATURES, [FEATURES], { programs: ["helper"] }).targets[0];
  assert(notes.includes("map types are not checked: the BTF has no enum bpf_map_type"));
  assert(checkBpf(GUARDS, [GUARDS]).ok);
});

Deno.test("a kfunc whose declaration cannot be read is a failure", () => {
  const kernel = new TargetKernel("new", openBtf(NEW), []);
  const { fault } = kernel.statusOf({ name: "vfs_read", kind: "kfunc", isWeak: false, type: null });
  assert.match(fault.cause, /declaration of vfs_read is damaged/);
});

Deno.test("what is known of merged values holds for each of them", () => {
  const number = fc.oneof(fc.bigInt(-3n, 70n), fc.bigInt(0n, 2n ** 64n - 1n)).map(constant);
  const inputs = [
    fc.integer({ min: 0, max: 13 }),
    fc.constantFrom(32, 64),
    fc.constantFrom(0, 1, 8),
    number,
    number,
    number,
  ];
  const property = fc.property(...inputs, (operation, bits, variant, first, second, right) => {
    const merged = merge(first, second, false);
    const exact = calculate(operation, bits, variant, second, right);
    const rough = calculate(operation, bits, variant, merged, right);
    assert.equal(exact.ones & ~rough.unknown, rough.ones);
    assert(
      [undefined, decide(operation, bits, second, right)].includes(decide(operation, bits, merged, right)),
    );
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

Deno.test("objscope bpf check prints the matrix and causes, and exits 1 on a failure", async () => {
  const command = ["bpf", "check", "features.bpf.o", "--btf"];
  const cwd = `${ROOT}/testdata/btf`;
  const failed = await objscope([...command, "old.btf", "kernel"], { cwd });
  assert.equal(failed.code, 1);
  assert.match(failed.stdout, /^PROGRAM +old.btf +kernel\nmap_type +FAILS +ok\n/);
  assert.match(
    failed.stdout,
    /helper fails on old.btf, instruction 5:\n {2}the kernel has no helper bpf_loop\n.*features.bpf.c:31: /,
  );
  const passed = await objscope([...command, "kernel", "--json"], { cwd });
  assert.equal(passed.code, 0);
  const [{ btf, ok, relocations }] = JSON.parse(passed.stdout).targets;
  const { program, kind, access, value, outcome } = relocations.at(-1);
  assert.deepEqual([btf, ok, program, kind, access, value, outcome], [
    ...["kernel", true, "in_module", "byte_off", "struct nf_conn.mark", 16, "resolved"],
  ]);
});
