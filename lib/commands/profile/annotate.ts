import { unlessUnreachable } from "../../bytes/error.ts";
import { outputScreen } from "../../host/terminal.ts";
import { fileKind } from "../../open/file_kind.ts";
import { openSources } from "../../open/sources.ts";
import { annotationLines } from "../../render/code/annotation.ts";
import { painter } from "../../render/show/layout.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tellWarnings } from "../cli/output.ts";
import {
  FILTER_FLAGS,
  RECORDING_DETAILS,
  sampleFilter,
  STACK_FILTER_FLAGS,
  wholeNumber,
  withProfiles,
} from "../cli/profile_flags.ts";
import { SEARCH_FLAGS } from "../cli/search_flags.ts";
import { fetchSources, SOURCE_FLAGS, sourceOptions, SYNTAX_FLAG } from "../cli/source_flags.ts";

export const command = defineCommand({
  summary: "Show a function's source lines and instructions with their share of the samples",
  operands: ["[RECORDING]", "[NAME]"],
  details:
    `${RECORDING_DETAILS} Without NAME, the hottest function is shown. SELF is a share of the function's ` +
    "own samples. BELOW is the time in what a call leads to, as a share of the function with all its calls. " +
    "The exit status is 1 when no function's code could be shown.",
  flags: {
    limit: { help: "At most this many functions, the hottest first; 0 for all", value: "N", short: "n" },
    all: { help: "Show the instructions without samples too" },
    counts: { help: "Show numbers of samples in place of shares" },
    ...SYNTAX_FLAG,
    ...SOURCE_FLAGS,
    ...STACK_FILTER_FLAGS,
    ...FILTER_FLAGS,
    ...SEARCH_FLAGS,
    ...JSON_FLAG,
  },
  examples: ["objscope annotate", "objscope annotate perf.data parse_request --source-dir ~/src/server"],
  async run(flags, operands) {
    const [path, name] = operands.length === 1 && !isRecording(operands[0])
      ? [undefined, operands[0]]
      : operands;
    const limit = flags.limit === undefined ? undefined : wholeNumber(flags.limit, "--limit");
    const { focus, ignore, syntax } = flags;
    const sources = openSources(sourceOptions(flags));
    const annotate = await withProfiles(flags, [path], (profile) => {
      const options = { ...sampleFilter(flags, profile), focus, ignore, limit, syntax, sources };
      return { first: profile.annotate(name, options), again: () => profile.annotate(name, options) };
    });
    const annotation = flags.debuginfod && await fetchSources(sources) ? annotate.again() : annotate.first;
    if (flags.json) printJson(annotation);
    else {
      const style = {
        paint: painter(outputScreen().isColored),
        isWhole: flags.all,
        showsCounts: flags.counts,
      };
      for (const line of annotationLines(annotation, style)) print(`${line}\n`);
    }
    tellWarnings(annotation.warnings);
    return annotation.functions.some(({ problem }) => problem === null) ? 0 : 1;
  },
});

/** A lone operand is a function's name unless it is a recording, or is spelled like one that is missing. */
function isRecording(operand: string): boolean {
  if (operand === "-" || /^\.{0,2}\/|\.(data|tar)(\.\w+)?$/.test(operand)) return true;
  const kind = unlessUnreachable(() => fileKind(operand)) ??
    unlessUnreachable(() => fileKind(`${operand}/data`));
  return kind === "recording" || kind === "pack";
}
