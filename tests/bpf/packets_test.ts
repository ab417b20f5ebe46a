import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { networkAddressText, parseNetworkAddress } from "../../lib/ctype/network.ts";
import { readPackets } from "../../lib/mod.ts";
import { refusal } from "../support/errors.ts";
import { fixture } from "../support/run.ts";

const path = (name) => fixture(`packets/${name}`);
const textOf = (name) => Deno.readTextFileSync(path(name));
const hexOf = (input) => readPackets(input).map(({ data }) => data.toHex());
const fromText = (text) => hexOf(new TextEncoder().encode(text));
const THREE = textOf("three.hex").trim().split("\n");

Deno.test("captures and dumps give the packets that they were made from", () => {
  for (const name of ["pcap", "pcapng", "od", "tcpdump-xx", "tcpdump-ascii"]) {
    assert.deepEqual(hexOf(path(`three.${name}`)), THREE, name);
  }
  for (const name of ["three-raw.pcap", "three.tcpdump-x"]) {
    assert.deepEqual(hexOf(path(name)), THREE.map((digits) => "0".repeat(24) + digits.slice(24)), name);
  }
});

Deno.test("a compressed capture gives its packets", () => {
  assert.deepEqual(hexOf(gzipSync(Deno.readFileSync(path("three.pcap")))), THREE);
});

Deno.test("tcpdump's text gives Ethernet frames, whichever link header it has", () => {
  const frames = textOf("mixed.hex").trim().split("\n").map((digits) => "0".repeat(24) + digits.slice(24));
  for (const name of ["x", "sll", "sll2"]) {
    assert.deepEqual(hexOf(path(`mixed.tcpdump-${name}`)), frames, name);
  }
  const paddedAlone = textOf("mixed.tcpdump-x").split("ARP")[0];
  assert.deepEqual(fromText(paddedAlone), [frames[0]]);
  const withLldp = `${textOf("mixed.tcpdump-x")}LLDP, length 9\n\t0x0000:  0207 0402 0000 0000 02\n`;
  assert.throws(() => fromText(withLldp), refusal("malformed", /packet 4 has no link header/));
});

Deno.test("a dump is read as people paste it", () => {
  const dump = textOf("first.xxd");
  const forms = [
    dump,
    `\ufeff${dump.replaceAll("\n", "\r\n\r\n")}`,
    dump.toUpperCase(),
    dump.replace(/^(?=.)/gm, "[ci] 12:00:01 "),
  ];
  for (const text of forms) assert.deepEqual(fromText(text), [THREE[0]]);
  const repeated = `00000000  ${"01 ".repeat(8)} ${"02 ".repeat(8)} |................|\n*\n00000030\n`;
  assert.deepEqual(fromText(repeated), [("01".repeat(8) + "02".repeat(8)).repeat(3)]);
});

Deno.test("text that is no whole dump is refused, never run as a packet", () => {
  const refused = (text, cause) => assert.throws(() => fromText(text), refusal("malformed", cause));
  refused("GET / HTTP/1.1\n", /text, but no hex dump/);
  refused(textOf("first.xxd").split("\n").toSpliced(1, 1).join("\n"), /line 2: its offset is 32/);
  refused("0000000 0002 0000 0100\n0000006\n", /16-bit words/);
});

Deno.test("addresses are read and written in their usual forms", () => {
  // The IPv6 ones are the examples of RFC 5952.
  for (
    const text of [
      "192.0.2.1",
      "02:00:5e:00:53:01",
      "2001:db8::1:0:0:1",
      "2001:db8:0:1:1:1:1:1",
      "::",
      "::ffff:192.0.2.1",
    ]
  ) {
    assert.equal(networkAddressText(parseNetworkAddress(text)), text);
  }
  assert.equal(parseNetworkAddress("2001:DB8::1").toHex(), "20010db8000000000000000000000001");
  assert.deepEqual(["256.0.0.1", "1::2::3", "word"].map(parseNetworkAddress), [
    undefined,
    undefined,
    undefined,
  ]);
});
