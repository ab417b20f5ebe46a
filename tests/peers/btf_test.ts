import assert from "node:assert/strict";
import { essentialName } from "../../lib/bpf/core_types.ts";
import { openBtf } from "../../lib/open/btf.ts";
import { CORPUS, KERNEL_RELEASE, KERNEL_ROOT, testWith, VMLINUX } from "../support/needs.ts";
import { fixture, objscopeOutput, output, temporaryDirectory } from "../support/run.ts";

const RUNNING = "/sys/kernel/btf/vmlinux";
const CILIUM = `${CORPUS}/bpf/cilium-ebpf/btf/testdata`;
const MODULE = `${KERNEL_ROOT}/usr/lib/debug/lib/modules/${KERNEL_RELEASE}/kernel/net/key/af_key.ko`;

async function assertSameRaw(path, base) {
  const ours = await objscopeOutput(["btf", path, "--format", "raw", ...base ? ["--base", base] : []]);
  const theirs = await output(["bpftool", "btf", "dump", "file", path, ...base ? ["--base-btf", base] : []]);
  assert(ours.length > 1000 && ours === theirs, `${path} differs from bpftool's text`);
}

testWith(["bpftool", RUNNING], "the running kernel's raw text is bpftool's", () => assertSameRaw(RUNNING));

testWith(
  ["bpftool", VMLINUX, CILIUM],
  "the raw text of Debian's kernel and of modules is bpftool's",
  async () => {
    await assertSameRaw(VMLINUX);
    await assertSameRaw(MODULE, VMLINUX);
    await assertSameRaw(`${CILIUM}/btf_testmod.btf`, `${CILIUM}/btf_testmod.btf.base`);
  },
);

/** A struct's size, and each member's place and size, those of anonymous types included. */
function shapeOf(type) {
  const members = type.members().filter(({ name, type }) =>
    name ? !name.startsWith("__padding_") : type.members().length > 0
  );
  const text = ({ name, type, bitOffset, bitSize, size }) =>
    `${name}@${bitOffset}+${bitSize ?? size * 8}${
      !name || !type.innermost.name ? shapeOf(type.innermost) : ""
    }`;
  return members.length === 0 && !type.name ? "" : `{${type.size} ${members.map(text)}}`;
}

function shapesOf(btf) {
  const types = [btf.base, btf].flatMap((each) =>
    ["struct", "union", "enum", "enum64"].flatMap((kind) => each?.types(kind) ?? [])
  );
  return new Set(
    types.filter((type) => type.name && (!type.kind.startsWith("enum") || type.enumerators().length > 0))
      .map((type) => `${essentialName(type.name)} ${shapeOf(type)}`),
  );
}

/** clang compiles the header, and describes what it made of each type in BTF of its own. */
async function assertHeaderHolds(path, base) {
  using directory = temporaryDirectory();
  const btf = openBtf(path, { base });
  const header = btf.format("c");
  const uses = [...header.matchAll(/^(\w+ \w+) \{$/gm)].filter(([, tag]) => !tag.startsWith("typedef"))
    .map(([, tag], index) => `${tag} *use_${index};\n`);
  const object = `${directory.path}/header.o`;
  await output(["clang-19", "-target", "bpf", "-g", "-Wall", "-Werror", "-xc", "-c", "-", "-o", object], {
    input: header + uses.join(""),
  });
  const expected = shapesOf(btf);
  assert(expected.size > 5);
  assert.deepEqual([...expected.difference(shapesOf(openBtf(object)))].slice(0, 3), []);
}

testWith(
  ["clang-19"],
  "awkward layouts come back from the header",
  () => assertHeaderHolds(fixture("btf/types.o")),
);

testWith(
  ["clang-19", RUNNING],
  "the running kernel's header has its layouts",
  () => assertHeaderHolds(RUNNING),
);

testWith(
  ["clang-19", VMLINUX, CILIUM],
  "the headers of Debian's and of an old kernel have their layouts",
  async () => {
    await assertHeaderHolds(MODULE, VMLINUX);
    await assertHeaderHolds(`${CILIUM}/vmlinux.btf.gz`);
  },
);
