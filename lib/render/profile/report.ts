import { printable } from "../../bytes/text.ts";
import type { ReportDiff, ReportDiffRow } from "../../profile/reports/diff.ts";
import type { Report, ReportRow } from "../../profile/reports/report.ts";
import type { MissCause, MissReport } from "../../profile/reports/why.ts";
import { type Cell, formatTable } from "../table.ts";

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
  ["THREAD", (row) => row.thread],
  ["DSO", ({ dso, name }) => name === null ? dso : dso!.slice(dso!.lastIndexOf("/") + 1)],
  ["LINE", ({ file, line }) => file && `${file.slice(file.lastIndexOf("/") + 1)}:${line ?? "?"}`],
  ["SYMBOL", ({ name, isInlined }) => isInlined ? `${name} (inlined)` : name],
];

function tableOf<Row extends ReportRow>(rows: readonly Row[], amounts: Column<Row>[]): string {
  const columns = [...amounts, ...SUBJECTS.filter(([, cell]) => rows.some((row) => cell(row) !== null))];
  return formatTable(
    columns.map(([heading]) => heading),
    rows.map((row) => columns.map(([, cell]) => cell(row))),
  );
}

/** A table for each event, of at most `limit` rows. `relation` heads the rows of a report with a focus. */
export function formatReport(report: Report | ReportDiff, limit: number, relation: string): string {
  const isDiff = "baselineSamples" in report;
  const amounts = (isDiff ? CHANGES : AMOUNTS) as Column<ReportRow>[];
  const parts = report.events.map(({ name, samples, period, unit }) => {
    const [focus, rows] = [report.focus, report.rows].map((all) => all.filter(({ event }) => event === name));
    const amount = unit === "nanoseconds" ? `${(period / 1e9).toFixed(3)} s` : `${period} events`;
    return [
      `${printable(name)}: ${samplesText(samples)}, ${amount}\n\n`,
      focus.length > 0 ? `${tableOf(focus, AMOUNTS)}\n${relation}:${rows.length > 0 ? "" : " none"}\n` : "",
      rows.length > 0 ? tableOf(rows.slice(0, limit), amounts) : "",
      rows.length > limit ? `(${rows.length - limit} more rows: --limit 0 shows all)\n` : "",
    ].join("");
  });
  const doubted = new Set(
    report.rows.filter(({ symbol, trust }) => symbol && trust === "unverified").map(({ dso }) => dso),
  );
  if (doubted.size > 0) {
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
      `(objscope record and perf record --buildid-mmap make sure):\n\n${formatTable([], doubts)}`,
  ].join("");
}
