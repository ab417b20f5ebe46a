import { PrefixTree } from "../../bytes/tables/prefix_tree.ts";
import type { SampleTable, TableEvent, TableStacks, TableThread } from "../../profile/model/sample_table.ts";
import type { ProfileFrame, ProfileStack } from "../../profile/model/stack.ts";

export interface RowContext {
  readonly event: Pick<TableEvent, "name" | "unit" | "lacksCounts">;
  readonly thread: TableThread;
  readonly state: string;
}

/** What renderers need of a sample table. */
export interface Rows extends Pick<SampleTable, "size" | "stacks" | "frames" | "hasTimes"> {
  readonly contexts: readonly RowContext[];
  /** Absent for stacks that a script has filtered or made. */
  readonly routines?: SampleTable["routines"];
  readonly contextIds: ArrayLike<number>;
  readonly stackIds: ArrayLike<number>;
  readonly counts: ArrayLike<number>;
  readonly weights: ArrayLike<number>;
  readonly times: ArrayLike<number>;
}

/** The table behind `profile.stacks()` or, for stacks that a script has filtered or made, one like it. */
export function rowsOf(records: Iterable<ProfileStack>): Rows {
  const table = (records as Partial<TableStacks>).takeTable?.();
  if (table) return table;
  const stacks = new PrefixTree();
  const steps = new Map<ProfileFrame, number>();
  const contexts: RowContext[] = [];
  const contextsByName = new Map<string, number>();
  const [contextIds, stackIds, counts, weights, times]: number[][] = [[], [], [], [], []];
  for (
    const { event, unit, lacksCounts, state = "running", frames, samples, period, time, ...names } of records
  ) {
    const { pid, tid, process, thread } = names;
    const addContext = () =>
      contexts.push({
        event: { name: event, unit, lacksCounts },
        thread: { pid, tid, process, thread },
        state,
      }) - 1;
    contextIds.push(
      contextsByName.getOrInsertComputed([event, state, pid, tid, process, thread].join("\0"), addContext),
    );
    stackIds.push(
      frames.reduceRight((node, frame) => stacks.child(node, steps.getOrInsert(frame, steps.size)), 0),
    );
    counts.push(samples);
    weights.push(period);
    times.push(time ?? NaN);
  }
  const frames = [...steps.keys()];
  return {
    size: counts.length,
    stacks,
    frames,
    contexts,
    contextIds,
    stackIds,
    counts,
    weights,
    hasTimes: true,
    times,
  };
}

/** Whether every row has a time. Folded stacks have none, and neither do some recordings. */
export function isTimed({ hasTimes, times, size }: Rows): boolean {
  for (let row = 0; hasTimes && row < size; row++) if (Number.isNaN(times[row])) return false;
  return hasTimes && size > 0;
}

/** Equal for all the names that one thread had. Threads without ids are known by their names. */
export function threadKey({ pid, tid, process, thread }: TableThread): string {
  return tid !== null && tid >= 0 ? `${pid} ${tid}` : `${pid}\0${process}\0${thread}`;
}

/** The count of all samples, and of those that were taken in code with no name. */
export function namingOf(
  { size, stacks, stackIds, counts, frames }: Rows,
): { samples: number; unnamedSamples: number } {
  let [samples, unnamedSamples] = [0, 0];
  for (let row = 0; row < size; row++) {
    samples += counts[row];
    if (stackIds[row] !== 0 && frames[stacks.stepOf(stackIds[row])].symbol === null) {
      unnamedSamples += counts[row];
    }
  }
  return { samples, unnamedSamples };
}

export type EventSum = RowContext["event"] & { samples: number; period: number };

/** The events that have samples, by their names, with the most samples first. */
export function eventSums({ size, contexts, contextIds, counts, weights }: Rows): Map<string, EventSum> {
  const sums = new Map<string, EventSum>();
  const byContext = contexts.map(({ event: { name, unit } }) =>
    sums.getOrInsert(name, { name, unit, samples: 0, period: 0 })
  );
  for (let row = 0; row < size; row++) {
    byContext[contextIds[row]].samples += counts[row];
    byContext[contextIds[row]].period += weights[row];
  }
  return new Map(
    [...sums].filter(([, { samples }]) => samples > 0).sort(([, a], [, b]) => b.samples - a.samples),
  );
}
