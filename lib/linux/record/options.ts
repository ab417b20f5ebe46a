import { ObjscopeError } from "../../bytes/error.ts";
import { parseEventName } from "../sys/perf_event_names.ts";
import { kernelSetting } from "../sys/proc.ts";
import type { SamplingPlan } from "./events.ts";

/** What `record` samples, and how. Give either `command` or `pid`. */
export interface RecordOptions {
  /** A program and its arguments, sampled from its exec. */
  readonly command?: readonly string[];
  /** A running process, sampled with its threads and descendants. */
  readonly pid?: number;
  /** `perf.data` unless given. */
  readonly output?: string;
  /** As perf names it, such as `page-faults` or `cycles:u`. The default is cycles, or else cpu-clock. */
  readonly event?: string;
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
  /** Called with the event's name when sampling begins. */
  readonly onStart?: (event: string) => void;
}

const DEFAULT_FREQUENCY = 4000;
/** A whole sample must fit in 65,535 bytes. */
const MOST_STACK_BYTES = 65528;

function refuse(cause: string): never {
  throw new ObjscopeError("usage", cause);
}

export function planSampling(options: RecordOptions, warn: (message: string) => void): SamplingPlan {
  const { command, pid, frequency, period, callGraph, stackBytes = 8192, duration } = options;
  if (command !== undefined && !Array.isArray(command)) refuse("the command must be a list of words");
  if (Boolean(command?.length) === (pid !== undefined)) refuse("give either a command or a pid to record");
  if (frequency !== undefined && period !== undefined) refuse("give either a frequency or a period");
  for (const [name, value] of Object.entries({ pid, frequency, period, "stack size": stackBytes })) {
    if (value !== undefined && !(Number.isSafeInteger(value) && value > 0)) {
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
  return {
    event: options.event === undefined ? undefined : parseEventName(options.event),
    period: period ?? Math.min(frequency ?? DEFAULT_FREQUENCY, highest),
    isFrequency: period === undefined,
    callGraph,
    stackBytes: Math.ceil(stackBytes / 8) * 8,
    startsAtExec: pid === undefined,
  };
}
