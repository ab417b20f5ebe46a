import { SampleWriter } from "../../render/profile/samples.ts";
import { defineCommand } from "../cli/command.ts";
import { flushIfFull, stdout } from "../cli/output.ts";
import {
  FILTER_FLAGS,
  RECORDING_DETAILS,
  sampleFilter,
  wholeNumber,
  withProfiles,
} from "../cli/profile_flags.ts";
import { SEARCH_FLAGS } from "../cli/search_flags.ts";

export const command = defineCommand({
  summary: "Print each sample of a recording with its stack, in time order",
  operands: ["[RECORDING]"],
  flags: {
    inline: { help: "Add source lines and inlined calls", alias: "lines" },
    limit: { help: "Stop after this many samples", value: "N", short: "n" },
    ...FILTER_FLAGS,
    ...SEARCH_FLAGS,
    json: { help: "Print one line of JSON for each sample" },
  },
  details: `${RECORDING_DETAILS} The text has the layout of perf script.`,
  examples: [
    "objscope samples perf.data --limit 3 --inline",
    "perf record -g -o - ./server | objscope samples --json -",
  ],
  run: (flags, [path]) =>
    withProfiles(flags, [path], (profile) => {
      const writer = new SampleWriter(stdout, flags.json);
      const samples = profile.samples({ ...sampleFilter(flags, profile), lines: flags.inline });
      for (const sample of samples.take(wholeNumber(flags.limit ?? "0", "--limit") || Infinity)) {
        writer.write(sample);
        flushIfFull();
      }
    }, !Deno.stdout.isTerminal()),
});
