import { HashTable } from "../../bytes/tables/hash_table.ts";
import { PrefixTree } from "../../bytes/tables/prefix_tree.ts";
import type { ProfileFrame, ProfileStack } from "../../profile/model/stack.ts";

export interface StackPath {
  /** Indexes into `labels`: the event, the thread's name, then the frames from the outermost. */
  readonly steps: Int32Array;
  readonly samples: number;
  readonly period: number;
}

export interface StackPaths {
  readonly labels: readonly string[];
  readonly eventCount: number;
  /** In dictionary order, and each one once. */
  paths(): Iterable<StackPath>;
}

/** A frame's name. One that has none says at least which binary it is in. */
export function frameLabel({ name, symbol, dso }: ProfileFrame): string {
  if (symbol !== null || dso === "[unknown]") return name;
  const binary = dso.slice(dso.lastIndexOf("/") + 1).replace(/^\[(.*)\]$/, "$1");
  return name === "[unknown]" ? `[${binary}]` : `${name} [${binary}]`;
}

/** Merges the stacks that read the same once their frames are labelled, as flame graphs need. */
export function stackPaths(
  stacks: Iterable<ProfileStack>,
  labelOfFrame: (frame: ProfileFrame) => string,
  labelOfText: (text: string) => string,
): StackPaths {
  const idsByLabel = new Map<string, number>();
  const ids = new Map<ProfileFrame | string, number>();
  const idOf = (step: ProfileFrame | string) => {
    let id = ids.get(step);
    if (id !== undefined) return id;
    const label = typeof step === "string" ? labelOfText(step) : labelOfFrame(step);
    id = idsByLabel.get(label) ?? idsByLabel.size;
    idsByLabel.set(label, id);
    ids.set(step, id);
    return id;
  };
  const tree = new PrefixTree();
  /** For each node at which a stack ends, its place in `samples` and `periods`, plus one. */
  const places = new HashTable();
  const events = new Set<string>();
  const samples: number[] = [];
  const periods: number[] = [];
  let longest = 0;
  for (const stack of stacks) {
    const { frames } = stack;
    events.add(stack.event);
    longest = Math.max(longest, frames.length + 2);
    let node = tree.child(0, idOf(stack.event));
    // Stacks that were read from another tool's file may have no thread.
    if (stack.thread !== "") node = tree.child(node, idOf(stack.thread));
    for (let index = frames.length - 1; index >= 0; index--) node = tree.child(node, idOf(frames[index]));
    let place = places.get(node) - 1;
    if (place < 0) places.set(node, (place = samples.length) + 1);
    samples[place] = (samples[place] ?? 0) + stack.samples;
    periods[place] = (periods[place] ?? 0) + stack.period;
  }
  const labels = [...idsByLabel.keys()];
  const ranks = new Int32Array(labels.length);
  labels.toSorted().forEach((label, rank) => ranks[idsByLabel.get(label)!] = rank);
  const steps = new Int32Array(longest);
  const pathOf = (node: number) => {
    const place = places.get(node) - 1;
    return {
      steps: steps.slice(0, tree.read(node, steps)).reverse(),
      samples: samples[place],
      period: periods[place],
    };
  };
  return {
    labels,
    eventCount: events.size,
    paths: () => tree.walkInOrder(ranks, (node) => places.get(node) !== 0).map(pathOf),
  };
}
