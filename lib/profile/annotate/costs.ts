import type { SampleTable } from "../model/sample_table.ts";
import type { EventTotal } from "../reports/report.ts";
import type { AnnotatedCost } from "./annotation.ts";

/** Samples and periods, event by event. */
export class Amounts {
  /** For each event: samples and period taken here, then the same for the calls made here. */
  readonly values: Float64Array;
  /** The last row that was counted below, so that recursion counts it once. */
  #lastRow = -1;

  constructor(eventCount: number) {
    this.values = new Float64Array(4 * eventCount);
  }

  addSelf(event: number, samples: number, period: number): void {
    this.values[4 * event] += samples;
    this.values[4 * event + 1] += period;
  }

  addBelow(row: number, event: number, samples: number, period: number): void {
    if (row === this.#lastRow) return;
    this.#lastRow = row;
    this.values[4 * event + 2] += samples;
    this.values[4 * event + 3] += period;
  }

  /** Its shares are of `whole` for its own samples, and of `wholeWithCalls` for those below. */
  record(whole: readonly Total[], wholeWithCalls: readonly Total[]): AnnotatedCost {
    const costs = whole.map((total, event) => {
      const [samples, period, belowSamples, belowPeriod] = this.values.subarray(4 * event);
      return {
        samples,
        period,
        percent: percentOf(total, samples, period),
        belowSamples,
        belowPeriod,
        belowPercent: percentOf(wholeWithCalls[event], belowSamples, belowPeriod),
      };
    });
    return { samples: costs.reduce((sum, { samples }) => sum + samples, 0), costs };
  }
}

type Total = Pick<EventTotal, "samples" | "period">;

function percentOf(total: Total, samples: number, period: number): number {
  return 100 * (total.period ? period / total.period : samples / total.samples) || 0;
}

/** The events that have samples, in the order of `names`, and each context's position among them. */
export function eventsOf(
  table: SampleTable,
  names: readonly string[],
): { events: EventTotal[]; positions: number[] } {
  const used = [...new Set(table.contextIds.subarray(0, table.size))].map((id) => table.contexts[id].event);
  const events = [
    ...new Map(used.map(({ name, unit }) => [name, { name, unit, samples: 0, period: 0 }])).values(),
  ]
    .sort((a, b) => names.indexOf(a.name) - names.indexOf(b.name));
  const positions = table.contexts.map(({ event }) => events.findIndex(({ name }) => name === event.name));
  for (let row = 0; row < table.size; row++) {
    const total = events[positions[table.contextIds[row]]];
    total.samples += table.counts[row];
    total.period += table.weights[row];
  }
  return { events, positions };
}

/** Adds each row to the accounts of its frames: as their own for the sampled frame, and as below for its callers. */
export function addRows(
  table: SampleTable,
  eventPositions: readonly number[],
  accountsByFrame: readonly (readonly Amounts[] | undefined)[],
  /** Room for a byte for each stack node. There can be a hundred million, so the functions share it. */
  hasCaller: Uint8Array,
): void {
  const { stacks, stackIds, counts, weights, contextIds } = table;
  // For each node, whether one of its callers has accounts, so that a row's walk ends after the last of them.
  for (let node = 1; node < stacks.size; node++) {
    const parent = stacks.parentOf(node);
    hasCaller[node] = parent !== 0 && accountsByFrame[stacks.stepOf(parent)] ? 1 : hasCaller[parent];
  }
  for (let row = 0; row < table.size; row++) {
    const event = eventPositions[contextIds[row]];
    const own = accountsByFrame[stacks.stepOf(stackIds[row])];
    own?.forEach((account) => account.addSelf(event, counts[row], weights[row]));
    for (let node = stackIds[row]; hasCaller[node] === 1;) {
      node = stacks.parentOf(node);
      const accounts = accountsByFrame[stacks.stepOf(node)];
      if (!accounts) continue;
      for (const account of accounts) {
        // The first account is the function's. A sample in the function itself is not also below it.
        if (account !== own?.[0]) account.addBelow(row, event, counts[row], weights[row]);
      }
    }
  }
}
