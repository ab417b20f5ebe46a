import { BASELINE } from "../schema.ts";
import type { Profile } from "./profile.ts";

/** A row of the timeline: one thread, or the heading of a process with all of its threads. */
export interface Track {
  readonly name: string;
  readonly id: number | null;
  readonly threads: readonly number[];
  readonly kind: "process" | "thread" | "only-thread";
}

/** One event's samples, arranged for the timeline. */
export interface Tracks {
  /** The busiest process is first, and within it the busiest thread. */
  readonly tracks: readonly Track[];
  readonly rowsByThread: readonly (readonly number[])[];
  /** The ticks from the first sample to just after the last. */
  readonly extent: readonly [number, number];
  /** How many ticks a unit of weight lasts, or 0 if the event does not measure time. */
  readonly ticksPerWeight: number;
}

export function tracksOf({ rows, contexts, threads, events, clock }: Profile, wanted: number): Tracks {
  const rowsByThread = threads.map((): number[] => []);
  const activity = new Float64Array(threads.length);
  const ticksPerWeight = clock && events[wanted].unit === "nanoseconds" ? clock.ticksPerSecond / 1e9 : 0;
  let [first, last] = [Infinity, -Infinity];
  for (let row = 0; row < rows.nodes.length; row++) {
    const { event, thread, state } = contexts[rows.contexts[row]];
    if (thread === BASELINE) continue;
    if (clock) {
      const covered = events[event].coversTime
        ? Math.floor(rows.weights[row] * clock.ticksPerSecond / 1e9)
        : 0;
      first = Math.min(first, Math.max(0, rows.times[row] - covered));
      last = Math.max(last, rows.times[row]);
    }
    if (event !== wanted) continue;
    rowsByThread[thread].push(row);
    if (state === 0) activity[thread] += rows.weights[row];
  }
  const processes = new Map<unknown, number[]>();
  const busiestFirst = [...threads.keys()].filter((thread) => rowsByThread[thread].length > 0).sort((a, b) =>
    activity[b] - activity[a]
  );
  for (const thread of busiestFirst) {
    const key = threads[thread].pid ?? threads[thread].process;
    (processes.get(key) ?? processes.set(key, []).get(key)!).push(thread);
  }
  const activityOf = (own: number[]) => own.reduce((sum, thread) => sum + activity[thread], 0);
  const tracks = [...processes.values()].sort((a, b) => activityOf(b) - activityOf(a)).flatMap(
    (own): Track[] => {
      const { pid, process } = threads[own[0]];
      const kind = own.length > 1 ? "thread" : "only-thread";
      const ofThreads = own.map((id): Track => ({
        name: threads[id].name || process || "All",
        id: threads[id].tid,
        threads: [id],
        kind,
      }));
      return own.length > 1
        ? [{ name: process, id: pid, threads: own, kind: "process" }, ...ofThreads]
        : ofThreads;
    },
  );
  return { tracks, rowsByThread, extent: [first, last + 1], ticksPerWeight };
}

/** The columns of one track. */
export interface Activity {
  /** For each state, the weight in each column. */
  readonly states: readonly Float64Array[];
  /** The weight of the stacks that have the selected function or a match. */
  readonly marked: Float64Array;
}

export interface Columns {
  readonly from: number;
  readonly to: number;
  readonly count: number;
  /** For each node, whether its samples are counted, and whether they are marked. */
  readonly isKept?: Uint8Array;
  readonly isMarked?: Uint8Array;
}

/** Spreads each sample over the time that it stands for, which ends at the time of the sample. */
export function activityOf(
  profile: Profile,
  { rowsByThread, ticksPerWeight }: Tracks,
  track: Track,
  columns: Columns,
): Activity {
  const { contexts, nodes, weights, times } = profile.rows;
  const { from, to, count, isKept, isMarked } = columns;
  const states = profile.states.map(() => new Float64Array(count));
  const marked = new Float64Array(count);
  const scale = count / (to - from);
  for (const thread of track.threads) {
    for (const row of rowsByThread[thread]) {
      if (isKept?.[nodes[row]] === 0) continue;
      const { state } = profile.contexts[contexts[row]];
      const length = Math.max(1, weights[row] * ticksPerWeight) * scale;
      const start = (times[row] + 1 - from) * scale - length;
      const end = Math.min(count, start + length);
      for (let column = Math.max(0, Math.floor(start)); column < end; column++) {
        const weight = weights[row] * (Math.min(end, column + 1) - Math.max(start, column)) / length;
        states[state][column] += weight;
        if (isMarked?.[nodes[row]] === 1) marked[column] += weight;
      }
    }
  }
  return { states, marked };
}

export function peakOf({ states, marked }: Activity): number {
  return marked.reduce(
    (peak, _, column) => Math.max(peak, states.reduce((sum, weights) => sum + weights[column], 0)),
    0,
  );
}

/** The weight that fills a thread's column: all of the column's time or, for a count, the most that any thread has. */
export function fullColumn(profile: Profile, tracks: Tracks, columns: Columns): number {
  if (tracks.ticksPerWeight > 0) return (columns.to - columns.from) / columns.count / tracks.ticksPerWeight;
  return tracks.tracks.filter(({ kind }) => kind !== "process")
    .reduce((most, track) => Math.max(most, peakOf(activityOf(profile, tracks, track, columns))), 0);
}
