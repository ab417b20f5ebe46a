import type { SizeDiff, SizeDiffRow, SizeReport, SizeRow } from "../size/mod.ts";
import { type Cell, formatTable } from "./table.ts";

const grouped = (bytes: number) => String(bytes).replace(/\B(?=(\d{3})+$)/g, ",");
const signed = (bytes: number) => bytes > 0 ? `+${grouped(bytes)}` : grouped(bytes);

/** The first `limit` rows of each level, indented by depth, and then one row that adds up the others. */
function nested<Row extends { name: string; rows: readonly Row[] }>(
  rows: readonly Row[],
  limit: number,
  cellsOf: (rows: readonly Row[]) => Cell[],
  indent = "",
): Cell[][] {
  const shown = rows.length > limit + 1 ? rows.slice(0, limit) : rows;
  const others = rows.slice(shown.length);
  return [
    ...shown.flatMap((row) => {
      const saysMore = row.rows.length > 1 ||
        row.rows.some(({ name }) => name !== row.name && name !== `[section ${row.name}]`);
      return [
        [...cellsOf([row]), indent + row.name],
        ...saysMore ? nested(row.rows, limit, cellsOf, `${indent}  `) : [],
      ];
    }),
    ...others.length > 0 ? [[...cellsOf(others), `${indent}[${others.length} others]`]] : [],
  ];
}

function sum<Row>(rows: readonly Row[], amountOf: (row: Row) => number): number {
  return rows.reduce((total, row) => total + amountOf(row), 0);
}

export function formatSizes({ by, total, memoryTotal, rows }: SizeReport, limit: number): string {
  const hasCounts = by.includes("template");
  const amount = (
    bytes: number,
    whole: number,
  ) => [grouped(bytes), `${(100 * bytes / (whole || 1)).toFixed(1)}%`];
  const cellsOf = (some: readonly SizeRow[]) => [
    ...amount(sum(some, (row) => row.size), total),
    ...amount(sum(some, (row) => row.memorySize), memoryTotal),
    ...hasCounts ? [sum(some, (row) => row.count ?? 0) || ""] : [],
  ];
  const headings = ["FILE", "", "MEMORY", "", ...hasCounts ? ["COUNT"] : []];
  const lines = [...nested(rows, limit, cellsOf), [...cellsOf(rows), "total"]];
  return formatTable([...headings, by.join(" / ").toUpperCase()], lines, headings.length);
}

export function formatSizeDiff(diff: SizeDiff, limit: number): string {
  const amount = (change: number, old: number) => {
    const share = `${change > 0 ? "+" : ""}${(100 * change / old).toFixed(1)}%`;
    return [signed(change), change === 0 ? "" : old === 0 ? "new" : change === -old ? "gone" : share];
  };
  const cellsOf = (some: readonly SizeDiffRow[]) => [
    ...amount(sum(some, (row) => row.change), sum(some, (row) => row.oldSize)),
    ...amount(sum(some, (row) => row.memoryChange), sum(some, (row) => row.oldMemorySize)),
  ];
  const totals = [...amount(diff.change, diff.oldTotal), ...amount(diff.memoryChange, diff.oldMemoryTotal)];
  const lines = [
    ...nested(diff.rows, limit, cellsOf),
    [...totals, `total, from ${grouped(diff.oldTotal)} to ${grouped(diff.total)} bytes`],
  ];
  return formatTable(["FILE", "", "MEMORY", "", diff.by.join(" / ").toUpperCase()], lines, 4);
}
