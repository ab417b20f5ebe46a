import { ObjscopeError } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { withRoom } from "../../bytes/tables/with_room.ts";
import { ChainTotals } from "./chain_totals.ts";
import { Replay } from "../replay/replay.ts";
import type { Report, ReportKey, ReportOptions } from "./report.ts";
import { type Account, ReportRows, type RowOwner } from "./rows.ts";
import type { Session } from "../replay/session.ts";
import type { ProfileFrame, ProfileStack } from "../model/stack.ts";
import { readSampleTable } from "../replay/table_reader.ts";
import type { SampleTable } from "../model/sample_table.ts";
import type { Task } from "../replay/tasks.ts";

const KEYS: readonly string[] = ["symbol", "dso", "process", "thread", "line"];

/** A C++ function also answers to its name without the parameters, and without a template's return type. */
function isNamed({ name }: ProfileFrame, wanted: string): boolean {
  const at = name.indexOf(`${wanted}(`);
  return name === wanted || at === 0 || (at > 0 && name[at - 1] === " " && !name.slice(0, at).includes("("));
}

class ReportBuilder {
  readonly rows: ReportRows;
  readonly #focus: ReportRows;
  readonly #wanted: string | undefined;
  readonly #totals = new Map<string, Account["total"]>();
  readonly #matches: boolean[] = [];
  #picked = new Int32Array(64);
  unnamedSamples = 0;

  constructor(
    readonly options: ReportOptions,
    keys: Set<ReportKey>,
    readonly frameOf: (step: number) => ProfileFrame,
  ) {
    const framesAreFunctions = !options.inline && !keys.has("line");
    this.rows = new ReportRows(keys, framesAreFunctions, frameOf);
    this.#focus = new ReportRows(keys, framesAreFunctions, frameOf);
    this.#wanted = options.callers ?? options.callees;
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
    if (this.frameOf(steps[0]).symbol === null) this.unnamedSamples += samples;
    if (this.#wanted === undefined) {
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
      if (!(this.#matches[steps[index]] ??= isNamed(this.frameOf(steps[index]), this.#wanted!))) continue;
      picked[count++] = steps[index + distance];
      hasLeaf ||= Math.min(index, index + distance) === 0;
    }
    rows.addTotal(group, picked, count, samples, period);
    if (hasLeaf) rows.addSelf(picked[0], samples, period);
  }

  finish(lost: SampleTable["lost"], path: string): Report {
    const events = [...this.#totals.values()].sort((a, b) => b.samples - a.samples);
    const focus = this.#focus.finish(events, "totalPercent");
    if (this.#wanted !== undefined && focus.length === 0) {
      throw new ObjscopeError("not-found", `no sample has a function named ${this.#wanted} on its stack`, {
        path,
      });
    }
    return {
      samples: events.reduce((sum, { samples }) => sum + samples, 0),
      unnamedSamples: this.unnamedSamples,
      lostRecords: lost.records,
      lostSamples: lost.samples,
      events,
      focus,
      rows: this.rows.finish(events, this.#wanted === undefined ? "selfPercent" : "totalPercent"),
    };
  }
}

/** Functions are known as samples come, so no stack need be kept. */
function reportOfFunctions(session: Session, options: ReportOptions, keys: Set<ReportKey>): Report {
  const replay = new Replay(session, options, { bySite: false, onlyCounts: true });
  const { steps, sites: { routines } } = replay;
  const builder = new ReportBuilder(options, keys, (step) => routines[step].frame);
  const accounts = new WeakMap<Task, Account[]>();
  const accountOf = (task: Task, counter: number) => {
    const { name, unit } = session.recording.facts.counters[counter];
    const byCounter = accounts.get(task) ?? accounts.getOrInsert(task, []);
    return byCounter[counter] ??= builder.accountOf({ ...task, event: name }, unit);
  };
  const chains = new ChainTotals(replay, builder.rows, accountOf);
  if ((options.callers ?? options.callees) === undefined) replay.countWith(chains);
  for (let sample; (sample = replay.next());) {
    builder.add(accountOf(replay.task, sample.counter), steps, sample.depth, sample.count, sample.period);
  }
  builder.unnamedSamples += chains.unnamedSamples;
  return builder.finish(replay.state.lost, session.source.path);
}

/** Lines and inlined calls are looked up in one batch, once all the stacks are known. */
function reportOfSource(session: Session, options: ReportOptions, keys: Set<ReportKey>): Report {
  const threads = keys.has("thread") ? "thread" : keys.has("process") ? "process" : "names";
  const table = readSampleTable(session, {
    ...options,
    threads,
    frames: options.inline ? "frames" : "inner-line",
  });
  const builder = new ReportBuilder(options, keys, (step) => table.frames[step]);
  const accounts: Account[] = [];
  for (let row = 0; row < table.size; row++) {
    checkInterrupt();
    const { event, thread } = table.contextOf(row);
    const account = accounts[table.contextIds[row]] ??= builder.accountOf(
      { ...thread, event: event.name },
      event.unit,
    );
    const steps = new Int32Array(table.stepsOf(row));
    builder.add(account, steps, steps.length, table.counts[row], table.weights[row]);
  }
  return builder.finish(table.lost, session.source.path);
}

export function buildReport(session: Session, options: ReportOptions): Report {
  const keys = new Set([options.by ?? "symbol"].flat());
  const wrong = keys.size === 0 ? "" : [...keys].find((key) => !KEYS.includes(key));
  if (wrong !== undefined) {
    throw new ObjscopeError("usage", `Cannot report by "${wrong}": expected ${KEYS.join(", ")}`);
  }
  if (options.callers !== undefined && options.callees !== undefined) {
    throw new ObjscopeError("usage", "Cannot list callers and callees at once: choose one");
  }
  return (options.inline || keys.has("line") ? reportOfSource : reportOfFunctions)(session, options, keys);
}
