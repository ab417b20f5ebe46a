import { callTreeIn } from "../call_tree.ts";

export const needs = ["perf", "gcc"];

export default async function ({ compare, scratch }) {
  const { place, recordMillion } = await callTreeIn(scratch);
  for (const [paths, stacks] of [[200, "11,000"], [20_000, "270,000"]]) {
    await recordMillion("perf.data", "./framed", paths, "-g");
    await compare({
      name: `report, 1,000,000 samples in about ${stacks} stacks`,
      ours: ["report"],
      peer: "perf report -i perf.data --stdio --no-children -g none".split(" "),
      targets: { cpu: 1, megabytes: 300 },
      ...place,
    });
    await compare({
      name: `report as folded stacks, 1,000,000 samples in about ${stacks} stacks`,
      ours: ["report", "--format", "folded"],
      peer: "perf script -i perf.data".split(" "),
      targets: { cpu: 0.6, megabytes: 300 },
      runs: 1,
      ...place,
    });
  }
}
