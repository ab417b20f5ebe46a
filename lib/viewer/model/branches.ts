import { NO_FUNCTION, type Profile } from "./profile.ts";
import { type Amount, Amounts, noAmount, type Selection } from "./selection.ts";

/** One direction of walking the stacks. An item is a number that stands for some samples at some frame. */
interface Walk {
  functionOf(item: number): number;
  addCosts(item: number, branch: Branch): void;
  /** Calls `visit` with each item of the next level. */
  advance(item: number, visit: (next: number) => void): void;
}

/** A frame of a flame graph, or a row of a call tree. Its children are found only when they are asked for. */
export class Branch {
  readonly total = noAmount();
  readonly self = noAmount();
  readonly depth: number;
  #items: number[] = [];
  #children: Branch[] | undefined;

  constructor(readonly walk: Walk, readonly functionId: number, readonly parent?: Branch) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  add(item: number): void {
    this.#items.push(item);
    this.walk.addCosts(item, this);
  }

  /** The heaviest first. */
  get children(): readonly Branch[] {
    if (this.#children) return this.#children;
    const byFunction = new Map<number, Branch>();
    const visit = (item: number) => {
      const id = this.walk.functionOf(item);
      let child = byFunction.get(id);
      if (!child) byFunction.set(id, child = new Branch(this.walk, id, this));
      child.add(item);
    };
    for (const item of this.#items) this.walk.advance(item, visit);
    this.#items = [];
    return this.#children = [...byFunction.values()].sort((a, b) =>
      b.total.weight - a.total.weight || b.total.before - a.total.before || a.functionId - b.functionId
    );
  }

  /** The functions on the way from the root, which is left out. */
  get path(): number[] {
    return lineOf(this).slice(1).map(({ functionId }) => functionId);
  }
}

/** A branch with all that lead to it, from the root. */
export function lineOf(last: Branch): Branch[] {
  const line = [];
  for (let branch: Branch | undefined = last; branch; branch = branch.parent) line.push(branch);
  return line.reverse();
}

/** The branch at the end of a path or, if the selection has no such stack, the last one on the way. */
export function follow(root: Branch, path: readonly number[]): Branch {
  let branch = root;
  for (const id of path) {
    const child = branch.children.find(({ functionId }) => functionId === id);
    if (!child) break;
    branch = child;
  }
  return branch;
}

/** The calls from the outermost functions down or, with a function, from all of its frames merged. */
export function calleeTree({ stacks }: Profile, { nodes }: Selection, functionId = NO_FUNCTION): Branch {
  const { functions, firstChildren, nextSiblings, isOutermost } = stacks;
  const root = new Branch({
    functionOf: (node) => functions[node],
    addCosts(node, { self, total }) {
      nodes.self.addTo(self, node);
      nodes.total.addTo(total, node);
    },
    advance(node, visit) {
      for (let child = firstChildren[node]; child !== 0; child = nextSiblings[child]) {
        if (nodes.total.has(child)) visit(child);
      }
    },
  }, functionId);
  for (let node = functions.indexOf(functionId); node >= 0; node = functions.indexOf(functionId, node + 1)) {
    if (node === 0 || isOutermost[node] === 1) root.add(node);
  }
  return root;
}

/** For each node, the innermost frame of a function on its stack, or 0. */
function innermostFrames({ stacks: { parents, functions } }: Profile, functionId: number): Int32Array {
  const frames = new Int32Array(parents.length);
  for (let node = 1; node < frames.length; node++) {
    frames[node] = functions[node] === functionId ? node : frames[parents[node]];
  }
  return frames;
}

/** The calls from the sampled functions up or, with a function, from all of its frames merged. */
export function callerTree(
  profile: Profile,
  { nodes: { self } }: Selection,
  functionId = NO_FUNCTION,
): Branch {
  const { parents, functions } = profile.stacks;
  const isWhole = functionId === NO_FUNCTION;
  // An item is a sampled node, and this is the caller that it has come to. Before its first step that is 0.
  const reached = isWhole ? new Int32Array(parents.length) : innermostFrames(profile, functionId);
  const root = new Branch({
    functionOf: (sampled) => functions[reached[sampled]],
    addCosts(sampled, branch) {
      self.addTo(branch.total, sampled);
      if (reached[sampled] === sampled) self.addTo(branch.self, sampled);
    },
    advance(sampled, visit) {
      reached[sampled] = reached[sampled] === 0 ? sampled : parents[reached[sampled]];
      if (reached[sampled] !== 0) visit(sampled);
    },
  }, functionId);
  for (let node = 0; node < parents.length; node++) {
    if (self.has(node) && (isWhole || reached[node] !== 0)) root.add(node);
  }
  return root;
}

/** The path from the outermost function to the heaviest frame of a function. */
export function heaviestPath(
  { stacks: { parents, functions } }: Profile,
  { nodes: { total } }: Selection,
  functionId: number,
): number[] {
  const weightOf = (node: number) => total.weights[node] || total.befores[node];
  let best = 0;
  for (let node = functions.indexOf(functionId); node > 0; node = functions.indexOf(functionId, node + 1)) {
    if (total.has(node) && (best === 0 || weightOf(node) > weightOf(best))) best = node;
  }
  const path = [];
  for (let node = best; node !== 0; node = parents[node]) path.push(functions[node]);
  return path.reverse();
}

export interface Neighbour {
  readonly functionId: number;
  readonly total: Amount;
}

/** All that call a function directly, or that it calls, however small. A call counts once in a stack that repeats it. */
export function neighboursOf(
  profile: Profile,
  { nodes }: Selection,
  functionId: number,
  side: "callers" | "callees",
): Neighbour[] {
  const { parents, functions, firstChildren, nextSiblings } = profile.stacks;
  const sums = new Amounts(profile.functions.length);
  const activeCalls = new Int32Array(profile.functions.length);
  /** The other function, if the call that leads to this node is one of those wanted. */
  const otherAt = (node: number) => {
    const [own, other] = side === "callers" ? [node, parents[node]] : [parents[node], node];
    return functions[own] === functionId ? functions[other] : NO_FUNCTION;
  };
  for (let node = firstChildren[0]; node !== 0;) {
    const other = otherAt(node);
    if (other !== NO_FUNCTION && activeCalls[other]++ === 0) sums.add(other, nodes.total, node);
    let next = nodes.total.has(node) ? firstChildren[node] : 0;
    for (; next === 0 && node !== 0; node = parents[node]) {
      if (otherAt(node) !== NO_FUNCTION) activeCalls[otherAt(node)]--;
      next = nextSiblings[node];
    }
    node = next;
  }
  return [...activeCalls.keys()].filter((id) => sums.has(id)).map((id) => ({
    functionId: id,
    total: sums.at(id),
  }))
    .sort((a, b) => b.total.weight - a.total.weight);
}

/** The function whose code holds the end of a path: the last one that is not inlined. */
export function codeOwnerOf({ functions }: Profile, path: readonly number[]): number | undefined {
  return path.findLast((id) => functions[id].kind !== "inlined");
}
