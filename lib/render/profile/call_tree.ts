import type { CallTree, CallTreeRow } from "../../profile/reports/call_tree.ts";
import { formatTable } from "../table.ts";
import { eventHeading, moreRows, namerOf, percentText, type TableStyle } from "./report.ts";

/** Deeper branches are not indented further, and show their depth instead. */
const DEEPEST_INDENT = 40;

/** What goes before each row's name. An only branch is indented by one column, so long chains stay narrow. */
function guidesOf(rows: readonly CallTreeRow[]): string[] {
  const hasLaterSibling: boolean[] = [];
  const isOpen: boolean[] = [];
  for (let index = rows.length - 1; index >= 0; index--) {
    const { depth } = rows[index];
    hasLaterSibling[index] = isOpen[depth] ?? false;
    isOpen[depth] = true;
    isOpen.length = depth + 1;
  }
  const indents = [""];
  return rows.map(({ depth }, index) => {
    if (depth === 0) return "";
    const indent = indents[depth - 1];
    const isOnly = rows[index - 1].depth < depth && !hasLaterSibling[index];
    if (indent.length >= 2 * DEEPEST_INDENT) return `${indents[depth] = indent}[${depth}] `;
    indents[depth] = indent + (isOnly ? " " : hasLaterSibling[index] ? "│  " : "   ");
    return indent + (isOnly ? "└" : hasLaterSibling[index] ? "├─ " : "└─ ");
  });
}

/** A tree for each event. */
export function formatCallTree({ events, rows }: CallTree, style: TableStyle): string {
  return events.map((event) => {
    const own = rows.filter((row) => row.event === event.name);
    const shown = own.slice(0, style.limit);
    const guides = guidesOf(own);
    const nameOf = namerOf(shown, style);
    const cells = shown.map((row, index) => [
      percentText(row.totalPercent),
      percentText(row.selfPercent),
      row.totalSamples,
      row.dso?.slice(row.dso.lastIndexOf("/") + 1),
      guides[index] +
      (nameOf(row) ?? `(${row.foldedBranches} small branch${row.foldedBranches === 1 ? "" : "es"})`),
    ]);
    const table = cells.length > 0 ? formatTable(["TOTAL", "SELF", "SAMPLES", "DSO", "SYMBOL"], cells) : "";
    return `${eventHeading(event)}\n${table}${moreRows(own.length - shown.length)}`;
  }).join("\n") || "No samples.\n";
}
