import { countAtMost } from "../bytes/tables/search.ts";
import { encodeText } from "../bytes/text.ts";
import { FrameTable, NO_FRAME } from "./frame_table.ts";
import { LineFinder } from "./line_finder.ts";
import type { LineCode, LineLookup } from "./lookup.ts";
import { NO_STRING, StringPool } from "./string_pool.ts";

/** The source line of the code from `address` up to `end`. */
export interface SourceRow {
  readonly address: bigint;
  readonly end: bigint;
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The line's text, which BTF keeps. */
  readonly text: string;
}

/** The `LineLookup` of a short list of rows in address order, such as a BPF function's. */
export class ListedLines implements LineLookup {
  readonly #strings = new StringPool();

  constructor(readonly rows: readonly SourceRow[]) {}

  frames(addresses: BigUint64Array): FrameTable {
    const { rows } = this;
    const frames = new FrameTable(addresses.length, this.#strings);
    addresses.forEach((address, index) => {
      const row = rows[countAtMost(rows.length, (position) => rows[position].address, address) - 1];
      if (!row || address >= row.end) return;
      const file = encodeText(row.file);
      const frame = frames.add(this.#strings.add(file, 0, file.length), row.line, row.column, 0);
      frames.setFunction(frames.innermost[index] = frame, NO_STRING, NO_FRAME, 0);
    });
    return frames;
  }

  findLine(path: string, line: number): LineCode {
    const finder = new LineFinder(path, line);
    for (const row of this.rows) finder.add(row.file, row.line, row.address, row.end);
    return finder.result();
  }
}
