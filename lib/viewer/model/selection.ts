import { BASELINE, type PageEvent } from "../schema.ts";
import { type Profile, stacksWith } from "./profile.ts";
import type { Filter } from "./view.ts";

export interface Amount {
  /** The sum of the periods. In a comparison, this and `before` are means of the runs. */
  weight: number;
  samples: number;
  /** The baseline's weight, or 0 if there is no comparison. */
  before: number;
}

export function noAmount(): Amount {
  return { weight: 0, samples: 0, before: 0 };
}

/** An amount for each node or for each function. */
export class Amounts {
  readonly weights: Float64Array;
  readonly samples: Float64Array;
  readonly befores: Float64Array;

  constructor(size: number) {
    [this.weights, this.samples, this.befores] = Array.from({ length: 3 }, () => new Float64Array(size));
  }

  has(index: number): boolean {
    return this.samples[index] > 0 || this.weights[index] > 0 || this.befores[index] > 0;
  }

  at(index: number): Amount {
    return this.addTo(noAmount(), index);
  }

  addTo(sum: Amount, index: number): Amount {
    sum.weight += this.weights[index];
    sum.samples += this.samples[index];
    sum.before += this.befores[index];
    return sum;
  }

  add(index: number, source: Amounts, from: number): void {
    this.weights[index] += source.weights[from];
    this.samples[index] += source.samples[from];
    if (source.befores[from] !== 0) this.befores[index] += source.befores[from];
  }
}

/** What was taken in a place itself, and that with all that it calls. */
export interface Costs {
  readonly self: Amounts;
  readonly total: Amounts;
}

/** The samples that a filter leaves, added up. Every view reads the same one. */
export interface Selection {
  readonly event: PageEvent;
  readonly whole: Amount;
  readonly nodes: Costs;
  readonly functions: Costs;
  /** The weight that each thread would add if it were chosen. */
  readonly threadWeights: Float64Array;
  /** Whether it is all that the page has of its event. */
  readonly isWhole: boolean;
}

/** For each node, 1 if `focus` and `ignore` leave its stack. As on the command line, they go by name. */
export function keptStacks(
  { stacks, functions }: Profile,
  { focus, ignore }: Pick<Filter, "focus" | "ignore">,
): Uint8Array | undefined {
  if (focus.length + ignore.length === 0) return undefined;
  const withName = (ids: readonly number[]) => {
    const names = new Set(ids.map((id) => functions[id].name));
    return stacksWith(stacks, Uint8Array.from(functions, ({ name }) => Number(names.has(name))));
  };
  const ignored = withName(ignore);
  return focus.length > 0
    ? withName(focus).map((mark, node) => mark & ~ignored[node])
    : ignored.map((mark) => mark ^ 1);
}

/** Threads and times differ from run to run, so, as on the command line, they do not filter the baseline. */
function addRows(profile: Profile, filter: Filter, self: Amounts, threadWeights: Float64Array): void {
  const { contexts, nodes, samples, weights, times } = profile.rows;
  const isKept = keptStacks(profile, filter);
  const chosen = new Set(filter.threads);
  const isChosen = Uint8Array.from(
    profile.threads,
    (_, thread) => Number(chosen.size === 0 || chosen.has(thread)),
  );
  const unwanted = BASELINE - 1;
  const threads = Int32Array.from(
    profile.contexts,
    ({ event, state, thread }) =>
      event === filter.event && state === (filter.state[0] ?? state) ? thread : unwanted,
  );
  const hasRange = filter.range.length > 0;
  const [from = 0, to = 0] = filter.range;
  const weightPerTick = hasRange && profile.events[filter.event].coversTime
    ? 1e9 / profile.clock!.ticksPerSecond
    : 0;
  // Rows come in time order, so each lands far from the last. A weight beside its count is one cache miss, not two.
  const pairs = new Float64Array(2 * self.weights.length);
  for (let row = 0; row < nodes.length; row++) {
    const thread = threads[contexts[row]];
    const node = nodes[row];
    if (thread === unwanted || isKept?.[node] === 0) continue;
    if (thread === BASELINE) {
      self.befores[node] += weights[row];
      continue;
    }
    let weight = weights[row];
    if (hasRange && weightPerTick > 0) {
      weight = Math.min(
        weight,
        weight - (times[row] - to) * weightPerTick,
        (Math.min(times[row], to) - from) * weightPerTick,
      );
      if (weight <= 0) continue;
    } else if (hasRange && (times[row] < from || times[row] >= to)) continue;
    threadWeights[thread] += weight;
    if (isChosen[thread] === 0) continue;
    pairs[2 * node] += weight;
    pairs[2 * node + 1] += samples[row];
  }
  for (let node = 0; node < self.weights.length; node++) {
    self.weights[node] = pairs[2 * node];
    self.samples[node] = pairs[2 * node + 1];
  }
}

/** Turns sums over the runs into means. A baseline of another event is scaled to the same total, to compare shares. */
function averageRuns({ comparison }: PageEvent, { weights, befores }: Amounts): void {
  if (!comparison) return;
  const sum = (column: Float64Array) => column.reduce((total, value) => total + value, 0);
  const { runs, baselineRuns, isAlike } = comparison;
  const divisor = isAlike ? baselineRuns : runs * sum(befores) / sum(weights) || 1;
  for (let node = 0; node < weights.length; node++) {
    weights[node] /= runs;
    befores[node] /= divisor;
  }
}

export function select(profile: Profile, filter: Filter): Selection {
  const { parents, functions: functionIds, isOutermost } = profile.stacks;
  const costsOf = (size: number) => ({ self: new Amounts(size), total: new Amounts(size) });
  const [nodes, functions] = [costsOf(parents.length), costsOf(profile.functions.length)];
  const threadWeights = new Float64Array(profile.threads.length);
  const event = profile.events[filter.event];
  addRows(profile, filter, nodes.self, threadWeights);
  averageRuns(event, nodes.self);
  for (let node = parents.length - 1; node > 0; node--) {
    if (nodes.self.has(node)) {
      nodes.total.add(node, nodes.self, node);
      functions.self.add(functionIds[node], nodes.self, node);
    } else if (!nodes.total.has(node)) continue;
    nodes.total.add(parents[node], nodes.total, node);
    if (isOutermost[node] === 1) functions.total.add(functionIds[node], nodes.total, node);
  }
  nodes.total.add(0, nodes.self, 0);
  const isWhole = [filter.threads, filter.state, filter.range, filter.focus, filter.ignore].every((
    { length },
  ) => length === 0);
  return { event, whole: nodes.total.at(0), nodes, functions, threadWeights, isWhole };
}

/** The functions that are on some selected stack. */
export function functionsIn({ functions: { total } }: Selection): number[] {
  return [...total.weights.keys()].filter((id) => total.has(id));
}

/** The change in a function's own weight that chance can explain. It is known only for all the samples. */
export function noiseOf({ event, isWhole }: Selection, functionId: number): number | undefined {
  return isWhole ? event.comparison?.functionNoise[functionId] : undefined;
}
