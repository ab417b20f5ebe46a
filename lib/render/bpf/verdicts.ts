import { printable } from "../../bytes/text.ts";
import type { BpfCostComparison } from "../../linux/bpf/baseline.ts";
import type { BpfCallSite, BpfSourcePlace } from "../../linux/bpf/load/source_places.ts";
import type { BpfVerifierVerdict } from "../../linux/bpf/load/verdict.ts";
import { formatTable } from "../table.ts";

const MOST_COSTS_SHOWN = 10;

/** What went wrong comes first: the source line, the instruction and the reason. The table follows. */
export function formatVerdicts(verdicts: readonly BpfVerifierVerdict[]): string {
  const rows = verdicts.map((each) => [
    ...[each.program, each.type, each.verdict],
    ...[each.instructionCount, each.instructionsProcessed, each.states, each.peakStates, each.stackDepth],
  ]);
  const headings = ["PROGRAM", "TYPE", "VERDICT", "INSTRUCTIONS", "PROCESSED", "STATES", "PEAK", "STACK"];
  const failures = verdicts.filter(({ verdict }) => verdict !== "accepted").map(formatFailure);
  return [...failures, formatTable(headings, rows)].join("\n");
}

function formatFailure(
  { program, verdict, reason, instruction, source, callSites, leaks, costs }: BpfVerifierVerdict,
): string {
  const within = instruction && instruction.function !== program ? `, in ${instruction.function}` : "";
  const inlinings = (sites: readonly BpfCallSite[]) =>
    sites.flatMap((site) => placed(site, `note: ${site.callee ?? "that code"} is inlined here`));
  const lines = [
    ...placed(source, `${program} ${verdict === "rejected" ? "is rejected" : "cannot be loaded"}${within}`),
    ...instruction ? [`    ${instruction.index}: ${instruction.text}`] : [],
    ...reason!.split("\n").map((line) => `  ${line}`),
    ...inlinings(callSites),
    ...leaks.flatMap((leak) => [
      ...placed(leak.source, `note: the reference is taken here, by instruction ${leak.instruction}`),
      ...inlinings(leak.callSites),
    ]),
    ...!costs && /too large\. Processed|too complex/.test(reason!)
      ? ["note: --cost shows where the work goes"]
      : [],
  ];
  return lines.map((line) => `${printable(line)}\n`).join("");
}

/** As a compiler writes it, so that editors can jump there. */
function placed(source: BpfSourcePlace | null, message: string): string[] {
  if (!source) return [message];
  const { file, line, column, text } = source;
  return [
    `${file}:${line}${column ? `:${column}` : ""}: ${message}`,
    ...text.trim() ? [`    ${oneLine(text)}`] : [],
  ];
}

function oneLine(text: string): string {
  return text.replaceAll("\t", " ").trim();
}

export function formatCosts({ program, costs = [] }: BpfVerifierVerdict): string {
  if (costs.length === 0) return "";
  const total = costs.reduce((sum, each) => sum + each.instructionsProcessed, 0);
  const rows = costs.slice(0, MOST_COSTS_SHOWN).map((each) => [
    each.instructionsProcessed,
    `${(each.instructionsProcessed * 100 / total).toFixed(1)}%`.padStart(6),
    each.instructionCount,
    each.function,
    each.file === null ? "" : `${each.file.slice(each.file.lastIndexOf("/") + 1)}:${each.line}`,
    oneLine(each.text ?? ""),
  ]);
  const headings = ["PROCESSED", " SHARE", "INSTRUCTIONS", "FUNCTION", "LINE", "SOURCE"];
  return `\nCostliest lines of ${printable(program)}:\n${formatTable(headings, rows)}`;
}

/** The programs that changed, and a line with the verdict. */
export function formatCostComparison({ programs, maxGrowth }: BpfCostComparison, withPaths: boolean): string {
  const rows = programs.filter(({ change }) => change !== "same").map((each) => [
    ...withPaths ? [each.path] : [],
    ...[each.program, each.before, each.after],
    each.growth === null ? each.change : `${each.growth > 0 ? "+" : ""}${each.growth.toFixed(1)}%`,
    !each.isRegression ? "" : each.growth === null ? "REGRESSION" : `REGRESSION: over ${maxGrowth}%`,
  ]);
  const headings = [...withPaths ? ["OBJECT"] : [], "PROGRAM", "BASELINE", "PROCESSED", "CHANGE", ""];
  const count = programs.filter(({ isRegression }) => isRegression).length;
  const unchanged = programs.filter(({ change }) => change === "same" || change === "still-rejected").length;
  const others = programs.length - count - unchanged;
  const summary =
    `Against the baseline: ${count} regressed, ${others} changed otherwise, ${unchanged} unchanged\n`;
  return (rows.length > 0 ? formatTable(headings, rows) : "") + summary;
}

/** The log quotes source lines and names from the file. */
export function formatLog({ program, log }: BpfVerifierVerdict): string {
  const lines = log.trimEnd().split("\n").map((line) => printable(line.replaceAll("\t", " ")));
  return log && `\nLog of ${printable(program)}:\n${lines.join("\n")}\n`;
}
