import { record, type RecordOptions } from "../linux/mod.ts";
import { defineCommand } from "./cli/command.ts";
import { tell, tellWarnings } from "./cli/output.ts";
import { stopRequest } from "./cli/signals.ts";

const numberIn = (text?: string) => text === undefined ? undefined : Number(text);

export const command = defineCommand({
  summary: "Sample a command or a running process into a perf.data",
  details: "Threads and children are sampled too. Ctrl-C stops and leaves a whole file. " +
    "The exit status is the command's.",
  operands: ["[-- COMMAND...]"],
  flags: {
    pid: { help: "Sample this running process", value: "N", short: "p" },
    event: {
      help: "The event, as perf names it (default: cycles, or else cpu-clock)",
      value: "EVENT",
      short: "e",
    },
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
  ],
  async run(flags, words) {
    const [callGraph, stackBytes] = flags.callGraph?.split(",") ?? [flags.stacks ? "fp" : undefined];
    using stop = stopRequest();
    const { path, bytes, event, samples, lostSamples, exitStatus, previous, warnings } = await record({
      command: words,
      pid: numberIn(flags.pid),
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
        const why = !flags.event && event.startsWith("cpu-clock")
          ? ", as this machine has no cycle counter"
          : "";
        tell(`sampling ${event}${why}${flags.pid ? "; Ctrl-C stops" : ""}`);
      },
    });
    tellWarnings(warnings);
    const size = `${(bytes / 2 ** 20).toFixed(2)} MB`;
    const advice = lostSamples > 0 ? " (a lower -F loses fewer)" : "";
    tell(`wrote ${path} (${size}): ${samples} samples of ${event}, ${lostSamples} lost${advice}`);
    if (previous) tell(`the earlier recording is now ${previous}`);
    return exitStatus ?? 0;
  },
});
