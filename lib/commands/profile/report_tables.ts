import { ObjscopeError } from "../../bytes/error.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { CallTree, Profile, Report, ReportDiff, ReportKey, StackFilter } from "../../profile/mod.ts";
import { toJson } from "../../render/json.ts";
import { formatCallTree } from "../../render/profile/call_tree.ts";
import { formatReport, type TableStyle } from "../../render/profile/report.ts";
import type { FlagValues } from "../cli/command.ts";
import { stdout } from "../cli/output.ts";
import { percentage, wholeNumber } from "../cli/profile_flags.ts";

/** The flags of the text and JSON formats. */
export const TABLE_FLAGS = {
  by: {
    help:
      "What a row stands for: symbol (the default), dso, process, thread, comm, state, line or address, or several " +
      "of them. Add total to sort by TOTAL",
    value: "KEY,...",
    alias: "sort",
  },
  callers: { help: "List the callers of this function", value: "SYMBOL" },
  callees: { help: "List what this function calls", value: "SYMBOL" },
  tree: { help: "Show the tree of calls, from the outermost functions down" },
  bottomUp: { help: "Show the tree from the sampled functions up to their callers" },
  diff: { help: "Compare with this baseline. Repeat it for several runs", value: "OTHER", repeats: true },
  failOver: {
    help: "With --diff, exit with 1 if the total or a function has grown by more than this and the noise",
    value: "PERCENT",
  },
  minPercent: {
    help: "The least share that a tree's branch (1%), or a function for --fail-over (5%), must have",
    value: "PERCENT",
  },
  names: {
    help: "Whether C++ and Rust names are shortened. On a terminal they are",
    value: "FORM",
    choices: ["short", "full"],
  },
  limit: {
    help: "At most this many rows for each event; 0 for all. On a terminal a table's default is 40",
    value: "N",
    short: "n",
  },
} as const;

type Flags = FlagValues<typeof TABLE_FLAGS>;
type Table = Report | ReportDiff | CallTree;

const TERMINAL_ROWS = 40;

function isTree({ tree, bottomUp }: Flags): boolean {
  return tree || bottomUp;
}

/** Refuses flags that contradict each other, before any recording is read. */
export function checkTableFlags(flags: Flags): void {
  const hasBaseline = flags.diff.length > 0;
  const faults = [
    [isTree(flags) && hasBaseline, "--diff does not go with --tree"],
    [isTree(flags) && flags.by !== undefined && flags.by !== "total", "--by does not go with --tree"],
    [flags.bottomUp && flags.callees !== undefined, "--callees does not go with --bottom-up"],
    [
      flags.callers !== undefined && flags.callees !== undefined,
      "Cannot list callers and callees at once: choose one",
    ],
    [flags.failOver !== undefined && !hasBaseline, "--fail-over needs a baseline: give --diff OTHER"],
    [
      flags.minPercent !== undefined && !isTree(flags) && flags.failOver === undefined,
      "--min-percent needs --tree or --fail-over",
    ],
  ] as const;
  const fault = faults.find(([applies]) => applies);
  if (fault) throw new ObjscopeError("usage", fault[1]);
}

export function buildTable(
  flags: Flags,
  filter: StackFilter & { inline: boolean },
  profile: Profile,
  baseline?: Profile,
): Table {
  const { callers, callees } = flags;
  const minPercent = flags.minPercent === undefined
    ? undefined
    : percentage(flags.minPercent, "--min-percent");
  if (isTree(flags)) {
    const bottomUp = flags.bottomUp || callers !== undefined;
    return profile.callTree({ ...filter, bottomUp, root: callers ?? callees, minPercent });
  }
  const words = flags.by?.toLowerCase().split(",").map((word) => word.trim()) ?? [];
  const order = words.findLast((word) => word === "self" || word === "total");
  const keys = words.filter((word) => word !== "self" && word !== "total") as ReportKey[];
  const options = { ...filter, by: keys.length > 0 ? keys : undefined, order, callers, callees };
  if (!baseline) return profile.report(options);
  const failOver = flags.failOver === undefined
    ? undefined
    : percentage(flags.failOver, "--fail-over", Infinity);
  return profile.diff(baseline, { ...options, failOver, minPercent });
}

export function writeTable(
  flags: Flags,
  table: Table,
  profile: Profile,
  isJson: boolean,
  output: ByteWriter,
): void {
  const isOnTerminal = !isJson && output === stdout && Deno.stdout.isTerminal();
  const defaultLimit = isOnTerminal && !isTree(flags) ? TERMINAL_ROWS : 0;
  const limit = wholeNumber(flags.limit ?? `${defaultLimit}`, "--limit") || Infinity;
  if (isJson) {
    const byEvent = Map.groupBy<string, { event: string }>(table.rows, ({ event }) => event);
    const rows = [...byEvent.values()].flatMap((own) => own.slice(0, limit));
    return output.text(`${toJson({ ...table, rows }, 2)}\n`);
  }
  const style: TableStyle = {
    limit,
    hasShortNames: flags.names ? flags.names === "short" : isOnTerminal,
    relation: flags.callers === undefined ? "Calls" : "Called by",
    hasGivenNames: profile.format === "pprof" &&
      !profile.latestDoubts.some(({ kind }) => kind === "unverified"),
    sortsByTotal: /\btotal\b/i.test(flags.by ?? ""),
  };
  output.text("focus" in table ? formatReport(table, style) : formatCallTree(table, style));
}
