import { checkLimit } from "../../bytes/limits.ts";
import { notesOf, slotsOf } from "../internals.ts";
import type { BpfCode } from "./code.ts";
import type { BpfFunction } from "../read/notes.ts";
import { itemAtOrBefore, itemsBetween } from "../read/ranges.ts";
import { OPCODE } from "../isa/slots.ts";

/** An edge of the control-flow graph, from one basic block to another. */
export interface BpfEdge {
  /** The position of the block in the list. */
  readonly block: number;
  /** `taken` and `not-taken` leave a condition, `jump` a goto, `table` a gotox; `next` is a fall-through. */
  readonly kind: "taken" | "not-taken" | "jump" | "table" | "next";
}

/** The instructions from `start` up to `end`, which are entered at the first and left at the last. */
export interface FlowBlock {
  readonly owner: BpfFunction;
  readonly start: number;
  readonly end: number;
  readonly successors: readonly BpfEdge[];
}

/** Splits code into basic blocks. A call ends none. A jump out of its function, or into a wide load, leads nowhere. */
export function basicBlocks(code: BpfCode): FlowBlock[] {
  const { name } = code;
  const slots = slotsOf(code);
  const notes = notesOf(code);
  const isLeader = new Uint8Array(slots.count + 1);
  const ownerOf = (index: number) => itemAtOrBefore(notes.functions, (each) => each.instruction, index)!;
  for (const { instruction } of [...notes.functions, ...notes.tableTargets]) isLeader[instruction] = 1;
  for (let index = 0; index < slots.count; index = slots.next(index)) {
    const target = slots.jumpTarget(index);
    const opcode = slots.opcode(index);
    if (target !== undefined) isLeader[target] = 1;
    if (target !== undefined || opcode === OPCODE.EXIT || opcode === OPCODE.GOTOX) isLeader[index + 1] = 1;
  }
  const spans: { start: number; last: number }[] = [];
  for (let index = 0; index < slots.count; index = slots.next(index)) {
    if (isLeader[index]) spans.push({ start: index, last: index });
    spans.at(-1)!.last = index;
  }
  const blockAt = new Map(spans.map(({ start }, block) => [start, block]));
  let edgeCount = 0;
  return spans.map(({ start, last }) => {
    const owner = ownerOf(start);
    const ownerEnd = owner.instruction + owner.instructionCount;
    const end = slots.next(last);
    const edge = (index: number, kind: BpfEdge["kind"]) =>
      index >= owner.instruction && index < ownerEnd && blockAt.has(index)
        ? [{ block: blockAt.get(index)!, kind }]
        : [];
    const opcode = slots.opcode(last);
    const target = slots.jumpTarget(last);
    let successors: BpfEdge[];
    if (opcode === OPCODE.GOTOX) {
      successors = itemsBetween(notes.tableTargets, (each) => each.instruction, owner.instruction, ownerEnd)
        .flatMap(({ instruction }) => edge(instruction, "table"));
    } else if (target === undefined) {
      successors = opcode === OPCODE.EXIT ? [] : edge(end, "next");
    } else if (opcode === OPCODE.GOTO || opcode === OPCODE.GOTOL) {
      successors = edge(target, "jump");
    } else {
      successors = [...edge(end, "not-taken"), ...edge(target, "taken")];
    }
    checkLimit("records", edgeCount += successors.length, `the number of jumps in ${name}`);
    return { owner, start, end, successors };
  });
}

/** For each block, those that it leads to and those that lead to it, each once. */
export function adjacency(
  blocks: readonly FlowBlock[],
): { successors: number[][]; predecessors: number[][] } {
  const successors = blocks.map((each) => [...new Set(each.successors.map(({ block }) => block))]);
  const predecessors = blocks.map((): number[] => []);
  successors.forEach((list, from) => list.forEach((to) => predecessors[to].push(from)));
  return { successors, predecessors };
}
