import { readPackets } from "../../../../lib/mod.ts";
import { fixture } from "../../../support/run.ts";

export function seeds() {
  const names = [
    "three.pcap",
    "three.pcapng",
    "three-raw.pcap",
    "three.od",
    "three.tcpdump-ascii",
    "first.xxd",
  ];
  return names.map((name) => ({ bytes: Deno.readFileSync(fixture(`packets/${name}`)) }));
}

export function walk(bytes) {
  readPackets(bytes);
}
