import assert from "node:assert/strict";
import { loadBpf } from "../../../lib/mod.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, objscope, objscopeOutput } from "../../support/run.ts";
import { KERNEL, live, udpPacket } from "./support.ts";

const NETWORK = live("network.bpf.o");
const data = udpPacket(53).with(0, 0xaa);
const test = (program, ...flags) =>
  objscopeOutput(["bpf", "test", NETWORK, program, "--data", "-", ...flags], { input: data });
const FLOW = { saddr: "10.0.0.1", dport: 53, mac: "02:00:00:00:00:AB", to: "fe80::1", sequence: 7 };

testWith(KERNEL, "bpf_printk comes among the results, from any kind of format", async () => {
  const lines = [
    "plain 100%",
    "length 46, -0042, ffffffffffffffff",
    "stack word 7",
    "word 10.0.0.1 x 1  |  2",
  ];
  assert.deepEqual((await test("talk")).match(/(?<=^bpf_printk: ).*/gm), lines);
  using loaded = loadBpf(NETWORK, { programs: ["talk"], printk: true });
  loaded.run("talk", { data, repeat: 5000 });
  assert.ok(loaded.lostMessages > 0);
  assert.equal(loaded.takeEvents().length + loaded.lostMessages, 4 * 5000);
});

testWith(
  KERNEL,
  "network data goes in and comes out as people write it, and JSON has what is stored",
  async () => {
    const flags = [
      "--map",
      `flows=${JSON.stringify([{ key: FLOW, value: 1000 }])}`,
      "--set",
      "port=80",
      "--maps",
    ];
    const text = await test("known_flow", ...flags);
    assert.match(text, /^known_flow returned 1080 /);
    assert.match(text, /\{saddr=10\.0\.0\.1 dport=53 mac=02:00:00:00:00:ab to=fe80::1 sequence=7\}: 1000\n/);
    assert.match(text, /slots \(array\):\n {2}3: \{state=IDLE count=1\}\n\w/);
    const [flows] = JSON.parse(await test("known_flow", ...flags, "--json")).maps;
    assert.deepEqual([flows.entries[0].key.saddr, flows.entries[0].key.dport], [0x0100000a, 0x3500]);
    assert.match(await test("known_flow", "--map", `flows=${JSON.stringify(flows)}`), /returned 1000 /);
    assert.match(await test("route", "--map", 'routes={"10.0.0.0/8":5,"10.1.0.0/16":6}'), /returned 6 /);
  },
);

testWith(KERNEL, "a context may be JSON, and an event keeps the bytes after its struct", async () => {
  assert.match(await test("mark", "--context", '{"mark":7}'), /returned 7 [^]*context: \{.*mark=7/);
  assert.match(
    await test("sample"),
    new RegExp(`samples: cookie=1 length=16 \\+<${data.subarray(0, 16).toHex()}`),
  );
});

testWith(KERNEL, "an XDP program sees the whole packet when its context leaves data_end out", () => {
  using loaded = loadBpf(live("filter.bpf.o"), { globals: { blocked_port: 53 } });
  assert.equal(loaded.run("filter", { data, context: { ingress_ifindex: 0 } }).action, "XDP_DROP");
  const withMetadata = Uint8Array.of(1, 2, 3, 4, ...data);
  assert.equal(loaded.run("filter", { data: withMetadata, context: { data: 4 } }).action, "XDP_DROP");
});

testWith(KERNEL, "each kind of program gets its own header and its own names for verdicts", () => {
  using loaded = loadBpf(NETWORK, { programs: ["keep", "next", "firewall"] });
  const kept = loaded.run("keep", { data });
  assert.deepEqual([kept.data, kept.isChanged], [data, false]);
  assert.equal(loaded.run("next", { data }).action, "TCX_NEXT");
  for (const input of [{ data }, { data: data.subarray(14) }, { data, context: { hook: 0 } }]) {
    assert.equal(loaded.run("firewall", input).action, "NF_DROP");
  }
});

testWith(KERNEL, "each packet of a capture gets a verdict", async () => {
  const flags = ["--data", fixture("packets/three.pcap"), "--set", "blocked_port=23"];
  const { stdout, code } = await objscope(["bpf", "test", live("filter.bpf.o"), "filter", ...flags]);
  assert.match(
    stdout,
    /^packet 1: XDP_PASS .* changed\npacket 2: XDP_DROP .*\n {2}drops: port=23 length=70\n/,
  );
  assert.match(stdout, /\n3 packets: 2 XDP_PASS, 1 XDP_DROP\n$/);
  assert.equal(code, 0);
});

testWith(KERNEL, "a program that --map puts in a program array is only tail-called", async () => {
  const flags = [live("dispatch.bpf.o"), "--map", 'stages={"1":"second"}'];
  const run = await objscopeOutput(["bpf", "test", ...flags, "first", "--context", "[-1, 42]"]);
  assert.match(run, /^first returned 42 /);
  const trace = await objscopeOutput(["bpf", "trace", ...flags, "--", "true"]);
  const [firsts, seconds] = ["firsts", "seconds"].map((name) =>
    Number(trace.split(`${name} = `)[1].split("\n")[0])
  );
  assert.ok(firsts > 0);
  assert.equal(seconds, firsts);
});
