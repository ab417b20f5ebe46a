import { ObjscopeError } from "../../bytes/error.ts";
import { type Counter, type RawSample, WALL } from "../../recording/stream/events.ts";
import { globExpression } from "../../symbol/name_search.ts";
import { type StateChoice, statesNamed } from "./thread_state.ts";

/** Which samples to look at. */
export interface SampleFilter {
  /** An event's name; its modifiers, such as `:u`, may be left out. */
  readonly event?: string;
  readonly pid?: number | readonly number[];
  readonly tid?: number | readonly number[];
  /** Only the threads with one of these names, in which `*` stands for any text. */
  readonly comm?: string | readonly string[];
  /** Leave out the threads with such a name, as those of an idle pool. */
  readonly ignoreComm?: string | readonly string[];
  /** Only these states of `wall`. `waiting` is all but `running`, and `blocked` is that without `preempted`. */
  readonly state?: StateChoice | readonly StateChoice[];
  /** Seconds on the recording's clock, as in a sample's `time`. Both ends are included. A wait is cut at them. */
  readonly from?: number;
  readonly to?: number;
}

/** `cycles:u`, `cycles/period=9/` and `cpu_core/cycles/` are all cycles. */
export function plainEventName(name: string): string {
  return (/^cpu\w*\/([^/,=]+)[/,]/.exec(name)?.[1] ?? name.replace(/\/.*/, "")).replace(
    /:[ukhIGHpPSDWeb]+$/,
    "",
  );
}

/** The plain name with the modifiers that limit what is counted: `cycles:upp` is `cycles:u`. */
export function scopedEventName(name: string): string {
  const modifiers = /[:/]([ukhIGHpPSDWeb]+)$/.exec(name)?.[1] ?? "";
  const scope = ["u", "k"].filter((letter) => modifiers.includes(letter));
  // A hybrid CPU has one event of each name for each kind of core.
  const core = /^cpu_\w+\//.exec(name)?.[0] ?? "";
  return core + plainEventName(name) + (scope.length === 1 ? `:${scope[0]}` : "");
}

/** The indexes of the counters that have this name, with or else without their modifiers. */
export function countersNamed(counters: readonly Counter[], event: string): Set<number> {
  for (const spelling of [(name: string) => name, plainEventName]) {
    const found = counters.flatMap(({ name }, index) => spelling(name) === event ? [index] : []);
    if (found.length > 0) return new Set(found);
  }
  return new Set();
}

/** Equal for filters that choose the same samples. */
export function filterText({ event, pid, tid, from, to, comm, ignoreComm, state }: SampleFilter): string {
  return JSON.stringify([event, pid, tid, from, to, comm, ignoreComm, state]);
}

/** The part of a filter that needs a sample's thread name and its state, which is an index into THREAD_STATES. */
export function compileThreadFilter(
  { comm = [], ignoreComm = [], state = [] }: SampleFilter,
): ((name: string, state: number) => boolean) | undefined {
  const [kept, ignored] = [comm, ignoreComm].map((names) => [names].flat().map(globExpression));
  const states = [state].flat().length > 0 ? statesNamed([state].flat()) : undefined;
  if (!states && kept.length + ignored.length === 0) return undefined;
  const verdicts = new Map<string, boolean>();
  const isWanted = (name: string) =>
    (kept.length === 0 || kept.some((each) => each.test(name))) && !ignored.some((each) => each.test(name));
  return (name, state) => states?.[state] !== false && verdicts.getOrInsertComputed(name, isWanted);
}

export function compileFilter(
  { event, pid, tid, from, to }: SampleFilter,
  counters: readonly Counter[],
  path: string,
): (sample: Pick<RawSample, "counter" | "pid" | "tid" | "time">) => boolean {
  const wanted = event === undefined ? undefined : countersNamed(counters, event);
  if (wanted?.size === 0) {
    const names = counters.map(({ name }) => name).join(", ");
    const hint = event === WALL
      ? ". objscope record --wall adds it, as does perf record --switch-events"
      : "";
    throw new ObjscopeError("not-found", `no event named ${event}; it has ${names}${hint}`, { path });
  }
  const [pids, tids] = [pid, tid].map((ids) => ids === undefined ? undefined : new Set([ids].flat()));
  return (sample) => {
    if (wanted?.has(sample.counter) === false) return false;
    if (pids?.has(sample.pid) === false || tids?.has(sample.tid) === false) return false;
    if (from === undefined && to === undefined) return true;
    if (!Number.isNaN(sample.time)) return sample.time >= (from ?? 0) && sample.time <= (to ?? Infinity);
    throw new ObjscopeError("unsupported", "its samples have no times to filter by", { path });
  };
}
