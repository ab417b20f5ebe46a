import { printable } from "../../bytes/text.ts";
import type { BpfVerifierVerdict } from "../../linux/bpf/load/verdict.ts";
import { formatTable } from "../table.ts";

/** What went wrong comes first: the source line, the instruction and the reason. The table follows. */
export function formatVerdicts(verdicts: readonly BpfVerifierVerdict[]): string {
  const rows = verdicts.map((each) => [
    ...[each.program, each.type, each.verdict],
    ...[each.instructionCount, each.instructionsProcessed, each.states, each.peakStates],
  ]);
  const headings = ["PROGRAM", "TYPE", "VERDICT", "INSTRUCTIONS", "PROCESSED", "STATES", "PEAK"];
  const failures = verdicts.filter(({ verdict }) => verdict !== "accepted").map(formatFailure);
  return [...failures, formatTable(headings, rows)].join("\n");
}

function formatFailure({ program, verdict, reason, instruction, source }: BpfVerifierVerdict): string {
  // As a compiler writes it, so that editors can jump there.
  const place = source ? `${source.file}:${source.line}${source.column ? `:${source.column}` : ""}: ` : "";
  const within = instruction && instruction.function !== program ? `, in ${instruction.function}` : "";
  const lines = [
    `${place}${program} ${verdict === "rejected" ? "is rejected" : "cannot be loaded"}${within}`,
    ...source?.text.trim() ? [`    ${source.text.replaceAll("\t", " ").trim()}`] : [],
    ...instruction ? [`    ${instruction.index}: ${instruction.text}`] : [],
    ...reason!.split("\n").map((line) => `  ${line}`),
  ];
  return lines.map((line) => `${printable(line)}\n`).join("");
}

/** The log quotes source lines and names from the file. */
export function formatLog({ program, log }: BpfVerifierVerdict): string {
  const lines = log.trimEnd().split("\n").map((line) => printable(line.replaceAll("\t", " ")));
  return log && `\nLog of ${printable(program)}:\n${lines.join("\n")}\n`;
}
