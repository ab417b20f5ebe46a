import assert from "node:assert/strict";
import { checkBpf, compileBpf, openBtf } from "../../../lib/mod.ts";
import { bareBpfObject } from "../../support/bpf.ts";
import { refusal } from "../../support/errors.ts";
import { testWith, VMLINUX } from "../../support/needs.ts";
import { fixture, output, temporaryDirectory } from "../../support/run.ts";

const [NEW, OLD, FEATURES] = ["kernel/vmlinux", "old.btf", "features.bpf.o"].map((name) =>
  fixture(`btf/${name}`)
);

Deno.test("a given value decides a verdict that depends on a constant or a kconfig extern", () => {
  const verdict = (path, program, globals) =>
    checkBpf(path, [OLD], { programs: [program], globals }).targets[0].programs[0].verdict;
  const versions = [0x051000, 0x051100].map((code) => ({ LINUX_KERNEL_VERSION: code }));
  assert.deepEqual(versions.map((each) => verdict(FEATURES, "by_version", each)), ["ok", "fails"]);
  const guards = fixture("btf/guards.bpf.o");
  assert.deepEqual([0, 1].map((setting) => verdict(guards, "unknown_setting", { setting })), ["ok", "fails"]);
  assert.throws(
    () => verdict(guards, "unknown_setting", { typo: 1 }),
    refusal("not-found", /no global named typo/),
  );
});

testWith(
  ["tar", "xz"],
  "a folder stands for the kernels under it, BTFHub's archives among them",
  async () => {
    using directory = temporaryDirectory();
    const hub = `${directory.path}/ubuntu/20.04/x86_64`;
    Deno.mkdirSync(hub, { recursive: true });
    Deno.copyFileSync(OLD, `${hub}/5.4.0-9.btf`);
    await output(["tar", "-cJf", `${hub}/5.4.0-100.btf.tar.xz`, "-C", hub, "./5.4.0-9.btf"]);
    await output(["cp", "-R", fixture("btf/kernel"), `${directory.path}/with-modules`]);
    const { targets } = checkBpf(FEATURES, [directory.path]);
    assert.deepEqual(targets.map(({ btf, ok }) => [btf.slice(directory.path.length), ok]), [
      ["/ubuntu/20.04/x86_64/5.4.0-9.btf", false],
      ["/ubuntu/20.04/x86_64/5.4.0-100.btf.tar.xz", false],
      ["/with-modules", true],
    ]);
    assert.deepEqual(targets[1].problems, targets[0].problems);
    assert.throws(
      () => checkBpf(FEATURES, [fixture("examples")]),
      refusal("not-found", /no file named vmlinux/),
    );
  },
);

Deno.test("code that the verifier refuses for its shape fails", () => {
  const causeOf = (rows) =>
    checkBpf(bareBpfObject(rows), [NEW]).targets[0].problems.find(({ kind }) => kind === "control-flow")
      ?.cause;
  assert.match(causeOf([[0xb7], [0x95], [0x95]]), /no path leads to, number 2/);
  assert.match(causeOf([[0x05, 0, 0, 5], [0x95]]), /jumps outside itself at instruction 0/);
  assert.match(causeOf([[0xb7]]), /does not end with an exit/);
  assert.equal(causeOf([[0xb7], [0x95]]), undefined);
});

const RULES = `#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
char LICENSE[] SEC("license") = "Proprietary";
extern int CONFIG_HZ __kconfig;
#define MAP(name, kind, entries, keyType) \\
  struct { __uint(type, kind); __uint(max_entries, entries); __type(key, keyType); __type(value, int); } name SEC(".maps");
MAP(wide_key, BPF_MAP_TYPE_ARRAY, 1, long) MAP(unsized, BPF_MAP_TYPE_HASH, 0, int) MAP(trie, BPF_MAP_TYPE_LPM_TRIE, 1, long)
#define EMPTY(section, name) SEC(section) int name(void *context) { return 0; }
EMPTY("kprobe/vfs_read", ok_probe) EMPTY("kprobe/no_such_function", unknown_probe)
EMPTY("kprobe.multi/v*s_*ea?", ok_pattern) EMPTY("kprobe.multi/no_such_*", unknown_pattern)
EMPTY("ksyscall/openat", ok_syscall) EMPTY("tp/syscalls/sys_enter_no_such_call", unknown_syscall)
EMPTY("tp/sched/sched_switch", ok_tracepoint) EMPTY("raw_tp/no_such_event", unknown_tracepoint)
EMPTY("fentry", unknown_without_target) EMPTY("xdp_pass", unknown_section) EMPTY("fentry/_printk", fails_variadic)
SEC("raw_tp/sys_enter") int fails_argument(__u64 *arguments) { return arguments[2]; }
SEC("kprobe") int fails_license(void *context) { return bpf_get_current_task() + CONFIG_HZ; }`;

testWith(
  [VMLINUX, "clang-19"],
  "targets, maps and the license get the verdict in each program's name",
  () => {
    using directory = temporaryDirectory();
    Deno.writeTextFileSync(`${directory.path}/rules.c`, RULES);
    const { object } = compileBpf(`${directory.path}/rules.c`, { clang: "clang-19" });
    const { programs, problems } = checkBpf(object, [openBtf(VMLINUX)]).targets[0];
    assert.deepEqual(programs.filter(({ name, verdict }) => !name.startsWith(verdict)), []);
    assert.deepEqual(
      problems.filter(({ program }) => !program).map(({ verdict, cause }) =>
        `${verdict}: ${cause.split(",")[0]}`
      ).sort(),
      [
        "fails: array map wide_key has keys of 8 bytes",
        "fails: lpm_trie map trie must have the flag BPF_F_NO_PREALLOC",
        "unknown: CONFIG_HZ is not __weak",
        "unknown: hash map unsized has no max_entries",
      ],
    );
  },
);
