import type { DebugFileOptions } from "../dso/search/request.ts";

/** What bytes are grouped by. `template` adds up a template's instances, and `member` is an archive's. */
export type SizeKey = "section" | "symbol" | "unit" | "template" | "member";

/** Options of `measureSize` and `diffSize`. */
export interface SizeOptions extends DebugFileOptions {
  /** One key, or several for nested rows, outermost first. The default is `section`. */
  readonly by?: SizeKey | readonly SizeKey[];
}

/** The bytes that one section, symbol, compile unit, template or archive member accounts for. */
export interface SizeRow {
  /** Bytes that belong to nothing of the kind have a name in brackets, such as `[section .text]`. */
  readonly name: string;
  /** Bytes in the file. */
  readonly size: number;
  /** Bytes in memory once the file is loaded. */
  readonly memorySize: number;
  /** For a symbol or template, how many functions or variables it adds up; aliases count once. Otherwise null. */
  readonly count: number | null;
  /** The same bytes by the next key. Empty for the last key. */
  readonly rows: readonly SizeRow[];
}

/** Where a file's bytes go. */
export interface SizeReport {
  readonly path: string;
  readonly by: readonly SizeKey[];
  /** The file's size, to which the rows' sizes add up. */
  readonly total: number;
  readonly memoryTotal: number;
  /** The largest first. */
  readonly rows: readonly SizeRow[];
  /** What could not be attributed and why, such as missing debug information. */
  readonly warnings: readonly string[];
}
