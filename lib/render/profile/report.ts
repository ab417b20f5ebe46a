import { printable } from "../../bytes/text.ts";
import type { EventGrowth, ReportDiff, ReportDiffRow } from "../../profile/reports/diff.ts";
import type { EventTotal, Report, ReportRow } from "../../profile/reports/report.ts";
import type { WallSummary } from "../../profile/reports/wall.ts";
import type { MissCause, MissReport } from "../../profile/reports/why.ts";
import { type Cell, formatTable } from "../table.ts";
import { amountFormat, formatTotals, growthText } from "./growth.ts";
import { shortNames } from "../../demangle/short_names.ts";
import { formatWall } from "./wall.ts";

export interface TableStyle {
  /** The most rows for each event. */
  readonly limit: number;
  readonly hasShortNames?: boolean;
  /** Heads the rows of a report on one function's callers or callees. */
  readonly relation?: string;
  readonly sortsByTotal?: boolean;
  /** The names came with the profile, so there are no files to call unverified. */
  readonly hasGivenNames?: boolean;
}

type Column<Row> = readonly [heading: string, cell: (row: Row) => Cell];

export function percentText(percent: number): string {
  return `${percent.toFixed(2)}%`;
}

function changeText(points: number): string {
  return `${points > 0 ? "+" : ""}${percentText(points)}`;
}

function samplesText(count: number): string {
  return `${count} sample${count === 1 ? "" : "s"}`;
}

const AMOUNTS: Column<ReportRow>[] = [
  ["SELF", (row) => percentText(row.selfPercent)],
  ["TOTAL", (row) => percentText(row.totalPercent)],
  ["SAMPLES", (row) => row.samples],
];

const CHANGES: Column<ReportDiffRow>[] = [
  ["CHANGE", (row) => changeText(row.selfChange)],
  ["BASELINE", (row) => percentText(row.baselineSelfPercent)],
  AMOUNTS[0],
  ["TOTAL CHANGE", (row) => changeText(row.totalChange)],
  AMOUNTS[2],
];

/** The long ones come last. A column is shown when some row fills it. */
const SUBJECTS: Column<ReportRow>[] = [
  ["PID", (row) => row.pid],
  ["PROCESS", (row) => row.process],
  ["TID", (row) => row.tid],
  ["THREAD", (row) => row.tid === null ? null : row.thread],
  ["COMM", (row) => row.tid === null ? row.thread : null],
  ["STATE", (row) => row.state],
  ["DSO", ({ dso, name }) => name === null ? dso : dso!.slice(dso!.lastIndexOf("/") + 1)],
  ["ADDRESS", (row) => row.address],
  ["LINE", ({ file, line }) => file && `${file.slice(file.lastIndexOf("/") + 1)}:${line ?? "?"}`],
];

/** The amounts of a comparison: a row's own, or with `sortsByTotal` those with all that it calls. */
function growthColumns(total: EventGrowth, { sortsByTotal }: TableStyle): Column<ReportDiffRow>[] {
  if (total.before === null) return CHANGES;
  const format = amountFormat(total);
  const totals: Column<ReportDiffRow>[] = [
    ["TOTAL BEFORE", (row) => format(row.totalBefore!)],
    ["TOTAL AFTER", (row) => format(row.totalAfter)],
  ];
  return [
    ...CHANGES,
    ["BEFORE", (row) => format(row.before!)],
    ["AFTER", (row) => format(row.after)],
    ["GROWTH", growthText],
    ...sortsByTotal ? totals : [],
  ];
}

/** Shares hide a slowdown that is spread evenly, so people see the largest change in time first. */
function byGrowth(rows: readonly ReportDiffRow[], { sortsByTotal }: TableStyle): ReportDiffRow[] {
  const change = (row: ReportDiffRow) =>
    Math.abs(sortsByTotal ? row.totalAfter - row.totalBefore! : row.after - row.before!);
  return rows.toSorted((a, b) => a.before === null ? 0 : change(b) - change(a));
}

type Named = Pick<ReportRow, "name" | "isInlined">;

/** Returns what to show as the name of any of `rows`. */
export function namerOf(
  rows: readonly Named[],
  { hasShortNames }: TableStyle,
): (row: Named) => string | null {
  const short = shortNames(hasShortNames ? rows.flatMap(({ name }) => name ?? []) : []);
  return ({ name, isInlined }) => name && `${short.get(name) ?? name}${isInlined ? " (inlined)" : ""}`;
}

function tableOf<Row extends ReportRow>(
  rows: readonly Row[],
  amounts: Column<Row>[],
  style: TableStyle,
): string {
  const subjects: Column<Row>[] = [...SUBJECTS, ["SYMBOL", namerOf(rows, style)]];
  const columns = [...amounts, ...subjects.filter(([, cell]) => rows.some((row) => cell(row) !== null))];
  return formatTable(
    columns.map(([heading]) => heading),
    rows.map((row) => columns.map(([, cell]) => cell(row))),
    amounts.length,
  );
}

export function eventHeading({ name, samples, period, unit }: EventTotal): string {
  const count = `${period} ${unit === "bytes" ? "byte" : "event"}${period === 1 ? "" : "s"}`;
  const amount = unit === "nanoseconds" ? `${(period / 1e9).toFixed(3)} s` : count;
  return `${printable(name)}: ${samplesText(samples)}, ${amount}\n`;
}

export function moreRows(count: number): string {
  return count > 0 ? `(${count} more rows: --limit 0 shows all)\n` : "";
}

function wallText(wall: WallSummary, { hasShortNames }: TableStyle): string {
  const short = shortNames(hasShortNames ? wall.places.flatMap(({ functions }) => functions) : []);
  return formatWall(wall, (name) => short.get(name) ?? name);
}

/** A table for each event. */
export function formatReport(report: Report | ReportDiff, style: TableStyle): string {
  const { limit, relation } = style;
  const parts = report.events.map((event, index) => {
    const [focus, own] = [report.focus, report.rows].map((all) =>
      all.filter((row) => row.event === event.name)
    );
    const total = "totals" in report ? report.totals[index] : undefined;
    const rows = total ? byGrowth(own as ReportDiffRow[], style) : own;
    const amounts = (total ? growthColumns(total, style) : AMOUNTS) as Column<ReportRow>[];
    return [
      `${eventHeading(event)}${total ? formatTotals(total) : ""}\n`,
      report.wall && event.name === "wall" && focus.length === 0 ? wallText(report.wall, style) : "",
      focus.length > 0
        ? `${tableOf(focus, AMOUNTS, style)}\n${relation}:${rows.length > 0 ? "" : " none"}\n`
        : "",
      rows.length > 0 ? tableOf(rows.slice(0, limit), amounts, style) : "",
      moreRows(rows.length - limit),
    ].join("");
  });
  const doubted = new Set(
    report.rows.filter(({ symbol, trust }) => symbol && trust === "unverified").map(({ dso }) => dso),
  );
  // Folded stacks name no files.
  doubted.delete("[unknown]");
  if (doubted.size > 0 && !style.hasGivenNames) {
    parts.push(`Not verified as the files that ran: ${printable([...doubted].join(", "))}\n`);
  }
  return parts.join("\n") || "No samples.\n";
}

function formatCause(cause: MissCause, total: number): string {
  const callers = `${percentText(100 * cause.callerSamples / total)} of stacks`;
  const share = cause.samples > 0 ? `${percentText(cause.percent)} (${samplesText(cause.samples)})` : callers;
  const tried = formatTable([], cause.attempts.map(({ outcome, path }) => [outcome, path]));
  const lines = [cause.explanation, ...cause.advice ? [`Fix: ${cause.advice}`] : []].map(printable);
  if (tried) lines.push("Tried:", ...tried.trimEnd().split("\n").map((line) => `  ${line}`));
  return `\n${share}  ${printable(`${cause.cause}  ${cause.dso}`)}\n${
    lines.map((line) => `    ${line}\n`).join("")
  }`;
}

export function formatMisses(
  { samples, unnamedSamples, unnamedPercent, causes, unverified }: MissReport,
): string {
  const section = (own: readonly MissCause[]) => own.map((cause) => formatCause(cause, samples)).join("");
  const ofCallers = section(causes.filter((cause) => cause.samples === 0));
  const doubts = unverified.map((each) => [percentText(100 * each.samples / samples), each.dso]);
  return [
    `${unnamedSamples} of ${samplesText(samples)} (${percentText(unnamedPercent)}) have no name.\n`,
    section(causes.filter((cause) => cause.samples > 0)),
    ofCallers && `\nThese leave callers unnamed or missing:\n${ofCallers}`,
    doubts.length === 0 ? "" : "\nThese gave names, but nothing shows that they are the files that ran " +
      `(objscope record makes sure, as does perf record --buildid-mmap for a file with a build id):\n\n${
        formatTable([], doubts)
      }`,
  ].join("");
}
