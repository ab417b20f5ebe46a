import { notesOf } from "../internals.ts";
import type { BpfInstruction } from "../code/code.ts";
import type { BpfProgram } from "../program.ts";
import { align } from "./align.ts";

/** One line of a function's difference. */
export interface BpfDiffLine {
  readonly change: "same" | "removed" | "added";
  /** The instruction's number in the old function and in the new one; null where it is absent. */
  readonly before: number | null;
  readonly after: number | null;
  /** The instruction, with a name in place of what the loader fills in, and with the number that a jump leads to. */
  readonly text: string;
  readonly source: { readonly file: string; readonly line: number; readonly text: string } | null;
}

const CONTEXT_LINES = 2;
const JUMP_DISTANCE = /pc[+-]\d+/;

/** A function's instructions, each with a text that does not change when other code or data moves. */
function stableListing(program: BpfProgram) {
  const accesses = new Map(
    notesOf(program).coreRelocations.map((each) => [each.instruction, each.description]),
  );
  const instructions = program.instructions();
  const texts = instructions.map((each) => stableText(each, accesses.get(each.index)));
  const positions = new Map(instructions.map(({ index }, position) => [index, position]));
  return { program, instructions, texts, positions };
}

function stableText({ text, kind, target, relocation }: BpfInstruction, access: string | undefined): string {
  const bare = text.replace(/^\(\w\w\) /, "");
  if (relocation) {
    const { name, addend, text: literal } = relocation;
    // A literal's place in its section, and the number in the name of a format string, depend on all the others.
    const isLiteral = literal !== null && (name.startsWith(".") || /\.____fmt/.test(name));
    const referent = isLiteral ? JSON.stringify(literal) : `${name}${addend ? `+${addend}` : ""}`;
    return kind === "call" ? `call ${referent}` : bare.replace(/= .*/, () => `= &${referent}`);
  }
  // The loader replaces the number in a CO-RE access, so a new vmlinux.h changes nothing.
  if (access) {
    return bare.replace(
      kind === "load" || kind === "store" ? /[+-]\d+(?=\))|(?<== )0x\w+$/ : /\S+$/,
      () => `<${access}>`,
    );
  }
  return target === null ? bare : bare.replace(JUMP_DISTANCE, "@");
}

/** The runs of changed instructions, each with a little context. There are none if the code does the same. */
export function diffInstructions(old: BpfProgram, current: BpfProgram): BpfDiffLine[][] {
  const [before, after] = [stableListing(old), stableListing(current)];
  const partners = align(before.texts, after.texts);
  // A jump is unchanged if it lands on the same instruction, or in the same gap between two that are paired.
  const isPaired = new Set(partners);
  const [oldGaps, newGaps] = [
    gapNumbers(before.texts.length, (position) => partners[position] >= 0),
    gapNumbers(after.texts.length, (position) => isPaired.has(position)),
  ];
  const landsAlike = (position: number) => {
    const [from, to] = [before.instructions[position].target, after.instructions[partners[position]].target];
    return from === null || oldGaps[before.positions.get(from)!] === newGaps[after.positions.get(to!)!];
  };
  const lines: BpfDiffLine[] = [];
  const add = (change: BpfDiffLine["change"], oldPosition: number | null, newPosition: number | null) => {
    const [listing, position] = newPosition === null ? [before, oldPosition!] : [after, newPosition];
    const { index, target } = listing.instructions[position];
    const line = listing.program.lineAt(index);
    lines.push({
      change,
      before: oldPosition === null ? null : before.instructions[oldPosition].index,
      after: newPosition === null ? null : index,
      text: target === null ? listing.texts[position] : listing.texts[position].replace("@", `${target}`),
      source: line?.line ? { file: line.file, line: line.line, text: line.text } : null,
    });
  };
  let next = 0;
  partners.forEach((partner, position) => {
    if (partner < 0 || !landsAlike(position)) return add("removed", position, null);
    while (next < partner) add("added", null, next++);
    add("same", position, next++);
  });
  while (next < after.texts.length) add("added", null, next++);
  return hunksOf(lines);
}

/** By position, how many paired instructions come before it. */
function gapNumbers(count: number, isPaired: (position: number) => boolean): number[] {
  let paired = 0;
  return Array.from({ length: count }, (_, position) => isPaired(position) ? paired++ : paired);
}

function hunksOf(lines: readonly BpfDiffLine[]): BpfDiffLine[][] {
  const hunks: BpfDiffLine[][] = [];
  let last = -Infinity;
  lines.forEach((line, index) => {
    const near = lines.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
    if (near.every(({ change }) => change === "same")) return;
    if (index > last + 1) hunks.push([]);
    hunks.at(-1)!.push(line);
    last = index;
  });
  return hunks;
}
