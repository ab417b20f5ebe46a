import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit, LIMITS } from "../bytes/limits.ts";
import { printable } from "../bytes/text.ts";
import type { BpfCode } from "./code.ts";
import { HEX_BYTES, instructionText } from "./instruction_text.ts";
import type { BpfSourceLine } from "./notes.ts";
import type { BpfRelocation } from "./relocations.ts";
import { OPCODE, SLOT_BYTES, type Slots } from "./slots.ts";

/** What a listing shows besides the instructions. */
export interface BpfListingOptions {
  /** Each instruction's bytes, on the line below it. */
  readonly opcodes?: boolean;
  /** Function signatures and source lines, from BTF. */
  readonly source?: boolean;
  /** Only the kernel's text, without the comments that name what is referred to. */
  readonly plain?: boolean;
}

const NUMBER_WIDTH = 4;
/** Comments start this far into an instruction's text. */
const COMMENT_COLUMN = 40;
const MOST_ORIGINS_SHOWN = 8;

/** Lists parts of one run of instructions. In a graph, edges and frames stand for jump marks and function names. */
export class Lister {
  readonly #comments?: Map<number, string>;
  readonly #headings: Map<number, string>;
  #size = 0;

  constructor(readonly code: BpfCode, readonly options: BpfListingOptions, readonly isForGraph = false) {
    this.#comments = options.plain ? undefined : commentsOf(code, !isForGraph);
    this.#headings = headingsOf(code, options, !isForGraph);
  }

  text(start: number, end: number): string {
    const { slots, name } = this.code;
    let all = "";
    for (let index = start; index < end; index = slots.next(index)) {
      if (index % 4096 < 2) checkInterrupt();
      const text = instructionText(slots, index);
      const comment = this.#comments?.get(index);
      const line = `${this.#headings.get(index) ?? ""}${String(index).padStart(NUMBER_WIDTH)}: ${
        comment ? `${this.isForGraph ? `${text} ` : text.padEnd(COMMENT_COLUMN)} ; ${comment}` : text
      }\n${this.options.opcodes ? bytesLine(slots, index) : ""}`;
      if ((this.#size += line.length) > LIMITS.textFileBytes) {
        checkLimit("textFileBytes", this.#size, `the listing of ${name}`);
      }
      all += line;
    }
    return all;
  }
}

function bytesLine(slots: Slots, index: number): string {
  let line = "      ";
  for (let at = index * SLOT_BYTES, end = slots.next(index) * SLOT_BYTES; at < end; at++) {
    line += ` ${HEX_BYTES[slots.bytes[at]]}`;
  }
  return `${line}\n`;
}

/** The lines that go above instructions: where a linked function starts, and the source. */
function headingsOf(
  { notes }: BpfCode,
  { source }: BpfListingOptions,
  withNames: boolean,
): Map<number, string> {
  const headings = new Map<number, string>();
  const add = (index: number, line: string) => headings.set(index, `${headings.get(index) ?? ""}${line}\n`);
  for (const each of notes.functions) {
    if (withNames && each.instruction > 0) add(each.instruction, `\n${printable(each.name)}:`);
    if (source && each.signature) add(each.instruction, `; ${printable(each.signature)}`);
  }
  let previous: BpfSourceLine | undefined;
  for (const line of source ? notes.lines : []) {
    if (line.line === 0) continue;
    // The compiler makes a record for each column, and the same line over again would say nothing.
    const isRepeated = previous?.line === line.line && previous.file === line.file &&
      !headings.has(line.instruction);
    previous = line;
    if (!isRepeated) add(line.instruction, `; ${sourceText(line)}`);
  }
  return headings;
}

/** As the verifier's log shows a line: `TEXT @ FILE:LINE`. */
export function sourceText({ text, file, line }: BpfSourceLine): string {
  const place = `@ ${file.slice(file.lastIndexOf("/") + 1)}:${line}`;
  return printable(`${text.replaceAll("\t", " ").trim()} ${place}`.trimStart());
}

/** For each instruction that has any: what it refers to, where it jumps, and what jumps to it. */
function commentsOf({ slots, notes }: BpfCode, withJumps: boolean): Map<number, string> {
  const comments = new Map<number, string>();
  const add = (index: number, text: string) => {
    const earlier = comments.get(index);
    comments.set(index, earlier ? `${earlier}; ${text}` : text);
  };
  for (const relocation of notes.relocations) {
    add(relocation.instruction, printable(relocationText(relocation)));
  }
  for (const { instruction, description } of notes.coreRelocations) {
    add(instruction, `CO-RE ${printable(description)}`);
  }
  const origins = new Map<number, number[]>();
  for (let index = 0; index < slots.count; index = slots.next(index)) {
    if (slots.opcode(index) === OPCODE.CALLX) {
      add(index, "a call through a register, which the kernel refuses");
    }
    const target = withJumps ? slots.jumpTarget(index) : undefined;
    if (target === undefined) continue;
    add(index, target >= 0 && target < slots.count ? `-> ${target}` : `-> ${target}, outside the program`);
    const earlier = origins.get(target);
    if (earlier) earlier.push(index);
    else origins.set(target, [index]);
  }
  for (const [target, from] of origins) {
    const more = from.length > MOST_ORIGINS_SHOWN ? ` and ${from.length - MOST_ORIGINS_SHOWN} more` : "";
    add(target, `<- ${from.slice(0, MOST_ORIGINS_SHOWN).join(", ")}${more}`);
  }
  if (withJumps) { for (const { instruction } of notes.tableTargets) add(instruction, "<- jump table"); }
  return comments;
}

function relocationText({ kind, name, addend, text }: BpfRelocation): string {
  const quoted = text === null ? "" : ` ${JSON.stringify(text)}`;
  if (kind === "string" && quoted) return `string${quoted}`;
  return `${kind} ${name}${addend === 0 ? "" : addend < 0 ? addend : `+${addend}`}${quoted}`;
}
