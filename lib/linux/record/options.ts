import { ObjscopeError } from "../../bytes/error.ts";
import { WALL } from "../../recording/stream/events.ts";
import { kernelSetting } from "../sys/proc.ts";
import { planEvents, type SamplingPlan } from "./plan.ts";

/** What `record` samples, and how. Give a `command`, or one of `pid`, `tid` and `allCpus`. */
export interface RecordOptions {
  /** A program and its arguments, sampled from its exec. Beside `pid`, `tid` or `allCpus`, it only sets how long to record. */
  readonly command?: readonly string[];
  /** Running processes, sampled with their threads and descendants. */
  readonly pid?: number | readonly number[];
  /** Running threads, sampled without the rest of their processes. */
  readonly tid?: number | readonly number[];
  /** Sample whatever runs on the machine. */
  readonly allCpus?: boolean;
  /** Add the event `wall`: each thread's whole life, running or waiting. Implies call stacks. */
  readonly wall?: boolean;
  /** Keep the address of the data that each sample touched, for events that have one, such as `page-faults`. */
  readonly dataAddresses?: boolean;
  /** `perf.data` unless given. */
  readonly output?: string;
  /**
   * One event or several, as perf names them: `page-faults`, `cycles:u`, or tracepoints such as
   * `syscalls:sys_enter_*`. The default is cycles, or else cpu-clock.
   */
  readonly event?: string | readonly string[];
  /** Samples a second in each running thread; 4000 unless given. */
  readonly frequency?: number;
  /** Events between samples, in place of a frequency. */
  readonly period?: number;
  /** `fp` follows frame pointers. `dwarf` copies the top of the stack, to be unwound when it is read. */
  readonly callGraph?: "fp" | "dwarf";
  /** How much of the stack `dwarf` copies; 8192 unless given. */
  readonly stackBytes?: number;
  /** Seconds after which to stop. */
  readonly duration?: number;
  /** Stops the recording, which is then written whole. */
  readonly signal?: AbortSignal;
  /** Where mapped files are kept: `~/.debug` unless given, and nowhere if false. */
  readonly buildIdCache?: string | false;
  /** Called with the events' names, joined by commas, when sampling begins. */
  readonly onStart?: (event: string) => void;
}

const DEFAULT_FREQUENCY = 4000;
/** A whole sample must fit in 65,535 bytes. */
const MOST_STACK_BYTES = 65528;

function refuse(cause: string): never {
  throw new ObjscopeError("usage", cause);
}

export function planSampling(options: RecordOptions, warn: (message: string) => void): SamplingPlan {
  const { command, frequency, period, callGraph, stackBytes = 8192, duration } = options;
  const [pids, tids] = [[options.pid ?? []].flat(), [options.tid ?? []].flat()];
  const targets = [pids.length, tids.length, options.allCpus].filter(Boolean).length;
  if (command !== undefined && !Array.isArray(command)) refuse("the command must be a list of words");
  if (!command?.length && targets === 0) refuse("give either a command or a pid to record");
  if (targets > 1) refuse("give only one of processes, threads and all CPUs to record");
  if (frequency !== undefined && period !== undefined) refuse("give either a frequency or a period");
  const numbers = { pid: pids, tid: tids, frequency, period, "stack size": stackBytes };
  for (const [name, values] of Object.entries(numbers)) {
    if (![values ?? []].flat().every((value) => Number.isSafeInteger(value) && value > 0)) {
      refuse(`the ${name} must be a whole number above 0`);
    }
  }
  if (duration !== undefined && !(duration > 0)) refuse("the duration must be a number of seconds above 0");
  if (stackBytes > MOST_STACK_BYTES) refuse(`the stack size must be at most ${MOST_STACK_BYTES}`);
  if (![undefined, "fp", "dwarf"].includes(callGraph)) {
    refuse(`the call graph must be fp or dwarf, not "${callGraph}"`);
  }
  const highest = kernelSetting("perf_event_max_sample_rate") ?? Infinity;
  if (frequency !== undefined && frequency > highest) {
    warn(`sampled at ${highest} Hz, the most that kernel.perf_event_max_sample_rate allows`);
  }
  const names = [options.event ?? []].flat().flatMap((list) => String(list).split(",")).map((name) =>
    name.trim()
  );
  const wall = Boolean(options.wall) || names.includes(WALL);
  return {
    events: planEvents(names.filter((name) => name !== WALL), wall),
    wall,
    dataAddresses: options.dataAddresses,
    onlyThreads: tids.length > 0,
    period: period ?? Math.min(frequency ?? DEFAULT_FREQUENCY, highest),
    isFrequency: period === undefined,
    callGraph: callGraph ?? (wall ? "fp" : undefined),
    stackBytes: Math.ceil(stackBytes / 8) * 8,
    startsAtExec: targets === 0,
  };
}
