import { listBpfMaps, loadBpf } from "../../../lib/mod.ts";
import { fixture } from "../../support/run.ts";

const ENTRIES = 1_000_000;

export const needs = ["bpftool", "/sys/kernel/btf/vmlinux"];

export default async function ({ compare }) {
  if (Deno.uid() !== 0) return console.log("| bpf_map: skipped, needs root | | | | | |");
  using loaded = loadBpf(fixture("live/inspected.bpf.o"), { maxEntries: { flows: ENTRIES } });
  const flows = loaded.map("flows");
  const [key, value] = [new Uint32Array(2), new Uint32Array(4)];
  const [keyBytes, valueBytes] = [new Uint8Array(key.buffer), new Uint8Array(value.buffer)];
  for (let index = 0; index < ENTRIES; index++) {
    key.set([index, 0x3500]);
    value.set([index, 0, index * 64]);
    flows.set(keyBytes, valueBytes);
  }
  const id = String(listBpfMaps({ pid: Deno.pid }).find(({ name }) => name === "flows").id);
  for (const flags of [[], ["--json"]]) {
    await compare({
      name: `${["bpf map", ...flags].join(" ")}, 1,000,000 entries`,
      ours: ["bpf", "map", id, ...flags],
      peer: ["bpftool", ...flags, "map", "dump", "id", id],
      targets: { cpu: 1.0 },
      runs: 3,
    });
  }
}
