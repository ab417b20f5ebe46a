import type { StackFilter } from "../model/stack_filter.ts";
import type { ThreadState } from "../model/thread_state.ts";
import type { ProfileFrame, ProfileStack } from "../model/stack.ts";
import type { WallSummary } from "./wall.ts";

/** `comm` is a thread's name, whatever its process. `state` is whether it ran or waited. */
export type ReportKey = "symbol" | "dso" | "process" | "thread" | "line" | "comm" | "state" | "address";

export interface ReportOptions extends StackFilter {
  /** What a row stands for. The default is `symbol`. */
  readonly by?: ReportKey | readonly ReportKey[];
  /** Sort the rows by their own cost, or by their cost with callees. The default is `self`. */
  readonly order?: "self" | "total";
  /** Give inlined functions rows of their own. */
  readonly inline?: boolean;
  /** List only the direct callers of this function, each with the samples that came through it. */
  readonly callers?: string;
  /** List only what this function calls directly. */
  readonly callees?: string;
}

/** The fields that the report is not grouped by are null. */
export interface ReportRow {
  readonly event: string;
  /** The symbol, a made-up name such as `fn@0x8c40`, or `[unknown]`. */
  readonly name: string | null;
  readonly symbol: string | null;
  readonly dso: string | null;
  readonly file: string | null;
  readonly line: number | null;
  /** The instruction's link address. For a caller, it is the last byte of the call. */
  readonly address: bigint | null;
  readonly isInlined: boolean;
  readonly trust: ProfileFrame["trust"] | null;
  readonly pid: number | null;
  readonly process: string | null;
  readonly tid: number | null;
  readonly thread: string | null;
  readonly state: ThreadState | null;
  /** The samples taken in it, and the sum of their periods. */
  readonly samples: number;
  readonly period: number;
  /** The same with all that it calls. A sample counts once, however deep the recursion. */
  readonly totalSamples: number;
  readonly totalPeriod: number;
  /** Shares of the event's whole period, from 0 to 100. */
  readonly selfPercent: number;
  readonly totalPercent: number;
}

export interface EventTotal {
  readonly name: string;
  readonly unit: ProfileStack["unit"];
  readonly samples: number;
  readonly period: number;
}

export interface Report {
  /** The count over all events, after the filters. A `wall` that perf's file only implies counts if `event` names it. */
  readonly samples: number;
  /** Those taken in code that has no name. `why()` gives the causes. */
  readonly unnamedSamples: number;
  /** What the kernel says that it dropped, whatever the filters. */
  readonly lostRecords: number;
  readonly lostSamples: number;
  readonly events: readonly EventTotal[];
  /** With `callers` or `callees`, the rows of that function itself. */
  readonly focus: readonly ReportRow[];
  /** Event by event, the heaviest first. */
  readonly rows: readonly ReportRow[];
  /** Only with the event `wall`: each thread's time by state, and where threads were blocked. */
  readonly wall?: WallSummary;
}
