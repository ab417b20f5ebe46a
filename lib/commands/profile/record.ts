import { record, type RecordOptions } from "../../linux/mod.ts";
import { defineCommand } from "../cli/command.ts";
import { tell, tellWarnings } from "../cli/output.ts";
import { stopRequest } from "../cli/signals.ts";

const numberIn = (text?: string) => text === undefined ? undefined : Number(text);
const idsIn = (lists: string[]) => lists.flatMap((list) => list.trim().split(/[,\s]+/)).map(Number);

/** `-F` sets the rate of neither switches nor tracepoints. */
function remedyForLoss(
  events: readonly string[],
  callGraph: string | undefined,
  isMostlySwitches: boolean,
): string {
  if (isMostlySwitches) {
    return callGraph === "dwarf"
      ? "-g, or a lower N in --call-graph dwarf,N,"
      : "recording fewer threads, with -t,";
  }
  return events.some((name) => /:(?![ukp]+(,|$))/.test(name)) ? "a higher -c" : "a lower -F";
}

export const command = defineCommand({
  summary: "Sample a command, running processes or the machine into a perf.data",
  details: "Threads and children are sampled too. Ctrl-C stops and leaves a whole file. " +
    "The exit status is the command's. With -p, -t or -a, the command only sets how long to record.",
  operands: ["[-- COMMAND...]"],
  flags: {
    wall: { help: "Account for waiting too: each thread's whole life, with stacks, as the event wall" },
    pid: { help: "Sample these running processes", value: "N,...", short: "p", repeats: true },
    tid: { help: "Sample only these running threads", value: "N,...", short: "t", repeats: true },
    allCpus: { help: "Sample the whole machine", short: "a" },
    event: {
      help: "Events or tracepoints, as perf names them (default: cycles, or else cpu-clock)",
      value: "EVENT,...",
      short: "e",
      repeats: true,
    },
    data: { help: "Record the address of the data that each sample touched", short: "d" },
    freq: { help: "Samples a second (default: 4000)", value: "HZ", short: "F" },
    count: { help: "Sample every Nth event instead", value: "N", short: "c" },
    stacks: { help: "Record call stacks by frame pointers", short: "g" },
    callGraph: {
      help: "Record call stacks: fp, or dwarf[,BYTES] for code without frame pointers",
      value: "HOW",
    },
    output: { help: "The file to write (default: perf.data)", value: "FILE", short: "o" },
    duration: { help: "Stop after this long", value: "SECONDS" },
    noBuildidCache: { help: "Keep no copies of the mapped files in ~/.debug", short: "N" },
  },
  examples: [
    "objscope record -g -- ./server --port 8080",
    "objscope record --pid 4121 --duration 10 --call-graph dwarf",
    "objscope record --wall -p 4121,4122 -- sleep 5",
    "objscope record -e syscalls:sys_enter_openat,page-faults -d -- make",
  ],
  async run(flags, words) {
    const [callGraph, stackBytes] = flags.callGraph?.split(",") ?? [flags.stacks ? "fp" : undefined];
    using stop = stopRequest();
    const { path, bytes, events, samples, switches, lostSamples, exitStatus, previous, warnings } =
      await record({
        command: words,
        pid: idsIn(flags.pid),
        tid: idsIn(flags.tid),
        allCpus: flags.allCpus,
        wall: flags.wall,
        dataAddresses: flags.data,
        output: flags.output,
        event: flags.event,
        frequency: numberIn(flags.freq),
        period: numberIn(flags.count),
        callGraph: callGraph as RecordOptions["callGraph"],
        stackBytes: numberIn(stackBytes),
        duration: numberIn(flags.duration),
        buildIdCache: flags.noBuildidCache ? false : undefined,
        signal: stop.signal,
        onStart(event) {
          const why = flags.event.length === 0 && event.startsWith("cpu-clock")
            ? ", as this machine has no cycle counter"
            : "";
          tell(`sampling ${event}${why}${words.length === 0 ? "; Ctrl-C stops" : ""}`);
        },
      });
    tellWarnings(warnings);
    const size = `${(bytes / 2 ** 20).toFixed(2)} MB`;
    const advice = lostSamples > 0
      ? ` (${remedyForLoss(flags.event, callGraph, switches > samples)} loses fewer)`
      : "";
    const sampled = `${samples} samples of ${events.filter((name) => name !== "wall").join(", ")}`;
    const waits = events.includes("wall") ? `, ${switches} switches` : "";
    tell(`wrote ${path} (${size}): ${sampled}${waits}, ${lostSamples} lost${advice}`);
    if (previous) tell(`the earlier file is now ${previous}`);
    return exitStatus ?? 0;
  },
});
