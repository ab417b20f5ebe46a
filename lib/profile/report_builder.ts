import { ObjscopeError } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { withRoom } from "../bytes/tuple_table.ts";
import { Replay } from "./replay.ts";
import type { Report, ReportKey, ReportOptions } from "./report.ts";
import { ReportRows, type RowOwner, type WeighedSteps } from "./report_rows.ts";
import type { Session } from "./session.ts";
import type { ProfileFrame, ProfileStack } from "./stack.ts";
import { countStacks } from "./stack_counter.ts";
import { Tally } from "./tally.ts";
import type { Task } from "./tasks.ts";

const KEYS: readonly string[] = ["symbol", "dso", "process", "thread", "line"];

/** Where the stacks of one event and thread are counted. */
interface Account {
  readonly total: { name: string; unit: ProfileStack["unit"]; samples: number; period: number };
  readonly group: number;
}

/** A C++ function also answers to its name without the parameters. */
function isNamed({ name }: ProfileFrame, wanted: string): boolean {
  return name.startsWith(wanted) && (name.length === wanted.length || name[wanted.length] === "(");
}

class ReportBuilder {
  readonly #rows: ReportRows;
  readonly #focus: ReportRows;
  readonly #wanted: string | undefined;
  readonly #totals = new Map<string, Account["total"]>();
  #picked = new Int32Array(64);
  #unnamedSamples = 0;

  constructor(
    readonly options: ReportOptions,
    keys: Set<ReportKey>,
    readonly frameOf: (step: number) => ProfileFrame,
  ) {
    const framesAreFunctions = !options.inline && !keys.has("line");
    this.#rows = new ReportRows(keys, framesAreFunctions, frameOf);
    this.#focus = new ReportRows(keys, framesAreFunctions, frameOf);
    this.#wanted = options.callers ?? options.callees;
  }

  accountOf(owner: RowOwner, unit: ProfileStack["unit"]): Account {
    const total = this.#totals.getOrInsert(owner.event, { name: owner.event, unit, samples: 0, period: 0 });
    // Both tables number their groups alike, since they meet the same owners in the same order.
    this.#focus.groupOf(owner);
    return { total, group: this.#rows.groupOf(owner) };
  }

  add({ total, group }: Account, stack: WeighedSteps): void {
    const leaf = stack.steps[stack.start];
    total.samples += stack.samples;
    total.period += stack.period;
    if (this.frameOf(leaf).symbol === null) this.#unnamedSamples += stack.samples;
    if (this.#wanted === undefined) return this.#rows.add(group, stack, true);
    this.#addAround(this.#focus, 0, group, stack);
    this.#addAround(this.#rows, this.options.callers === undefined ? -1 : 1, group, stack);
  }

  /** Counts the frames that are `distance` outwards of the wanted function. */
  #addAround(rows: ReportRows, distance: number, group: number, stack: WeighedSteps): void {
    const { steps, start, depth, samples, period } = stack;
    const picked = this.#picked = withRoom(this.#picked, depth);
    let count = 0;
    let hasLeaf = false;
    for (let index = Math.max(0, -distance); index < depth - Math.max(0, distance); index++) {
      if (!isNamed(this.frameOf(steps[start + index]), this.#wanted!)) continue;
      picked[count++] = steps[start + index + distance];
      hasLeaf ||= Math.min(index, index + distance) === 0;
    }
    rows.add(group, { steps: picked, start: 0, depth: count, samples, period }, hasLeaf);
  }

  finish(lost: Tally["lost"], path: string): Report {
    const events = [...this.#totals.values()].sort((a, b) => b.samples - a.samples);
    const focus = this.#focus.finish(events, "totalPercent");
    if (this.#wanted !== undefined && focus.length === 0) {
      throw new ObjscopeError("not-found", `no sample has a function named ${this.#wanted} on its stack`, {
        path,
      });
    }
    return {
      samples: events.reduce((sum, { samples }) => sum + samples, 0),
      unnamedSamples: this.#unnamedSamples,
      lostRecords: lost.records,
      lostSamples: lost.samples,
      events,
      focus,
      rows: this.#rows.finish(events, this.#wanted === undefined ? "selfPercent" : "totalPercent"),
    };
  }
}

/** Functions are known as samples come, so stacks need not be kept to the end. */
function reportOfFunctions(session: Session, options: ReportOptions, keys: Set<ReportKey>): Report {
  const replay = new Replay(session, options, false);
  const { routines } = replay.sites;
  const builder = new ReportBuilder(options, keys, (step) => routines[step].frame);
  const accounts = new WeakMap<Task, Account[]>();
  let lastTask: Task | undefined;
  let byCounter: Account[] = [];
  countStacks(replay, (stack) => {
    const { task, counter } = stack;
    if (task !== lastTask) byCounter = accounts.getOrInsert(lastTask = task, []);
    if (byCounter[counter] === undefined) {
      const { name, unit } = session.recording.facts.counters[counter];
      byCounter[counter] = builder.accountOf({ ...task, event: name }, unit);
    }
    builder.add(byCounter[counter], stack);
  });
  return builder.finish(replay.state.lost, session.source.path);
}

/** Lines and inlined calls are looked up in one batch, once all the stacks are known. */
function reportOfSource(session: Session, options: ReportOptions, keys: Set<ReportKey>): Report {
  const owner = keys.has("thread") ? "thread" : keys.has("process") ? "process" : "names";
  const tally = new Tally(session, options, { owner, bySite: true });
  const frames: ProfileFrame[] = [];
  const steps = new Map<ProfileFrame, number>();
  const stepOf = (frame: ProfileFrame) =>
    steps.get(frame) ?? steps.getOrInsert(frame, frames.push(frame) - 1);
  const builder = new ReportBuilder(options, keys, (step) => frames[step]);
  for (const stack of tally.stacks(options.inline ? "frames" : "inner-line")) {
    checkInterrupt();
    const { samples, period } = stack;
    const own = new Int32Array(stack.frames.map(stepOf));
    builder.add(builder.accountOf(stack, stack.unit), {
      steps: own,
      start: 0,
      depth: own.length,
      samples,
      period,
    });
  }
  return builder.finish(tally.lost, session.source.path);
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
