import assert from "node:assert/strict";
import { encodeBpf } from "../../support/bpf.ts";
import { fixture, objscope, objscopeOutput, ROOT, temporaryDirectory } from "../../support/run.ts";

const TRACE = fixture("bpf/trace.bpf.o");

Deno.test("bpf -d prints each instruction above its bytes", async () => {
  const printed = await objscopeOutput(["bpf", "-d", fixture("bpf/by_hand.o")]);
  assert.deepEqual(printed.split("\n").slice(0, 12), [
    "Disassembly of raw_syscalls:sys_enter:",
    "   0: (b7) r1 = 1",
    "       b7 01 00 00 01 00 00 00",
    "   1: (7b) *(u64 *)(r10 -8) = r1",
    "       7b 1a f8 ff 00 00 00 00",
    "   2: (18) r0 = 0x1122334455667788",
    "       18 00 00 00 88 77 66 55 00 00 00 00 44 33 22 11",
    "   4: (95) exit",
    "       95 00 00 00 00 00 00 00",
    "",
    "Disassembly of func=do_sys_open%return:",
    "untyped:",
  ]);
});

Deno.test("bpf disasm takes names of functions and of sections, and --raw adds no comment", async () => {
  const chosen = await objscopeOutput([
    "bpf",
    "disasm",
    "--linked",
    fixture("bpf/kinds.bpf.o"),
    "tc",
    "other",
  ]);
  assert.deepEqual(chosen.match(/^\w+(?=:$)/gm), [
    "tail",
    "deep",
    "middle",
    "leaf",
    "each",
    "other",
    "later",
    "expired",
    "other",
  ]);
  using directory = temporaryDirectory();
  Deno.writeFileSync(`${directory.path}/raw`, encodeBpf([[0x05], [0x95]]));
  assert.equal(
    await objscopeOutput(["bpf", "disasm", "--raw", `${directory.path}/raw`]),
    "0: (05) goto pc+0\n1: (95) exit\n",
  );
});

Deno.test("bpf list prints tables, or JSON", async () => {
  const text = await objscopeOutput(["bpf", "list", TRACE]);
  assert.match(text, /^on_enter +tracepoint +raw_syscalls\/sys_enter +\d+ +\S+ +hash_name$/m);
  assert.match(text, /^counts +hash +4 \(__u32\) +8 \(__u64\) +1024$/m);
  assert.match(text, /^threshold +\.data +0 +4 +volatile int +-3$/m);
  const { license, byteOrder, programs, maps, globals } = JSON.parse(
    await objscopeOutput(["bpf", "list", "--json", TRACE]),
  );
  assert.deepEqual([license, byteOrder], ["Dual MIT/GPL", "little"]);
  assert.partialDeepStrictEqual(programs[2], {
    name: "on_exit",
    section: "kretprobe/do_exit",
    type: "kprobe",
    instructionCount: 47,
  });
  assert.partialDeepStrictEqual(maps[0], {
    name: "counts",
    type: "hash",
    keySize: 4,
    valueSize: 8,
    maxEntries: 1024,
  });
  assert.partialDeepStrictEqual(globals[0], {
    name: "only_pid",
    section: ".rodata",
    offset: 0,
    size: 4,
    value: 42,
  });
});

Deno.test("bpf needs leads with the verdicts", async () => {
  const text = await objscopeOutput(["bpf", "needs", fixture("bpf/kinds.bpf.o")]);
  assert.match(
    text,
    /^Minimum kernel +6\.4, for BPF_F_LINK\n.*\nLicense +Proprietary: not GPL-compatible.*\nStack +560 of 512 bytes: over/,
  );
});

Deno.test("bpf cfg prints tables, and made the picture in the manual", async () => {
  assert.match(await objscopeOutput(["bpf", "cfg", TRACE, "hash_name"]), /^hash_name: 4 blocks, 1 loop\n/);
  using directory = temporaryDirectory();
  await objscopeOutput([
    "bpf",
    "cfg",
    "--linked",
    "--source",
    "-o",
    `${directory.path}/cfg.svg`,
    TRACE,
    "on_enter",
  ]);
  const labels = (path) => Deno.readTextFileSync(path).match(/[^>]+(?=<\/text>)/g);
  assert.deepEqual(labels(`${directory.path}/cfg.svg`), labels(`${ROOT}/docs/images/cfg.svg`));
});

Deno.test("a file that is no BPF object gets one line with its name and the cause", async () => {
  using directory = temporaryDirectory();
  const object = Deno.readFileSync(TRACE);
  const cases = [
    ["missing", null, /no such file/],
    [".", null, /is a directory/],
    ["empty", new Uint8Array(), /empty/],
    ["text", new TextEncoder().encode("hello ".repeat(20)), /not an ELF file/],
    ["cut", object.subarray(0, 1000), /truncated/],
    ["x86", object.with(0x12, 62), /not a BPF object: its machine is EM_X86_64/],
    ["odd", new Uint8Array(12), /12 bytes are not a whole number/, "--raw"],
  ];
  await Promise.all(cases.map(async ([name, bytes, cause, ...flags]) => {
    const path = `${directory.path}/${name}`;
    if (bytes) Deno.writeFileSync(path, bytes);
    const { code, stdout, stderr } = await objscope(["bpf", "-d", ...flags, path]);
    assert.deepEqual([code, stdout, stderr.split("\n").length], [1, "", 2], name);
    assert(stderr.startsWith(`objscope: ${path}: `), stderr);
    assert.match(stderr, cause);
  }));
});

Deno.test("bpf check says that a second object is not checked", async () => {
  const { stderr } = await objscope(["bpf", "check", fixture("bpf/trace.bpf.o"), fixture("bpf/kinds.bpf.o")]);
  assert.match(stderr, /kinds.bpf.o was taken as a kernel's BTF, and was not checked/);
});
