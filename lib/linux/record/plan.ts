// Which events a recording has, and what is asked of the kernel for each.
import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { CLOCK_MONOTONIC, READ, SAMPLE } from "../../recording/perf/attributes.ts";
import type { PerfAttribute } from "../../recording/perf/write/attributes.ts";
import { BASIC_SAMPLE, SNAPSHOT_SAMPLE } from "../../recording/perf/write/records.ts";
import { WALL_HELPERS } from "../../recording/wall/sources.ts";
import { SystemError } from "../sys/libc.ts";
import { EVENT_TYPE, type NamedEvent, parseEventName } from "../sys/perf_event_names.ts";
import { findTracepoints, type Tracepoint } from "../sys/tracefs.ts";

export interface PlannedEvent extends NamedEvent {
  readonly tracepoint?: Tracepoint;
  /** The user did not name this event, so another one may be used if the kernel lacks it. */
  readonly isDefault?: boolean;
  /** The event was added for `wall`, which works without it if the kernel refuses it. */
  readonly isHelper?: boolean;
  readonly filter?: string;
}

export interface SamplingPlan {
  readonly events: readonly PlannedEvent[];
  readonly period: number;
  readonly isFrequency: boolean;
  readonly callGraph: "fp" | "dwarf" | undefined;
  readonly stackBytes: number;
  readonly startsAtExec: boolean;
  readonly wall?: boolean;
  readonly dataAddresses?: boolean;
  /** Threads and processes that the given threads start are not sampled. */
  readonly onlyThreads?: boolean;
}

/** One try at opening the events. After a refusal, the next try asks the kernel for less. */
export interface Attempt {
  readonly events: readonly PlannedEvent[];
  readonly ringBytes: number;
  /** Counts of lost samples came with Linux 6.0, and build ids in mapping records with 5.12. */
  readonly kernel: "6.0" | "5.12" | "older";
}

const SOFTWARE_DUMMY = 9n;
/** All general registers. x86-64 refuses to sample DS, ES, FS and GS. */
const USER_REGISTERS = { x86_64: 0xff0fffn, aarch64: (1n << 33n) - 1n };
/** The stack pointer and the program counter. */
const SNAPSHOT_REGISTERS = { x86_64: 3n << 7n, aarch64: 3n << 31n };
const CPU_TIME = ["cpu-clock", "task-clock", "cycles", "cpu-cycles"];

/** An event's name with its modifiers, as perf spells it: `cycles:upp`. */
export function nameOf({ name, only, precision = 0 }: NamedEvent): string {
  const modifiers = only + "p".repeat(precision);
  return modifiers ? `${name}:${modifiers}` : name;
}

function eventOf(tracepoint: Tracepoint): PlannedEvent {
  const { category, name, id } = tracepoint;
  return { name: `${category}:${name}`, type: EVENT_TYPE.tracepoint, config: id, only: "", tracepoint };
}

function eventsNamed(text: string): PlannedEvent[] {
  const [, category, name] = /^([\w*-]+)[:/](?![ukp]+$)([\w*]+)$/.exec(text.toLowerCase()) ?? [];
  if (!category) return [parseEventName(text)];
  try {
    const found = findTracepoints(category, name);
    if (found.length > 0) return found.map(eventOf);
  } catch (error) {
    if (!(error instanceof SystemError && error.code === "denied")) throw error;
    throw new ObjscopeError("denied", `cannot record ${text} without root: ${error.message}`);
  }
  const others = findTracepoints(category, "*").map(({ name }) => name);
  throw new ObjscopeError(
    "not-found",
    `this kernel has no tracepoint ${text}` +
      (others.length > 0 && others.length < 40 ? `; ${category} has ${others.join(", ")}` : ""),
  );
}

function tracepointHelper(
  name: string,
  category: string,
  tracepoint: string,
  filter?: string,
): PlannedEvent[] {
  const found = unlessUnreachable(() => findTracepoints(category, tracepoint)) ?? [];
  return found.map((each) => ({ ...eventOf(each), name, isHelper: true, filter }));
}

/**
 * The events to open. `wall` takes the stacks of running threads from a clock event, so a clock is added if
 * none was named.
 */
export function planEvents(names: readonly string[], wall: boolean): PlannedEvent[] {
  const given = new Map(names.flatMap(eventsNamed).map((event) => [nameOf(event), event])).values().toArray();
  if (!wall) return given.length > 0 ? given : [{ ...parseEventName("cycles"), isDefault: true }];
  const hasClock = given.some(({ name }) => CPU_TIME.includes(name));
  return [
    ...hasClock ? [] : [parseEventName("cpu-clock")],
    ...given,
    { ...parseEventName("context-switches"), name: WALL_HELPERS.switch, isHelper: true },
    ...tracepointHelper(WALL_HELPERS.wake, "sched", "sched_waking"),
    // Newer kernels report a wake-up only if a recorded thread causes it. For a wait that times out, the
    // timer's expiry gives the time of the wake-up instead.
    ...tracepointHelper(
      WALL_HELPERS.timeout,
      "timer",
      "hrtimer_start",
      "function.function == hrtimer_wakeup",
    ),
  ];
}

function commonFlags({ startsAtExec }: SamplingPlan) {
  return {
    disabled: true,
    inherit: true,
    enableOnExec: startsAtExec,
    sampleIdAll: true,
    useClock: true,
    watermark: true,
  };
}

export function samplerAttribute(plan: SamplingPlan, attempt: Attempt, event: PlannedEvent): PerfAttribute {
  const { type, config, only, precision, tracepoint, isHelper } = event;
  // The helper tracepoints only tell when a wait ends, so they need no stacks.
  const callGraph = isHelper && tracepoint ? undefined : plan.callGraph;
  const copiesStacks = callGraph === "dwarf";
  const takesAll = isHelper || (tracepoint && plan.isFrequency);
  const isFrequency = plan.isFrequency && !takesAll;
  return {
    type,
    config,
    precision,
    period: takesAll ? 1 : plan.period,
    // With a fixed period, asking a software event for each sample's period makes it sample every event.
    sampleType: BASIC_SAMPLE & ~(isFrequency || (takesAll && !isHelper) ? 0 : SAMPLE.period) |
      (callGraph ? SAMPLE.callChain : 0) | (copiesStacks ? SAMPLE.userRegisters | SAMPLE.userStack : 0) |
      (tracepoint ? SAMPLE.raw : 0) | (plan.dataAddresses && !isHelper ? SAMPLE.address : 0),
    readFormat: attempt.kernel === "6.0" ? READ.lost : 0,
    wakeup: attempt.ringBytes / 4,
    clock: CLOCK_MONOTONIC,
    userRegisters: copiesStacks ? USER_REGISTERS[Deno.build.arch] : 0n,
    userStackBytes: copiesStacks ? plan.stackBytes : 0,
    flags: {
      ...commonFlags(plan),
      inherit: !plan.onlyThreads,
      contextSwitch: plan.wall && event === attempt.events[0],
      frequency: isFrequency,
      excludeUser: only === "k",
      excludeKernel: only === "u",
      excludeHypervisor: only !== "",
      excludeGuest: true,
      // Newer kernels want privileges for the kernel's frames, even if no sample is taken there.
      excludeKernelCallChain: only === "u" && callGraph !== undefined,
      excludeUserCallChain: copiesStacks,
    },
  };
}

/** The event that takes no samples, and reports mappings, forks and names. */
export function watcherAttribute(plan: SamplingPlan, { events, kernel }: Attempt): PerfAttribute {
  const records = { mmap: true, mmap2: true, comm: true, commExec: true, task: true };
  const followsBpf = kernel !== "older" && events.some(({ only }) => only !== "u");
  return {
    type: EVENT_TYPE.software,
    config: SOFTWARE_DUMMY,
    sampleType: BASIC_SAMPLE,
    wakeup: 1,
    clock: CLOCK_MONOTONIC,
    flags: {
      ...commonFlags(plan),
      ...records,
      excludeKernel: true,
      // perf's unwinder finds a file's base address by its first mapping, which is not executable. So data
      // mappings are recorded too.
      mmapData: plan.callGraph === "dwarf" || plan.dataAddresses,
      buildId: kernel !== "older",
      kernelSymbols: followsBpf,
      bpfEvents: followsBpf,
    },
  };
}

/** Describes the samples that the recorder makes up for threads that were there before it. */
export function snapshotAttribute(stackBytes: number): PerfAttribute {
  return {
    type: EVENT_TYPE.software,
    config: SOFTWARE_DUMMY,
    period: 1,
    sampleType: SNAPSHOT_SAMPLE,
    clock: CLOCK_MONOTONIC,
    userRegisters: SNAPSHOT_REGISTERS[Deno.build.arch],
    userStackBytes: stackBytes,
    flags: { sampleIdAll: true, useClock: true },
  };
}
