import assert from "node:assert/strict";
import { openElf, openKernel } from "../../../lib/mod.ts";
import { elfBytes } from "../../support/elf_bytes.ts";
import { refusal } from "../../support/errors.ts";
import { fixture, objscope, objscopeOutput, temporaryDirectory } from "../../support/run.ts";
import { lineMarks } from "../support.ts";

const lineOf = lineMarks("kernel/kernel.c");
const [VMLINUX, MODULE, SYSTEM_MAP] = ["vmlinux", "demo-mod.ko", "System.map"].map((name) =>
  fixture(`space/kernel/${name}`)
);
const SLIDE = 0x2e00000n;
// From System.map.
const START_KERNEL = 0xffffffff81000070n;
const BASE = 0xffffffffc0400000n;
const BPF = "bpf_prog_6deef7357e7b4530_on_enter";

const kallsyms = (move) =>
  Deno.readTextFileSync(SYSTEM_MAP).replace(
    /^\w+/gm,
    (at) => move(BigInt(`0x${at}`)).toString(16).padStart(16, "0"),
  );
const RUNNING = kallsyms((address) => address + SLIDE) + `ffffffffc0400000 t demo_read\t[demo_mod]
ffffffffc0400020 t demo_fail\t[demo_mod]
ffffffffc0500000 t other_open\t[other]
ffffffffc0600010 t ${BPF}\t[bpf]
ffffffffc0600090 t bpf_trampoline_42\t[bpf]
`;
const notesOf = (path) => openElf(path).sectionData(".note.gnu.build-id");

/** The tree of a machine that runs the fixture kernel. A file given as null is left out. */
function machine(changes = {}) {
  const directory = temporaryDirectory();
  const files = {
    "proc/kallsyms": RUNNING,
    "proc/modules":
      "demo_mod 16384 0 - Live 0xffffffffc0400000\nother 16384 0 - Live 0xffffffffc0500000 (OE)\n",
    "proc/sys/kernel/osrelease": "6.1.0-test\n",
    "sys/kernel/notes": notesOf(VMLINUX),
    "sys/module/demo_mod/notes/.note.gnu.build-id": notesOf(MODULE),
    "boot/vmlinux-6.1.0-test": Deno.readFileSync(VMLINUX),
    "lib/modules/6.1.0-test/extra/demo-mod.ko": Deno.readFileSync(MODULE),
    ...changes,
  };
  for (const [path, content] of Object.entries(files).filter(([, content]) => content !== null)) {
    Deno.mkdirSync(`${directory.path}/${path}`.replace(/[^/]*$/, ""), { recursive: true });
    Deno.writeFileSync(
      `${directory.path}/${path}`,
      typeof content === "string" ? new TextEncoder().encode(content) : content,
    );
  }
  return directory;
}

const summary = (
  { dso, symbol, offset, frames, trust },
) => [dso, symbol?.name, offset, frames.at(-1)?.line, trust];

Deno.test("vmlinux is placed by the slide that kallsyms shows, with modules and BPF programs", () => {
  using root = machine();
  const kernel = openKernel({ root: root.path });
  const addresses = [
    START_KERNEL + SLIDE + 6n,
    BASE + 6n,
    BASE + 0x26n,
    0xffffffffc0500004n,
    0xffffffffc0600020n,
  ];
  assert.deepEqual(kernel.symbolizeMany(addresses).map(summary), [
    ["[kernel.kallsyms]", "start_kernel", 6, lineOf("start_kernel"), "verified"],
    ["[demo_mod]", "demo_read", 6, lineOf("demo_read"), "verified"],
    ["[demo_mod]", "demo_fail", 6, lineOf("demo_fail"), "verified"],
    ["[other]", "other_open", 4, undefined, "verified"],
    [BPF, BPF, 16, undefined, "verified"],
  ]);
  assert.equal(kernel.symbolize(START_KERNEL).reason, "unmapped");
  assert.equal(kernel.mappings()[0].bias, SLIDE);
  const buildIds = [VMLINUX, MODULE].map((path) => openElf(path).buildId);
  assert.deepEqual(kernel.mappings().map(({ buildId }) => buildId), [...buildIds, null, null, null]);
  const found = (name) => kernel.findSymbols(name).map(({ address }) => address);
  assert.deepEqual(
    ["vmlinux!start_kernel", "start_kernel", "demo_fail", "demo-mod.ko!demo_*", "other!*", "*_on_enter"].map(
      found,
    ),
    [
      [START_KERNEL + SLIDE],
      [START_KERNEL + SLIDE],
      [BASE + 0x20n],
      [BASE, BASE + 0x20n],
      [0xffffffffc0500000n],
      [0xffffffffc0600010n],
    ],
  );
  assert.deepEqual(kernel.warnings, []);
});

Deno.test("/sys/module places a module's sections, but not its freed .init", () => {
  const sections = "sys/module/demo_mod/sections";
  using root = machine({
    "proc/kallsyms": kallsyms((address) => address),
    [`${sections}/.text`]: "0xffffffffc0400100\n",
    [`${sections}/.text.unlikely`]: "0xffffffffc0400000\n",
    [`${sections}/.init.text`]: "0xffffffffc0401000\n",
  });
  const kernel = openKernel({ root: root.path });
  assert.deepEqual([0n, 0x100n, 0x1000n].map((at) => kernel.symbolize(BASE + at).symbol?.name), [
    "demo_fail",
    "demo_read",
    undefined,
  ]);
});

Deno.test("a module of another build gives way to kallsyms", () => {
  using root = machine({ "sys/module/demo_mod/notes/.note.gnu.build-id": notesOf(VMLINUX) });
  assert.deepEqual(summary(openKernel({ root: root.path }).symbolize(BASE + 6n)), [
    "[demo_mod]",
    "demo_read",
    6,
    undefined,
    "verified",
  ]);
});

Deno.test("kallsyms alone names a guest's kernel, and kcore gives its memory", () => {
  const kcore = elfBytes({
    type: 4,
    segments: [{ address: START_KERNEL + SLIDE, data: Uint8Array.of(1, 2, 3) }],
  });
  using root = machine({ "boot/vmlinux-6.1.0-test": null, "proc/kcore": kcore });
  const kernel = openKernel({ root: root.path, guest: true });
  const { dso, symbol } = kernel.symbolize(START_KERNEL + SLIDE + 6n);
  assert.deepEqual([dso, symbol.name, kernel.mappings()[0].type], [
    "[guest.kernel.kallsyms]",
    "start_kernel",
    "guest-kcore",
  ]);
  assert.deepEqual([...kernel.readAddress(symbol.address + 1n, 2)], [2, 3]);
});

Deno.test("addresses hidden by kptr_restrict are explained, and a given slide makes up for them", () => {
  const hidden = {
    "proc/kallsyms": kallsyms(() => 0n),
    "proc/modules": "demo_mod 16384 0 - Live 0x0000000000000000\n",
  };
  for (const changes of [hidden, { ...hidden, "boot/vmlinux-6.1.0-test": null }]) {
    using root = machine(changes);
    const kernel = openKernel({ root: root.path });
    for (const address of [0n, START_KERNEL]) {
      assert.equal(kernel.symbolize(address).reason, "restricted-kallsyms");
    }
    assert.deepEqual([kernel.findSymbols("start_kernel"), kernel.mappings()], [[], []]);
    assert.match(kernel.warnings.join(), /kptr_restrict/);
  }
  using root = machine(hidden);
  assert.equal(
    openKernel({ root: root.path, slide: SLIDE }).findSymbol("start_kernel").address,
    START_KERNEL + SLIDE,
  );
});

Deno.test("a given vmlinux is checked against a given kallsyms", () => {
  using directory = machine({ "other": RUNNING.replace(/^(\w+)0 t name_show/gm, "$18 t name_show") });
  const open = (name) => openKernel({ vmlinux: VMLINUX, kallsyms: `${directory.path}/${name}` });
  assert.equal(open("proc/kallsyms").symbolize(START_KERNEL + SLIDE + 6n).frames[0].line, lineOf("check"));
  const other = open("other");
  assert.deepEqual(other.symbolize(START_KERNEL + SLIDE + 6n).frames, []);
  assert.match(other.warnings.join(), /vmlinux is not the kernel of .*other/);
  assert.throws(() => open("absent"), refusal("not-found", /absent/));
});

Deno.test("--kernel takes System.map, a slide and modules' addresses", async () => {
  const slid = (START_KERNEL + SLIDE).toString(16);
  const [byMap, byFile, unslid] = await Promise.all([
    objscopeOutput(["symbolize", "--kernel", "--kallsyms", SYSTEM_MAP, "--slide", "2e00000", slid]),
    objscopeOutput([
      "lookup",
      "--kernel",
      "--vmlinux",
      VMLINUX,
      "--slide",
      "0",
      "--module",
      `${MODULE}=0xffffffffc0400000`,
      "demo_mod!demo_fail",
    ]),
    objscope(["symbolize", "--kernel", "--vmlinux", VMLINUX, START_KERNEL.toString(16)]),
  ]);
  assert.match(byMap, /start_kernel\+0x0/);
  assert.match(byFile, /0xffffffffc0400020 +0xffffffffc0400037 /);
  assert.match(unslid.stdout, /start_kernel\+0x0 .*unverified/);
  assert.match(unslid.stderr, /taken not to have moved/);
});
