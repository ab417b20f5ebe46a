import type { ByteWriter } from "../../bytes/writer.ts";
import type { ToolAnswers } from "./answers.ts";
import type { Style } from "./style.ts";

const [NEWLINE, COLON] = [0x0a, 0x3a];

/** The address before an answer. `digits` is its least width. */
export function writeAddress(
  output: ByteWriter,
  style: Style,
  high: number,
  low: number,
  digits: number,
): void {
  output.text("0x");
  output.hex64(high, low, digits);
  if (style.isPretty) output.text(": ");
  else output.byte(NEWLINE);
}

export function endAnswer(output: ByteWriter, style: Style): void {
  if (style.format === "LLVM") output.byte(NEWLINE);
}

/** The answer for an unknown address. Clients such as perf ask for one to mark the end of the answer before it. */
export function writeMiss(output: ByteWriter, { format, functions, isPretty }: Style): void {
  if (functions !== "none") output.text(!isPretty ? "??\n" : format === "addr2line" ? "?? " : "?? at ");
  output.text(format === "LLVM" ? "??:0:0\n" : "??:0\n");
}

/** The frames of one address of the binary's latest batch. */
export function writeFrames(output: ByteWriter, answers: ToolAnswers, index: number): void {
  const { style, columns: { frames, extents } } = answers;
  const innermost = frames ? frames.innermost[index] : -1;
  if (innermost < 0 && extents[index] < 0) return writeMiss(output, style);
  const declared = innermost < 0 && style.format === "addr2line" && answers.declarationOfVariable(index);
  if (declared) {
    if (style.functions !== "none") writeName(output, answers, index, innermost, false);
    return output.text(`${declared}\n`);
  }
  let frame = innermost;
  do {
    if (style.functions !== "none") writeName(output, answers, index, frame, frame !== innermost);
    else if (frame !== innermost && style.isPretty && style.format === "addr2line") {
      output.text(" (inlined by) ");
    }
    answers.paths.write(answers.pathKey(index, frame), output);
    // GNU repeats the innermost discriminator for each caller.
    const marked = style.format === "addr2line" ? innermost : frame;
    if (frame < 0) writeNumbers(output, style, 0, 0, 0);
    else {writeNumbers(
        output,
        style,
        frames!.line(frame),
        frames!.column(frame),
        frames!.discriminator(marked),
      );}
  } while (frame >= 0 && style.showsInlines && (frame = frames!.caller(frame)) >= 0);
}

function writeName(
  output: ByteWriter,
  answers: ToolAnswers,
  index: number,
  frame: number,
  isCaller: boolean,
): void {
  const { style } = answers;
  if (isCaller && style.isPretty) output.text(" (inlined by) ");
  const key = answers.nameKey(index, frame);
  answers.names.write(
    style.format === "LLVM" && !style.showsInlines ? answers.symbolKey(index, key) : key,
    output,
  );
  if (style.isPretty) output.text(" at ");
  else output.byte(NEWLINE);
}

function writeNumbers(
  output: ByteWriter,
  { format }: Style,
  line: number,
  column: number,
  discriminator: number,
): void {
  output.byte(COLON);
  if (line === 0 && format === "addr2line") return output.text("?\n");
  output.decimal(line);
  if (format === "LLVM") {
    output.byte(COLON);
    output.decimal(column);
  } else if (discriminator !== 0) output.text(` (discriminator ${discriminator})`);
  output.byte(NEWLINE);
}
