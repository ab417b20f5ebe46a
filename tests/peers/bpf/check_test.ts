import assert from "node:assert/strict";
import { sameName } from "../../../lib/bpf/co_re/types.ts";
import { storeOf } from "../../../lib/btf/store.ts";
import { openBpf } from "../../../lib/open/bpf/object.ts";
import { checkBpf } from "../../../lib/open/bpf/check.ts";
import { openBtf } from "../../../lib/open/btf.ts";
import { libbpfPatches, ourPatches } from "../../bpf/libbpf_log.ts";
import { testWith, VMLINUX } from "../../support/needs.ts";
import { seededRandom } from "../../support/random.ts";
import { fixture, output, run, temporaryDirectory } from "../../support/run.ts";

const RUNNING = "/sys/kernel/btf/vmlinux";
const LIBBPF = ["gcc", "/usr/include/bpf/libbpf.h"];
const CILIUM = "/usr/share/gocode/src/github.com/cilium/ebpf/btf/testdata";

async function buildOracle(directory) {
  await output(["gcc", fixture("btf/libbpf.c"), "-lbpf", "-o", `${directory}/libbpf`]);
  return `${directory}/libbpf`;
}

async function assertSamePatches(oracle, path, kernel, least) {
  const expected = libbpfPatches((await run([oracle, path, kernel])).stdout);
  const object = openBpf(path);
  assert(expected.size >= least, `libbpf patched ${expected.size} instructions`);
  const ours = ourPatches(object, checkBpf(object, [kernel]).targets[0]);
  const places = [...new Set([...expected.keys(), ...ours.keys()])];
  assert.deepEqual(places.filter((place) => ours.get(place) !== expected.get(place)).slice(0, 5), []);
}

/** C that asks every question about a member. */
function questionsOf(path, { type, bitSize, offset }, depth) {
  const { kind, length, name, size } = type.resolved;
  const isNumber = ["int", "enum", "enum64"].includes(kind) && size <= 8;
  // clang refuses to describe a bitfield that is wider than its packed struct's alignment.
  const kinds = isNumber && (bitSize ?? 0) <= 1 ? [0, 1, 2, 3, 4, 5] : bitSize ? [2] : [0, 2];
  return [
    ...kinds.map((each) => `__builtin_preserve_field_info(${path}, ${each})`),
    ...(isNumber || kind === "ptr") && !bitSize && offset < 4096 ? [`(long)${path}`] : [],
    ...kind === "array" && length > 1 ? [`__builtin_preserve_field_info(${path}[${length - 1}], 0)`] : [],
    ...depth === 0 && name
      ? membersOf(type).slice(0, 2).flatMap((each) => questionsOf(`${path}.${each.name}`, each, 1))
      : [],
  ];
}

function membersOf(type) {
  return type.members().flatMap((member) => member.name ? [member] : membersOf(member.type));
}

/** One program for each of some types that no kernel has two of, since one ambiguity ends libbpf's log. */
function sampleSource(btf, kernels, count) {
  const random = seededRandom(1);
  const header = btf.format("c");
  const isRenamed = ({ name }) => header.includes(`\t${name}___`);
  const isSingle = ({ name, kind }) =>
    name &&
    kernels.every((kernel) =>
      storeOf(kernel).near(name, kind).filter((type) => sameName({ name }, type)).length <= 1
    );
  const pick = (kind, amount) => {
    const all = btf.types(kind).filter(isSingle);
    return Array.from({ length: amount }, () => all[random(all.length)]);
  };
  const typeQuestions = (text) => [
    ...[0, 1, 2].map((kind) => `__builtin_preserve_type_info(*(${text} *)0, ${kind})`),
    `__builtin_btf_type_id(*(${text} *)0, 1)`,
  ];
  const structs = [btf.type("task_struct"), btf.type("sk_buff"), ...pick("struct", count)].filter((
    { size },
  ) => size < 16384);
  const programs = [
    ...structs.map((
      type,
    ) => [type, [
      ...typeQuestions(type),
      ...membersOf(type).flatMap((each) => questionsOf(`p->${each.name}`, each, 0)),
    ]]),
    ...pick("typedef", count / 4).filter(({ size }) => size).map((
      type,
    ) => ["void", typeQuestions(type.name)]),
    ...[...pick("enum", count / 4), ...pick("enum64", 2)].filter((type) => type.enumerators().length > 0).map(
      (type) => ["void", [
        ...typeQuestions(type),
        ...type.enumerators().slice(-3).filter((each) => !isRenamed(each)).flatMap(({ name }) =>
          [0, 1].map((kind) => `__builtin_preserve_enum_value(*(${type} *)${name}, ${kind})`)
        ),
      ]],
    ),
  ];
  const text = ([type, questions], index) =>
    `__attribute__((section("raw_tp"))) int p${index}(${type} *p) {\n${
      questions.map((each) => `sink = ${each};\n`).join("")
    }return 0; }\n`;
  return `${header}volatile long sink;\n${programs.map(text).join("")}`;
}

testWith([...LIBBPF, "clang-19", RUNNING, VMLINUX], "CO-RE on real kernels equals libbpf's", async () => {
  using directory = temporaryDirectory();
  const oracle = await buildOracle(directory.path);
  const kernels = [openBtf(VMLINUX), openBtf(RUNNING)];
  const path = `${directory.path}/sample.o`;
  const input = sampleSource(kernels[0], kernels, 60);
  await output(["clang-19", "-target", "bpf", "-O2", "-g", "-w", "-xc", "-c", "-", "-o", path], { input });
  for (const kernel of [VMLINUX, RUNNING]) await assertSamePatches(oracle, path, kernel, 2000);
});

testWith([...LIBBPF, CILIUM], "CO-RE in cilium/ebpf's objects equals libbpf's", async () => {
  using directory = temporaryDirectory();
  const oracle = await buildOracle(directory.path);
  await assertSamePatches(oracle, `${CILIUM}/relocs_read-el.elf`, `${CILIUM}/relocs_read_tgt-el.elf`, 20);
});

testWith(
  [...LIBBPF, "root", RUNNING],
  "the verifier agrees with each verdict on guarded accesses",
  async () => {
    using directory = temporaryDirectory();
    const path = fixture("btf/guards.bpf.o");
    const loaded = (await output([await buildOracle(directory.path), path])).trim().split("\n");
    const ours = checkBpf(path, [RUNNING]).targets[0].programs.map(({ name, verdict }) =>
      `${name} ${verdict}`
    );
    const isDecided = (line) => !line.startsWith("unknown");
    assert.deepEqual(ours.filter(isDecided), loaded.filter(isDecided));
  },
);
