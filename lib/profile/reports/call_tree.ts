import { ObjscopeError } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import type { SampleTable } from "../model/sample_table.ts";
import type { ProfileFrame } from "../model/stack.ts";
import type { StackFilter } from "../model/stack_filter.ts";
import type { Session } from "../replay/session.ts";
import { readSampleTable } from "../replay/table_reader.ts";
import { framesNamed, notSampled } from "./named_frames.ts";
import type { EventTotal, Report } from "./report.ts";

/** Options of `callTree`. */
export interface CallTreeOptions extends StackFilter {
  /** Start from the sampled functions, with their callers below them. */
  readonly bottomUp?: boolean;
  /** Start from this function, rather than from the ends of the stacks. */
  readonly root?: string;
  /** Fold the branches that have less than this share of their event, from 0 to 100. The default is 1. */
  readonly minPercent?: number;
  /** Give inlined functions branches of their own. */
  readonly inline?: boolean;
}

/** One branch of a call tree, or the small branches under one parent. */
export interface CallTreeRow {
  readonly event: string;
  /** 0 for a root. A row's parent is the nearest row before it with a lower depth. */
  readonly depth: number;
  /** Null for folded branches. */
  readonly name: string | null;
  readonly symbol: string | null;
  readonly dso: string | null;
  readonly isInlined: boolean;
  /** How many small branches the row stands for, or 0 if it is a function. */
  readonly foldedBranches: number;
  /** The samples of the branch that were taken in this very call, and the sum of their periods. */
  readonly samples: number;
  readonly period: number;
  /** All the samples of the branch. */
  readonly totalSamples: number;
  readonly totalPeriod: number;
  /** Shares of the event's whole period, from 0 to 100. */
  readonly selfPercent: number;
  readonly totalPercent: number;
}

/** A call tree for each event. */
export interface CallTree extends Omit<Report, "focus" | "rows"> {
  /** Event by event and depth first, with the heaviest of a row's branches first. */
  readonly rows: readonly CallTreeRow[];
}

type Amounts = { samples: number; period: number; totalSamples: number; totalPeriod: number };

/**
 * One direction of walking the stacks. An item is a number that stands for some samples at some frame. Items are
 * grouped a level at a time, so the branches that are folded are never built.
 */
interface Walk {
  readonly roots: number[];
  stepOf(item: number): number;
  addAmounts(item: number, amounts: Amounts): void;
  /** Adds the items of the next level to `next`. */
  advance(item: number, next: number[]): void;
}

/** An item is a node of the table's stacks. */
function topDown(table: SampleTable, rows: readonly number[], isRoot: boolean[] | undefined): Walk {
  const { stacks } = table;
  const [samples, periods] = [new Float64Array(stacks.size), new Float64Array(stacks.size)];
  const [firstChild, nextSibling] = [new Int32Array(stacks.size), new Int32Array(stacks.size)];
  for (const row of rows) {
    samples[table.stackIds[row]] += table.counts[row];
    periods[table.stackIds[row]] += table.weights[row];
  }
  for (let node = stacks.size - 1; node > 0; node--) {
    if (samples[node] === 0 && periods[node] === 0) continue;
    const parent = stacks.parentOf(node);
    samples[parent] += samples[node];
    periods[parent] += periods[node];
    nextSibling[node] = firstChild[parent];
    firstChild[parent] = node;
  }
  const advance = (node: number, next: number[]) => {
    for (let child = firstChild[node]; child !== 0; child = nextSibling[child]) next.push(child);
  };
  const roots = [];
  for (const pending = [0]; pending.length > 0;) {
    const node = pending.pop()!;
    if (node !== 0 && (isRoot?.[stacks.stepOf(node)] ?? true)) roots.push(node);
    else advance(node, pending);
  }
  const addAmounts = (node: number, amounts: Amounts) => {
    amounts.totalSamples += samples[node];
    amounts.totalPeriod += periods[node];
    amounts.samples += samples[node];
    amounts.period += periods[node];
    for (let child = firstChild[node]; child !== 0; child = nextSibling[child]) {
      amounts.samples -= samples[child];
      amounts.period -= periods[child];
    }
  };
  return { roots, stepOf: (node) => stacks.stepOf(node), addAmounts, advance };
}

/** An item is a row of the table, which moves out along its stack. */
function bottomUp(table: SampleTable, rows: readonly number[], isRoot: boolean[] | undefined): Walk {
  const { stacks, stackIds, counts, weights } = table;
  const nodes = stackIds.slice(0, table.size);
  for (const row of isRoot ? rows : []) {
    while (nodes[row] !== 0 && !isRoot![stacks.stepOf(nodes[row])]) nodes[row] = stacks.parentOf(nodes[row]);
  }
  return {
    roots: rows.filter((row) => nodes[row] !== 0),
    stepOf: (row) => stacks.stepOf(nodes[row]),
    addAmounts(row, amounts) {
      amounts.totalSamples += counts[row];
      amounts.totalPeriod += weights[row];
      if (nodes[row] !== stackIds[row]) return;
      amounts.samples += counts[row];
      amounts.period += weights[row];
    },
    advance(row, next) {
      if ((nodes[row] = stacks.parentOf(nodes[row])) !== 0) next.push(row);
    },
  };
}

interface Branch {
  readonly row: CallTreeRow;
  readonly items: readonly number[];
}

/** `functions` has one frame for all the steps that are the same function. */
function rowsOfWalk(
  walk: Walk,
  functions: readonly ProfileFrame[],
  event: EventTotal,
  minPercent: number,
): CallTreeRow[] {
  const percentOf = (samples: number, period: number) =>
    100 * (event.period ? period / event.period : samples / event.samples);
  const branchOf = (
    items: number[],
    depth: number,
    frame: ProfileFrame | undefined,
    foldedBranches: number,
  ) => {
    const amounts = { samples: 0, period: 0, totalSamples: 0, totalPeriod: 0 };
    for (const item of items) walk.addAmounts(item, amounts);
    const { name = null, symbol = null, dso = null, isInlined = false } = frame ?? {};
    const selfPercent = percentOf(amounts.samples, amounts.period);
    const totalPercent = percentOf(amounts.totalSamples, amounts.totalPeriod);
    const subject = { event: event.name, depth, name, symbol, dso, isInlined, foldedBranches };
    return { row: { ...subject, ...amounts, selfPercent, totalPercent }, items };
  };
  // Stacks can be thousands of frames deep, so this does not recurse.
  const pending: Branch[] = [];
  const addLevel = (items: number[], depth: number) => {
    const branches = [...Map.groupBy(items, (item) => functions[walk.stepOf(item)])]
      .map(([frame, own]) => branchOf(own, depth, frame, 0));
    const { small = [], large = [] } = Object.groupBy(
      branches,
      ({ row }) => row.totalPercent < minPercent ? "small" : "large",
    );
    if (small.length > 0) {
      pending.push({
        ...branchOf(small.flatMap(({ items }) => items), depth, undefined, small.length),
        items: [],
      });
    }
    large.sort((a, b) => a.row.totalPercent - b.row.totalPercent || (a.row.name! < b.row.name! ? 1 : -1));
    for (const branch of large) pending.push(branch);
  };
  const rows = [];
  addLevel(walk.roots, 0);
  for (let branch; (branch = pending.pop());) {
    checkInterrupt();
    rows.push(branch.row);
    const next: number[] = [];
    for (const item of branch.items) walk.advance(item, next);
    addLevel(next, branch.row.depth + 1);
  }
  return rows;
}

export function buildCallTree(session: Session, options: CallTreeOptions): CallTree {
  const { root, minPercent = 1 } = options;
  if (!(minPercent >= 0 && minPercent <= 100)) {
    throw new ObjscopeError("usage", `Cannot fold branches under ${minPercent}%: expected 0 to 100`);
  }
  const table = readSampleTable(session, { ...options, frames: options.inline ? "frames" : "function" });
  const isRoot = root === undefined ? undefined : framesNamed(table, root, session.source.path);
  const firstFrames = new Map<string, ProfileFrame>();
  const functions = table.frames.map((frame) =>
    firstFrames.getOrInsert(`${frame.isInlined} ${frame.dso}\0${frame.name}`, frame)
  );
  const sum = (column: Float64Array, rows: number[]) => rows.reduce((total, row) => total + column[row], 0);
  const allRows = Array.from({ length: table.size }, (_, row) => row);
  const events = [...Map.groupBy(allRows, (row) => table.contextOf(row).event)].map((
    [{ name, unit }, rows],
  ) => (
    { total: { name, unit, samples: sum(table.counts, rows), period: sum(table.weights, rows) }, rows }
  )).sort((a, b) => b.total.samples - a.total.samples);
  const rows = events.flatMap(({ total, rows }) =>
    rowsOfWalk((options.bottomUp ? bottomUp : topDown)(table, rows, isRoot), functions, total, minPercent)
  );
  if (root !== undefined && rows.length === 0) {
    throw notSampled(root, table.frames.map(({ name }) => name), session.source.path);
  }
  const isUnnamed = (row: number) => table.frames[table.stacks.stepOf(table.stackIds[row])].symbol === null;
  return {
    samples: sum(table.counts, allRows),
    unnamedSamples: sum(table.counts, allRows.filter(isUnnamed)),
    lostRecords: table.lost.records,
    lostSamples: table.lost.samples,
    events: events.map(({ total }) => total),
    rows,
  };
}
