import { FunctionStacks, type Identify } from "../function_stacks.ts";
import { eventSums, type Rows } from "../rows.ts";

/** A node's support is held in a byte, since a table can have a hundred million nodes. */
const MOST_SUPPORT = 255;
/** Merging a larger table whole, only to prune it afterwards, would take too much memory. */
const MERGED_WHOLE = 4;

/** How many samples pass through each node. A sample that is heavier than usual, such as a long wait, counts as more. */
function supportOf(rows: Rows): Uint8ClampedArray {
  const { size, stacks, stackIds, contexts, contextIds, counts, weights } = rows;
  const sums = eventSums(rows);
  const usualWeights = contexts.map(({ event }) => sums.get(event.name)).map((sum) =>
    sum?.period ? sum.period / sum.samples : Infinity
  );
  const support = new Uint8ClampedArray(stacks.size);
  for (let row = 0; row < size; row++) {
    support[stackIds[row]] += Math.max(1, counts[row], weights[row] / usualWeights[contextIds[row]]);
  }
  for (let node = stacks.size - 1; node > 0; node--) support[stacks.parentOf(node)] += support[node];
  return support;
}

/** Chooses the best supported nodes, up to `most` of them. A parent has at least the support of its child. */
function keepMostSupported(rows: Rows, most: number): (node: number) => boolean {
  const support = supportOf(rows);
  const nodesBySupport = new Float64Array(MOST_SUPPORT + 1);
  for (let node = 1; node < support.length; node++) nodesBySupport[support[node]]++;
  let least = MOST_SUPPORT;
  for (let kept = nodesBySupport[least]; least > 1 && kept + nodesBySupport[least - 1] <= most;) {
    kept += nodesBySupport[--least];
  }
  return (node) => support[node] >= least;
}

/** The same rows, with one step for each function. A table with inlined calls has one for each instruction. */
function merged(rows: Rows, identify: Identify): Rows {
  const stacks = new FunctionStacks(identify);
  const stackIds = stacks.add(rows);
  return { ...rows, stacks: stacks.tree, frames: stacks.functions, stackIds };
}

/** Adds a table's stacks, without the rarest callers if they have more than `mostNodes`. Returns each row's node. */
export function addPruned(stacks: FunctionStacks, rows: Rows, mostNodes: number): Int32Array {
  if (rows.stacks.size <= mostNodes) return stacks.add(rows);
  const smaller = rows.stacks.size <= MERGED_WHOLE * mostNodes ? merged(rows, stacks.identify) : rows;
  return stacks.add(smaller, keepMostSupported(smaller, mostNodes));
}
