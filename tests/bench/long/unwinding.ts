import { callTreeIn } from "../call_tree.ts";

export const needs = ["perf", "gcc"];

export default async function ({ compare, scratch }) {
  const { place, recordMillion } = await callTreeIn(scratch);
  await recordMillion("perf.data", "./frameless", 20_000, "--call-graph", "dwarf,1024", "-m", "4096");
  await compare({
    name: "report as folded stacks, unwinding 1,000,000 dwarf samples",
    ours: ["report", "--format", "folded"],
    peer: "perf script -i perf.data --no-inline".split(" "),
    targets: { cpu: 1, megabytes: 300 },
    runs: 1,
    ...place,
  });
}
