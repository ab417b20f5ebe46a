import { callTreeIn } from "../call_tree.ts";

export const needs = ["perf", "gcc"];

export default async function ({ compare, scratch }) {
  const { place, record } = await callTreeIn(scratch);
  await record("build.data", "-g", "sh", "-c", "for i in $(seq 5000); do /bin/true; done");
  await compare({
    name: "report, 5,000 short processes",
    ours: ["report", "build.data"],
    peer: "perf report -i build.data --stdio --no-children -g none".split(" "),
    targets: { cpu: 1, memory: null },
    ...place,
  });

  await record("small.data", "-F", "999", "--call-graph", "dwarf", "./framed", "0.3", "200");
  await compare({
    name: "samples, 300 dwarf samples",
    ours: ["samples", "small.data"],
    peer: "perf script -i small.data --no-inline".split(" "),
    targets: { cpu: 1, memory: null },
    ...place,
  });
}
