import { bytesToHex, printable } from "../../bytes/text.ts";
import type { Instruction } from "../../disasm/mod.ts";
import { instructionText, type TextPart } from "../../disasm/text.ts";
import type { Frame, InstructionSource, ListedInstruction } from "../../dso/mod.ts";
import type { Paint } from "../show/layout.ts";
import { arrowRows } from "./arrows.ts";

export interface ListingStyle {
  readonly paint: Paint;
  readonly arrows?: boolean;
  /** Shows each instruction's bytes. */
  readonly opcodes?: boolean;
  /** Whether to point at this instruction. */
  readonly isMarked?: (instruction: Instruction) => boolean;
}

const COLORS: Readonly<Record<TextPart, Parameters<Paint>[0] | undefined>> = {
  plain: undefined,
  call: "magenta",
  jump: "yellow",
  branch: "yellow",
  return: "red",
  data: "dim",
  unknown: "red",
  name: "cyan",
  comment: "dim",
};
const OPCODE_WIDTH = 22;
/** Arrows need a whole function in memory, so a longer one is drawn in parts. */
const MOST_ROWS = 20_000;
const PLAIN_ROWS = 512;

const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** An instruction's text in colour. */
export function paintedInstruction(instruction: Instruction, paint: Paint): string {
  return instructionText(instruction, (part, text) => COLORS[part] ? paint(COLORS[part], text) : text);
}

/** A frame's place and its source text, such as `walk.c:12  total += node->weight;`. */
export function sourceText(
  { file, line }: Pick<Frame, "file" | "line">,
  { text, state }: InstructionSource,
  paint: Paint,
): string {
  const place = paint("dim", printable(`${state === "missing" ? file : baseName(file!)}:${line}`));
  if (state === "changed") return `${place}  ${paint("red", "(the file has changed since it was compiled)")}`;
  if (text === null) return place;
  const doubt = state === "newer" ? `  ${paint("red", "(may have changed: the file is newer)")}` : "";
  return `${place}  ${paint("green", printable(text.trim().replaceAll("\t", " ")))}${doubt}`;
}

/** The lines to print before an instruction: the inlined calls that it enters, and its source line if that is new. */
export function sourceLines(
  { frames = [], source }: ListedInstruction,
  before: readonly Frame[],
  paint: Paint,
): string[] {
  if (!source) return [];
  const [now, then] = [frames.toReversed(), before.toReversed()];
  const isSamePlace = (depth: number) =>
    now[depth].line === then[depth]?.line && now[depth].file === then[depth].file;
  // A call is the same one if its caller's place and its own function are.
  let depth = 1;
  while (depth < now.length && isSamePlace(depth - 1) && now[depth].function === then[depth]?.function) {
    depth++;
  }
  if (depth === now.length && depth === then.length && isSamePlace(depth - 1)) return [];
  const calls = now.slice(depth).map(({ function: name }, index) => {
    const { file, line } = now[depth + index - 1];
    const text = `inlined ${name ?? "??"} at ${baseName(file ?? "??")}:${line ?? "?"}`;
    return "  ".repeat(depth + index - 1) + paint("cyan", printable(text));
  });
  return [...calls, "  ".repeat(now.length - 1) + sourceText(frames[0], source, paint)];
}

/** The text of a listing, in pieces. A heading opens each function. */
export function* listingText(
  instructions: Iterable<ListedInstruction>,
  style: ListingStyle,
): Generator<string> {
  const limit = style.arrows ? MOST_ROWS : PLAIN_ROWS;
  let rows: ListedInstruction[] = [];
  let before: ListedInstruction | undefined;
  let last: ListedInstruction | undefined;
  for (const instruction of instructions) {
    if (last && (rows.length >= limit || !continues(last, instruction))) {
      yield rowsText(rows, before, style);
      [rows, before] = [[], continues(last, instruction) ? last : undefined];
      if (!before) yield "\n";
    }
    rows.push(last = instruction);
  }
  if (last) yield rowsText(rows, before, style);
}

function continues(last: Instruction, next: Instruction): boolean {
  return last.symbol === next.symbol &&
    (last.offset === null
      ? last.address + BigInt(last.size) === next.address
      : last.offset + last.size === next.offset);
}

/** `before` is the instruction that came just before these in the same function, if there is one. */
function rowsText(
  rows: readonly ListedInstruction[],
  before: ListedInstruction | undefined,
  { paint, arrows, opcodes, isMarked }: ListingStyle,
): string {
  const { symbol, offset } = rows[0];
  const gutter = arrows ? arrowRows(rows) : undefined;
  const width = Math.max(6, rows.at(-1)!.address.toString(16).length);
  const title = `${printable(symbol ?? "")}${offset ? `+0x${offset.toString(16)}` : ""}:`;
  let text = before || symbol === null ? "" : `${paint("bold", title)}\n`;
  let frames = before?.frames ?? [];
  for (let row = 0; row < rows.length; row++) {
    const instruction = rows[row];
    if (instruction.source) {
      const margin = " ".repeat(width + 6) + paint("yellow", gutter?.[row].above ?? "");
      for (const line of sourceLines(instruction, frames, paint)) {
        text += `${margin}${paint("dim", ";")} ${line}\n`;
      }
      frames = instruction.frames!;
    }
    text += isMarked?.(instruction) ? paint("red", "=> ") : "   ";
    text += paint("dim", `${instruction.address.toString(16).padStart(width)}:  `);
    if (gutter) text += paint("yellow", gutter[row].beside);
    if (opcodes) text += paint("dim", bytesToHex(instruction.bytes).padEnd(OPCODE_WIDTH - 2)) + "  ";
    text += `${paintedInstruction(instruction, paint)}\n`;
  }
  return text;
}
