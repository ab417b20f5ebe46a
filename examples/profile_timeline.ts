// Prints the hottest function of each slice of a recording, which shows phases that a flame graph hides.
// Usage: objscope run examples/profile_timeline.ts RECORDING [SECONDS_PER_SLICE]
import { openProfile } from "objscope";

const [path = "perf.data", seconds = "1"] = Deno.args;
const profile = openProfile(path);
const start = profile.startTime ?? 0;
const slices = new Map<number, Map<string, number>>();

for (const { time, stack: [leaf] } of profile.samples({ event: profile.events[0] })) {
  const counts = slices.getOrInsert(Math.floor(((time ?? start) - start) / Number(seconds)), new Map());
  const name = leaf.symbol?.name ?? `(${leaf.reason})`;
  counts.set(name, (counts.get(name) ?? 0) + 1);
}

for (const [slice, counts] of slices) {
  const total = counts.values().reduce((sum, count) => sum + count);
  const [name, count] = counts.entries().reduce((a, b) => b[1] > a[1] ? b : a);
  const share = (100 * count / total).toFixed(0).padStart(3);
  // Quoting keeps a name from a file from driving the terminal.
  console.log(
    `+${(slice * Number(seconds)).toFixed(2)} s  ${share}% of ${total}  ${JSON.stringify(name).slice(1, -1)}`,
  );
}
