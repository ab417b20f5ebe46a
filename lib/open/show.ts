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
 * Prints any value the way the prompt does. Addresses are in hex, lists of records are tables, bytes are a
 * hex dump, disassembly is in colour, and a handle is a one-line summary. Control characters in names are
 * escaped. The layout may change between releases, so programs should use `toJson`.
 *
 * @example
 * show(openElf("/bin/ls").sections(), { rows: 10 })
 */
export function show(value: unknown, options: ShowOptions = {}): void {
  writeOutput(encodeText(`${valueLines(value, layoutFor(outputScreen(), options)).join("\n")}\n`));
}
