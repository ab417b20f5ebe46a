import type { ThreadState } from "./thread_state.ts";

/** One function of a distinct stack. Equal frames are the same object. */
export interface ProfileFrame {
  /** What to show: the symbol, a made-up name such as `fn@0x8c40`, or `[unknown]`. */
  readonly name: string;
  /** The function's demangled name, or null if it has none. */
  readonly symbol: string | null;
  /** The path of its binary as recorded, or `[unknown]`. */
  readonly dso: string;
  readonly buildId: string | null;
  /** The link address of the instruction with `lines` or `inline`, else of the function. */
  readonly address: bigint | null;
  readonly file: string | null;
  readonly line: number | null;
  /** Whether it was inlined into the next frame. */
  readonly isInlined: boolean;
  readonly kind: "user" | "kernel" | "jit";
  readonly trust: "verified" | "unverified" | "mismatch";
}

/** All the samples of one event and thread name that had the same stack. */
export interface ProfileStack {
  readonly event: string;
  /** What `period` measures. */
  readonly unit: "nanoseconds" | "count" | "bytes";
  /** Null without `perThread`. */
  readonly pid: number | null;
  readonly tid: number | null;
  readonly process: string;
  readonly thread: string;
  /** Innermost first. */
  readonly frames: readonly ProfileFrame[];
  readonly samples: number;
  /** The sum of the samples' periods: cycles, nanoseconds or whatever the event counts. */
  readonly period: number;
  /** Only for `wall`: what the thread was doing. */
  readonly state?: ThreadState;
  /** Set if only `period` tells how heavy the stack is, as in a pprof profile that has no counts of samples. */
  readonly lacksCounts?: true;
  /** With `perSample`, the seconds on the recording's clock, if it has times. */
  readonly time?: number;
}
