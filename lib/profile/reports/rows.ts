import { withRoom } from "../../bytes/tables/with_room.ts";
import { stableName } from "../../demangle/stable_name.ts";
import type { EventTotal, ReportKey, ReportRow } from "./report.ts";
import type { ProfileFrame, ProfileStack } from "../model/stack.ts";

export type RowOwner =
  & Pick<ProfileStack, "event" | "pid" | "process" | "tid" | "thread">
  & Pick<ReportRow, "state">;
type Subject = Omit<ReportRow, "samples" | "period" | `total${string}` | "selfPercent">;

/** Where the stacks of one event and thread are counted. */
export interface Account {
  readonly total: { name: string; unit: ProfileStack["unit"]; samples: number; period: number };
  readonly group: number;
}

// The amounts of one row. LAST_STACK keeps a recursive function from counting twice.
const LAST_STACK = 0;
const TOTAL_SAMPLES = 1;
const TOTAL_PERIOD = 2;
const SAMPLES = 3;
const PERIOD = 4;
const AMOUNTS = 5;

export function addToTotal(
  amounts: Float64Array,
  at: number,
  stack: number,
  samples: number,
  period: number,
): void {
  if (amounts[at + LAST_STACK | 0] === stack) return;
  amounts[at + LAST_STACK | 0] = stack;
  amounts[at + TOTAL_SAMPLES | 0] += samples;
  amounts[at + TOTAL_PERIOD | 0] += period;
}

/** Adds stacks up into the rows of a report. A stack is a list of steps: numbers that stand for frames. */
export class ReportRows {
  readonly #subjects: { -readonly [Key in keyof Subject]: Subject[Key] }[] = [];
  readonly #groups: { owner: RowOwner; rowsByStep: Map<number, number>; rowsByText: Map<string, number> }[] =
    [];
  readonly #groupIds = new Map<string, number>();
  /** For each step, the group that it was last met in, and where its row there starts in `amounts`. */
  #recent = new Int32Array(1 << 10);
  amounts = new Float64Array(1 << 10);
  stackCount = 0;

  /** `identityOf` gives the text that tells the row of one function from another's. */
  constructor(
    readonly keys: ReadonlySet<ReportKey>,
    readonly identityOf: (frame: ProfileFrame) => { function: string; dso: string },
    readonly frameOf: (step: number) => ProfileFrame,
  ) {}

  /** The number of the rows' group for an event and thread, from 1. */
  groupOf({ event, pid, process, tid, thread, state }: RowOwner): number {
    const byThread = this.keys.has("thread");
    const owner = {
      event,
      ...(byThread || this.keys.has("process") ? { pid, process } : { pid: null, process: null }),
      // Folded stacks have no threads, and name only their process.
      ...(byThread
        ? { tid, thread }
        : { tid: null, thread: this.keys.has("comm") ? thread || process : null }),
      state: this.keys.has("state") ? state : null,
    } as RowOwner;
    return this.#groupIds.getOrInsertComputed(
      JSON.stringify(owner),
      () => this.#groups.push({ owner, rowsByStep: new Map(), rowsByText: new Map() }),
    );
  }

  /** Counts a stack in the total of its first `count` steps. */
  addTotal(group: number, steps: Int32Array, count: number, samples: number, period: number): void {
    this.stackCount++;
    for (let index = 0; (index = this.#addKnown(group, steps, index, count, samples, period)) < count;) {
      this.placeOfRow(group, steps[index]);
    }
  }

  /** Stops at the first step whose row is not at hand. A loop that calls nothing runs several times faster. */
  #addKnown(
    group: number,
    steps: Int32Array,
    first: number,
    count: number,
    samples: number,
    period: number,
  ): number {
    const stack = this.stackCount;
    const recent = this.#recent;
    const amounts = this.amounts;
    for (let index = first; index < count; index++) {
      const slot = steps[index] << 1;
      if (slot >= recent.length || recent[slot] !== group) return index;
      addToTotal(amounts, recent[slot | 1], stack, samples, period);
    }
    return count;
  }

  /** Counts the stack just added in the self of one of its steps. */
  addSelf(step: number, samples: number, period: number): void {
    this.addSelfAt(this.#recent[2 * step + 1], samples, period);
  }

  addSelfAt(at: number, samples: number, period: number): void {
    this.amounts[at + SAMPLES] += samples;
    this.amounts[at + PERIOD] += period;
  }

  finish(events: readonly EventTotal[], order: "selfPercent" | "totalPercent"): ReportRow[] {
    const byEvent = Map.groupBy(this.#subjects.keys(), (row) => this.#subjects[row].event);
    return events.flatMap((event) =>
      (byEvent.get(event.name) ?? []).map((row) => this.#record(row, event))
        .sort((a, b) => b[order] - a[order] || b.totalPercent - a.totalPercent)
    );
  }

  #record(row: number, event: EventTotal): ReportRow {
    const [, totalSamples, totalPeriod, samples, period] = this.amounts.subarray(row * AMOUNTS);
    return {
      ...this.#subjects[row],
      samples,
      period,
      totalSamples,
      totalPeriod,
      selfPercent: 100 * (event.period ? period / event.period : samples / event.samples),
      totalPercent: 100 * (event.period ? totalPeriod / event.period : totalSamples / event.samples),
    };
  }

  /** Where a step's row starts in `amounts`. */
  placeOfRow(group: number, step: number): number {
    const row = this.#groups[group - 1].rowsByStep.get(step) ?? this.#addStep(group, step);
    this.#recent = withRoom(this.#recent, 2 * step + 2);
    this.#recent[2 * step] = group;
    return this.#recent[2 * step + 1] = row * AMOUNTS;
  }

  #addStep(group: number, step: number): number {
    const { owner, rowsByStep, rowsByText } = this.#groups[group - 1];
    const frame = this.frameOf(step);
    const place = this.#placeOf(frame);
    const { name, dso, trust, file, line, address } = place;
    const identity = this.identityOf(frame);
    const row = rowsByText.getOrInsertComputed(
      [name === null ? "" : identity.function, dso === null ? "" : identity.dso, trust, file, line, address]
        .join(
          "\0",
        ),
      () => this.#subjects.push({ ...place, ...owner }) - 1,
    );
    const subject = this.#subjects[row];
    subject.isInlined &&= frame.isInlined;
    // A row that holds both `parse` and `parse.cold` must not go by the name of the piece.
    if (subject.symbol !== null && subject.name !== name) subject.name = subject.symbol = stableName(name!);
    this.amounts = withRoom(this.amounts, (row + 1) * AMOUNTS);
    rowsByStep.set(step, row);
    return row;
  }

  #placeOf({ name, symbol, dso, file, line, isInlined, trust, address }: ProfileFrame) {
    const byLine = this.keys.has("line");
    const bySymbol = byLine || this.keys.has("address") || this.keys.has("symbol");
    return {
      ...(bySymbol ? { name, symbol, isInlined } : { name: null, symbol: null, isInlined: false }),
      ...(bySymbol || this.keys.has("dso") ? { dso, trust } : { dso: null, trust: null }),
      ...(byLine ? { file, line } : { file: null, line: null }),
      address: this.keys.has("address") ? address : null,
    };
  }
}
