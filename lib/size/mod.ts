// Where a file's bytes go. `FileMap` lays the file and its zero-filled memory out on one line of positions.
// Each key, such as `symbol`, claims ranges of that line (`labels.ts`), and `tally.ts` cuts the line wherever
// a label changes and adds the pieces up. Every position is in one piece, so the rows add up to the file.
export type { SizeDiff, SizeDiffRow } from "./diff.ts";
export type { SizeKey, SizeOptions, SizeReport, SizeRow } from "./report.ts";
