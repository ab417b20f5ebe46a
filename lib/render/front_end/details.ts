import { hex } from "../../bytes/address.ts";
import { printable } from "../../bytes/text.ts";
import type { SourceFiles } from "../../dso/mod.ts";
import type { ToolAnswers } from "./answers.ts";
import type { Style } from "./style.ts";

/** A frame as llvm-symbolizer's JSON has it. */
export interface DetailedFrame {
  readonly Column: number;
  readonly Discriminator: number;
  readonly FileName: string;
  readonly FunctionName: string;
  readonly Line: number;
  readonly Source?: string;
  readonly StartAddress: string;
  readonly StartFileName: string;
  readonly StartLine: number;
}

export const UNKNOWN_FRAME: DetailedFrame = {
  Column: 0,
  Discriminator: 0,
  FileName: "",
  FunctionName: "",
  Line: 0,
  StartAddress: "",
  StartFileName: "",
  StartLine: 0,
};

/** Whether the style needs more than a batch's columns hold. */
export function needsDetails({ format, isVerbose, functions, paths, sourceLines }: Style): boolean {
  return format === "JSON" || isVerbose || functions === "short" || paths === "relative" || sourceLines > 0;
}

/** The frames of one address of the binary's latest batch. */
export function detailedFrames(answers: ToolAnswers, index: number, sources: SourceFiles): DetailedFrame[] {
  const { frames } = answers.columns;
  const chain = [frames ? frames.innermost[index] : -1];
  while (answers.style.showsInlines && chain[0] >= 0 && frames!.caller(chain.at(-1)!) >= 0) {
    chain.push(frames!.caller(chain.at(-1)!));
  }
  return chain.map((frame) => detailedFrame(answers, index, frame, sources));
}

function detailedFrame(
  answers: ToolAnswers,
  index: number,
  frame: number,
  sources: SourceFiles,
): DetailedFrame {
  const { style, columns: { addresses, extents, symbols, frames, lines } } = answers;
  const address = addresses[index];
  const declared = frame < 0 ? undefined : lines!.functionOf?.(address, frames!, frame);
  const isOutermost = frame < 0 || frames!.caller(frame) < 0 ||
    (!style.showsInlines && style.format !== "GNU");
  const isBySymbol = isOutermost && style.functions === "linkage" && extents[index] >= 0;
  const key = answers.nameKey(index, frame);
  const linkageName = style.functions === "linkage"
    ? answers.name(isBySymbol ? answers.symbolKey(index, key) : key)
    : "";
  const start = isBySymbol ? symbols.symbol(extents[index]).address : declared?.address ?? null;
  const directory = style.paths === "relative" ? `${lines?.compilationDirectory?.(address) ?? ""}/` : "/";
  const shown = (path: string) =>
    directory !== "/" && path.startsWith(directory) ? path.slice(directory.length) : path;
  const line = frame < 0 ? 0 : frames!.line(frame);
  return {
    Column: frame < 0 ? 0 : frames!.column(frame),
    Discriminator: frame < 0 ? 0 : frames!.discriminator(frame),
    FileName: shown(answers.path(answers.pathKey(index, frame))),
    FunctionName: style.functions === "short" ? declared?.shortName ?? "" : linkageName,
    Line: line,
    Source: line > 0
      ? sourceText(sources, frames!.strings.text(frames!.file(frame)), line, style)
      : undefined,
    StartAddress: start === null ? "" : hex(start),
    StartFileName: shown(answers.shownPath(declared?.file ?? "")),
    StartLine: declared?.line ?? 0,
  };
}

function sourceText(
  sources: SourceFiles,
  file: string,
  line: number,
  { sourceLines }: Style,
): string | undefined {
  if (sourceLines === 0) return undefined;
  const first = Math.max(1, line - (sourceLines >> 1));
  const width = Math.ceil(Math.log10(first + sourceLines - 1));
  return sources.around({ file, line }, sourceLines)?.filter((each) => each.line >= first).slice(
    0,
    sourceLines,
  )
    .map((each) => `${String(each.line).padStart(width)} ${each.line === line ? ">" : " "}: ${each.text}\n`)
    .join("");
}

export function formatDetailed(style: Style, frames: readonly DetailedFrame[]): string {
  return frames.map((frame, depth) => {
    const name = printable(frame.FunctionName) || "??";
    const prefix = depth > 0 && style.isPretty ? " (inlined by) " : "";
    const heading = style.functions === "none" ? "" : prefix + name + (style.isPretty ? " at " : "\n");
    return heading + (style.isVerbose ? verbosePlace(frame) : plainPlace(style, frame));
  }).join("");
}

function plainPlace(
  { format }: Style,
  { FileName, Line, Column, Discriminator, Source = "" }: DetailedFrame,
): string {
  const rest = format === "LLVM" ? `:${Column}` : Discriminator ? ` (discriminator ${Discriminator})` : "";
  return `${printable(FileName) || "??"}:${Line}${rest}\n${Source.replace(/[^\t\n]+/g, printable)}`;
}

function verbosePlace(frame: DetailedFrame): string {
  const fields = [
    ["Filename", frame.FileName || "??"],
    ["Function start filename", frame.StartLine ? frame.StartFileName || "??" : ""],
    ["Function start line", frame.StartLine || ""],
    ["Function start address", frame.StartAddress],
    ["Line", frame.Line],
    ["Column", frame.Column],
    ["Discriminator", frame.Discriminator || ""],
  ];
  return fields.map(([label, value]) => value === "" ? "" : `  ${label}: ${printable(String(value))}\n`).join(
    "",
  );
}
