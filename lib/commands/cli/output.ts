import { BufferedSink, type ByteSink } from "../../bytes/sink.ts";
import { printable } from "../../bytes/text.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { writeOutput } from "../../host/terminal.ts";
import { toJson } from "../../render/json.ts";

const FLUSH_BYTES = 1 << 16;

/** Buffered standard output. The dispatcher flushes it when a command ends. */
export const stdout = new ByteWriter();

export function flush(): void {
  const bytes = stdout.written();
  stdout.length = 0;
  writeOutput(bytes);
}

/** Loops that write to `stdout` themselves call this after each record. */
export function flushIfFull(): void {
  if (stdout.length >= FLUSH_BYTES) flush();
}

/** Standard output for the library's `write` methods. */
export const stdoutSink: ByteSink = new BufferedSink(stdout, flushIfFull);

/** Adds no newline. Text from a file must have gone through `printable`. */
export function print(text: string): void {
  stdout.text(text);
  flushIfFull();
}

export function printJson(value: unknown): void {
  print(`${toJson(value, 2)}\n`);
}

export function printJsonLine(value: unknown): void {
  print(`${toJson(value)}\n`);
}

/** One line on standard error, after the results so far. */
export function tell(message: string): void {
  flush();
  console.error("%s", `objscope: ${printable(message)}`);
}

export function tellWarnings(warnings: readonly string[]): void {
  for (const warning of warnings) tell(`warning: ${warning}`);
}
