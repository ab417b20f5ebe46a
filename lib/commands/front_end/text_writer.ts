import { flushIfFull, stdout } from "../cli/output.ts";
import type { ToolBinary } from "./binary.ts";
import type { Style } from "./style.ts";

const [NEWLINE, COLON] = [0x0a, 0x3a];

/** The address before an answer. `digits` is its least width. */
export function writeAddress(style: Style, high: number, low: number, digits: number): void {
  stdout.text("0x");
  stdout.hex64(high, low, digits);
  if (style.isPretty) stdout.text(": ");
  else stdout.byte(NEWLINE);
}

export function endAnswer(style: Style): void {
  if (style.format === "LLVM") stdout.byte(NEWLINE);
  flushIfFull();
}

/** What clients send junk for, to mark the end of the answer before it. */
export function writeMiss({ format, functions, isPretty }: Style): void {
  if (functions !== "none") stdout.text(!isPretty ? "??\n" : format === "addr2line" ? "?? " : "?? at ");
  stdout.text(format === "LLVM" ? "??:0:0\n" : "??:0\n");
}

/** The frames of one address of the binary's latest batch. */
export function writeFrames(binary: ToolBinary, index: number): void {
  const { style, columns: { frames, extents } } = binary;
  const innermost = frames ? frames.innermost[index] : -1;
  if (innermost < 0 && extents[index] < 0) return writeMiss(style);
  const declared = innermost < 0 && style.format === "addr2line" && binary.declarationOfVariable(index);
  if (declared) {
    if (style.functions !== "none") writeName(binary, index, innermost, false);
    return stdout.text(`${declared}\n`);
  }
  let frame = innermost;
  do {
    if (style.functions !== "none") writeName(binary, index, frame, frame !== innermost);
    else if (frame !== innermost && style.isPretty && style.format === "addr2line") {
      stdout.text(" (inlined by) ");
    }
    binary.paths.write(binary.pathKey(index, frame), stdout);
    // GNU repeats the innermost discriminator for each caller.
    const marked = style.format === "addr2line" ? innermost : frame;
    if (frame < 0) writeNumbers(style, 0, 0, 0);
    else writeNumbers(style, frames!.line(frame), frames!.column(frame), frames!.discriminator(marked));
  } while (frame >= 0 && style.showsInlines && (frame = frames!.caller(frame)) >= 0);
}

function writeName(binary: ToolBinary, index: number, frame: number, isCaller: boolean): void {
  const { style } = binary;
  if (isCaller && style.isPretty) stdout.text(" (inlined by) ");
  const key = binary.nameKey(index, frame);
  binary.names.write(
    style.format === "LLVM" && !style.showsInlines ? binary.symbolKey(index, key) : key,
    stdout,
  );
  if (style.isPretty) stdout.text(" at ");
  else stdout.byte(NEWLINE);
}

function writeNumbers({ format }: Style, line: number, column: number, discriminator: number): void {
  stdout.byte(COLON);
  if (line === 0 && format === "addr2line") return stdout.text("?\n");
  stdout.decimal(line);
  if (format === "LLVM") {
    stdout.byte(COLON);
    stdout.decimal(column);
  } else if (discriminator !== 0) stdout.text(` (discriminator ${discriminator})`);
  stdout.byte(NEWLINE);
}
