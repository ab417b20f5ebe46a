import { notesOf, slotsOf } from "../internals.ts";
import type { BpfCode } from "./code.ts";
import { adjacency, basicBlocks, type BpfEdge } from "./flow.ts";
import { type BpfListingOptions, Lister } from "./listing.ts";
import { type BpfLoop, findLoops } from "./loops.ts";
import { OPCODE, PSEUDO } from "../isa/slots.ts";

/** A basic block: instructions that are entered only at the first, and left only at the last. */
export interface BpfBlock {
  /** Its position in the list of blocks, by which edges and loops refer to it. */
  readonly id: number;
  readonly function: string;
  /** The index of its first instruction, and the index after its last. */
  readonly start: number;
  readonly end: number;
  readonly successors: readonly BpfEdge[];
  readonly predecessors: readonly number[];
  /** In a linked program, the first blocks of the functions that it calls or passes as callbacks. */
  readonly calls: readonly number[];
  /** The number of loops that the block is inside. */
  readonly loopDepth: number;
  /** The verifier refuses a program with a block that nothing reaches. */
  readonly isReachable: boolean;
  /** Its lines of the listing. */
  readonly lines: readonly string[];
}

/** The control-flow graph of a function or of a linked program. */
export interface BpfCfg {
  readonly name: string;
  readonly blocks: readonly BpfBlock[];
  readonly loops: readonly BpfLoop[];
}

export function controlFlow(code: BpfCode, options: BpfListingOptions): BpfCfg {
  const slots = slotsOf(code);
  const blocks = basicBlocks(code);
  const { successors, predecessors } = adjacency(blocks);
  const loops = findLoops(successors, predecessors);
  const loopDepths = new Uint32Array(blocks.length);
  for (const loop of loops) for (const block of loop.blocks) loopDepths[block]++;
  const entries = new Map(
    blocks.flatMap(({ start, owner }, id) => start === owner.instruction ? [[start, id]] : []),
  );
  const reachable = new Set(entries.values());
  for (const id of reachable) for (const next of successors[id]) reachable.add(next);
  const lister = new Lister(code, options, true);
  return {
    name: code.name,
    blocks: blocks.map(({ owner, start, end, successors }, id) => {
      const calls = new Set<number>();
      for (let index = start; index < end && notesOf(code).isLinked; index = slots.next(index)) {
        const isCallback = slots.opcode(index) === OPCODE.LOAD_WIDE && slots.source(index) === PSEUDO.FUNC;
        const callee = entries.get(index + 1 + slots.immediate(index));
        if ((isCallback || slots.isLocalCall(index)) && callee !== undefined) calls.add(callee);
      }
      return {
        id,
        function: owner.name,
        start,
        end,
        successors,
        predecessors: predecessors[id],
        calls: [...calls],
        loopDepth: loopDepths[id],
        isReachable: reachable.has(id),
        lines: lister.text(start, end).split("\n").slice(0, -1),
      };
    }),
    loops,
  };
}
