import { ObjscopeError } from "../bytes/error.ts";
import { encodeText } from "../bytes/text.ts";
import { type Layout, painter, terminalSize } from "./show_terminal.ts";
import { valueLines } from "./show_value.ts";

/** How much of a value `show` prints. */
export interface ShowOptions {
  /** The most rows of a list or lines of a text; the count left out follows. The default is all. */
  readonly rows?: number;
  /** The width to fit tables to. The default is the terminal's, or no limit in a pipe. */
  readonly columns?: number;
}

export function layoutFor({ rows = Infinity, columns }: ShowOptions): Layout {
  const isTerminal = Deno.stdout.isTerminal();
  return {
    rows: Math.max(1, rows),
    columns: Math.max(1, columns ?? (isTerminal ? terminalSize().columns : Infinity)),
    paint: painter(isTerminal && !Deno.noColor && Deno.env.get("TERM") !== "dumb"),
  };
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
  const bytes = encodeText(`${valueLines(value, layoutFor(options)).join("\n")}\n`);
  try {
    for (let done = 0; done < bytes.length;) done += Deno.stdout.writeSync(bytes.subarray(done));
  } catch (error) {
    // The reader has what it wanted, as after `| head`.
    if (error instanceof Deno.errors.BrokenPipe) Deno.exit(0);
    throw new ObjscopeError("io", (error as Error).message, { path: "standard output" });
  }
}
