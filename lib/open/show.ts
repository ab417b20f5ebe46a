import { encodeText } from "../bytes/text.ts";
import { outputScreen, writeOutput } from "../host/terminal.ts";
import { layoutFor } from "../render/show/layout.ts";
import { valueLines } from "../render/show/value.ts";

/** How much of a value `show` prints. */
export interface ShowOptions {
  /** The most rows of a list or lines of a text; the count left out follows. The default is all. */
  readonly rows?: number;
  /** The width to fit tables to. The default is the terminal's, or no limit in a pipe. */
  readonly columns?: number;
}

/**
 * Prints any value for people, as the prompt does: addresses in hex, lists of records as tables, bytes as
 * a dump, disassembly in colour and a handle as its summary. Names from files cannot drive the terminal.
 * The layout may improve between releases; programs should read `toJson`.
 *
 * @example
 * show(openElf("/bin/ls").sections(), { rows: 10 })
 */
export function show(value: unknown, options: ShowOptions = {}): void {
  writeOutput(encodeText(`${valueLines(value, layoutFor(outputScreen(), options)).join("\n")}\n`));
}
