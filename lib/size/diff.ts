import { stableName } from "../demangle/stable_name.ts";
import type { SizeKey, SizeReport, SizeRow } from "./report.ts";

/** A row whose size changed. A row that is new has `oldSize` 0, and one that is gone has `size` 0. */
export interface SizeDiffRow {
  readonly name: string;
  readonly size: number;
  readonly oldSize: number;
  /** Bytes gained in the file; negative if it shrank. */
  readonly change: number;
  readonly memorySize: number;
  readonly oldMemorySize: number;
  readonly memoryChange: number;
  /** The changes by the next key. */
  readonly rows: readonly SizeDiffRow[];
}

/** How the sizes of two builds differ. */
export interface SizeDiff {
  readonly path: string;
  readonly oldPath: string;
  readonly by: readonly SizeKey[];
  readonly total: number;
  readonly oldTotal: number;
  /** Bytes gained in the file, to which the rows' changes add up. */
  readonly change: number;
  readonly memoryTotal: number;
  readonly oldMemoryTotal: number;
  readonly memoryChange: number;
  /** The rows that changed, the largest change first. */
  readonly rows: readonly SizeDiffRow[];
  /** Each starts with the path of the file that it is about. */
  readonly warnings: readonly string[];
}

export function compareSizes(old: SizeReport, now: SizeReport): SizeDiff {
  return {
    path: now.path,
    oldPath: old.path,
    by: now.by,
    total: now.total,
    oldTotal: old.total,
    change: now.total - old.total,
    memoryTotal: now.memoryTotal,
    oldMemoryTotal: old.memoryTotal,
    memoryChange: now.memoryTotal - old.memoryTotal,
    rows: compareRows(old.rows, now.rows),
    warnings: [old, now].flatMap(({ path, warnings }) => warnings.map((text) => `${path}: ${text}`)),
  };
}

function compareRows(oldRows: readonly SizeRow[], newRows: readonly SizeRow[]): SizeDiffRow[] {
  const [old, now] = [oldRows, newRows].map((rows) => Map.groupBy(rows, ({ name }) => stableName(name)));
  const sum = (rows: SizeRow[], field: "size" | "memorySize") =>
    rows.reduce((total, row) => total + row[field], 0);
  const weight = (row: SizeDiffRow) => Math.max(Math.abs(row.change), Math.abs(row.memoryChange));
  return [...new Set([...now.keys(), ...old.keys()])].map((name) => {
    const [before, after] = [old.get(name) ?? [], now.get(name) ?? []];
    const [size, oldSize] = [sum(after, "size"), sum(before, "size")];
    const [memorySize, oldMemorySize] = [sum(after, "memorySize"), sum(before, "memorySize")];
    const rows = compareRows(before.flatMap(({ rows }) => rows), after.flatMap(({ rows }) => rows));
    const memoryChange = memorySize - oldMemorySize;
    return { name, size, oldSize, change: size - oldSize, memorySize, oldMemorySize, memoryChange, rows };
  }).filter((row) => weight(row) > 0 || row.rows.length > 0).sort((a, b) => weight(b) - weight(a));
}
