import { ObjscopeError } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { withRoom } from "../../bytes/tables/with_room.ts";
import { WALL } from "../../recording/stream/events.ts";
import { summarizeWall } from "./wall.ts";
import { ChainTotals } from "./chain_totals.ts";
import { Replay } from "../replay/replay.ts";
import type { Report, ReportKey, ReportOptions } from "./report.ts";
import { type Account, ReportRows, type RowOwner } from "./rows.ts";
import type { Session } from "../replay/session.ts";
import type { ProfileFrame, ProfileStack } from "../model/stack.ts";
import { readSampleTable } from "../replay/table_reader.ts";
import type { SampleTable } from "../model/sample_table.ts";
import { filtersStacks } from "../model/stack_filter.ts";
import { THREAD_STATES } from "../model/thread_state.ts";
import { partsWithEvent } from "../replay/merged.ts";
import { framesNamed, notSampled } from "./named_frames.ts";
import { stableName } from "../../demangle/stable_name.ts";
import { comparedName, stableDsoName } from "./stable_names.ts";
import type { Task } from "../replay/tasks.ts";

const KEYS: readonly string[] = ["symbol", "dso", "process", "thread", "line", "comm", "state", "address"];

/** Without lines or inlining a frame has its function's address, which keeps two static ones of one name apart. */
const BY_ADDRESS = ({ name, dso, kind, address }: ProfileFrame) => ({
  function: kind === "jit" ? name : `${name}\0${address}`,
  dso,
});
const BY_NAME = ({ name, dso }: ProfileFrame) => ({ function: name, dso });
/** Merged recordings may be of several builds, and each run of a JIT has a map of its own. */
const BY_MERGED_NAME = ({ name, dso, kind }: ProfileFrame) => ({
  function: stableName(name),
  dso: kind === "jit" ? stableDsoName(dso) : dso,
});
const BY_STABLE_NAME = ({ name, dso }: ProfileFrame) => ({
  function: comparedName(name),
  dso: stableDsoName(dso),
});

/** What tells one function from another. With `hasAddresses`, each frame has the address of its function. */
export function identityRule(
  { acrossBuilds, isMerged, hasAddresses }: {
    acrossBuilds: boolean;
    isMerged: boolean;
    hasAddresses: boolean;
  },
): ReportRows["identityOf"] {
  return acrossBuilds ? BY_STABLE_NAME : isMerged ? BY_MERGED_NAME : hasAddresses ? BY_ADDRESS : BY_NAME;
}

class ReportBuilder {
  readonly rows: ReportRows;
  readonly #focus: ReportRows;
  readonly #totals = new Map<string, Account["total"]>();
  #picked = new Int32Array(64);
  unnamedSamples = 0;
  /** An event that has rows, but is not among the samples that were recorded. */
  impliedEvent: string | undefined;

  constructor(
    readonly options: ReportOptions,
    keys: Set<ReportKey>,
    identityOf: ReportRows["identityOf"],
    readonly frameOf: (step: number) => ProfileFrame,
    /** With `callers` or `callees`, whether each step is that function. */
    readonly isWanted?: readonly boolean[],
  ) {
    this.rows = new ReportRows(keys, identityOf, frameOf);
    this.#focus = new ReportRows(keys, identityOf, frameOf);
  }

  accountOf(owner: RowOwner, unit: ProfileStack["unit"]): Account {
    const total = this.#totals.getOrInsert(owner.event, { name: owner.event, unit, samples: 0, period: 0 });
    // Both tables number their groups alike, since they meet the same owners in the same order.
    this.#focus.groupOf(owner);
    return { total, group: this.rows.groupOf(owner) };
  }

  add({ total, group }: Account, steps: Int32Array, depth: number, samples: number, period: number): void {
    total.samples += samples;
    total.period += period;
    if (this.frameOf(steps[0]).symbol === null && total.name !== this.impliedEvent) {
      this.unnamedSamples += samples;
    }
    if (this.isWanted === undefined) {
      this.rows.addTotal(group, steps, depth, samples, period);
      this.rows.addSelf(steps[0], samples, period);
      return;
    }
    this.#addAround(this.#focus, 0, group, steps.subarray(0, depth), samples, period);
    this.#addAround(
      this.rows,
      this.options.callers === undefined ? -1 : 1,
      group,
      steps.subarray(0, depth),
      samples,
      period,
    );
  }

  /** Counts the frames that are `distance` outwards of the wanted function. */
  #addAround(
    rows: ReportRows,
    distance: number,
    group: number,
    steps: Int32Array,
    samples: number,
    period: number,
  ): void {
    const picked = this.#picked = withRoom(this.#picked, steps.length);
    let count = 0;
    let hasLeaf = false;
    for (let index = Math.max(0, -distance); index < steps.length - Math.max(0, distance); index++) {
      if (!this.isWanted![steps[index]]) continue;
      picked[count++] = steps[index + distance];
      hasLeaf ||= Math.min(index, index + distance) === 0;
    }
    rows.addTotal(group, picked, count, samples, period);
    if (hasLeaf) rows.addSelf(picked[0], samples, period);
  }

  finish(lost: SampleTable["lost"]): Report {
    const events = [...this.#totals.values()].sort((a, b) =>
      Number(b.name === WALL) - Number(a.name === WALL) || b.samples - a.samples
    );
    const focus = this.#focus.finish(events, "totalPercent");
    const { order = this.isWanted ? "total" : "self" } = this.options;
    return {
      samples: events.reduce((sum, { name, samples }) => sum + (name === this.impliedEvent ? 0 : samples), 0),
      unnamedSamples: this.unnamedSamples,
      lostRecords: lost.records,
      lostSamples: lost.samples,
      events,
      focus,
      rows: this.rows.finish(events, order === "self" ? "selfPercent" : "totalPercent"),
    };
  }
}

/** Adds samples to the rows as they are read, and keeps no stack. See ChainTotals for what that gains. */
function streamedReport(parts: readonly Session[], options: ReportOptions, builder: ReportBuilder): Report {
  const lost = { records: 0, samples: 0 };
  const tellsThreadsApart = (["process", "thread", "comm"] as const).some((key) =>
    builder.rows.keys.has(key)
  );
  for (const session of parts) {
    const replay = new Replay(session, options, { bySite: false, onlyCounts: true });
    const accounts = new WeakMap<Task, Account[]>();
    const ofAllThreads: Account[] = [];
    const accountOf = (task: Task, counter: number) => {
      const { name, unit } = session.recording.facts.counters[counter];
      const byCounter = tellsThreadsApart
        ? accounts.get(task) ?? accounts.getOrInsert(task, [])
        : ofAllThreads;
      return byCounter[counter] ??= builder.accountOf(
        { ...task, event: name, state: THREAD_STATES[0] },
        unit,
      );
    };
    const chains = new ChainTotals(replay, builder.rows, accountOf);
    replay.countWith(chains);
    for (let sample; (sample = replay.next());) {
      builder.add(
        accountOf(replay.task, sample.counter),
        replay.steps,
        sample.depth,
        sample.count,
        sample.period,
      );
    }
    builder.unnamedSamples += chains.unnamedSamples;
    lost.records += replay.state.lost.records;
    lost.samples += replay.state.lost.samples;
  }
  return builder.finish(lost);
}

function reportOfTable(table: SampleTable, builder: ReportBuilder): Report {
  const accounts: Account[] = [];
  let steps = new Int32Array(1 << 10);
  for (let row = 0; row < table.size; row++) {
    if (row % 4096 === 0) checkInterrupt();
    const { event, thread, state } = table.contextOf(row);
    const account = accounts[table.contextIds[row]] ??= builder.accountOf({
      ...thread,
      event: event.name,
      state,
    }, event.unit);
    const depth = table.stacks.read(table.stackIds[row], steps);
    if (depth > steps.length) table.stacks.read(table.stackIds[row], steps = withRoom(steps, depth));
    builder.add(account, steps, depth, table.counts[row], table.weights[row]);
  }
  return builder.finish(table.lost);
}

function keysOf(options: ReportOptions): Set<ReportKey> {
  const keys = new Set([options.by ?? "symbol"].flat());
  const wrong = keys.size === 0 ? "" : [...keys].find((key) => !KEYS.includes(key));
  if (wrong !== undefined) {
    throw new ObjscopeError("usage", `Cannot report by "${wrong}": expected ${KEYS.join(", ")}`);
  }
  if (options.callers !== undefined && options.callees !== undefined) {
    throw new ObjscopeError("usage", "Cannot list callers and callees at once: choose one");
  }
  if (!["self", "total"].includes(options.order ?? "self")) {
    throw new ObjscopeError("usage", `Cannot sort by "${options.order}": expected self or total`);
  }
  return keys;
}

/** With `acrossBuilds`, the copies and pieces that a compiler made of one function share a row. */
export function reportOfParts(
  parts: readonly Session[],
  options: ReportOptions,
  acrossBuilds: boolean,
): Report {
  const keys = keysOf(options);
  const wanted = options.callers ?? options.callees;
  const frames = options.inline
    ? "frames"
    : keys.has("line")
    ? "inner-line"
    : keys.has("address")
    ? "address"
    : "function";
  const identityOf = identityRule({
    acrossBuilds,
    isMerged: parts.length > 1,
    hasAddresses: frames === "function",
  });
  const hasWall = (options.event ?? WALL) === WALL &&
    parts.some(({ recording }) =>
      recording.format === "perf.data" && recording.facts.counters.at(-1)?.name === WALL
    );
  if (
    frames === "function" && wanted === undefined && !hasWall && !keys.has("state") && !filtersStacks(options)
  ) {
    const { routines } = parts[0].sites;
    const builder = new ReportBuilder(options, keys, identityOf, (step) => routines[step].frame);
    return streamedReport(partsWithEvent(parts, options), options, builder);
  }
  const threads = keys.has("thread") || hasWall ? "thread" : keys.has("process") ? "process" : "names";
  const table = readSampleTable(parts[0], { ...options, threads, frames }, parts);
  const isWanted = wanted === undefined ? undefined : framesNamed(table, wanted, parts[0].source.path);
  const builder = new ReportBuilder(options, keys, identityOf, (step) => table.frames[step], isWanted);
  const isImplied = parts.every(({ recording }) => recording.facts.counters.at(-1)?.isImplied);
  if (isImplied && options.event === undefined) builder.impliedEvent = WALL;
  const report = reportOfTable(table, builder);
  const wall = hasWall && !acrossBuilds && summarizeWall(table);
  return wall ? { ...report, wall } : report;
}

export function buildReport(session: Session, options: ReportOptions): Report {
  const report = reportOfParts(session.parts, options, false);
  const wanted = options.callers ?? options.callees;
  if (wanted === undefined || report.focus.length > 0) return report;
  throw notSampled(wanted, session.sites.routines.map(({ frame }) => frame.name), session.source.path);
}
