import assert from "node:assert/strict";
import { resolveCore } from "../../../lib/bpf/co_re/resolve.ts";
import { patchCore } from "../../../lib/bpf/co_re/patch.ts";
import { essentialName } from "../../../lib/bpf/co_re/types.ts";
import { openBpf } from "../../../lib/open/bpf/object.ts";
import { checkBpf } from "../../../lib/open/bpf/check.ts";
import { openBtf } from "../../../lib/open/btf.ts";
import { fixture } from "../../support/run.ts";
import { libbpfPatches, ourPatches } from "../libbpf_log.ts";

const OBJECT = openBpf(fixture("btf/core.bpf.o"));
const NEW = fixture("btf/kernel/vmlinux");
const OLD = fixture("btf/old.btf");

function patched(name, kernel) {
  const results = resolveCore(OBJECT.btf, openBtf(kernel));
  const program = OBJECT.program(name);
  const bytes = program.bytes();
  for (const { instruction, record } of program.coreRelocations()) {
    patchCore(bytes, instruction * 8, "little", results.get(record));
  }
  return (instruction) => [...bytes.subarray(instruction * 8, instruction * 8 + 8)];
}

Deno.test("every kind of relocation gets libbpf's value", () => {
  for (const [kernel, log] of [[NEW, "core-new.txt"], [OLD, "core-old.txt"]]) {
    const expected = libbpfPatches(Deno.readTextFileSync(fixture(`btf/${log}`)));
    assert(expected.size > 75);
    assert.deepEqual(ourPatches(OBJECT, checkBpf(OBJECT, [kernel]).targets[0]), expected);
  }
});

Deno.test("namesakes that disagree are ambiguous, as libbpf says", () => {
  assert.match(Deno.readTextFileSync(fixture("btf/core-ambiguous.txt")), /'twins'.*ambiguity/);
  const [target] = checkBpf(fixture("btf/core-ambiguous.bpf.o"), [OLD], { programs: ["twins"] }).targets;
  assert.deepEqual([target.ok, target.relocations[0].outcome], [false, "ambiguous"]);
});

Deno.test("a missing enum value poisons both halves of its load", () => {
  const instruction = patched("values", OLD);
  const poison = [0x85, 0, 0, 0, 0x10, 0x23, 0xad, 0x0b];
  assert.deepEqual([instruction(11), instruction(12)], [poison, poison]);
});

Deno.test("a load follows an unsigned field's size, but not a signed one's", () => {
  // libbpf's log has "mem_sz 4 -> 2" for the old kernel, and poisons `priority` for the new one.
  assert.equal(patched("loads", OLD)(6)[0], 0x69);
  assert.equal(patched("loads", NEW)(6)[0], 0x79);
  const { problems } = checkBpf(OBJECT, [NEW], { programs: ["loads"] }).targets[0];
  assert.match(
    problems[0].cause,
    /priority: the field is 4 bytes in the kernel, but is accessed directly as 2/,
  );
});

Deno.test("big-endian shifts bring a bitfield down", () => {
  const kernel = openBtf(fixture("btf/big.btf"));
  const { relocations } = checkBpf(fixture("btf/core-big.bpf.o"), [kernel]).targets[0];
  const bytes = kernel.type("task_struct").encode({ unused: 2 ** 37 - 1, frozen: 1, depth: -11 });
  const ask = (kind) =>
    relocations.find((each) => each.access.endsWith(".depth") && each.kind === kind).value;
  const loaded = bytes.subarray(ask("byte_off"), ask("byte_off") + ask("byte_sz"))
    .reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  assert.equal(BigInt.asIntN(64, loaded << BigInt(ask("lshift_u64"))) >> BigInt(ask("rshift_u64")), -11n);
});

Deno.test("causes name what is missing, renamed or of another type", () => {
  const causes = checkBpf(OBJECT, [NEW]).targets[0].problems.map(({ cause }) => cause).join("\n");
  assert.match(causes, /struct task_struct has no member state \(it has __state\)/);
  assert.match(causes, /task_struct.owner is long in the kernel, but int \* in the object/);
});

Deno.test("a flavour starts at the last three underscores between other characters", () => {
  const names = ["a___b", "a___b___c", "a____b", "___a", "a___", "a___b___"];
  assert.deepEqual(names.map(essentialName), ["a", "a___b", "a____b", "___a", "a___", "a"]);
});
