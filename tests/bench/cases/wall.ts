import { output } from "../../support/run.ts";

export const needs = ["perf", "bash", "taskset"];

// Both recorders need root for the tracepoints.

/** Two threads that do nothing but wake each other on one CPU, which is the worst case for `record --wall`. */
const WORK = [
  "bash",
  "-c",
  'TIMEFORMAT="%3R %3U %3S"; { time taskset -c 0 perf bench sched pipe -T -l 100000 >/dev/null; } 2>&1',
];
const SAME_EVENTS = [
  ...["-g", "--switch-events", "-k", "monotonic", "--sample-cpu", "-m", "4M", "--no-buildid-cache"],
  ...[
    "-e",
    "cpu-clock/freq=4000/",
    "-e",
    "context-switches/period=1/",
    "-e",
    "sched:sched_waking/call-graph=no/",
  ],
  ...["-e", "timer:hrtimer_start/call-graph=no/", "--filter", "function.function == hrtimer_wakeup"],
];

/** How long the work takes under each recorder, by the child's own clock. */
export default async function ({ compare, objscope, scratch }) {
  const under = (recorder, flags) => async () => {
    const command = [...recorder, "record", ...flags, "-o", `${scratch}/perf.data`, "--", ...WORK];
    const times = await output(command, { env: { PERF_BUILDID_DIR: scratch } });
    Deno.removeSync(`${scratch}/perf.data`);
    const [wall, user, system] = times.split(" ").map(Number);
    return { wall: 1000 * wall, cpu: 1000 * (user + system) };
  };
  await compare({
    name: "200,000 context switches under record --wall",
    ours: under(objscope, ["--wall"]),
    peer: under(["perf"], SAME_EVENTS),
    peerName: "perf record",
    targets: { wall: 1.05, cpu: 1.05 },
    runs: 5,
  });
}
