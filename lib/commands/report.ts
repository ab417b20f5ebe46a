import { ObjscopeError } from "../bytes/error.ts";
import { encodeText } from "../bytes/text.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { writeFileAtomically } from "../host/atomic_file.ts";
import type { Profile, ProfileStack, ReportKey } from "../profile/mod.ts";
import { writeFolded } from "../render/profile/folded.ts";
import { toJson } from "../render/json.ts";
import { formatReport, percentText } from "../render/profile/report.ts";
import { defineCommand, type FlagValues, JSON_FLAG } from "./cli/command.ts";
import { flushIfFull, stdout, tell } from "./cli/output.ts";
import {
  FILTER_FLAGS,
  RECORDING_DETAILS,
  sampleFilter,
  wholeNumber,
  withProfiles,
} from "./cli/profile_flags.ts";
import { SEARCH_FLAGS } from "./cli/search_flags.ts";

const FLAGS = {
  by: {
    help: "What a row stands for: symbol (the default), dso, process, thread or line, or several of them",
    value: "KEY,...",
    alias: "sort",
  },
  callers: { help: "List the callers of this function", value: "SYMBOL" },
  callees: { help: "List what this function calls", value: "SYMBOL" },
  inline: { help: "Show inlined calls as frames of their own" },
  diff: { help: "Show the change in each row's share since this other recording", value: "OTHER" },
  limit: {
    help: "At most this many rows for each event; 0 for all. On a terminal the default is 40",
    value: "N",
    short: "n",
  },
  format: {
    help: "A table, folded stacks, a gzipped pprof profile or an HTML flame graph",
    value: "FORMAT",
    choices: ["text", "json", "folded", "pprof", "html"],
  },
  weight: {
    help: "What folded stacks count; the default is samples",
    value: "WHAT",
    choices: ["samples", "period"],
  },
  output: { help: "Write to this file, whose ending implies the format", value: "FILE", short: "o" },
  ...FILTER_FLAGS,
  ...SEARCH_FLAGS,
  ...JSON_FLAG,
} as const;

type Flags = FlagValues<typeof FLAGS>;
type Format = NonNullable<Flags["format"]>;

/** How many of the samples have no name, for the closing hint. */
interface Naming {
  samples: number;
  unnamedSamples: number;
}

const ENDINGS: [RegExp, Format][] = [
  [/\.html?$/i, "html"],
  [/\.(pb\.gz|pprof|pb)$/i, "pprof"],
  [/\.(folded|collapsed)$/i, "folded"],
  [/\.json$/i, "json"],
];
const TERMINAL_ROWS = 40;
const HINT_PERCENT = 1;

function formatOf(flags: Flags): Format {
  const format = flags.format ??
    (flags.json ? "json" : ENDINGS.find(([ending]) => ending.test(flags.output ?? ""))?.[1]) ?? "text";
  const tableFlags = ["by", "callers", "callees", "diff", "limit"] as const;
  const misplaced = flags.json && format !== "json"
    ? "json"
    : flags.weight && format !== "folded"
    ? "weight"
    : tableFlags.find((flag) => flags[flag] !== undefined && format !== "text" && format !== "json");
  if (misplaced) throw new ObjscopeError("usage", `--${misplaced} does not go with --format ${format}`);
  if (format === "pprof" && flags.output === undefined && Deno.stdout.isTerminal()) {
    throw new ObjscopeError("usage", "pprof is a binary format: give -o FILE, or redirect the output");
  }
  return format;
}

function writeTable(
  flags: Flags,
  isJson: boolean,
  output: ByteWriter,
  profile: Profile,
  baseline?: Profile,
): Naming {
  const { callers, callees, inline } = flags;
  const isOnTerminal = !isJson && output === stdout && Deno.stdout.isTerminal();
  const limit = wholeNumber(flags.limit ?? `${isOnTerminal ? TERMINAL_ROWS : 0}`, "--limit") || Infinity;
  const by = flags.by?.toLowerCase().split(",").map((key) => key.trim()) as ReportKey[] | undefined;
  const options = { ...sampleFilter(flags, profile), by, callers, callees, inline };
  const report = baseline ? profile.diff(baseline, options) : profile.report(options);
  if (isJson) {
    const rows = [...Map.groupBy(report.rows, ({ event }) => event).values()].flatMap((own) =>
      own.slice(0, limit)
    );
    output.text(`${toJson({ ...report, rows }, 2)}\n`);
  } else {
    output.text(formatReport(report, limit, callers === undefined ? "Calls" : "Called by"));
  }
  return report;
}

/** Loads only the renderer that is asked for. */
async function stackWriter(flags: Flags, format: Format, output: ByteWriter) {
  if (format === "pprof") {
    const { toPprof } = await import("../render/profile/pprof.ts");
    return (stacks: Iterable<ProfileStack>) => output.bytes(toPprof(stacks));
  }
  if (format === "html") {
    const { toFlameGraph } = await import("../render/profile/flame_graph.ts");
    return (stacks: Iterable<ProfileStack>, title: string) =>
      output.bytes(encodeText(toFlameGraph(stacks, { title })));
  }
  // On a terminal the lines wait until the progress line has gone.
  const drain = output === stdout && !Deno.stdout.isTerminal() ? flushIfFull : () => {};
  if (format === "folded") {
    return (stacks: Iterable<ProfileStack>) => writeFolded(stacks, flags, output, drain);
  }
}

function* counted(stacks: Iterable<ProfileStack>, naming: Naming): Generator<ProfileStack> {
  for (const stack of stacks) {
    naming.samples += stack.samples;
    if (stack.frames[0].symbol === null) naming.unnamedSamples += stack.samples;
    yield stack;
  }
}

export const command = defineCommand({
  summary: "Show where a recording's samples went: as a table, folded stacks, pprof or a flame graph",
  operands: ["[RECORDING]"],
  flags: FLAGS,
  details: `${RECORDING_DETAILS} SELF is a row's own share of the event, and TOTAL adds all that it calls.`,
  examples: [
    "objscope report perf.data",
    "objscope report --by line --pid 4121 --time +1,+2.5",
    "objscope report --callers malloc",
    "objscope report after.data --diff before.data",
    "objscope report --format html -o flame.html",
  ],
  async run(flags, [path]) {
    const format = formatOf(flags);
    const output = flags.output === undefined || flags.output === "-" ? stdout : new ByteWriter();
    const writeStacks = await stackWriter(flags, format, output);
    const paths = flags.diff === undefined ? [path] : [path, flags.diff];
    const { samples, unnamedSamples } = await withProfiles(flags, paths, (profile, baseline) => {
      if (!writeStacks) return writeTable(flags, format === "json", output, profile, baseline);
      const naming = { samples: 0, unnamedSamples: 0 };
      const isPprof = format === "pprof";
      const options = {
        ...sampleFilter(flags, profile),
        inline: flags.inline,
        lines: isPprof,
        perThread: isPprof,
      };
      writeStacks(counted(profile.stacks(options), naming), profile.path);
      return naming;
    });
    if (output !== stdout) writeFileAtomically(flags.output!, output.written());
    const percent = 100 * unnamedSamples / samples;
    if (percent > HINT_PERCENT) {
      tell(`${percentText(percent)} of the samples have no name: "objscope why" gives the causes`);
    }
  },
});
