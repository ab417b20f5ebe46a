// What a page holds. Its data is one deflated stream: the lengths of the next two parts, as little-endian u32s; the
// JSON of `PageFacts`; the first bytes of unsigned LEB128 numbers; and their later bytes, which compress better apart.
// The numbers are:
//
// 1. For each stack node after the root, in depth-first order: twice the levels that it lies above a child of the
//    node before, plus 1 if it is sampled. Then, for each: the place of its function among those that its
//    parent's function has called so far, from 1, or 0 for a new one. Then the numbers of the new ones.
// 2. Columns with an entry for each row: context; the change in time; stack; samples; and the change in weight since
//    the context's last row. Changes are zigzag coded. A stack is its node's place among the sampled ones. Rows of
//    one time and context are sorted by it, and all but the first give only the step from the row before.
//
// A page carries the code that reads it, so this format can change freely.

/** How many of a function's callees get a place. A later place would take as many bytes as the number itself. */
export const KNOWN_CALLEES = 127;

export type FunctionKind = "user" | "kernel" | "jit" | "inlined" | "unnamed" | "omitted";

export interface PageFunction {
  /** As `report` prints it. */
  readonly name: string;
  /** What a narrow place shows, if that is not `name`. */
  readonly label?: string;
  /** An index into `binaries`. */
  readonly binary: number;
  readonly kind: FunctionKind;
  readonly isUnverified?: boolean;
}

export interface PageEvent {
  readonly name: string;
  /** With `samples`, the event has no periods, and each weight is a count of samples. */
  readonly unit: "nanoseconds" | "count" | "bytes" | "samples";
  /** Whether a sample covers the time before it, as those of `wall` do. A range then takes only its part. */
  readonly coversTime?: boolean;
  readonly comparison?: PageComparison;
}

export interface PageComparison {
  readonly runs: number;
  readonly baselineRuns: number;
  /** False if the baseline's event measures another thing, so that only shares can be compared. */
  readonly isAlike: boolean;
  /** The change that chance can explain: in the total, and in each function's own weight. */
  readonly noise: number;
  readonly functionNoise: Record<number, number>;
}

export interface PageThread {
  readonly pid: number | null;
  readonly tid: number | null;
  readonly process: string;
  readonly name: string;
}

/** The `thread` of the baseline's rows. */
export const BASELINE = -1;

/** Indexes into `events`, `threads` and `states`. */
export interface PageContext {
  readonly event: number;
  readonly thread: number;
  readonly state: number;
}

/** Times are whole ticks since `origin`, rounded down. A range is whole ticks too, so it selects exactly. */
export interface PageClock {
  readonly ticksPerSecond: number;
  /** Seconds on the recording's clock. */
  readonly origin: number;
  /** Whether `origin` is the first sample of the only recording, from which `--time +SECONDS` counts. */
  readonly isRelative: boolean;
}

/** For each of the page's events: the percentage taken here, and that taken in what is called from here. */
export type CodeShares = readonly (readonly [self: number, below: number])[];

export interface CodeLine {
  readonly file: string;
  readonly line: number;
  readonly text: string | null;
  readonly shares: CodeShares;
}

export interface CodeInstruction {
  readonly address: string;
  readonly text: string;
  /** An index into the function's `lines`, or -1. */
  readonly line: number;
  readonly loopDepth: number;
  readonly shares: CodeShares;
}

export interface PageCode {
  /** An index into `functions`. */
  readonly function: number;
  readonly notes: readonly string[];
  readonly lines: readonly CodeLine[];
  readonly instructions: readonly CodeInstruction[];
}

/** One reason not to take the page at face value. */
export interface PageDoubt {
  /** A `warning` is shown above every view. The others wait to be looked up. */
  readonly group: "warning" | "unnamed" | "callers" | "unverified" | "note";
  readonly text: string;
  readonly subject?: string;
  readonly percent?: number;
  readonly fix?: string;
  readonly tried?: readonly string[];
}

export interface PageFacts {
  readonly title: string;
  /** Labelled facts about the recording, such as its host. */
  readonly about: readonly (readonly [label: string, text: string])[];
  /** The recordings and baselines, and the filters that the page was made with, as arguments of `report`. */
  readonly operands: readonly string[];
  readonly filters: readonly (readonly [flag: string, value?: string])[];
  readonly events: readonly PageEvent[];
  readonly threads: readonly PageThread[];
  /** `running` is first. */
  readonly states: readonly string[];
  readonly contexts: readonly PageContext[];
  readonly binaries: readonly string[];
  readonly functions: readonly PageFunction[];
  readonly clock: PageClock | null;
  readonly code: readonly PageCode[];
  readonly doubts: readonly PageDoubt[];
  /** With the root, which is node 0. */
  readonly nodeCount: number;
  readonly rowCount: number;
}
