import { ObjscopeError } from "../../bytes/error.ts";
import { countersNamed, plainEventName, scopedEventName } from "../model/filter.ts";
import { filtersStacks } from "../model/stack_filter.ts";
import { partsWithEvent } from "../replay/merged.ts";
import type { Session } from "../replay/session.ts";
import { reportOfParts } from "./builder.ts";
import { notSampled } from "./named_frames.ts";
import { type FunctionRuns, meanOf, noiseOfFunction, noiseOfTotal, type Series } from "./noise.ts";
import type { EventTotal, Report, ReportOptions, ReportRow } from "./report.ts";
import { identityOf, Runs, type RunsEvent, type RunsRow } from "./runs.ts";
import { stableDsoName } from "./stable_names.ts";
import { LostNames } from "./lost_names.ts";

/** Options of `diff`. */
export interface DiffOptions extends ReportOptions {
  /** List as `regressions` what has grown by more than this percentage, and by more than its noise. */
  readonly failOver?: number;
  /** A row can be a regression only if its own share of the event is at least this. The default is 5. */
  readonly minPercent?: number;
}

/** An amount of an event, such as nanoseconds, as the mean of the baseline's runs and of this profile's. */
export interface Growth {
  /** Null if the baseline has no event that measures the same thing. */
  readonly before: number | null;
  readonly after: number;
  /** The change that sampling error, the spread between the runs, or names that one side lacks can explain. */
  readonly noise: number | null;
}

/** A row of a comparison. `before`, `after` and `noise` are of its own period, without what it calls. */
export interface ReportDiffRow extends ReportRow, Growth {
  readonly baselineSamples: number;
  readonly baselineSelfPercent: number;
  readonly baselineTotalPercent: number;
  /** In percentage points; positive where the share has grown since the baseline. */
  readonly selfChange: number;
  readonly totalChange: number;
  /** As `before` and `after`, with all that it calls. */
  readonly totalBefore: number | null;
  readonly totalAfter: number;
}

/** The whole of one event in a comparison. */
export interface EventGrowth extends Growth {
  readonly event: string;
  readonly baselineEvent: string | null;
  readonly unit: EventTotal["unit"];
  /** What each recording has of the event. */
  readonly runs: readonly { readonly path: string; readonly samples: number; readonly period: number }[];
  readonly baselineRuns: EventGrowth["runs"];
}

/** Something that has grown by more than `failOver` and by more than its noise. */
export interface Regression extends Growth {
  readonly event: string;
  /** Null for the event's total. */
  readonly row: ReportDiffRow | null;
}

export interface ReportDiff extends Report {
  readonly baselineSamples: number;
  /** Event by event, the largest change in share first. Rows that only the baseline has count no samples. */
  readonly rows: readonly ReportDiffRow[];
  readonly totals: readonly EventGrowth[];
  /** Empty without `failOver`. */
  readonly regressions: readonly Regression[];
  /** What limits the comparison, such as events that differ. */
  readonly notes: readonly string[];
}

const NOTHING = { samples: 0, period: 0, totalSamples: 0, totalPeriod: 0, selfPercent: 0, totalPercent: 0 };
const MATTERS_PERCENT = 5;
/** Three names for the time spent on a CPU. The last is pprof's. */
const CPU_TIME = ["cpu-clock", "task-clock", "cpu"];
/**
 * A wait is timed exactly, so one long wait is not as uncertain as one sample of that period would be.
 * This is the period of the default clock.
 */
const LONGEST_WALL_PERIOD = 250_000;

function measuresTheSame(a: EventTotal, b: EventTotal): boolean {
  const [one, other] = [a, b].map(({ name }) => plainEventName(name));
  return a.unit === b.unit && (one === other || (CPU_TIME.includes(one) && CPU_TIME.includes(other)));
}

/**
 * The events that have samples, and those whose like on the other side has some. Going from no page faults, or
 * no time on locks, to many is growth like any other.
 */
function eventsWorthComparing(events: readonly RunsEvent[], others: readonly RunsEvent[]): RunsEvent[] {
  const isLike = (a: EventTotal, b: EventTotal) => scopedEventName(a.name) === scopedEventName(b.name);
  return events.filter(({ total }) =>
    total.samples > 0 || others.some((other) => other.total.samples > 0 && isLike(total, other.total))
  );
}

/** The baseline's event for each of `events`. The closest likeness wins, and no event is used twice. */
function pairEvents(events: readonly RunsEvent[], baseline: readonly RunsEvent[]): (RunsEvent | undefined)[] {
  const likenesses: ((a: EventTotal, b: EventTotal) => boolean)[] = [
    (a, b) => a.name === b.name,
    (a, b) => scopedEventName(a.name) === scopedEventName(b.name),
    measuresTheSame,
    () => events.length === 1 && baseline.length === 1,
  ];
  const partners = events.map((): RunsEvent | undefined => undefined);
  for (const isLike of likenesses) {
    events.forEach(({ total }, index) =>
      partners[index] ??= baseline.find((other) => !partners.includes(other) && isLike(total, other.total))
    );
  }
  if (partners.some(Boolean)) return partners;
  const [ours, theirs] = [events, baseline].map((list) =>
    list.map(({ total }) => total.name).join(", ") || "no samples"
  );
  if (events.length + baseline.length === 0) {
    throw new ObjscopeError("not-found", "Cannot compare: neither side has any samples, after the filters");
  }
  throw new ObjscopeError("not-found", `Cannot compare: one recording has ${ours}, the baseline ${theirs}`);
}

function noteOnPairing({ total }: RunsEvent, partner: RunsEvent | undefined): string[] {
  if (!partner) return [`the baseline has no samples of ${total.name}`];
  if (total.samples === 0) return [`the new runs have no samples of ${total.name}`];
  const pairing = `${total.name} is compared with a different event of the baseline, ${partner.total.name}`;
  if (!measuresTheSame(total, partner.total)) return [`${pairing}, so only their shares are compared`];
  return scopedEventName(total.name) === scopedEventName(partner.total.name) ? [] : [pairing];
}

/** Each row of either side with its partner on the other. */
function pairRows(
  now: RunsEvent["rows"],
  baseline: RunsEvent["rows"],
): [RunsRow | undefined, RunsRow | undefined][] {
  const unpaired = new Set(baseline.values());
  // Two builds are often kept under two names, so a function of a binary that has gone is looked for again.
  const binaries = new Set(now.values().map(({ row: { dso } }) => dso && stableDsoName(dso)));
  const orphans = [...baseline].filter(([identity, { row: { symbol, dso } }]) =>
    symbol && !now.has(identity) && !binaries.has(stableDsoName(dso!))
  );
  const orphansByName = Map.groupBy(orphans.map(([, each]) => each), ({ row }) => identityOf(row, false));
  const pairs = [...now].map(([identity, own]): [RunsRow | undefined, RunsRow | undefined] => {
    const partner = baseline.get(identity) ?? orphansByName.get(identityOf(own.row, false))?.shift();
    unpaired.delete(partner!);
    return [own, partner];
  });
  for (const gone of unpaired) pairs.push([undefined, gone]);
  return pairs;
}

function seriesOf({ total, runs }: RunsEvent, sum: number, sumOfSquares: number): Series {
  const samplePeriod = Math.min(
    total.period / total.samples || 0,
    total.name === "wall" ? LONGEST_WALL_PERIOD : Infinity,
  );
  return { runs: runs.length, sum, sumOfSquares, samplePeriod };
}

function functionRunsOf(event: RunsEvent, own: RunsRow | undefined, equalTotal: number): FunctionRuns {
  const { sum = 0, sumOfSquares = 0 } = own?.shares ?? {};
  return {
    amounts: seriesOf(event, own?.row.period ?? 0, own?.sumOfSquares ?? 0),
    atEqualTotals: seriesOf(event, sum * equalTotal, sumOfSquares * equalTotal ** 2),
  };
}

function compareEvent(
  event: RunsEvent,
  partner: RunsEvent | undefined,
  { minPercent = MATTERS_PERCENT }: DiffOptions,
): { total: EventGrowth; rows: ReportDiffRow[]; notes: string[] } {
  const { name, unit } = event.total;
  const alike = partner && measuresTheSame(event.total, partner.total) ? partner : undefined;
  const wholeOf = (side: RunsEvent) =>
    seriesOf(side, side.total.period, side.runs.reduce((sum, { period }) => sum + period ** 2, 0));
  const total = {
    event: name,
    baselineEvent: partner?.total.name ?? null,
    unit,
    before: alike ? meanOf(wholeOf(alike)) : null,
    after: meanOf(wholeOf(event)),
    noise: alike ? noiseOfTotal(wholeOf(alike), wholeOf(event)) : null,
    runs: event.runs,
    baselineRuns: partner?.runs ?? [],
  };
  const totalNoise = total.before ? total.noise! / total.before : 0;
  const totalChange = total.before ? total.after / total.before - 1 : 0;
  const judged = [...event.rows.values()].filter(({ row }) => row.selfPercent >= minPercent).length;
  const lostNames = alike && new LostNames(event, alike);
  const rows = pairRows(event.rows, partner?.rows ?? new Map()).map(([own, old]) => {
    const row = own?.row ?? { ...old!.row, ...NOTHING, event: name };
    const baseline = old?.row ?? NOTHING;
    const after = functionRunsOf(event, own, total.after);
    const before = alike && functionRunsOf(alike, old, total.after);
    const share = Math.min(1, (row.selfPercent + baseline.selfPercent) / 200);
    return {
      ...row,
      baselineSamples: baseline.samples,
      baselineSelfPercent: baseline.selfPercent,
      baselineTotalPercent: baseline.totalPercent,
      selfChange: row.selfPercent - baseline.selfPercent,
      totalChange: row.totalPercent - baseline.totalPercent,
      before: before ? meanOf(before.amounts) : null,
      after: meanOf(after.amounts),
      noise: before
        ? noiseOfFunction(before, after, { share, totalChange, totalNoise, judged }) + lostNames!.doubtOf(row)
        : null,
      totalBefore: before ? baseline.totalPeriod / before.amounts.runs : null,
      totalAfter: row.totalPeriod / after.amounts.runs,
    };
  });
  return { total, rows, notes: [...noteOnPairing(event, partner), ...lostNames?.notes ?? []] };
}

function findRegressions(
  totals: readonly EventGrowth[],
  rows: readonly ReportDiffRow[],
  { failOver, minPercent = MATTERS_PERCENT }: DiffOptions,
): Regression[] {
  if (failOver === undefined) return [];
  if (!(failOver >= 0 && minPercent >= 0)) {
    throw new ObjscopeError(
      "usage",
      "Cannot look for regressions: failOver and minPercent must be 0 or more",
    );
  }
  if (totals.every(({ before }) => before === null)) {
    const { event, baselineEvent } = totals[0];
    throw new ObjscopeError(
      "usage",
      `Cannot tell what grew: ${event} and the baseline's ${baselineEvent} are different events`,
    );
  }
  const hasGrown = ({ before, after, noise }: Growth) =>
    before !== null && after - before > Math.max(before * failOver / 100, noise!);
  // A name made from an address, such as fn@0x8c40, is another function in the next build.
  const matters = (row: ReportDiffRow) => row.selfPercent >= minPercent && !row.name?.startsWith("fn@0x");
  const grownRows = rows.filter((row) => matters(row) && hasGrown(row))
    .sort((a, b) => (b.after - b.before!) - (a.after - a.before!));
  return [
    ...totals.filter(hasGrown).map(({ event, before, after, noise }) => ({
      event,
      row: null,
      before,
      after,
      noise,
    })),
    ...grownRows.map((row) => ({
      event: row.event,
      row,
      before: row.before,
      after: row.after,
      noise: row.noise,
    })),
  ];
}

function runsOf(session: Session, options: ReportOptions): Runs {
  const runs = new Runs();
  for (const part of partsWithEvent(session.parts, options)) {
    const { counters } = part.recording.facts;
    const chosen = options.event === undefined ? undefined : countersNamed(counters, options.event);
    const recorded = counters.filter((_, index) => chosen?.has(index) ?? true);
    runs.add(part.source.path, reportOfParts([part], options, true), recorded);
  }
  return runs;
}

/** Compares the recordings of `session` with those of `baseline`. Each recording is one run. */
export function diffSessions(session: Session, baseline: Session, options: DiffOptions): ReportDiff {
  const { pid: _pid, tid: _tid, from: _from, to: _to, ...baselineOptions } = options;
  const [now, before] = [runsOf(session, options), runsOf(baseline, baselineOptions)];
  const [ours, theirs] = [now.finish(), before.finish()];
  const choosesPart = filtersStacks(options) ||
    (options.event ?? options.state ?? options.comm) !== undefined;
  if (now.counts.samples === 0 && !choosesPart) {
    // A run that failed at once must not pass for a fast one.
    throw new ObjscopeError("not-found", "Cannot compare: the new runs have no samples");
  }
  const [events, baselineEvents] = [eventsWorthComparing(ours, theirs), eventsWorthComparing(theirs, ours)];
  const wanted = options.callers ?? options.callees;
  if (wanted !== undefined && [...events, ...baselineEvents].every(({ focus }) => focus.size === 0)) {
    throw notSampled(wanted, session.sites.routines.map(({ frame }) => frame.name), session.source.path);
  }
  const partners = pairEvents(events, baselineEvents);
  const compared = events.map((event, index) => compareEvent(event, partners[index], options));
  const [first, second] = options.order === "total"
    ? ["totalChange", "selfChange"] as const
    : ["selfChange", "totalChange"] as const;
  const rows = compared.flatMap(({ rows }) =>
    rows.sort((a, b) => Math.abs(b[first]) - Math.abs(a[first]) || Math.abs(b[second]) - Math.abs(a[second]))
  );
  const totals = compared.map(({ total }) => total);
  const unpaired = baselineEvents.filter((event) => !partners.includes(event));
  return {
    ...now.counts,
    events: events.map(({ total }) => total),
    focus: events.flatMap(({ focus }) => [...focus.values()].map(({ row }) => row)),
    rows,
    baselineSamples: before.counts.samples,
    totals,
    regressions: findRegressions(totals, rows, options),
    notes: [
      ...new Set(compared.flatMap(({ notes }) => notes)),
      ...unpaired.map(({ total }) => `only the baseline has samples of ${total.name}`),
    ],
  };
}
