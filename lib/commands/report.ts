import { ObjscopeError } from "../bytes/error.ts";
import { encodeText } from "../bytes/text.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { AtomicFile } from "../host/atomic_file.ts";
import type { Profile, ProfileStack, ReportDiff } from "../profile/mod.ts";
import { writeFolded } from "../render/profile/folded.ts";
import { regressionText } from "../render/profile/growth.ts";
import { percentText } from "../render/profile/report.ts";
import { defineCommand, flagSpellings, type FlagValues, JSON_FLAG } from "./cli/command.ts";
import { flushIfFull, stdout, tell, tellWarnings } from "./cli/output.ts";
import {
  FILTER_FLAGS,
  RECORDING_DETAILS,
  sampleFilter,
  STACK_FILTER_FLAGS,
  withProfiles,
} from "./cli/profile_flags.ts";
import { SEARCH_FLAGS } from "./cli/search_flags.ts";
import { buildTable, checkTableFlags, TABLE_FLAGS, writeTable } from "./report/tables.ts";

const FLAGS = {
  ...TABLE_FLAGS,
  inline: { help: "Show inlined calls as frames of their own" },
  ...STACK_FILTER_FLAGS,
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
const PIECE_BYTES = 1 << 20;
const HINT_PERCENT = 1;

function formatOf(flags: Flags): Format {
  const format = flags.format ??
    (flags.json ? "json" : ENDINGS.find(([ending]) => ending.test(flags.output ?? ""))?.[1]) ?? "text";
  const tableFlags = (Object.keys(TABLE_FLAGS) as (keyof typeof TABLE_FLAGS)[]).filter((flag) =>
    [flags[flag] || []].flat().length > 0
  );
  const misplaced = flags.json && format !== "json"
    ? "json"
    : flags.weight && format !== "folded"
    ? "weight"
    : format !== "text" && format !== "json" && tableFlags[0];
  if (misplaced) {
    throw new ObjscopeError(
      "usage",
      `${flagSpellings(misplaced, { help: "" })[0]} does not go with --format ${format}`,
    );
  }
  if (format === "pprof" && flags.output === undefined && Deno.stdout.isTerminal()) {
    throw new ObjscopeError("usage", "pprof is a binary format: give -o FILE, or redirect the output");
  }
  return format;
}

/** Where the report goes. A file is written in pieces, since folded stacks can take gigabytes. */
function openOutput(path: string | undefined) {
  const isFile = path !== undefined && path !== "-";
  const writer = isFile ? new ByteWriter() : stdout;
  let file: AtomicFile | undefined;
  const writePiece = () => {
    (file ??= new AtomicFile(path!)).write(writer.written());
    writer.length = 0;
  };
  // On a terminal the lines wait until the progress line has gone.
  const drainsStdout = !isFile && !Deno.stdout.isTerminal();
  return {
    writer,
    drain() {
      if (drainsStdout) flushIfFull();
      else if (isFile && writer.length >= PIECE_BYTES) writePiece();
    },
    commit() {
      if (isFile) writePiece();
      file?.commit();
    },
    [Symbol.dispose]: () => file?.[Symbol.dispose](),
  };
}

type StackWriter = (stacks: Iterable<ProfileStack>, profile: Profile) => Naming;

/** Loads only the renderer that is asked for. */
async function stackWriter(
  flags: Flags,
  format: Format,
  { writer, drain }: ReturnType<typeof openOutput>,
): Promise<StackWriter | undefined> {
  const counting =
    (render: (...input: Parameters<StackWriter>) => Uint8Array): StackWriter => (stacks, profile) => {
      const naming = { samples: 0, unnamedSamples: 0 };
      writer.bytes(render(counted(stacks, naming), profile));
      return naming;
    };
  if (format === "pprof") {
    const { toPprof } = await import("../render/profile/pprof.ts");
    return counting((stacks, profile) => toPprof(stacks, profile.span()));
  }
  if (format === "html") {
    const { toFlameGraph } = await import("../render/profile/flame_graph.ts");
    return counting((stacks, { paths }) => encodeText(toFlameGraph(stacks, { title: paths.join(", ") })));
  }
  if (format === "folded") return (stacks) => writeFolded(stacks, flags, writer, drain);
}

function* counted(stacks: Iterable<ProfileStack>, naming: Naming): Generator<ProfileStack> {
  for (const stack of stacks) {
    naming.samples += stack.samples;
    if (stack.frames[0].symbol === null) naming.unnamedSamples += stack.samples;
    yield stack;
  }
}

/** Says what limits a comparison and what has grown, and returns the exit status. */
function judge({ notes, regressions, totals }: ReportDiff): number {
  tellWarnings(notes);
  for (const regression of regressions) {
    tell(regressionText(regression, totals.find(({ event }) => event === regression.event)!.unit));
  }
  if (regressions.length === 0) return 0;
  if (totals.every(({ runs, baselineRuns }) => runs.length + baselineRuns.length <= 2)) {
    tell("one run on each side does not show how much runs vary: give --diff several baselines");
  }
  return 1;
}

export const command = defineCommand({
  summary: "Show where a recording's samples went: as a table, folded stacks, pprof or a flame graph",
  operands: ["[RECORDING...]"],
  flags: FLAGS,
  details:
    `${RECORDING_DETAILS} Several are merged, or with --diff are the runs to compare. SELF is a row's ` +
    "own share of the event, and TOTAL adds all that it calls. A GROWTH that starts with ~ is within the noise.",
  examples: [
    "objscope report perf.data",
    "objscope report --by line --pid 4121 --time +1,+2.5",
    "objscope report --callers malloc",
    "objscope report --tree --focus 'parse|lex'",
    "objscope report after.data --diff before.data",
    "objscope report new1.data new2.data --diff old1.data --diff old2.data --fail-over 10%",
    "objscope report --format html -o flame.html",
  ],
  async run(flags, operands) {
    const format = formatOf(flags);
    checkTableFlags(flags);
    using output = openOutput(flags.output);
    const writeStacks = await stackWriter(flags, format, output);
    const paths = [operands.length > 0 ? operands : undefined, ...flags.diff.length > 0 ? [flags.diff] : []];
    const write = (profile: Profile, baseline?: Profile): Naming | ReportDiff => {
      const { focus, ignore, inline } = flags;
      const filter = { ...sampleFilter(flags, profile), focus, ignore, inline };
      if (!writeStacks) {
        const table = buildTable(flags, filter, profile, baseline);
        writeTable(flags, table, format === "json", output.writer);
        return table;
      }
      const isPprof = format === "pprof";
      return writeStacks(profile.stacks({ ...filter, lines: isPprof, perThread: isPprof }), profile);
    };
    // The plain table ends in its own list of unverified files.
    const isPlainTable = format === "text" && !flags.tree && flags.diff.length === 0;
    const result = await withProfiles(flags, paths, write, true, isPlainTable ? ["unverified"] : []);
    output.commit();
    const percent = 100 * result.unnamedSamples / result.samples;
    if (percent > HINT_PERCENT) {
      tell(`${percentText(percent)} of the samples have no name: "objscope why" gives the causes`);
    }
    if ("regressions" in result) return judge(result);
  },
});
