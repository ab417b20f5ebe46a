import { shortened } from "../../demangle/short_names.ts";
import { WALL } from "../../recording/stream/events.ts";
import type { SampleTable } from "../model/sample_table.ts";
import type { ProfileFrame } from "../model/stack.ts";
import type { ThreadState } from "../model/thread_state.ts";

/** One thread's life during the recording, in nanoseconds. */
export interface ThreadTimes {
  readonly pid: number;
  readonly tid: number;
  /** Its last name. */
  readonly thread: string;
  /** The sum of `states`. */
  readonly period: number;
  readonly states: Readonly<Partial<Record<ThreadState, number>>>;
}

/** All the time that threads of one name were blocked in one place. */
export interface WaitPlace {
  readonly state: ThreadState;
  readonly thread: string;
  /** The innermost functions outside the kernel and the system's libraries, innermost first. */
  readonly functions: readonly string[];
  readonly waits: number;
  /** In nanoseconds. */
  readonly period: number;
}

/** How the event `wall` divides into running and waiting. Both lists have the longest first. */
export interface WallSummary {
  readonly threads: readonly ThreadTimes[];
  readonly places: readonly WaitPlace[];
  /** The blocked nanoseconds whose frame pointers lead to no function outside the system's libraries. */
  readonly periodWithoutCallers: number;
}

const SYSTEM_LIBRARY = /\/(libc|libpthread|libstdc\+\+|libc\+\+|ld)[-.][^/]*$|^\[vdso\]$/;
/** The parts of the C++ and Rust standard libraries that are compiled into the program. */
const STANDARD_FUNCTION = /^<*(std|core|alloc)::|^__gthread_/;
const PLACE_DEPTH = 2;

const standardByFrame = new WeakMap<ProfileFrame, boolean>();

function isStandard(frame: ProfileFrame): boolean {
  return standardByFrame.getOrInsertComputed(
    frame,
    ({ name }) => STANDARD_FUNCTION.test(shortened(name, true)),
  );
}

function placeOf(stack: readonly ProfileFrame[]): { functions: string[]; endsInLibrary: boolean } {
  const user = stack.filter(({ kind, dso }) => kind !== "kernel" && dso !== "[unknown]");
  const inProgram = user.filter(({ dso }) => !SYSTEM_LIBRARY.test(dso));
  const own = inProgram.filter((frame) => !isStandard(frame));
  const best = [own, inProgram, user, stack].find(({ length }) => length > 0)!;
  return { functions: best.slice(0, PLACE_DEPTH).map(({ name }) => name), endsInLibrary: best === user };
}

/** `table` must tell threads apart by id. Undefined if it has no samples of `wall`. */
export function summarizeWall(table: SampleTable): WallSummary | undefined {
  const threads = new Map<
    string,
    Omit<ThreadTimes, "period" | "states"> & { states: Record<string, number> }
  >();
  const places = new Map<string, { -readonly [Key in keyof WaitPlace]: WaitPlace[Key] }>();
  let periodWithoutCallers = 0;
  for (let row = 0; row < table.size; row++) {
    const { event, thread: { pid, tid, thread }, state, stop } = table.contextOf(row);
    if (event.name !== WALL) continue;
    const key = `${pid} ${tid}`;
    const states = threads.get(key)?.states ?? {};
    threads.set(key, { pid: pid!, tid: tid!, thread, states });
    states[state] = (states[state] ?? 0) + table.weights[row];
    if (state === "running" || state === "preempted" || state === "unknown") continue;
    const { functions, endsInLibrary } = placeOf(table.stepsOf(row).map((step) => table.frames[step]));
    if (endsInLibrary && !stop && event.hasStacks) periodWithoutCallers += table.weights[row];
    const place = places.getOrInsert([state, thread, ...functions].join("\0"), {
      state,
      thread,
      functions,
      waits: 0,
      period: 0,
    });
    place.waits += table.counts[row];
    place.period += table.weights[row];
  }
  if (threads.size === 0) return undefined;
  const longestFirst = <T extends { period: number }>(all: Iterable<T>) =>
    [...all].sort((a, b) => b.period - a.period);
  return {
    threads: longestFirst(
      threads.values().map((each) => ({
        ...each,
        period: Object.values(each.states).reduce((a, b) => a + b),
      })),
    ),
    places: longestFirst(places.values()),
    periodWithoutCallers,
  };
}
