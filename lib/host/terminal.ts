import { writeAll } from "../bytes/sink.ts";
import { fileError } from "./file.ts";

/** A terminal that has not been told its size reports none, or zeros. */
export function terminalSize(): { columns: number; rows: number } {
  try {
    const { columns, rows } = Deno.consoleSize();
    return { columns: columns || 80, rows: rows || 24 };
  } catch {
    return { columns: 80, rows: 24 };
  }
}

/** What standard output can show. A pipe or a file has no width and no colour. */
export function outputScreen(): { columns: number; isColored: boolean } {
  if (!Deno.stdout.isTerminal()) return { columns: Infinity, isColored: false };
  return { columns: terminalSize().columns, isColored: !Deno.noColor && Deno.env.get("TERM") !== "dumb" };
}

export function writeOutput(bytes: Uint8Array): void {
  try {
    writeAll(Deno.stdout, bytes);
  } catch (error) {
    // A closed pipe, as after `| head`, means that the reader has all it wanted, and is not an error.
    if (error instanceof Deno.errors.BrokenPipe) Deno.exit(0);
    throw fileError(error, "standard output");
  }
}
