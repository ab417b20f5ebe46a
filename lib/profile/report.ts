import { ObjscopeError } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import type { SampleFilter } from "./filter.ts";
import type { ProfileFrame, ProfileStack } from "./stack.ts";

export type ReportKey = "symbol" | "dso" | "process" | "thread" | "line";
const KEYS: readonly string[] = ["symbol", "dso", "process", "thread", "line"];

export interface ReportOptions extends SampleFilter {
  /** What a row stands for. The default is `symbol`. */
  readonly by?: ReportKey | readonly ReportKey[];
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
  readonly isInlined: boolean;
  readonly trust: ProfileFrame["trust"] | null;
  readonly pid: number | null;
  readonly process: string | null;
  readonly tid: number | null;
  readonly thread: string | null;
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
  /** The count over all events, after the filters. */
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
}

type Tally<T> = { -readonly [Key in keyof T]: T[Key] };

export function keysOf({ by = "symbol" }: ReportOptions): Set<ReportKey> {
  const keys = new Set([by].flat());
  const wrong = [...keys].find((key) => !KEYS.includes(key));
  if (wrong === undefined && keys.size > 0) return keys;
  throw new ObjscopeError("usage", `Cannot report by "${wrong ?? ""}": expected ${KEYS.join(", ")}`);
}

/** Adds stacks up into rows. */
class Rows {
  readonly #groups = new Map<string, Map<unknown, { row: Tally<ReportRow>; lastStack?: ProfileStack }>>();
  readonly #frameKeys = new Map<ProfileFrame, unknown>();
  readonly #keysByText = new Map<string, unknown>();

  /** Without lines or inlining a frame is a function, which keeps two static ones of one name apart. */
  constructor(readonly keys: Set<ReportKey>, readonly framesAreFunctions: boolean) {}

  /** Counts the stack in the total of each of `frames`, and in the self of `leaf`. */
  add(stack: ProfileStack, frames: readonly ProfileFrame[], leaf: ProfileFrame | undefined): void {
    const owner = this.#ownerOf(stack);
    const group = this.#groups.getOrInsertComputed(JSON.stringify(owner), () => new Map());
    for (const frame of frames) {
      const key = this.#keyOf(frame);
      let entry = group.get(key);
      if (entry === undefined) group.set(key, entry = { row: this.#newRow(owner, frame) });
      if (entry.lastStack === stack) continue;
      entry.lastStack = stack;
      entry.row.totalSamples += stack.samples;
      entry.row.totalPeriod += stack.period;
      if (!frame.isInlined) entry.row.isInlined = false;
    }
    if (leaf === undefined) return;
    const { row } = group.get(this.#keyOf(leaf))!;
    row.samples += stack.samples;
    row.period += stack.period;
  }

  finish(events: readonly EventTotal[], order: "selfPercent" | "totalPercent"): ReportRow[] {
    const rows = [...this.#groups.values()].flatMap((group) => [...group.values()].map(({ row }) => row));
    const byEvent = Map.groupBy(rows, ({ event }) => event);
    return events.flatMap(({ name, samples, period }) => {
      const own = byEvent.get(name) ?? [];
      for (const row of own) {
        row.selfPercent = 100 * (period ? row.period / period : row.samples / samples);
        row.totalPercent = 100 * (period ? row.totalPeriod / period : row.totalSamples / samples);
      }
      return own.sort((a, b) => b[order] - a[order] || b.totalPercent - a.totalPercent);
    });
  }

  #ownerOf({ event, pid, process, tid, thread }: ProfileStack) {
    const byThread = this.keys.has("thread");
    return {
      event,
      ...(byThread || this.keys.has("process") ? { pid, process } : { pid: null, process: null }),
      ...(byThread ? { tid, thread } : { tid: null, thread: null }),
    };
  }

  #placeOf({ name, symbol, dso, file, line, isInlined, trust }: ProfileFrame) {
    const byLine = this.keys.has("line");
    const bySymbol = byLine || this.keys.has("symbol");
    return {
      ...(bySymbol ? { name, symbol, isInlined } : { name: null, symbol: null, isInlined: false }),
      ...(bySymbol || this.keys.has("dso") ? { dso, trust } : { dso: null, trust: null }),
      ...(byLine ? { file, line } : { file: null, line: null }),
    };
  }

  #keyOf(frame: ProfileFrame): unknown {
    let key = this.#frameKeys.get(frame);
    if (key !== undefined) return key;
    const { name, dso, trust, file, line } = this.#placeOf(frame);
    const address = this.framesAreFunctions && name !== null && frame.kind !== "jit"
      ? `${frame.address}`
      : "";
    key = this.#keysByText.getOrInsert(JSON.stringify([name, dso, trust, file, line, address]), frame);
    this.#frameKeys.set(frame, key);
    return key;
  }

  #newRow(owner: Pick<ReportRow, "event" | "pid" | "process" | "tid" | "thread">, frame: ProfileFrame) {
    const counts = {
      samples: 0,
      period: 0,
      totalSamples: 0,
      totalPeriod: 0,
      selfPercent: 0,
      totalPercent: 0,
    };
    return { ...this.#placeOf(frame), ...owner, ...counts };
  }
}

/** A C++ function also answers to its name without the parameters. */
function isNamed({ name }: ProfileFrame, wanted: string): boolean {
  return name.startsWith(wanted) && (name.length === wanted.length || name[wanted.length] === "(");
}

export function buildReport(
  stacks: Iterable<ProfileStack>,
  options: ReportOptions,
  lost: { records: number; samples: number },
  path: string,
): Report {
  const { callers, callees, inline } = options;
  const keys = keysOf(options);
  const [rows, focus] = [0, 1].map(() => new Rows(keys, !inline && !keys.has("line")));
  const wanted = callers ?? callees;
  const step = callers === undefined ? -1 : 1;
  const totals = new Map<string, Tally<EventTotal>>();
  let unnamedSamples = 0;
  for (const stack of stacks) {
    checkInterrupt();
    const { event: name, unit, frames } = stack;
    const total = totals.getOrInsert(name, { name, unit, samples: 0, period: 0 });
    total.samples += stack.samples;
    total.period += stack.period;
    if (frames[0].symbol === null) unnamedSamples += stack.samples;
    if (wanted === undefined) {
      rows.add(stack, frames, frames[0]);
      continue;
    }
    const own = frames.filter((frame) => isNamed(frame, wanted));
    if (own.length === 0) continue;
    const isNeighbour = (index: number) => frames[index - step] && isNamed(frames[index - step], wanted);
    const leafAt = Math.max(step, 0);
    focus.add(stack, own, isNamed(frames[0], wanted) ? frames[0] : undefined);
    rows.add(
      stack,
      frames.filter((_, index) => isNeighbour(index)),
      isNeighbour(leafAt) ? frames[leafAt] : undefined,
    );
  }
  const events = [...totals.values()];
  const focusRows = focus.finish(events, "totalPercent");
  if (wanted !== undefined && focusRows.length === 0) {
    throw new ObjscopeError("not-found", `no sample has a function named ${wanted} on its stack`, { path });
  }
  return {
    samples: events.reduce((sum, { samples }) => sum + samples, 0),
    unnamedSamples,
    lostRecords: lost.records,
    lostSamples: lost.samples,
    events,
    focus: focusRows,
    rows: rows.finish(events, wanted === undefined ? "selfPercent" : "totalPercent"),
  };
}
