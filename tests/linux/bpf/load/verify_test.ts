import assert from "node:assert/strict";
import { readRejection, readStatistics } from "../../../../lib/linux/bpf/load/verifier_log.ts";
import { kernelBtf } from "../../../../lib/linux/bpf/load/object_btf.ts";
import { bpf } from "../../../../lib/linux/sys/bpf_call.ts";
import { Descriptor } from "../../../../lib/linux/sys/libc.ts";
import { loadBpf, openBpf, openBtf, verifyBpf } from "../../../../lib/mod.ts";
import { refusal } from "../../../support/errors.ts";
import { testWith } from "../../../support/needs.ts";
import { fixture, OBJSCOPE, objscope, run } from "../../../support/run.ts";
import { KERNEL, lineWith, live } from "../support.ts";

const REJECTED = live("rejected.bpf.o");
const verdictOn = (program, options) => verifyBpf(REJECTED, { programs: [program], ...options }).programs[0];

testWith(
  KERNEL,
  "an out-of-bounds access is rejected, and the report leads with its source line",
  async () => {
    const { code, stdout } = await objscope(["bpf", "verify", REJECTED, "out_of_bounds", "fine"]);
    const line = lineWith("rejected.bpf.c", "// out of bounds");
    const [place, source, instruction, reason] = stdout.split("\n");
    assert.match(place, new RegExp(`^./rejected.bpf.c:${line}:\\d+: out_of_bounds is rejected, in cell$`));
    assert.equal(source.trim(), "return table->cells[index & mask]; // out of bounds");
    assert.match(instruction, /\d+: \(61\) r0 = \*\(u32 \*\)\(r1 \+0\)/);
    assert.match(reason, /invalid access to map value, value_size=16/);
    assert.match(stdout, /^fine +xdp +accepted +2 +2 /m);
    assert.doesNotMatch(stdout, /R10=fp0/);
    assert.equal(code, 1);
  },
);

testWith(KERNEL, "--log adds the whole log, whose numbers are the report's", async () => {
  const { stdout } = await objscope(["bpf", "verify", "--log", "--json", REJECTED, "out_of_bounds"]);
  const [{ log, instruction, instructionsProcessed, states }] = JSON.parse(stdout).programs;
  assert.ok(log.includes(`\n${instruction.index}: ${instruction.text}`));
  assert.match(log, new RegExp(`processed ${instructionsProcessed} insns .* total_states ${states} `));
  assert.match(verdictOn("fine", { logLevel: 2 }).log, /^1: \(95\) exit/m);
});

testWith(KERNEL, "--set gives the verifier a constant that keeps the access in bounds", async () => {
  const { code, stdout } = await objscope(["bpf", "verify", "--set", "mask=0x3", REJECTED, "out_of_bounds"]);
  assert.match(stdout, /out_of_bounds +xdp +accepted/);
  assert.equal(code, 0);
});

testWith(KERNEL, "each way of being refused has its cause and its line, and hides no other program", () => {
  const { ok, programs } = verifyBpf(REJECTED);
  const expected = {
    unchecked: ["rejected", /invalid access to packet/, "// unchecked packet"],
    endless: ["rejected", /loop/, "// endless"],
    missing_member: ["rejected", /task_struct has no member no_such_member/, "// missing member"],
    missing_kfunc: ["unloadable", /no kfunc no_such_kfunc/, "// missing kfunc"],
    missing_weak_kfunc: ["rejected", /no kfunc no_such_weak_kfunc/, "// missing weak kfunc"],
    untyped: ["unloadable", /nowhere, names no program type/],
    missing_hook: ["unloadable", /no tracepoint no_such_tracepoint/],
  };
  for (const [name, [verdict, reason, comment]] of Object.entries(expected)) {
    const found = programs.find(({ program }) => program === name);
    assert.equal(found.verdict, verdict, name);
    assert.match(found.reason, reason);
    assert.equal(found.source?.line, comment && lineWith("rejected.bpf.c", comment), name);
  }
  assert.equal(ok, false);
  assert.deepEqual(programs.filter(({ reason }) => !reason).map(({ program }) => program), ["fine"]);
  assert.equal(verdictOn("optional").verdict, "accepted");
  assert.equal(verdictOn("untyped", { sections: { untyped: "tc" } }).type, "sched_cls");
  assert.throws(
    () => loadBpf(REJECTED),
    refusal("unsupported", /out_of_bounds was rejected at .\/rejected.bpf.c:11/),
  );
});

testWith(KERNEL, "a struct_ops program is verified as its member of the kernel's struct", () => {
  assert.equal(verifyBpf(live("relocations.bpf.o"), { programs: ["threshold"] }).ok, true);
});

testWith([...KERNEL, "clang-19"], "a C file is compiled first", async () => {
  const { stdout } = await objscope(["bpf", "verify", live("rejected.bpf.c"), "unchecked"]);
  assert.ok(stdout.includes(`rejected.bpf.c:${lineWith("rejected.bpf.c", "// unchecked packet")}:`), stdout);
});

testWith(KERNEL, "the kernel takes the BTF of clang, GCC and Rust, and the form made for old kernels", () => {
  for (
    const path of ["live/relocations.bpf.o", "bpf/kinds.bpf.o", "bpf/legacy-gcc.bpf.o", "bpf/counter-rust.o"]
  ) {
    const object = openBpf(fixture(path));
    for (const isForOldKernel of [false, true]) {
      const btf = kernelBtf(object, object.btf, isForOldKernel);
      const { result } = bpf("loadBtf", { btf, size: btf.length });
      using _loaded = new Descriptor(result);
      assert.ok(result >= 0, path);
    }
  }
});

testWith([...KERNEL, "setpriv"], "without the capabilities, the message says which are needed", async () => {
  const command = [...OBJSCOPE, "bpf", "verify", live("filter.bpf.o")];
  const { code, stderr } = await run(["setpriv", "--bounding-set=-all", "--inh-caps=-all", ...command]);
  assert.match(
    stderr,
    /^objscope: .*unprivileged_bpf_disabled is \d; run as root, or with CAP_BPF, CAP_PERFMON and CAP_NET_ADMIN/,
  );
  assert.equal(code, 1);
});

Deno.test("the BTF for the kernel has each variable placed, no extern, and its ids unchanged", () => {
  const object = openBpf(live("relocations.bpf.o"));
  const btf = openBtf(kernelBtf(object, object.btf, false));
  assert.equal(btf.typeCount, object.btf.typeCount);
  assert.deepEqual(btf.types().filter(({ linkage }) => linkage === "extern"), []);
  const locked = btf.type("datasec .data.locked");
  assert.deepEqual([locked.size, ...locked.variables().map(({ offset }) => offset)], [8, 0, 4]);
  assert.deepEqual([btf.type("func store").linkage, btf.type("func scaled").linkage], ["static", "global"]);
  assert.equal(openBtf(kernelBtf(object, object.btf, true)).types("float").length, 0);
});

Deno.test("a big-endian object and bad options are refused before the kernel is asked", () => {
  const refuses = (options, code, message) =>
    assert.throws(() => verifyBpf(REJECTED, options), refusal(code, message));
  assert.throws(() => verifyBpf(fixture("bpf/trace-big.bpf.o")), refusal("unsupported", /big-endian/));
  refuses({ globals: { musk: 1 } }, "not-found", /no global named musk \(it has mask\)/);
  refuses({ globals: { mask: "4294967296" } }, "usage", /Cannot encode mask: 4294967296 is not within/);
  refuses({ maxEntries: { tables: NaN } }, "usage", /positive/);
  refuses({ sections: { fine: "elsewhere" } }, "usage", /"elsewhere" as a section/);
  refuses({ programs: ["cell"] }, "usage", /subprogram/);
});

Deno.test("the reason and the instruction are found in the logs of other kernels", () => {
  const totals =
    "processed 9 insns (limit 1000000) max_states_per_insn 0 total_states 4 peak_states 3 mark_read 1\n";
  const walk = "; x = 1;\n6: (b7) r0 = 1\n7: R0_w=inv1 R10=fp0\n7: (05) goto pc-2\n";
  const cases = [
    ["unreachable insn 5\n", "unreachable insn 5", 5],
    ["back-edge from insn 3 to 2\n", "back-edge from insn 3 to 2", 3],
    [`${walk}R1 invalid mem access 'inv'\n`, "R1 invalid mem access 'inv'", 7],
    [
      `${walk}infinite loop detected at insn 6\ncur state: R0=1\nold state: R0=1\n`,
      "infinite loop detected at insn 6",
      6,
    ],
    [
      `${walk}combined stack size of 2 calls is 832. Too large\n`,
      "combined stack size of 2 calls is 832. Too large",
    ],
  ];
  for (const [log, reason, instruction] of cases) {
    assert.deepEqual(readRejection(log + totals), { reason, instruction });
  }
  assert.equal(readRejection(totals), undefined);
  assert.deepEqual(readStatistics(walk + totals), {
    instructionsProcessed: 9,
    states: 4,
    peakStates: 3,
    stackDepth: null,
    microseconds: null,
  });
});
