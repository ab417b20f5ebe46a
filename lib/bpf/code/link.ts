import { checkInterrupt } from "../../bytes/interrupt.ts";
import { concatBytes } from "../../bytes/source.ts";
import { contentsOf, notesOf, objectOf, slotsOf } from "../internals.ts";
import { BpfCode } from "./code.ts";
import type { CodeNotes } from "../read/notes.ts";
import type { BpfProgram } from "../program.ts";
import { OPCODE, PSEUDO, SLOT_BYTES, Slots } from "../isa/slots.ts";

/** The functions and all that they reach. libbpf appends each callee when it first meets it, depth first. */
export function linkOrder(roots: readonly BpfProgram[]): BpfProgram[] {
  const placed = new Set<BpfProgram>();
  const pending = roots.toReversed();
  for (let next; (next = pending.pop());) {
    if (placed.has(next)) continue;
    placed.add(next);
    for (const callee of next.callees().reverse()) pending.push(callee);
    checkInterrupt();
  }
  return [...placed];
}

export function link(main: BpfProgram): BpfCode {
  const starts = new Map<BpfProgram, number>();
  let count = 0;
  for (const part of linkOrder([main])) {
    starts.set(part, count);
    count += part.instructionCount;
  }
  const slots = new Slots(
    concatBytes([...starts.keys()].map((part) => slotsOf(part).bytes)),
    slotsOf(main).byteOrder,
  );
  const moved = <T extends { instruction: number }>(listOf: (notes: CodeNotes) => readonly T[]) =>
    [...starts].flatMap(([part, start]) =>
      listOf(notesOf(part)).map((note) => ({ ...note, instruction: note.instruction + start }))
    );
  const relocations = moved((notes) => notes.relocations);
  for (const relocation of relocations) {
    const { instruction, kind, addend } = relocation;
    const callee = contentsOf(objectOf(main)).calleeOf(relocation);
    if (callee) slots.setImmediate(instruction, starts.get(callee)! + addend / SLOT_BYTES - instruction - 1);
    if (callee) slots.setSource(instruction, kind === "callback" ? PSEUDO.FUNC : PSEUDO.CALL);
    if (kind === "kfunc" && slots.opcode(instruction) === OPCODE.CALL) {
      slots.setSource(instruction, PSEUDO.KFUNC);
      slots.setImmediate(instruction, 0);
    }
  }
  return new BpfCode(main.name, slots, () => ({
    isLinked: true,
    functions: moved((notes) => notes.functions),
    relocations,
    coreRelocations: moved((notes) => notes.coreRelocations),
    lines: moved((notes) => notes.lines),
    tableTargets: moved((notes) => notes.tableTargets),
  }));
}
