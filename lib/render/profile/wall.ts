import type { ThreadTimes, WallSummary } from "../../profile/reports/wall.ts";
import { formatTable } from "../table.ts";

/** The summary only leads the way to the full table below it. */
const MOST_ROWS = 10;
/** Nearly every program has a few such waits, such as its main thread's for the others to end. */
const LEAST_PERCENT_WITHOUT_CALLERS = 25;

function seconds(nanoseconds: number): string {
  return nanoseconds === 0 ? "-" : `${(nanoseconds / 1e9).toFixed(3)} s`;
}

function timeIn(threads: readonly ThreadTimes[], state: string): number {
  return threads.reduce((sum, { states }) => sum + (states[state as keyof typeof states] ?? 0), 0);
}

/**
 * The names of the processes that have several threads and name none of them, so that one row would mix the busy
 * threads with the idle pool. A name that several processes have, as in a build, stays one row.
 */
function namesToSplit(threads: readonly ThreadTimes[]): Set<string> {
  const byProcess = Map.groupBy(threads, ({ pid }) => pid);
  const byName = Map.groupBy(threads, ({ thread }) => thread);
  const isWholeProcess = (own: ThreadTimes[]) =>
    own.every(({ pid }) => pid === own[0].pid) && own.length === byProcess.get(own[0].pid)!.length;
  return new Set(
    [...byName].filter(([, own]) => own.length > 1 && (byName.size === 1 || isWholeProcess(own)))
      .map(([name]) => name),
  );
}

/** Threads of one name share a row, and the busiest come first, so that an idle pool is one row near the end. */
function threadTable({ threads }: WallSummary): string {
  const others = new Set(threads.flatMap(({ states }) => Object.keys(states)));
  others.delete("running");
  const states = [
    "running",
    ...others.delete("preempted") ? ["preempted"] : [],
    ...[...others].sort((a, b) => timeIn(threads, b) - timeIn(threads, a)),
  ];
  const byId = namesToSplit(threads);
  const groups = [
    ...Map.groupBy(threads, ({ thread, tid }) => byId.has(thread) ? `${thread} ${tid}` : thread),
  ]
    .sort(([, a], [, b]) => timeIn(b, "running") - timeIn(a, "running"));
  const rest = groups.length > MOST_ROWS ? groups.splice(MOST_ROWS - 1) : [];
  if (rest.length > 0) {
    groups.push([
      `(${rest.length} other ${rest.every(([, own]) => own.length === 1) ? "threads" : "names"})`,
      rest.flatMap(([, own]) => own),
    ]);
  }
  return formatTable(
    ["THREADS", "WALL", ...states.map((state) => state.toUpperCase()), "COMM"],
    groups.map(([name, own]) => [
      own.length,
      seconds(own.reduce((sum, { period }) => sum + period, 0)),
      ...states.map((state) => seconds(timeIn(own, state))),
      name,
    ]),
    2 + states.length,
  );
}

/** Waits are few and long, so the doubts that count samples do not notice when the longest have no callers. */
export function missingCallersText({ places, periodWithoutCallers }: WallSummary): string | undefined {
  const percent = 100 * periodWithoutCallers / places.reduce((sum, { period }) => sum + period, 0);
  return percent >= LEAST_PERCENT_WITHOUT_CALLERS
    ? `${Math.round(percent)}% of the blocked time has no caller outside the system's libraries: ` +
      "record with --call-graph dwarf to see who waits"
    : undefined;
}

/** Each thread name's time by state, and then the places where threads were blocked the longest. */
export function formatWall(summary: WallSummary, shorten: (name: string) => string): string {
  const places = summary.places.slice(0, MOST_ROWS).map(({ period, waits, state, thread, functions }) => [
    seconds(period),
    waits,
    state,
    thread,
    functions.map(shorten).join(" < "),
  ]);
  const blocked = places.length > 0
    ? `${formatTable(["BLOCKED", "WAITS", "ON", "COMM", "IN"], places, 2)}\n`
    : "";
  const advice = missingCallersText(summary);
  return `${threadTable(summary)}\n${blocked}${advice ? `${advice}\n\n` : ""}`;
}
