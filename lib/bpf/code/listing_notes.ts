import { concatBytes } from "../../bytes/source.ts";
import { encodeText, printable } from "../../bytes/text.ts";
import { notesOf, slotsOf } from "../internals.ts";
import type { BpfCode } from "./code.ts";
import type { BpfSourceLine } from "../read/notes.ts";
import type { Referent } from "../read/relocations.ts";
import { OPCODE } from "../isa/slots.ts";

const REFERENT_COMMENTS = new WeakMap<Referent, Uint8Array>();

/** By instruction, the lines that go above it: where a linked function starts, and the source. */
export function headingsOf(
  code: BpfCode,
  withSource: boolean,
  withNames: boolean,
): (string | undefined)[] {
  const slots = slotsOf(code);
  const notes = notesOf(code);
  const headings = new Array<string | undefined>(slots.count);
  if (!withSource && !notes.isLinked) return headings;
  const add = (index: number, line: string) => headings[index] = `${headings[index] ?? ""}${line}\n`;
  for (const each of notes.functions) {
    if (withNames && each.instruction > 0) add(each.instruction, `\n${printable(each.name)}:`);
    if (withSource && each.signature) add(each.instruction, `; ${printable(each.signature)}`);
  }
  let previous: BpfSourceLine | undefined;
  for (const line of withSource ? notes.lines : []) {
    if (line.line === 0) continue;
    // The compiler makes a record for each column, and the same line over again would say nothing.
    const isRepeated = previous?.line === line.line && previous.file === line.file &&
      !headings[line.instruction];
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

/** By instruction, what it refers to, in UTF-8. */
export function commentsOf(code: BpfCode, withTables: boolean): (Uint8Array | undefined)[] {
  const slots = slotsOf(code);
  const notes = notesOf(code);
  const comments = new Array<Uint8Array | undefined>(slots.count);
  const addReferent = (instruction: number, referent: Referent) => {
    let comment = REFERENT_COMMENTS.get(referent);
    if (!comment) REFERENT_COMMENTS.set(referent, comment = encodeText(printable(referentText(referent))));
    comments[instruction] = comment;
  };
  if (notes.forEachReferent) notes.forEachReferent(addReferent);
  else for (const relocation of notes.relocations) addReferent(relocation.instruction, relocation);
  const add = (index: number, text: string) => {
    const earlier = comments[index];
    comments[index] = earlier ? concatBytes([earlier, encodeText(`; ${text}`)]) : encodeText(text);
  };
  notes.coreRelocations.forEach(({ instruction, description }, position) => {
    // No compiler gives one instruction two, and a damaged file must not make its line endless.
    if (instruction !== notes.coreRelocations[position - 1]?.instruction) {
      add(instruction, `CO-RE ${printable(description)}`);
    }
  });
  for (const index of slots.withOpcode(OPCODE.CALLX)) {
    add(index, "a call through a register, which the kernel refuses");
  }
  if (withTables) { for (const { instruction } of notes.tableTargets) add(instruction, "<- jump table"); }
  return comments;
}

function referentText({ kind, name, addend, text }: Referent): string {
  const quoted = text === null ? "" : ` ${JSON.stringify(text)}`;
  if (kind === "string" && quoted) return `string${quoted}`;
  return `${kind} ${name}${addend === 0 ? "" : addend < 0 ? addend : `+${addend}`}${quoted}`;
}
