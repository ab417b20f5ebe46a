import { ObjscopeError } from "../../bytes/error.ts";
import { baseName } from "../../host/host.ts";
import { plainEventName } from "../model/filter.ts";
import type { Report, ReportRow } from "./report.ts";

export interface ReportDiffRow extends ReportRow {
  readonly baselineSamples: number;
  readonly baselineSelfPercent: number;
  readonly baselineTotalPercent: number;
  /** In percentage points; positive where the share has grown since the baseline. */
  readonly selfChange: number;
  readonly totalChange: number;
}

export interface ReportDiff extends Report {
  readonly baselineSamples: number;
  /** Event by event, the largest change first. Rows that only the baseline has count no samples. */
  readonly rows: readonly ReportDiffRow[];
}

const AMOUNTS = ["samples", "period", "totalSamples", "totalPeriod", "selfPercent", "totalPercent"] as const;
const NOTHING = Object.fromEntries(AMOUNTS.map((key) => [key, 0]));

/** Pids, folders and addresses differ from run to run, so rows are known by their names. */
function identityOf({ name, file, line, process, thread, dso }: ReportRow, withDso = true): string {
  return JSON.stringify([
    name,
    file && baseName(file),
    line,
    process,
    thread,
    withDso && dso && baseName(dso),
  ]);
}

function merged(rows: readonly ReportRow[]): Map<string, ReportRow> {
  const sums = new Map<string, ReportRow>();
  for (const row of rows) {
    const known = sums.get(identityOf(row));
    const amounts = AMOUNTS.map((key) => [key, row[key] + (known?.[key] ?? 0)]);
    sums.set(identityOf(row), { ...row, ...Object.fromEntries(amounts), pid: null, tid: null });
  }
  return sums;
}

function compare(row: ReportRow, before: ReportRow | undefined): ReportDiffRow {
  const { samples = 0, selfPercent = 0, totalPercent = 0 } = before ?? {};
  return {
    ...row,
    baselineSamples: samples,
    baselineSelfPercent: selfPercent,
    baselineTotalPercent: totalPercent,
    selfChange: row.selfPercent - selfPercent,
    totalChange: row.totalPercent - totalPercent,
  };
}

function diffRows(
  event: string,
  rows: readonly ReportRow[],
  baselineRows: readonly ReportRow[],
): ReportDiffRow[] {
  const [now, before] = [merged(rows), merged(baselineRows)];
  // Two builds are often kept under two names, so a function of a binary that has gone is looked for again.
  const binaries = new Set(rows.map(({ dso }) => dso && baseName(dso)));
  const orphans = [...before.values()].filter(({ symbol, dso }) => symbol && !binaries.has(baseName(dso!)));
  const orphansByName = Map.groupBy(orphans, (row) => identityOf(row, false));
  const result = [...now].map(([identity, row]) => {
    const match = before.get(identity) ?? orphansByName.get(identityOf(row, false))?.shift();
    if (match) before.delete(identityOf(match));
    return compare(row, match);
  });
  for (const row of before.values()) result.push(compare({ ...row, ...NOTHING, event }, row));
  return result.sort((a, b) =>
    Math.abs(b.selfChange) - Math.abs(a.selfChange) || Math.abs(b.totalChange) - Math.abs(a.totalChange)
  );
}

export function diffReports(report: Report, baseline: Report): ReportDiff {
  const [names, baselineNames] = [report, baseline].map(({ events }) => events.map(({ name }) => name));
  const partners = names.map((name) =>
    baselineNames.find((other) => other === name) ??
      baselineNames.find((other) => plainEventName(other) === plainEventName(name)) ??
      (names.length === 1 && baselineNames.length === 1 ? baselineNames[0] : undefined)
  );
  if (!partners.some(Boolean)) {
    const [ours, theirs] = [names, baselineNames].map((list) => list.join(", ") || "no samples");
    throw new ObjscopeError("not-found", `Cannot compare: one recording has ${ours}, the baseline ${theirs}`);
  }
  const rowsOf = ({ rows }: Report, name?: string) => rows.filter(({ event }) => event === name);
  const rows = names.flatMap((name, index) =>
    diffRows(name, rowsOf(report, name), rowsOf(baseline, partners[index]))
  );
  return { ...report, baselineSamples: baseline.samples, rows };
}
