import assert from "node:assert/strict";
import { sectionMeaning } from "../../lib/bpf/abi/section_names.ts";
import { openBpf } from "../../lib/open/bpf/object.ts";
import { bpfFixture } from "../support/bpf.ts";

// Expected values are those of the sources in testdata/bpf.

const pick = (list, ...keys) => list.map((each) => keys.map((key) => each[key]));
const byName = (list) => list.toSorted((a, b) => a.name.localeCompare(b.name));

for (const name of ["trace.bpf.o", "trace-big.bpf.o", "trace-O0.bpf.o"]) {
  Deno.test(`${name} has the programs, maps and globals of its source`, () => {
    const object = bpfFixture(name);
    assert.equal(object.byteOrder, name.includes("big") ? "big" : "little");
    assert.deepEqual([object.license, object.version, object.config], ["Dual MIT/GPL", null, null]);
    assert.deepEqual(pick(object.entryPoints(), "name", "type", "attachKind", "attachTarget"), [
      ["on_enter", "tracepoint", "tracepoint", "raw_syscalls/sys_enter"],
      ["on_exit", "kprobe", "kretprobe", "do_exit"],
    ]);
    assert.deepEqual(pick([object.program("hash_name")], "section", "isSubprogram", "isGlobal"), [[
      ".text",
      true,
      false,
    ]]);
    assert.deepEqual(pick(object.maps(), "name", "type", "keySize", "valueSize", "maxEntries"), [
      ["counts", "hash", 4, 8, 1024],
      ["events", "ringbuf", 0, 0, 65536],
    ]);
    const globals = object.globals().filter(({ name }) => !name.startsWith("bpf_"));
    assert.deepEqual(pick(byName(globals), "name", "section", "size", "isStatic", "value"), [
      ["dropped", ".bss", 8, false, 0n],
      ["on_exit.____fmt", ".rodata", 12, true, "dropped %d\n"],
      ["only_pid", ".rodata", 4, false, 42],
      ["threshold", ".data", 4, true, -3],
    ]);
    assert.deepEqual(object.warnings, []);
  });
}

for (const name of ["kinds.bpf.o", "kinds-big.bpf.o"]) {
  Deno.test(`${name} has nested, pinned and initialized maps, externs and struct_ops`, () => {
    const object = bpfFixture(name);
    const outer = object.map("outer");
    assert.deepEqual(pick([outer, outer.inner], "type", "keySize", "valueSize", "maxEntries"), [
      ["array_of_maps", 4, 4, 4],
      ["array", 4, 8, 3],
    ]);
    assert.deepEqual(outer.entries, [{ key: 0, name: "first" }, { key: 3, name: "second" }]);
    assert.deepEqual(object.map("jumps").entries, [{ key: 1, name: "tail" }]);
    assert.deepEqual(pick([object.map("pinned")], "type", "flags", "pinning", "keyType"), [[
      "lru_hash",
      2,
      "by-name",
      null,
    ]]);
    assert.equal(`${object.map("timers").valueType}`, "struct timed");
    assert.deepEqual(pick(byName(object.globals()), "section", "value"), [
      [".data.tuning", { low: -5, high: 700, unit: "ms" }],
      [".data", [1, 2, 3, 4]],
    ]);
    assert.deepEqual(pick(byName(object.externs()), "name", "kind", "isWeak"), [
      ["bpf_link_fops", "ksym", false],
      ["bpf_preempt_disable", "kfunc", true],
      ["bpf_prog_active", "ksym", false],
      ["bpf_rcu_read_lock", "kfunc", false],
      ["CONFIG_HZ", "kconfig", true],
      ["elsewhere", "undefined", false],
      ["LINUX_KERNEL_VERSION", "kconfig", false],
    ]);
    assert.deepEqual(pick(object.structOps(), "name", "callbacks"), [
      ["algorithm", [{ member: "release", offset: 24, program: "start" }]],
    ]);
    assert.match(object.warnings.join("\n"), /^.*: map second is declared static.*$/);
  });
}

for (const name of ["legacy.bpf.o", "legacy-btf.bpf.o", "legacy-gcc.bpf.o"]) {
  Deno.test(`${name} has the legacy and iproute2 maps of its source`, () => {
    const object = bpfFixture(name);
    const keys = ["name", "type", "keySize", "valueSize", "maxEntries", "flags", "layout", "pinning"];
    assert.deepEqual(pick(byName(object.maps()), ...keys), [
      ["hidden", "array", 4, 16, 7, 0, "legacy", null],
      ["named", "percpu_array", 4, 32, 2, 0, "legacy", null],
      ["nested", "array_of_maps", 4, 4, 3, 0, "iproute2", null],
      ["plain", "hash", 4, 8, 100, 1, "legacy", null],
      ["shared", "array", 4, 8, 5, 0, "iproute2", "global"],
    ]);
    assert.deepEqual([object.map("nested").inner.maxEntries, object.map("nested").entries], [5, [{
      key: 1,
      name: "shared",
    }]]);
    assert.deepEqual(pick(byName(object.globals()), "name", "value"), [["first", 7], ["second", 8], [
      "third",
      9,
    ]]);
    assert.deepEqual([object.version, object.program("socket1").type], [0x040f12, "socket_filter"]);
    const references = (function_) =>
      object.program(function_).relocations().map((each) => `${each.kind} ${each.name}+${each.addend}`)
        .sort();
    assert.deepEqual(references("count"), [
      "global first+0",
      "map hidden+0",
      "map nested+0",
      "subprogram last+0",
      "subprogram twice+0",
    ]);
    assert.deepEqual(references("triple"), ["global third+0"]);
    assert.deepEqual(references("last"), ["global second+0"]);
    assert.deepEqual(
      object.warnings.map((each) => /GNU as 2\.40|hidden is declared static/.exec(each)?.[0]),
      [...name.includes("gcc") ? ["GNU as 2.40"] : [], "hidden is declared static"],
    );
  });
}

Deno.test("an arena has its address and its variables", () => {
  const object = bpfFixture("v4.bpf.o");
  assert.deepEqual(pick(object.maps(), "type", "maxEntries", "extra"), [["arena", 8, 1n << 44n]]);
  assert.deepEqual(pick(object.globals().filter(({ name }) => name === "total"), "section", "value"), [[
    ".addr_space.1",
    11,
  ]]);
});

Deno.test("an object from rustc has its program, its subprogram and Aya's kind of map", () => {
  const object = bpfFixture("counter-rust.o");
  assert.deepEqual(pick(object.entryPoints(), "name", "type"), [["filter", "xdp"]]);
  assert.match(object.program("filter").callees()[0].name, /remember/);
  assert.deepEqual(pick(object.maps(), "name", "type", "maxEntries", "pinning"), [[
    "SEEN",
    "hash",
    64,
    "by-name",
  ]]);
  assert.deepEqual(pick(object.globals(), "name", "value"), [["LAST", 5]]);
});

Deno.test("perf's sections, and functions with no type or size, are programs", () => {
  const object = bpfFixture("by_hand.o");
  assert.deepEqual(
    pick(object.programs(), "name", "type", "attachTarget", "instructionCount", "isSubprogram"),
    [
      ["sys_enter", "tracepoint", "raw_syscalls/sys_enter", 5, false],
      ["untyped", "kprobe", "do_sys_open", 3, false],
      ["again", null, null, 2, true],
      ["tangled", "kprobe", "/bin/sh:main", 7, false],
      ["switcher", null, null, 8, false],
    ],
  );
  assert.equal(object.config, "map:channel.value=1\ntarget=ls");
  assert.deepEqual(pick([object.program("tangled")], "autoload", "flags"), [[false, 16]]);
});

Deno.test("section names give a type, an attach type, a target and flags", () => {
  const meanings = {
    "fexit.s/vfs_read": ["tracing", "trace_fexit", "vfs_read", 16],
    "uretprobe.multi.s/libc.so.6:mal*": ["kprobe", "trace_uprobe_multi", "libc.so.6:mal*", 16],
    "raw_tp.w/nbd_send_request": ["raw_tracepoint_writable", null, "nbd_send_request", 0],
    "xdp.frags/cpumap": ["xdp", "xdp_cpumap", null, 32],
    "xdp/anything": ["xdp", "xdp", null, 0],
    "tcx/egress": ["sched_cls", "tcx_egress", null, 0],
    "cgroup/sendmsg_unix": ["cgroup_sock_addr", "cgroup_unix_sendmsg", null, 0],
    "exec=/bin/ls;entry=main argc": ["kprobe", null, "/bin/ls:main", 0],
    "kprobe": ["kprobe", null, null, 0],
    "cgroup/nothing": [null, null, null, 0],
    "constructor": [null, null, null, 0],
  };
  for (const [name, expected] of Object.entries(meanings)) {
    assert.deepEqual(
      pick([sectionMeaning(name)], "type", "attachType", "attachTarget", "flags"),
      [expected],
      name,
    );
  }
});

Deno.test("a missing name is answered with those that exist", () => {
  const object = openBpf(Deno.readFileSync(bpfFixture("trace.bpf.o").path));
  assert.throws(() => object.program("nope"), {
    code: "not-found",
    message: /it has hash_name, on_enter, on_exit/,
  });
  assert.throws(() => object.map("nope"), { code: "not-found", message: /it has counts, events/ });
});
