import { LIMITS } from "../../bytes/limits.ts";
import type { Flow, FlowNode } from "./flow.ts";

/** `true`: the verifier gets there. A string: why that is not known. Instructions that it cannot reach are left out. */
export type Reach = ReadonlyMap<number, true | string>;

const TOO_INTRICATE = "the program has too many paths to tell whether this is reached";

/**
 * Which of some instructions the verifier meets. It takes both sides of a jump that is decided at run time, and
 * one side of a jump on a setting: an instruction is certain if no choice of settings avoids it.
 */
export function reachOf({ nodes, isComplete }: Flow, instructions: ReadonlySet<number>): Reach {
  if (!isComplete) return new Map([...instructions].map((each) => [each, TOO_INTRICATE]));
  const predecessors = new Map<FlowNode, FlowNode[]>(nodes.map((node) => [node, []]));
  for (const node of nodes) for (const next of node.successors) predecessors.get(next)!.push(node);

  /** Walks back from `goals`, and past a jump on a setting only once both its sides lead to them. */
  function verdict(goals: readonly FlowNode[]): true | string {
    const forced = new Set(goals);
    const undecided = new Set<FlowNode>();
    for (const node of forced) {
      for (const before of predecessors.get(node)!) {
        const isForced = before.setting === undefined ||
          [...before.successors].every((next) => forced.has(next));
        (isForced ? forced : undecided).add(before);
      }
    }
    const settings = [...undecided].filter((node) => !forced.has(node)).map((node) => node.setting!);
    return forced.has(nodes[0]) ||
      `whether this is reached depends on ${[...new Set(settings)].slice(0, 5).join(", ")}`;
  }

  const met = nodes.filter((node) => instructions.has(node.instruction));
  const byInstruction = [...Map.groupBy(met, (node) => node.instruction)];
  const together = verdict(met);
  const isAffordable = byInstruction.length * nodes.length <= LIMITS.bpfReachSteps;
  const reach = new Map(
    byInstruction.map(([instruction, goals]) => [instruction, isAffordable ? verdict(goals) : together]),
  );
  // Where each setting only chooses between them, the program fails whatever is set.
  if (together === true && ![...reach.values()].includes(true)) {
    for (const key of reach.keys()) reach.set(key, true);
  }
  return reach;
}
