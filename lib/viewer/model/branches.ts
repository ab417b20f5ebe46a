import { NO_FUNCTION, type Profile } from "./profile.ts";
import { type Amount, Amounts, noAmount, type Selection } from "./selection.ts";

/** One direction of walking the stacks. An item is a number that stands for some samples at some frame. */
interface Walk {
  /** Each item's total. */
  readonly totals: Amounts;
  /** Room for adding up by function, which is all zeros between uses. */
  readonly sums: Amounts;
  readonly counts: Int32Array;
  addSelf(item: number, depth: number, sum: Amount): void;
  /** The items of the next level, each with its function. */
  advance(items: Int32Array): Step;
}

interface Step {
  readonly items: Int32Array;
  readonly functionIds: Int32Array;
}

/** A branch's children as columns, the heaviest first. Most are too narrow to be drawn, and never need an object. */
export interface Fork {
  readonly functionIds: readonly number[];
  readonly totals: Readonly<Record<keyof Amount, readonly number[]>>;
  /** A child's items end at its entry in `ends`, and start at the one before. */
  readonly items: Int32Array;
  readonly ends: readonly number[];
}

function forkOf({ totals, sums, counts }: Walk, step: Step): Fork {
  const { weights, samples, befores } = sums;
  const functionIds: number[] = [];
  for (let at = 0; at < step.items.length; at++) {
    const id = step.functionIds[at];
    if (counts[id]++ === 0) functionIds.push(id);
    sums.add(id, totals, step.items[at]);
  }
  functionIds.sort((a, b) => weights[b] - weights[a] || befores[b] - befores[a] || a - b);
  const column = (values: Float64Array) => functionIds.map((id) => values[id]);
  const columns = { weight: column(weights), samples: column(samples), before: column(befores) };
  // From here on, a function's count is the place for its next item.
  let end = 0;
  const ends = functionIds.map((id) => {
    const start = end;
    end += counts[id];
    counts[id] = start;
    return end;
  });
  const items = new Int32Array(end);
  for (let at = 0; at < end; at++) items[counts[step.functionIds[at]]++] = step.items[at];
  for (const id of functionIds) {
    counts[id] =
      weights[id] =
      samples[id] =
      befores[id] =
        0;
  }
  return { functionIds, totals: columns, items, ends };
}

function rootOf(
  { functions: { length } }: Profile,
  steps: Pick<Walk, "totals" | "addSelf" | "advance">,
  functionId: number,
  items: Int32Array,
): Branch {
  const total = noAmount();
  for (let at = 0; at < items.length; at++) steps.totals.addTo(total, items[at]);
  const walk = { ...steps, sums: new Amounts(length), counts: new Int32Array(length) };
  return new Branch(walk, functionId, total, items);
}

/** A frame of a flame graph, or a row of a call tree. Its children are found only when they are asked for. */
export class Branch {
  readonly depth: number;
  readonly #items: Int32Array;
  readonly #made = new Map<number, Branch>();
  #self: Amount | undefined;
  #fork: Fork | undefined;
  #children: Branch[] | undefined;

  constructor(
    readonly walk: Walk,
    readonly functionId: number,
    readonly total: Amount,
    items: Int32Array,
    readonly parent?: Branch,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.#items = items;
  }

  get self(): Amount {
    if (this.#self) return this.#self;
    const sum = noAmount();
    for (const item of this.#items) this.walk.addSelf(item, this.depth, sum);
    return this.#self = sum;
  }

  get fork(): Fork {
    return this.#fork ??= forkOf(this.walk, this.walk.advance(this.#items));
  }

  /** The child at this place in `fork`. */
  childAt(index: number): Branch {
    let child = this.#made.get(index);
    if (child) return child;
    const { functionIds, totals: { weight, samples, before }, items, ends } = this.fork;
    const total = { weight: weight[index], samples: samples[index], before: before[index] };
    const own = items.subarray(index > 0 ? ends[index - 1] : 0, ends[index]);
    this.#made.set(index, child = new Branch(this.walk, functionIds[index], total, own, this));
    return child;
  }

  /** The heaviest first. */
  get children(): readonly Branch[] {
    return this.#children ??= this.fork.functionIds.map((_, index) => this.childAt(index));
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
    const index = branch.fork.functionIds.indexOf(id);
    if (index < 0) break;
    branch = branch.childAt(index);
  }
  return branch;
}

/** The calls from the outermost functions down or, with a function, from all of its frames merged. */
export function calleeTree(profile: Profile, { nodes }: Selection, functionId = NO_FUNCTION): Branch {
  const { functions, firstChildren, nextSiblings, isOutermost } = profile.stacks;
  const advance = (parents: Int32Array): Step => {
    const [items, functionIds]: number[][] = [[], []];
    for (let at = 0; at < parents.length; at++) {
      for (let child = firstChildren[parents[at]]; child !== 0; child = nextSiblings[child]) {
        if (!nodes.total.has(child)) continue;
        items.push(child);
        functionIds.push(functions[child]);
      }
    }
    return { items: new Int32Array(items), functionIds: new Int32Array(functionIds) };
  };
  const frames = [];
  for (let node = functions.indexOf(functionId); node >= 0; node = functions.indexOf(functionId, node + 1)) {
    if (node === 0 || isOutermost[node] === 1) frames.push(node);
  }
  const addSelf = (node: number, _: number, sum: Amount) => nodes.self.addTo(sum, node);
  return rootOf(profile, { totals: nodes.total, addSelf, advance }, functionId, new Int32Array(frames));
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
  const advance = (previous: Int32Array): Step => {
    const [items, functionIds] = [new Int32Array(previous.length), new Int32Array(previous.length)];
    let count = 0;
    for (let at = 0; at < previous.length; at++) {
      const sampled = previous[at];
      const caller = reached[sampled] = reached[sampled] === 0 ? sampled : parents[reached[sampled]];
      if (caller === 0) continue;
      items[count] = sampled;
      functionIds[count++] = functions[caller];
    }
    return { items: items.subarray(0, count), functionIds };
  };
  const addSelf = (sampled: number, depth: number, sum: Amount) => {
    if (depth === 0 ? functions[sampled] === functionId : depth === 1 && isWhole) self.addTo(sum, sampled);
  };
  const sampled = new Int32Array(parents.length);
  let count = 0;
  for (let node = 0; node < parents.length; node++) {
    if (self.has(node) && (isWhole || reached[node] !== 0)) sampled[count++] = node;
  }
  return rootOf(profile, { totals: self, addSelf, advance }, functionId, sampled.subarray(0, count));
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
