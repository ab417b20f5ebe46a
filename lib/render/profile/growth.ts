import { printable } from "../../bytes/text.ts";
import type { EventGrowth, Growth, Regression } from "../../profile/reports/diff.ts";

const RUNS_LISTED = 10;

type Unit = EventGrowth["unit"];

/** One format for all the amounts of an event, chosen by its total, so that a column can be read at a glance. */
export function amountFormat(
  { unit, before, after }: Pick<EventGrowth, "unit" | "before" | "after">,
): (amount: number) => string {
  if (unit !== "nanoseconds") return (amount) => `${Math.round(amount)}`;
  const isLong = Math.max(before ?? 0, after) >= 1e10;
  return (amount) => isLong ? `${(amount / 1e9).toFixed(3)} s` : `${(amount / 1e6).toFixed(1)} ms`;
}

/** Such as `+12.5%`. A change that is within the noise starts with `~`. */
export function growthText({ before, after, noise }: Growth): string {
  if (before === null || (before === 0 && after === 0)) return "";
  const percent = 100 * (after - before) / before;
  const text = before === 0 ? "new" : `${percent > 0 ? "+" : ""}${percent.toFixed(1)}%`;
  return Math.abs(after - before) <= noise! ? `~${text}` : text;
}

function noiseText({ before, noise }: Growth): string {
  return before ? ` (noise ${(100 * noise! / before).toFixed(1)}%)` : "";
}

/** The lines under an event's heading: both totals, and each run's. */
export function formatTotals(total: EventGrowth): string {
  if (total.before === null) return "";
  const format = amountFormat(total);
  const side = (mean: number, runs: EventGrowth["runs"]) => {
    if (runs.length === 1) return `${format(mean)} in ${runs[0].path}`;
    const periods = runs.map(({ period }) => period);
    const each = runs.length <= RUNS_LISTED
      ? periods.map(format).join(", ")
      : [Math.min, Math.max].map((pick) => format(periods.reduce((a, b) => pick(a, b)))).join(" to ");
    return `${format(mean)}, the mean of ${runs.length} runs (${each})`;
  };
  return [
    `Before: ${side(total.before, total.baselineRuns)}`,
    `After:  ${side(total.after, total.runs)}`,
    `Growth: ${growthText(total)}${noiseText(total)}`,
  ].map((line) => `${printable(line)}\n`).join("");
}

/** Such as `parse grew from 10.0 ms to 25.0 ms of cpu-clock: +150.0% (noise 20.1%)`. */
export function regressionText(regression: Regression, unit: Unit): string {
  const { event, row, before, after } = regression;
  const format = amountFormat({ unit, before, after });
  const place = row?.file && `${row.file}:${row.line ?? "?"}`;
  const subject = row
    ? [row.process, row.thread, row.state, row.name ?? row.dso, place].filter(Boolean).join(" ")
    : "the total";
  const change = `${growthText(regression)}${noiseText(regression)}`;
  return `${subject} grew from ${format(before!)} to ${format(after)} of ${event}: ${change}`;
}
