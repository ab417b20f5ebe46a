import { baseName } from "../../host/host.ts";
import type { EventTotal, Report, ReportRow } from "./report.ts";
import { comparedName, stableDsoName } from "./stable_names.ts";

/** A row added up over several runs. */
export interface RunsRow {
  readonly row: { -readonly [Key in keyof ReportRow]: ReportRow[Key] };
  /** Of its period in each run. */
  sumOfSquares: number;
  /** Of its part of each run's total, from 0 to 1. */
  readonly shares: { sum: number; sumOfSquares: number };
}

/** An event added up over several runs. */
export interface RunsEvent {
  total: EventTotal;
  /** Its period in each run that recorded it. */
  readonly runs: { readonly path: string; readonly samples: number; readonly period: number }[];
  /** By their identities. */
  readonly rows: Map<string, RunsRow>;
  readonly focus: Map<string, RunsRow>;
}

/** Pids, folders and addresses differ from run to run, so rows are known by their names. */
export function identityOf(
  { name, file, line, address, process, thread, state, dso }: ReportRow,
  withDso = true,
): string {
  const place = [
    name && comparedName(name),
    file && baseName(file),
    line,
    address?.toString(),
    withDso && dso && stableDsoName(dso),
  ];
  return JSON.stringify([...place, process, thread, state]);
}

function addRun(sums: Map<string, RunsRow>, rows: readonly ReportRow[], totalPeriod: number): void {
  for (const [identity, alike] of Map.groupBy(rows, (row) => identityOf(row))) {
    const sum = sums.getOrInsertComputed(identity, () => {
      const { name } = alike[0];
      const amounts = { samples: 0, period: 0, totalSamples: 0, totalPeriod: 0 };
      return {
        row: { ...alike[0], name: name && comparedName(name), pid: null, tid: null, ...amounts },
        sumOfSquares: 0,
        shares: { sum: 0, sumOfSquares: 0 },
      };
    });
    const periodBefore = sum.row.period;
    for (const row of alike) {
      sum.row.samples += row.samples;
      sum.row.period += row.period;
      sum.row.totalSamples += row.totalSamples;
      sum.row.totalPeriod += row.totalPeriod;
      if (row.trust !== "verified") sum.row.trust = row.trust;
    }
    const period = sum.row.period - periodBefore;
    const share = period / totalPeriod || 0;
    sum.sumOfSquares += period ** 2;
    sum.shares.sum += share;
    sum.shares.sumOfSquares += share ** 2;
  }
}

/** One side of a comparison: the reports of several runs, added up as they come. */
export class Runs {
  readonly counts = { samples: 0, unnamedSamples: 0, lostRecords: 0, lostSamples: 0 };
  readonly #events = new Map<string, RunsEvent>();

  /** `recorded` names the run's events, so that one with no samples counts as 0 rather than as not measured. */
  add(path: string, report: Report, recorded: readonly Pick<EventTotal, "name" | "unit">[]): void {
    for (const key of ["samples", "unnamedSamples", "lostRecords", "lostSamples"] as const) {
      this.counts[key] += report[key];
    }
    for (
      const [name, { unit }] of new Map([...recorded, ...report.events].map((each) => [each.name, each]))
    ) {
      const { samples = 0, period = 0 } = report.events.find((event) => event.name === name) ?? {};
      const event = this.#events.getOrInsertComputed(name, () => (
        { total: { name, unit, samples: 0, period: 0 }, runs: [], rows: new Map(), focus: new Map() }
      ));
      event.total = {
        name,
        unit,
        samples: event.total.samples + samples,
        period: event.total.period + period,
      };
      event.runs.push({ path, samples, period });
      addRun(event.rows, report.rows.filter((row) => row.event === name), period);
      addRun(event.focus, report.focus.filter((row) => row.event === name), period);
    }
  }

  /** The events with the most samples first, and with their rows' shares filled in. */
  finish(): RunsEvent[] {
    const events = [...this.#events.values()];
    for (const { total, rows, focus } of events) {
      for (const { row } of [...rows.values(), ...focus.values()]) {
        row.selfPercent = 100 * (total.period ? row.period / total.period : row.samples / total.samples);
        row.totalPercent = 100 *
          (total.period ? row.totalPeriod / total.period : row.totalSamples / total.samples);
      }
    }
    return events.sort((a, b) => b.total.samples - a.total.samples);
  }
}
