import { hex } from "../../bytes/address.ts";
import { printable } from "../../bytes/text.ts";
import type { Location } from "../../dso/location.ts";
import { instructionText } from "../../disasm/text.ts";
import type { DecodedCode, DecodedFrame } from "../../space/mod.ts";
import { describePlace } from "./text.ts";

const MARK = "      -> ";

/**
 * The lines, without newlines, to print under a line of a crash report. There are none if they would only
 * repeat that line.
 */
export function decodedLines({ text, locations }: DecodedFrame): string[] {
  if (locations.length <= 1) {
    return locations.flatMap((each) => functionLines(each, text)).map((line) => MARK + line);
  }
  const candidates = locations.flatMap((each, index) =>
    functionLines(each, "").map((line) => `  candidate ${index + 1} (${hex(each.address)}): ${line}`)
  );
  return [`ambiguous: ${locations.length} functions fit ${printable(text)}`, ...candidates].map((line) =>
    MARK + line
  );
}

/** Innermost first, as the report itself goes. */
function functionLines({ frames, symbol, offset }: Location, reported: string): string[] {
  if (frames.length === 0) {
    const name = symbol && `${symbol.name}+${hex(offset!)}`;
    return name && !reported.includes(name) ? [printable(name)] : [];
  }
  return frames.map((frame, depth) => {
    const isInlined = depth < frames.length - 1;
    // For a function with no linkage name, DWARF has only `run`, where the symbol has `Worker::run(int)`.
    const isQualified = symbol?.name !== symbol?.rawName;
    const name = printable(
      (isInlined || (frame.function && !isQualified) ? frame.function : symbol?.name) ?? "??",
    );
    return `${name}${frame.file === null ? "" : ` at ${describePlace(frame)}`}${
      isInlined ? " (inlined)" : ""
    }`;
  });
}

/** The instructions of a `Code:` line, with the trap marked. */
export function codeLines({ instructions, trap }: DecodedCode): string[] {
  const width = instructions.at(-1)!.address.toString(16).length;
  return instructions.map((instruction) => {
    const isTrap = instruction.address === trap;
    const place = `${isTrap ? "=>" : "  "} ${instruction.address.toString(16).padStart(width)}:`;
    return `      ${place}  ${instructionText(instruction)}${isTrap ? "  <-- trapping instruction" : ""}`;
  });
}
