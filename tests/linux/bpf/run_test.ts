import assert from "node:assert/strict";
import { cString } from "../../../lib/bytes/text.ts";
import { gunzipSync } from "node:zlib";
import { bpf, bytesOfWords } from "../../../lib/linux/sys/bpf_call.ts";
import { ProcessGate } from "../../../lib/linux/bpf/trace/gate.ts";
import { Descriptor } from "../../../lib/linux/sys/libc.ts";
import { loadBpf } from "../../../lib/mod.ts";
import { refusal } from "../../support/errors.ts";
import { testWith } from "../../support/needs.ts";
import { objscope, objscopeOutput, temporaryDirectory } from "../../support/run.ts";
import { KERNEL, live, udpPacket } from "./support.ts";

const FILTER = live("filter.bpf.o");
const sum = (numbers) => numbers.reduce((a, b) => a + b);

testWith(
  KERNEL,
  "bpf test gives the return value, the output, the time, the events and the maps",
  async () => {
    using directory = temporaryDirectory();
    const [input, result] = [`${directory.path}/in`, `${directory.path}/out`];
    Deno.writeFileSync(input, udpPacket(23));
    const test = (...flags) => objscopeOutput(["bpf", "test", FILTER, "filter", "--data", input, ...flags]);

    const passed = await test("--set", "new_ttl=7", "-o", result);
    assert.match(
      passed,
      /^filter returned 2 \(XDP_PASS\) in \d+ ns\noutput: 46 bytes, changed\n.*\n {2}0010 {2}00 20 00 00 00 00 07 11/,
    );
    assert.deepEqual(Deno.readFileSync(result), udpPacket(23).with(22, 7));

    const dropped = await test("--set", "blocked_port=23", "--repeat", "2", "--maps");
    assert.match(
      dropped,
      /returned 1 \(XDP_DROP\) in \d+ ns, the mean of 2 runs\noutput: 46 bytes, unchanged/,
    );
    assert.match(
      dropped,
      /(drops: port=23 length=46\n){2}rules \(hash\): empty\nby_action \(percpu_array\):\n {2}1: 2 \(by CPU: /,
    );
    assert.match(dropped, /recent \(queue\):\n {2}0: 23\n {2}1: 23\nglobals:\n(?=[^]*packets = 2\n)/);

    const { returnValue, action, events } = JSON.parse(await test("--set", "blocked_port=23", "--json"));
    assert.deepEqual([returnValue, action], [1, "XDP_DROP"]);
    assert.deepEqual(events, [{ map: "drops", cpu: null, value: { port: 23, length: 46 } }]);
  },
);

testWith(KERNEL, "what cannot be run is named", async () => {
  const { code, stderr } = await objscope(["bpf", "test", live("count.bpf.o"), "on_call"]);
  assert.deepEqual([code, stderr], [
    1,
    "objscope: cannot run on_call: the kernel has no test run for kprobe programs\n",
  ]);
  using loaded = loadBpf(FILTER);
  assert.throws(() => loaded.run("filter"), refusal("usage", /14-byte Ethernet header/));
  assert.throws(() => loaded.run("filter", { data: udpPacket(1), repeat: 0 }), refusal("usage", /repeat/));
});

testWith(KERNEL, "scripts read and write maps and globals as values of their BTF types", () => {
  using loaded = loadBpf(FILTER, { maxEntries: { rules: 3 } });
  const [rules, byAction, recent] = ["rules", "by_action", "recent"].map((name) => loaded.map(name));
  rules.set(53, { action: "BOUNCE", note: "dns" });
  assert.equal(loaded.run("filter", { data: udpPacket(53), repeat: 3 }).action, "XDP_TX");
  assert.deepEqual(rules.entries(), [{ key: 53, value: { action: "BOUNCE", hits: 3n, note: "dns" } }]);
  assert.equal(sum(byAction.get(3)), 3);
  assert.equal(loaded.global("packets"), 3n);

  for (const port of [1, 2]) rules.set(port, {});
  assert.throws(() => rules.set(3, {}), refusal("limit", /room for 3 entries/));
  assert.deepEqual([rules.delete(53), rules.delete(53), rules.get(53)], [true, false, undefined]);
  assert.throws(() => rules.set(70000, {}), refusal("usage", /Cannot encode/));

  const perCpu = byAction.get(0).map((_, cpu) => cpu + 10);
  byAction.set(0, perCpu);
  byAction.set(1, 5);
  assert.deepEqual([byAction.get(0), byAction.get(1)], [perCpu, perCpu.map(() => 5)]);

  recent.push(99);
  assert.deepEqual(Array.from({ length: 5 }, () => recent.pop()), [53, 53, 53, 99, undefined]);

  loaded.setGlobal("new_ttl", 200);
  assert.equal(loaded.run("filter", { data: udpPacket(80) }).data[22], 200);
  assert.equal(loaded.global("packets"), 4n);
  assert.throws(() => loaded.setGlobal("blocked_port", 1), refusal("usage", /constant/));
});

testWith(KERNEL, "a disposed object refuses every use, though its memory is gone", () => {
  const loaded = loadBpf(FILTER);
  const rules = loaded.map("rules");
  loaded.takeEvents();
  loaded[Symbol.dispose]();
  for (
    const use of [
      () => rules.get(1),
      () => loaded.global("packets"),
      () => loaded.setGlobal("packets", 1),
      () => loaded.takeEvents(),
      () => loaded.run("filter"),
    ]
  ) {
    assert.throws(use, refusal("usage", /disposed/));
  }
});

testWith([...KERNEL, "/proc/config.gz"], "each kind of relocation gives the program the right value", () => {
  const config = gunzipSync(Deno.readFileSync("/proc/config.gz")).toString();
  using loaded = loadBpf(live("relocations.bpf.o"), {
    globals: { settings: { rounds: 5 }, LINUX_KERNEL_VERSION: 0x060102 },
  });
  loaded.map("second").set(0, 77);
  loaded.setGlobal("factor", 3);
  const { returnValue, context } = loaded.run("ask", { context: {} });
  assert.equal(returnValue, -5);
  assert.deepEqual(context, {
    version: 0x060102,
    hz: Number(/^CONFIG_HZ=(\d+)/m.exec(config)[1]),
    hostname: /^CONFIG_DEFAULT_HOSTNAME="(.*)"/m.exec(config)[1],
    ...{ has_bpf: 1, has_no_such_option: 0, has_member: 0, has_kfunc: 1, has_weak_kfunc: 0 },
    tgid: Deno.pid,
    sum: 3 * (0 + 1 + 2 + 3 + 4),
    inner: 77,
    address: BigInt(`0x${/^(\w+) T schedule$/m.exec(Deno.readTextFileSync("/proc/kallsyms"))[1]}`),
    missing_address: 0n,
    text: "literal",
  });
  loaded.map("outer").set(1, "first");
  assert.equal(loaded.run("ask", { context: {} }).context.inner, 0);
});

testWith(KERNEL, "a program's tail calls are loaded with it, and a locked global can be read", () => {
  using loaded = loadBpf(live("relocations.bpf.o"), { programs: ["caller"] });
  const { action, context } = loaded.run("caller", { data: udpPacket(1), context: { mark: 41 } });
  assert.deepEqual([action, context.mark, loaded.global("locked_count")], ["TC_ACT_SHOT", 42, 1]);
  loaded.map("jumps").delete(1);
  assert.equal(loaded.run("caller", { data: udpPacket(1) }).action, "TC_ACT_OK");
});

testWith(KERNEL, "--set takes JSON, with 64-bit numbers kept exact", async () => {
  using directory = temporaryDirectory();
  Deno.writeFileSync(`${directory.path}/context`, new Uint8Array(80));
  const flags = [
    "--context",
    `${directory.path}/context`,
    "--set",
    'settings={"rounds":3,"big":18446744073709551615}',
  ];
  const { context } = JSON.parse(
    await objscopeOutput(["bpf", "test", live("relocations.bpf.o"), "ask", "--json", ...flags]),
  );
  assert.equal(context.slice(64, 72), "1e000000");
});

testWith(
  KERNEL,
  "--data takes hex digits as people save them, from a pipe too, and names a cut capture file",
  async () => {
    const test = (input) =>
      objscope(["bpf", "test", FILTER, "filter", "--set", "blocked_port=171", "--data", "/dev/stdin"], {
        input,
      });
    const digits = udpPacket(0xab).toHex().toUpperCase().replace(/.{32}/g, "$& \r\n");
    assert.match((await test(`\ufeff${digits}\r\n`)).stdout, /XDP_DROP.*\noutput: 46 bytes/);
    assert.match((await test(`${digits}0`)).stderr, /odd number of hex digits/);
    assert.match((await test(Uint8Array.fromHex("d4c3b2a102000400"))).stderr, /capture file's header/);
  },
);

testWith(KERNEL, "a jump table is followed or, where the kernel has none, named", () => {
  try {
    using loaded = loadBpf(live("jump_table.o"));
    const results = [0, 1].map((bit) =>
      loaded.run("choose", { context: new Uint8Array([bit, 0, 0, 0]) }).returnValue
    );
    assert.deepEqual(results, [10, 20]);
  } catch (error) {
    refusal("unsupported", /this kernel has no insn_array maps/)(error);
  }
});

testWith(
  KERNEL,
  "the gate in front of a traced program lets only its own process pass, and only while open",
  () => {
    for (const [pid, whileOpen] of [[Deno.pid, 42], [Deno.ppid, 1]]) {
      using owner = new DisposableStack();
      const gate = new ProcessGate(pid, owner);
      // `r0 = 42; exit`, as a raw tracepoint program, which runs here without being attached.
      const code = new Uint8Array([...gate.prologue(1), ...bytesOfWords([0xb7, 42, 0x95, 0])]);
      const fields = { type: 17, code, count: code.length / 8, license: cString("GPL") };
      const { fd } = owner.use(new Descriptor(bpf("loadProgram", fields).result));
      const result = () => bpf("testRun", { program: fd }).output("returnValue");
      assert.deepEqual([result(), (gate.open(), result()), (gate.close(), result())], [1, whileOpen, 1]);
    }
  },
);

testWith(KERNEL, "a map that takes several batches to read gives each entry once", () => {
  using loaded = loadBpf(FILTER, { maxEntries: { rules: 20_000, by_action: 30_000 } });
  const rules = loaded.map("rules");
  const expected = Array.from({ length: 12_000 }, (_, port) => [port, BigInt(port)]);
  for (const [port, hits] of expected) rules.set(port, { hits });
  assert.deepEqual(
    rules.entries().map(({ key, value }) => [key, value.hits]).sort(([a], [b]) => a - b),
    expected,
  );
  loaded.map("by_action").set(29_999, 7);
  const cells = loaded.map("by_action").entries();
  assert.deepEqual([cells.length, cells.at(-1).key, cells.at(-1).value[0]], [30_000, 29_999, 7]);
});
