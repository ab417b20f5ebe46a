import { ObjscopeError } from "../../bytes/error.ts";

/**
 * What a thread was doing. `preempted` is ready to run, but without a CPU. `lock` includes condition variables
 * and joins, `pipe` includes terminals, and `blocked` is any other wait. Records were lost for `unknown` time.
 */
export type ThreadState =
  | "running"
  | "preempted"
  | "lock"
  | "sleep"
  | "disk"
  | "network"
  | "poll"
  | "pipe"
  | "child"
  | "blocked"
  | "unknown";

/** The sample table stores the index, so `running`, the state of a plain sample, is first. */
export const THREAD_STATES: readonly ThreadState[] = [
  "running",
  "preempted",
  "lock",
  "sleep",
  "disk",
  "network",
  "poll",
  "pipe",
  "child",
  "blocked",
  "unknown",
];

/** The index in THREAD_STATES of a state that a file names. Another tool's own word for one gives `unknown`. */
export function indexOfState(name: string): number {
  const index = THREAD_STATES.indexOf(name as ThreadState);
  return index >= 0 ? index : THREAD_STATES.indexOf("unknown");
}

/** A state or, as `waiting`, all but `running`. Here `blocked` includes its kinds, and `other` is the rest of it. */
export type StateChoice = ThreadState | "waiting" | "other";

const GROUPS = new Map<string, readonly ThreadState[]>([
  ["waiting", THREAD_STATES.slice(1, -1)],
  ["blocked", THREAD_STATES.slice(2, -1)],
  ["other", ["blocked"]],
]);

/** Whether each of THREAD_STATES is among the chosen ones. */
export function statesNamed(names: readonly string[]): boolean[] {
  const states = names.flatMap((name) => GROUPS.get(name) ?? name);
  const wrong = states.find((state) => !THREAD_STATES.includes(state as ThreadState));
  if (wrong === undefined) return THREAD_STATES.map((state) => states.includes(state));
  throw new ObjscopeError(
    "usage",
    `No state is named "${wrong}": expected waiting, other, ${THREAD_STATES.join(", ")}`,
  );
}
