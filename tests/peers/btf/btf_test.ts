import assert from "node:assert/strict";
import { essentialName } from "../../../lib/bpf/co_re/types.ts";
import { innermostType } from "../../../lib/ctype/parts.ts";
import { openBtf } from "../../../lib/open/btf.ts";
import { CORPUS, KERNEL_RELEASE, KERNEL_ROOT, testWith, VMLINUX } from "../../support/needs.ts";
import { fixture, objscopeOutput, output, temporaryDirectory } from "../../support/run.ts";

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
      !name || !innermostType(type).name ? shapeOf(innermostType(type)) : ""
    }`;
  return members.length === 0 && !type.name ? "" : `{${type.size} ${members.map(text)}}`;
}

function shapesOf(types) {
  return new Set(types.map((type) => `${essentialName(type.name)} ${shapeOf(type)}`));
}

function taggedTypes(btf) {
  const kinds = ["struct", "union", "enum", "enum64"];
  return [btf.base, btf].flatMap((each) => kinds.flatMap((kind) => each?.types(kind) ?? []))
    .filter((type) => type.name && (!type.kind.startsWith("enum") || type.enumerators().length > 0));
}

const CLANG = ["clang-19", "-target", "bpf", "-Wall", "-Werror", "-xc", "-"];

/** clang describes what it made of each type in BTF of its own, bitfields too. That is slow for many types. */
async function assertLayoutsComeBack(btf, types) {
  using directory = temporaryDirectory();
  const header = btf.format("c", types);
  const tags = header.matchAll(/^((?:struct|union|enum) \w+) \{$/gm);
  const uses = [...tags].map(([, tag], index) => `${tag} *use_${index};\n`);
  const object = `${directory.path}/header.o`;
  await output([...CLANG, "-g", "-c", "-o", object], { input: header + uses.join("") });
  assert(types.length > 5);
  assert.deepEqual([...shapesOf(types).difference(shapesOf(taggedTypes(openBtf(object))))].slice(0, 3), []);
}

/** The whole header compiles, with the size and offsets of each type whose name is its own. */
async function assertHeaderHolds(path, base) {
  const btf = openBtf(path, { base });
  const types = taggedTypes(btf);
  const claims = [...Map.groupBy(types, ({ name }) => name).values()].filter((alike) => alike.length === 1)
    .map(([type]) => {
      const offsets = type.members().filter(({ name, bitSize }) => name && !bitSize)
        .map(({ name, offset }) => ` && __builtin_offsetof(${type}, ${name}) == ${offset}`);
      return `_Static_assert(sizeof(${type}) == ${type.size}${offsets.join("")}, "");\n`;
    });
  await output([...CLANG, "-fsyntax-only"], { input: btf.format("c") + claims.join("") });
  const withBitfields = types.filter((type) => type.members().some(({ bitSize }) => bitSize));
  await assertLayoutsComeBack(btf, withBitfields.filter((_, index) => index % 4 === 0));
}

testWith(["clang-19"], "awkward layouts come back from the header", async () => {
  const btf = openBtf(fixture("btf/types.o"));
  await assertLayoutsComeBack(btf, taggedTypes(btf));
});

testWith(
  ["clang-19", RUNNING],
  "the running kernel's header has its layouts",
  () => assertHeaderHolds(RUNNING),
);

testWith(
  ["clang-19", VMLINUX],
  "the header of Debian's kernel with a module has their layouts",
  () => assertHeaderHolds(MODULE, VMLINUX),
);
