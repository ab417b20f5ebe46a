import assert from "node:assert/strict";
import { bareBpfObject, bpfFixture } from "../../support/bpf.ts";

const EXIT = [0x95];
const call = (distance) => [0x85, 0, 1, 0, distance];
const store = (offset) => [0x7b, 10, 1, offset];
const find = (needs, name) => needs.requirements.find((each) => each.name === name);

Deno.test("the minimum kernel is that of the newest requirement", () => {
  const needs = bpfFixture("trace.bpf.o").needs();
  assert.deepEqual([needs.minimumKernel, needs.instructionSet, needs.licenseConflicts], ["5.8", "v1", []]);
  const versions = {
    tracepoint: "4.7",
    hash: "3.19",
    ringbuf: "5.8",
    bpf_probe_read_kernel: "5.5",
    "bounded loops": "5.3",
  };
  for (const [name, since] of Object.entries(versions)) assert.equal(find(needs, name).since, since, name);
  assert.deepEqual(find(needs, "bounded loops").usedBy, ["hash_name"]);
  const newest = bpfFixture("v4.bpf.o").needs();
  assert.deepEqual([newest.minimumKernel, newest.instructionSet], ["6.9", "v4"]);
});

Deno.test("an instruction raises the level and the minimum only if old kernels lack it", () => {
  const cases = [
    [[0x04, 1], "v1", "3.19"],
    [[0xdb, 10, 1, -8, 0], "v1", "3.19"],
    [[0xa5, 1], "v2", "4.14"],
    [[0x16, 1], "v3", "5.1"],
    [[0xdb, 10, 1, -8, 1], "v3", "5.12"],
    [[0x91, 1, 1], "v4", "6.6"],
    [[0xdb, 1, 1, 0, 0x100], "v4", "6.15"],
  ];
  for (const [row, ...expected] of cases) {
    const { instructionSet, minimumKernel } = bareBpfObject([row, EXIT]).needs();
    assert.deepEqual([instructionSet, minimumKernel], expected, `${row}`);
  }
  assert.equal(bareBpfObject(Array(4096).fill(EXIT)).needs().minimumKernel, "3.19");
  assert.equal(bareBpfObject(Array(4097).fill(EXIT)).needs().minimumKernel, "5.2");
});

Deno.test("what no known kernel has is listed without a version", () => {
  const undated = (name) =>
    bpfFixture(name).needs().requirements.filter(({ since }) => !since).map(({ name }) => name);
  assert.deepEqual(undated("by_hand.o"), ["the type of section mystery", "callx and unknown opcodes"]);
});

Deno.test("a weak kfunc raises no minimum, and another license is refused what is GPL-only", () => {
  const needs = bpfFixture("kinds.bpf.o").needs();
  const { since, isOptional } = find(needs, "bpf_preempt_disable");
  assert.deepEqual([since, isOptional, needs.minimumKernel], ["6.10", true, "6.4"]);
  assert.deepEqual(needs.licenseConflicts.toSorted(), [
    "bpf_preempt_disable",
    "bpf_rcu_read_lock",
    "bpf_timer_set_callback",
    "bpf_trace_printk",
    "struct_ops",
  ]);
});

Deno.test("frames add up along a call chain, but a timer's callback starts its own", () => {
  const { functions, chains } = bpfFixture("kinds.bpf.o").needs().stack;
  const frames = Object.fromEntries(functions.map(({ name, bytes }) => [name, bytes]));
  assert.deepEqual([frames.deep, frames.middle, frames.leaf, frames.expired, frames.tail], [
    240,
    104,
    200,
    400,
    0,
  ]);
  const chain = (name) => chains.find(({ functions }) => functions[0] === name);
  assert.deepEqual(chain("deep"), {
    functions: ["deep", "middle", "leaf"],
    bytes: 240 + 112 + 208,
    bytesOnOlderKernels: 256 + 128 + 224,
    isRecursive: false,
  });
  assert.deepEqual([chain("later").functions, chain("expired").bytes], [["later"], 400]);
});

Deno.test("a pointer into the frame counts when it is handed on, also from an earlier block", () => {
  const rows = [
    [0xbf, 6, 10],
    [0x15, 1, 0, 3],
    [0xbf, 1, 6],
    [0x07, 1, 0, 0, -96],
    [0x85, 0, 0, 0, 16],
    store(-8),
    EXIT,
  ];
  assert.equal(bareBpfObject(rows).needs().stack.functions[0].bytes, 96);
});

Deno.test("recursion is reported, and long or doubling call chains are followed once", () => {
  const { chains } = bpfFixture("by_hand.o").needs().stack;
  assert.deepEqual(chains.filter(({ isRecursive }) => isRecursive).map(({ functions }) => functions), [[
    "untyped",
    "again",
  ]]);
  const links = Array.from({ length: 12_000 }, () => [store(-8), call(2), call(1), EXIT]);
  const object = bareBpfObject([...links.flat(), EXIT]);
  assert.equal(object.needs().stack.chains[0].bytes, 12_000 * 16);
  assert.equal(object.entryPoints()[0].linked().instructionCount, 48_001);
});
