import { ByteWriter } from "../../../bytes/writer.ts";
import type { ProfileStack } from "../../../profile/model/stack.ts";
import { type Rows, rowsOf } from "../rows.ts";

/** Options of `toFirefox` and `toSpeedscope`. */
export interface ExportOptions {
  readonly title?: string;
  /** When the recording began, in seconds since 1970, as `profile.span()` gives it. */
  readonly startedAt?: number | null;
}

/** Writes a file's bytes to `output`, and calls `drain` now and then, so that a large file is never whole in memory. */
export type WriteExport = (rows: Rows, options: ExportOptions, output: ByteWriter, drain: () => void) => void;

export function exported(
  write: WriteExport,
  stacks: Iterable<ProfileStack>,
  options: ExportOptions,
): Uint8Array {
  const output = new ByteWriter();
  write(rowsOf(stacks), options, output, () => {});
  return output.written();
}
