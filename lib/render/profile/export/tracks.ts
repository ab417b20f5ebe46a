import { isTimed, type RowContext, type Rows, threadKey } from "../rows.ts";

/** The samples of one event in one thread, in time order. Both exports show each as a thread of its own. */
export interface Track extends Omit<RowContext, "state"> {
  /** The thread's name, with the event's if there are several. */
  readonly name: string;
  readonly rows: readonly number[];
  readonly samples: number;
  readonly weight: number;
}

export interface Tracks {
  /** Those with the most samples come first. */
  readonly tracks: readonly Track[];
  /** A row's time in milliseconds after the start of the earliest period. Undefined if the rows have no times. */
  readonly timeOf: ((row: number) => number) | undefined;
}

export function tracksOf(table: Rows): Tracks {
  const { contexts, contextIds, times, counts, weights } = table;
  const hasTimes = isTimed(table);
  const keys = contexts.map(({ event, thread }) => `${event.name}\0${threadKey(thread)}`);
  const groups = [...Map.groupBy(new Int32Array(table.size).keys(), (row) => keys[contextIds[row]]).values()];
  const hasOneEvent = new Set(groups.map(([row]) => contexts[contextIds[row]].event.name)).size === 1;
  const tracks = groups.map((rows) => {
    if (hasTimes) rows.sort((a, b) => times[a] - times[b]);
    const { event, thread } = contexts[contextIds[rows.at(-1)!]];
    const name = `${thread.thread || thread.process || "all"}${hasOneEvent ? "" : ` (${event.name})`}`;
    const sum = (column: ArrayLike<number>) => rows.reduce((total, row) => total + column[row], 0);
    return { event, thread, name, rows, samples: sum(counts), weight: sum(weights) };
  }).sort((a, b) => b.samples - a.samples);
  const start = tracks.reduce(
    (first, { event, rows }) =>
      Math.min(first, times[rows[0]] - (event.unit === "nanoseconds" ? weights[rows[0]] / 1e9 : 0)),
    Infinity,
  );
  return { tracks, timeOf: hasTimes ? (row) => Math.round((times[row] - start) * 1e6) / 1e3 : undefined };
}
