import { checkInterrupt } from "../../bytes/interrupt.ts";
import { checkLimit } from "../../bytes/limits.ts";

/** A cycle of blocks. */
export interface BpfLoop {
  /** The block at which it is entered. */
  readonly header: number;
  /** All of its blocks, those of inner loops included. */
  readonly blocks: readonly number[];
  /** The blocks that jump back to the header. */
  readonly latches: readonly number[];
  /** 1 for an outermost loop. */
  readonly depth: number;
  /** The position of the enclosing loop in the list, or null. */
  readonly parent: number | null;
  /** False if it can also be entered elsewhere than at its header, as after a `goto` into its body. */
  readonly isReducible: boolean;
}

type Graph = readonly (readonly number[])[];

/**
 * The loops of a graph, outer before inner. A loop is a strongly connected component; its inner loops are the
 * components that remain without its header. Unlike dominators, this also finds loops with several entries.
 */
export function findLoops(successors: Graph, predecessors: Graph): BpfLoop[] {
  const loops: BpfLoop[] = [];
  const components = componentFinder(successors);
  const pending = components(successors.map((_, node) => node)).map((nodes) => ({ nodes, parent: -1 }));
  let total = 0;
  for (let next; (next = pending.pop());) {
    const { nodes, parent } = next;
    checkLimit("records", total += nodes.length, "the sum of the loops' blocks");
    const depth = (loops[parent]?.depth ?? 0) + 1;
    checkLimit("depth", depth, "the nesting of loops");
    checkInterrupt();
    const [header] = nodes;
    const members = new Set(nodes);
    loops.push({
      header,
      blocks: nodes.toSorted((a, b) => a - b),
      latches: predecessors[header].filter((node) => members.has(node)),
      depth,
      parent: parent < 0 ? null : parent,
      isReducible: nodes.every((node) =>
        node === header || predecessors[node].every((from) => members.has(from))
      ),
    });
    for (const inner of components(nodes.slice(1))) pending.push({ nodes: inner, parent: loops.length - 1 });
  }
  return loops;
}

/**
 * Tarjan's algorithm over some of the nodes, without recursion. It gives the components that have a cycle, the
 * latest header first, each with its nodes in the order in which they were reached.
 */
function componentFinder(successors: Graph): (nodes: readonly number[]) => number[][] {
  const UNSEEN = -1;
  const DONE = 0x7fffffff;
  // A node outside the set under search stays DONE, so that edges to it count for nothing.
  const order = new Int32Array(successors.length).fill(DONE);
  const lowest = new Int32Array(successors.length);
  const nextEdge = new Int32Array(successors.length);
  return (nodes) => {
    for (const node of nodes) order[node] = UNSEEN;
    const found: number[][] = [];
    const open: number[] = [];
    const path: number[] = [];
    const enter = (node: number) => {
      order[node] = lowest[node] = open.push(node) - 1;
      nextEdge[node] = 0;
      path.push(node);
    };
    for (const root of nodes) {
      if (order[root] === UNSEEN) enter(root);
      while (path.length > 0) {
        const node = path.at(-1)!;
        const to = successors[node][nextEdge[node]++];
        if (to !== undefined) {
          if (order[to] === UNSEEN) enter(to);
          else lowest[node] = Math.min(lowest[node], order[to]);
          continue;
        }
        path.pop();
        if (lowest[node] < order[node]) {
          lowest[path.at(-1)!] = Math.min(lowest[path.at(-1)!], lowest[node]);
          continue;
        }
        const component = open.splice(order[node]);
        for (const member of component) order[member] = DONE;
        if (component.length > 1 || successors[node].includes(node)) found.push(component);
      }
    }
    return found.sort((a, b) => b[0] - a[0]);
  };
}
