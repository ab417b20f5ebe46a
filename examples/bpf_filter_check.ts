// Checks an XDP filter against a table of packets, in the kernel but on no interface. It needs root.
//   objscope run examples/bpf_filter_check.ts testdata/live/filter.bpf.o
import { loadBpf } from "objscope";

const EXPECTED = new Map([[23, "XDP_DROP"], [53, "XDP_TX"], [80, "XDP_PASS"]]);

function udpPacket(port: number): Uint8Array {
  const packet = new Uint8Array(64);
  packet.set([0x08, 0x00, 0x45], 12); // IPv4
  new DataView(packet.buffer).setUint16(36, port);
  return packet;
}

if (Deno.args.length !== 1) {
  console.error("usage: bpf_filter_check.ts OBJECT");
  Deno.exit(2);
}
using loaded = loadBpf(Deno.args[0], { globals: { blocked_port: 23 } });
loaded.map("rules").set(53, { action: "BOUNCE", note: "dns" });

for (const [port, expected] of EXPECTED) {
  const { action, nanoseconds } = loaded.run("filter", { data: udpPacket(port), repeat: 1000 });
  console.log(
    `port ${port}: ${action} in ${nanoseconds} ns${action === expected ? "" : `, not ${expected}`}`,
  );
  if (action !== expected) Deno.exitCode = 1;
}
console.log("rules:", loaded.map("rules").entries());
