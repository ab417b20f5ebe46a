import { ByteWriter } from "../../bytes/writer.ts";
import { AtomicFile } from "../../host/output/atomic_file.ts";
import type { Profile, ReportDiff } from "../../profile/mod.ts";
import { regressionText } from "../../render/profile/growth.ts";
import { percentText } from "../../render/profile/report.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { flushIfFull, stdout, tell, tellWarnings } from "../cli/output.ts";
import {
  FILTER_FLAGS,
  RECORDING_DETAILS,
  sampleFilter,
  STACK_FILTER_FLAGS,
  withProfiles,
} from "../cli/profile_flags.ts";
import { SEARCH_FLAGS } from "../cli/search_flags.ts";
import { exporterOf, FORMAT_FLAGS, formatOf, type Written } from "./report_formats.ts";
import { buildTable, checkTableFlags, TABLE_FLAGS, writeTable } from "./report_tables.ts";

const FLAGS = {
  ...TABLE_FLAGS,
  inline: { help: "Show inlined calls as frames of their own" },
  ...STACK_FILTER_FLAGS,
  ...FORMAT_FLAGS,
  ...FILTER_FLAGS,
  ...SEARCH_FLAGS,
  ...JSON_FLAG,
} as const;

const PIECE_BYTES = 1 << 20;
const HINT_PERCENT = 1;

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

/** Where `--open` puts its file when there is no `-o`. Some browsers may not read /tmp, or hidden folders. */
function fileToOpen([recording = "-"]: readonly string[], format: string): string {
  const name = recording.split("/").findLast((part) => !["", ".", "..", "-"].includes(part));
  return `${name ?? "perf.data"}.${format}`;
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
  summary: "Show where a recording's samples went: as a table, a page to explore, or for another tool",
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
    "objscope report --open",
    "objscope report after.data --diff before.data -o change.html",
    "objscope report -o flame.svg",
  ],
  async run(flags, operands) {
    const format = formatOf(flags);
    checkTableFlags(flags);
    const path = flags.output ?? (flags.open ? fileToOpen(operands, format) : undefined);
    using output = openOutput(path);
    const isTable = format === "text" || format === "json";
    const exporter = isTable ? undefined : await exporterOf(format, flags, output.writer, output.drain);
    const paths = [operands.length > 0 ? operands : undefined, ...flags.diff.length > 0 ? [flags.diff] : []];
    const write = (profile: Profile, baseline?: Profile): Written | ReportDiff => {
      const { focus, ignore, inline } = flags;
      const filter = { ...sampleFilter(flags, profile), focus, ignore, inline };
      if (exporter) return exporter(filter, profile, baseline);
      const table = buildTable(flags, filter, profile, baseline);
      writeTable(flags, table, profile, format === "json", output.writer);
      return table;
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
    if (result.sourceLines) {
      tell("the page holds source code of the hottest functions: --no-source leaves it out");
    }
    if (!flags.open) return;
    await (await import("./report_browser.ts")).openInBrowser(path!);
    tell(`wrote and opened ${path}`);
  },
});
