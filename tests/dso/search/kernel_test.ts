import assert from "node:assert/strict";
import { openDso } from "../../../lib/dso/mod.ts";
import { openElf } from "../../../lib/open/elf.ts";
import { elfBytes } from "../../support/elf_bytes.ts";
import { KERNEL_RELEASE, KERNEL_ROOT, testWith, VMLINUX } from "../../support/needs.ts";
import { fixture, objscopeOutput } from "../../support/run.ts";
import { APP_ID, KERNEL_ID, MODULE_ID, splitId, tree, verdicts } from "../tree.ts";

const KERNEL = "[kernel.kallsyms]";
const release = "6.1.0-test";
const KALLSYMS = { text: "ffffffff81000000 T start_kernel\nffffffff81000040 T rest_init\n" };
const NOTES = openElf(fixture("dso/vmlinux")).sectionData(".note.gnu.build-id");
const pathsOf = (dso, root) => dso.debugSearch().attempts.map(({ path }) => path.replace(root.path, ""));

const VMLINUX_PATHS = [
  "/vmlinux",
  "/boot/vmlinux",
  `/boot/vmlinux-${release}`,
  `/usr/lib/debug/boot/vmlinux-${release}`,
  `/lib/modules/${release}/build/vmlinux`,
  `/usr/lib/debug/lib/modules/${release}/vmlinux`,
  `/usr/lib/debug/boot/vmlinux-${release}.debug`,
];
const VDSO_PATHS = ["vdso/vdso.so", "vdso/vdso64.so", "vdso/vdso32.so"].concat(
  ["vdso/vdso.so.dbg", "kernel/vdso/vdso.so.dbg", "entry/vdso/vdso32.so.dbg", "entry/vdso/vdso64.so.dbg"]
    .map((path) => `build/arch/arm64/${path}`),
).map((path) => `/lib/modules/${release}/${path}`);

for (
  const [name, file, type, paths] of [[KERNEL, "vmlinux", "vmlinux", VMLINUX_PATHS], [
    "[vdso]",
    "app-full",
    "vdso",
    VDSO_PATHS,
  ]]
) {
  for (const [index, path] of paths.entries()) {
    Deno.test(`${type}: ${path} is found after the paths before it`, () => {
      using root = tree({ [path]: file });
      const dso = openDso(name, { root: root.path, release, arch: "aarch64" });
      assert.deepEqual([dso.type, pathsOf(dso, root)], [type, paths.slice(0, index + 1)]);
    });
  }
}

Deno.test("under a root with no release, versioned paths are skipped and nothing falls back to this machine", () => {
  using root = tree({});
  const [kernel, vdso] = [KERNEL, "[vdso]"].map((name) => openDso(name, { root: root.path }));
  assert.deepEqual([pathsOf(kernel, root), pathsOf(vdso, root)], [[
    "/vmlinux",
    "/boot/vmlinux",
    "/proc/kallsyms",
  ], []]);
  for (const dso of [kernel, vdso]) assert.deepEqual([dso.type, dso.machine], ["not-found", "EM_NONE"]);
  assert.match(kernel.debugSearch().advice, /give --release/);
  assert.equal(kernel.symbolize("ffffffff81000000").reason, "no-kernel-symbols");
});

Deno.test("a vmlinux is checked by the target's build id, else by its banner", () => {
  using root = tree({ "/vmlinux": "app-full", "/boot/vmlinux": "vmlinux", "/sys/kernel/notes": NOTES });
  const dso = openDso(KERNEL, { root: root.path });
  assert.deepEqual(verdicts(dso, root), [["/vmlinux", "wrong-build-id"], ["/boot/vmlinux", "found"]]);
  assert.deepEqual([dso.trust, dso.machine, dso.byteOrder, dso.buildId], [
    "verified",
    "EM_AARCH64",
    "big",
    KERNEL_ID,
  ]);
  assert.equal(dso.symbolize(0xffff800008000004n).symbol.name, "start_kernel");
  using bare = tree({ "/boot/vmlinux": "vmlinux" });
  assert.deepEqual(verdicts(openDso(KERNEL, { root: bare.path, release: "6.2.0" }), bare), [[
    "/boot/vmlinux",
    "wrong-release",
  ]]);
});

const KCORE = elfBytes({
  type: 4,
  machine: 243,
  segments: [{ address: 0xffffffff81000000n, data: Uint8Array.of(1, 2, 3) }],
});
for (const guest of [false, true]) {
  const prefix = guest ? "guest-" : "";
  Deno.test(`${prefix}vmlinux, ${prefix}kallsyms and ${prefix}kcore`, () => {
    using root = tree({
      "/proc/kallsyms": KALLSYMS,
      "/k/vmlinux": "vmlinux",
      "/copy/kallsyms": KALLSYMS,
      "/copy/kcore": KCORE,
    });
    const open = (options) => openDso(KERNEL, { root: root.path, guest, ...options });
    assert.equal(open({ vmlinux: "/k/vmlinux" }).type, `${prefix}vmlinux`);
    assert.deepEqual([open().type, open().machine, open({ arch: "s390x" }).machine], [
      `${prefix}kallsyms`,
      "EM_NONE",
      "EM_S390",
    ]);
    assert.equal(open().symbolize(0xffffffff8100003fn).symbol.name, "start_kernel");
    const kcore = openDso("/copy/kcore", { root: root.path, guest });
    assert.deepEqual([kcore.type, kcore.machine, [...kcore.readAddress("ffffffff81000001", 2)]], [
      `${prefix}kcore`,
      "EM_RISCV",
      [2, 3],
    ]);
  });
  for (const suffix of ["", ".gz", ".xz", ".zst"]) {
    const type = `${guest ? "guest" : "system-path"}-kmodule${suffix && "-comp"}`;
    Deno.test(`${type}: demo-fs.ko${suffix} is found by name and by path`, () => {
      const path = `/lib/modules/${release}/kernel/fs/demo-fs.ko${suffix}`;
      using root = tree({
        [path]: `demo-fs.ko${suffix}`,
        [`/lib/modules/${release}/build/demo-fs.ko`]: "app-full",
      });
      for (const name of ["[demo_fs]", path]) {
        const dso = openDso(name, { root: root.path, release, guest });
        assert.deepEqual([dso.machine, dso.type, dso.symbolize(0).symbol.name], [
          "EM_X86_64",
          type,
          "demo_read",
        ]);
      }
    });
  }
}

for (
  const debug of [
    `lib/modules/${release}/demo-fs.ko`,
    `lib/modules/${release}/demo-fs.ko.debug`,
    `.build-id/${splitId(MODULE_ID)}.debug`,
  ]
) {
  Deno.test(`a compressed module's debug file is found at ${debug}`, () => {
    const path = `/lib/modules/${release}/demo-fs.ko.xz`;
    using root = tree({ [path]: "demo-fs.ko.xz", [`/usr/lib/debug/${debug}`]: "demo-fs.ko.debug" });
    for (const name of ["[demo_fs]", path]) {
      assert.equal(
        openDso(name, { root: root.path, release }).debugSearch().dwarfFile,
        `${root.path}/usr/lib/debug/${debug}`,
      );
    }
  });
}

for (
  const path of [
    `[kernel.kallsyms]/${APP_ID}/kallsyms`,
    `[kernel.kallsyms]/${APP_ID}`,
    `[kernel.kcore]/${APP_ID}/2024/kallsyms`,
  ]
) {
  Deno.test(`another kernel's kallsyms is refused, and the cache's ${path} serves`, () => {
    using root = tree({
      "/proc/kallsyms": KALLSYMS,
      "/sys/kernel/notes": NOTES,
      [`/.debug/${path}`]: KALLSYMS,
    });
    const dso = openDso(KERNEL, { root: root.path, buildId: APP_ID });
    assert.deepEqual(verdicts(dso, root), [["/proc/kallsyms", "wrong-build-id"], [
      `/.debug/${path}`,
      "found",
    ]]);
  });
}

Deno.test("all-zero kallsyms is explained, not used", () => {
  using root = tree({ "/proc/kallsyms": { text: KALLSYMS.text.replace(/^\w+/gm, "0".repeat(16)) } });
  const { symbol, reason, explanation } = openDso(KERNEL, { root: root.path }).symbolize(0);
  assert.deepEqual([symbol, reason], [null, "restricted-kallsyms"]);
  assert.match(explanation, /kptr_restrict/);
});

Deno.test("java-jit: a perf map is read, with the machine of its system", () => {
  using root = tree({ "/tmp/perf-7.map": { text: "1000 20 old\n1000 10 new code\n" } });
  const dso = openDso("/tmp/perf-7.map", { root: root.path, arch: "aarch64" });
  assert.deepEqual([dso.type, dso.machine, dso.symbolize(0x1004).symbol.name], [
    "java-jit",
    "EM_AARCH64",
    "new code",
  ]);
  assert.equal(dso.symbolize(0x2000).reason, "not-in-jit-map");
  assert.equal(openDso("/tmp/perf-7.map", { root: root.path }).machine, "EM_NONE");
});

for (
  const [name, type, kind] of [["bpf_prog_0123456789abcdef_f", "bpf-prog-info"], [
    "bpf_trampoline_12",
    "bpf-image",
  ], ["stub", "ool", "ool"]]
) {
  Deno.test(`${type}: code with no file has the symbols that it is given`, () => {
    const dso = openDso(name, { kind, arch: "ppc64", symbols: [{ name, address: "c000", size: 16 }] });
    assert.deepEqual([dso.type, dso.machine, dso.byteOrder, dso.symbolize(0xc00f).symbol.name], [
      type,
      "EM_PPC64",
      "big",
      name,
    ]);
  });
}

testWith(["/proc/self/maps"], "this machine's vdso is read from our own mapping", () => {
  const dso = openDso("[vdso]", { buildIdCache: "/nonexistent" });
  assert.ok(dso.findSymbols("*clock_gettime").length > 0);
  assert.equal(dso.machine, openElf(Deno.execPath()).machine);
});

testWith([KERNEL_ROOT], "dso --kernel finds the vmlinux of an unpacked Debian debug package", async () => {
  const found = JSON.parse(
    await objscopeOutput(["dso", "--kernel", "--root", KERNEL_ROOT, "--release", KERNEL_RELEASE, "--json"]),
  );
  assert.deepEqual([found.type, found.machine, found.attempts.at(-1)], ["vmlinux", "EM_X86_64", {
    rule: "vmlinux",
    path: VMLINUX,
    outcome: "found",
  }]);
});

testWith([KERNEL_ROOT], "every function of Debian's System.map is at its address in vmlinux", () => {
  const [vmlinux, map] = [VMLINUX, VMLINUX.replace("vmlinux-", "System.map-")].map((path) => openDso(path));
  const functions = map.findSymbols(/^(?!_)/).filter(({ type }) => type === "function");
  assert.ok(functions.length > 20000);
  for (const { name, address } of functions) {
    assert.ok(vmlinux.findSymbols(name).some((symbol) => symbol.address === address), name);
  }
});

Deno.test("a root's own /proc gives its release", () => {
  using root = tree({ "/proc/sys/kernel/osrelease": { text: "9.8.7\n" }, "/boot/vmlinux-9.8.7": "vmlinux" });
  assert.deepEqual(verdicts(openDso("[kernel.kallsyms]", { root: root.path }), root), [[
    "/boot/vmlinux-9.8.7",
    "found",
  ]]);
});
