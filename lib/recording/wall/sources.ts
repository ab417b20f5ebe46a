// Whether a perf.data holds enough to derive `wall`, and what each of its events contributes.
import type { Attribute } from "../perf/attributes.ts";
import type { PerfMetadata } from "../perf/metadata.ts";
import { type EventReader, WALL } from "../stream/events.ts";
import { type TraceField, traceValue } from "../stream/trace_fields.ts";

/** The names of the events that `record --wall` adds. perf shows them; here they appear only as `wall`. */
export const WALL_HELPERS = {
  switch: "wall:switch",
  wake: "wall:wake",
  timeout: "wall:timeout",
  start: "wall:start",
} as const;

export const NO_WAIT_STACKS =
  "wall has each thread's waiting time, but not where or on what it waited: that needs " +
  "stacks at each switch, and so root, CAP_PERFMON, or kernel.perf_event_paranoid at 1 or less";
const NO_WAIT_STACKS_BY_PERF =
  "wall has each thread's waiting time, but not where or on what it waited: add " +
  "-g -e context-switches/period=1/ to perf record, or use objscope record --wall";

/**
 * What an event contributes to `wall`. `clock` gives the stacks of running threads, `switch` those of threads
 * that leave a CPU, and `start` those of threads that were waiting when the recording began. `wake` tells
 * when a blocked thread could run again, and `timeout` the latest time at which it will. `off-cpu` is the sum
 * of waiting time that `perf record --off-cpu` writes.
 */
export type Role = "clock" | "switch" | "start" | "wake" | "timeout" | "off-cpu";

export interface Source {
  readonly role: Role | undefined;
  readonly isHelper: boolean;
  readonly attribute: Attribute;
  readonly fields: ReadonlyMap<string, TraceField>;
}

export interface WallSources {
  readonly metadata: PerfMetadata;
  /** By the index of the event's attribute. */
  readonly byCounter: readonly Source[];
  /** What tells when threads leave a CPU and come back. */
  readonly timing: "switch-records" | "sched-switch" | "off-cpu";
  readonly hasHelpers: boolean;
  /** Tells the user what `wall` lacks in this recording. */
  readonly warning: string | undefined;
  /** The index of `wall` among the recording's counters. */
  readonly counter: number;
}

const SOFTWARE = 1;
const CONTEXT_SWITCHES = 3n;
const PROBED_SWITCHES = 200;
const PROBED_EVENTS = 100_000;

function roleOf(
  { name, type, config, tracepoint, fixedPeriod, frequency, unit }: Attribute,
): Role | undefined {
  const takesAll = fixedPeriod === 1 && frequency === 0;
  if (name === WALL_HELPERS.start) return "start";
  if (name === WALL_HELPERS.timeout) return "timeout";
  if (name.startsWith("offcpu-time")) return "off-cpu";
  if (unit === "nanoseconds" || /^(cpu\w*\/)?(cpu-)?cycles\b/.test(name)) return "clock";
  if (!takesAll) return undefined;
  if (tracepoint === "sched:sched_switch" || (type === SOFTWARE && config === CONTEXT_SWITCHES)) {
    return "switch";
  }
  return tracepoint === "sched:sched_waking" || tracepoint === "sched:sched_wakeup" ? "wake" : undefined;
}

/**
 * Whether sched_switch was recorded for all threads. It fires in the thread that leaves the CPU, so only then
 * does it show when a thread comes back. In such a recording, the thread that one switch puts on a CPU is the
 * thread that the CPU's next switch takes off.
 */
function seesEverySwitch(reader: EventReader, { attribute, fields }: Source, littleEndian: boolean): boolean {
  const [previous, next] = [fields.get("prev_pid"), fields.get("next_pid")];
  if (!previous || !next || !attribute.cpuAt) return false;
  const running = new Map<number, unknown>();
  let [pairs, matches] = [0, 0];
  for (
    let seen = 0, event;
    pairs < PROBED_SWITCHES && seen < PROBED_EVENTS && (event = reader.next());
    seen++
  ) {
    if (event.kind !== "sample" || event.counter !== attribute.index) continue;
    if (running.has(event.cpu)) pairs++;
    if (running.get(event.cpu) === traceValue(event, previous, littleEndian)) matches++;
    running.set(event.cpu, traceValue(event, next, littleEndian));
  }
  return matches > 0.98 * pairs;
}

/** If `wall` can be derived, adds it to the recording's counters. */
export function findWallSources(metadata: PerfMetadata, events: () => EventReader): WallSources | undefined {
  const { attributes, facts } = metadata;
  const helperNames: string[] = Object.values(WALL_HELPERS);
  const byCounter = attributes.map((attribute): Source => ({
    role: roleOf(attribute),
    isHelper: helperNames.includes(attribute.name),
    attribute,
    fields: new Map(attribute.fields?.map((field) => [field.name, field])),
  }));
  const having = (role: Role) => byCounter.filter((source) => source.role === role);
  const schedSwitch = having("switch").find(({ fields }) => fields.size > 0);
  const timing = attributes.some(({ reportsSwitches, timeFromEnd }) => reportsSwitches && timeFromEnd)
    ? "switch-records"
    : having("off-cpu").length > 0
    ? "off-cpu"
    : schedSwitch && seesEverySwitch(events(), schedSwitch, metadata.byteOrder === "little") &&
      "sched-switch";
  if (!timing) return undefined;
  const isOurs = facts.commandLine[0] === "objscope";
  const lacksStacks = timing === "switch-records" && having("switch").length === 0;
  const warning = lacksStacks ? isOurs ? NO_WAIT_STACKS : NO_WAIT_STACKS_BY_PERF : undefined;
  // The helpers come last in a file, so the other events keep their indexes.
  while (byCounter[facts.counters.length - 1]?.isHelper) facts.counters.pop();
  const counter = facts.counters.push({
    name: WALL,
    unit: "nanoseconds",
    userRegisters: 0n,
    hasStacks: byCounter.some(({ role, attribute }) => role && attribute.hasStacks),
    isImplied: !isOurs,
  }) - 1;
  return { metadata, byCounter, timing, counter, warning, hasHelpers: counter < attributes.length };
}
