import { ObjscopeError } from "../../bytes/error.ts";
import { printable } from "../../bytes/text.ts";
import { standardStreamAt } from "../../host/output/target.ts";
import { openSources } from "../../open/sources.ts";
import { formatTable } from "../../render/table.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tell, tellWarnings } from "../cli/output.ts";
import { RECORDING_DETAILS, withProfiles } from "../cli/profile_flags.ts";
import { SEARCH_FLAGS } from "../cli/search_flags.ts";
import { SOURCE_FLAGS, sourceOptions } from "../cli/source_flags.ts";

export const command = defineCommand({
  summary: "Put a recording in one tar file with the binaries, debug files and symbol maps that it needs",
  operands: ["[RECORDING]"],
  flags: {
    output: { help: "The pack to write", value: "FILE", short: "o" },
    sources: { help: "Add the source files of the sampled lines, for annotate" },
    ...SOURCE_FLAGS,
    ...SEARCH_FLAGS,
    ...JSON_FLAG,
  },
  details: `${RECORDING_DETAILS} report, annotate, samples and why open a pack directly, on any machine.`,
  examples: ["objscope pack perf.data -o profile.tar"],
  async run(flags, [path]) {
    const { output } = flags;
    if (output === undefined) {
      throw new ObjscopeError("usage", "missing -o FILE.tar (see objscope pack --help)");
    }
    const sources = flags.sources && openSources(sourceOptions(flags));
    const summary = await withProfiles(flags, [path], (profile) => profile.pack(output, { sources }));
    if (sources) tellWarnings(sources.warnings);
    // On standard output, a summary would become part of the pack.
    if (standardStreamAt(output) !== 1) {
      if (flags.json) return printJson(summary);
      const { files, size } = summary;
      print(formatTable([], files.map(({ size, path }) => [size, path])));
      print(`Wrote ${printable(output)}: the recording and ${files.length} more, ${size} bytes.\n`);
    }
    for (const dso of summary.missing) {
      tell(`warning: the pack has no symbols for ${dso}: "objscope why" gives the cause`);
    }
  },
});
