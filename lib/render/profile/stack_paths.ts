import { TupleTable, withRoom } from "../../bytes/tables/tuple_table.ts";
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
  const table = new TupleTable();
  const events = new Set<string>();
  const samples: number[] = [];
  const periods: number[] = [];
  let steps = new Int32Array(256);
  for (const stack of stacks) {
    const { frames } = stack;
    events.add(stack.event);
    steps = withRoom(steps, frames.length + 2);
    steps[0] = idOf(stack.event);
    steps[1] = idOf(stack.thread);
    for (let index = 0; index < frames.length; index++) {
      steps[frames.length + 1 - index] = idOf(frames[index]);
    }
    const id = table.intern(steps, frames.length + 2);
    samples[id] = (samples[id] ?? 0) + stack.samples;
    periods[id] = (periods[id] ?? 0) + stack.period;
  }
  const labels = [...idsByLabel.keys()];
  const ranks = new Int32Array(labels.length);
  labels.toSorted().forEach((label, rank) => ranks[idsByLabel.get(label)!] = rank);
  const order = [...samples.keys()].sort((a, b) => table.compare(a, b, ranks));
  return {
    labels,
    eventCount: events.size,
    paths: () =>
      order.values().map((id) => ({ steps: table.at(id), samples: samples[id], period: periods[id] })),
  };
}
