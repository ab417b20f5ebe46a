// A baseline's binary has often been rebuilt or deleted by the time of the comparison, and its samples then have
// no names. Its functions would all seem new, so the time that may only have changed its label counts as noise.
import { baseName } from "../../host/host.ts";
import type { ReportRow } from "./report.ts";
import type { RunsEvent } from "./runs.ts";
import { stableDsoName } from "./stable_names.ts";

/** A binary has lost its names if this much more of its time is unnamed on one side than on the other. */
const LEAST_SHARE_LOST = 0.5;
/** Less of the event than this is not worth a note. */
const LEAST_SHARE_NOTED = 0.01;
/** Stands for all the binaries that only one side has, since those may be one binary under two names. */
const RENAMED = "";

/** The time in one binary, as the mean of one side's runs. */
interface Naming {
  named: number;
  unnamed: number;
  /** A binary that has some of the unnamed time. */
  dso: string;
}

function functionRows({ rows }: RunsEvent): ReportRow[] {
  return rows.values().map(({ row }) => row).filter(({ name }) => name !== null).toArray();
}

function unnamedShare({ named, unnamed }: Naming): number {
  return unnamed / (named + unnamed);
}

export class LostNames {
  readonly notes: string[] = [];
  readonly #sharedBinaries: Set<string>;
  /** By binary, the time that has names on only one side. */
  readonly #amounts = new Map<string, number>();

  constructor(now: RunsEvent, baseline: RunsEvent) {
    const [ours, theirs] = [now, baseline].map((side) =>
      new Set(functionRows(side).map(({ dso }) => stableDsoName(dso!)))
    );
    this.#sharedBinaries = ours.intersection(theirs);
    const namingsBefore = this.#namingsOf(baseline);
    for (const [binary, after] of this.#namingsOf(now)) {
      const before = namingsBefore.get(binary);
      const gained = before ? unnamedShare(before) - unnamedShare(after) : 0;
      if (!before || !(Math.abs(gained) > LEAST_SHARE_LOST)) continue;
      const [lacking, having] = gained > 0 ? [before, after] : [after, before];
      const amount = lacking.unnamed - having.unnamed;
      // If the named time has stayed as it was, the unnamed time is other code, which has come or gone.
      if (amount <= 0 || lacking.named >= having.named * LEAST_SHARE_LOST) continue;
      this.#amounts.set(binary, gained > 0 ? amount : having.named - lacking.named);
      if (amount < LEAST_SHARE_NOTED * now.total.period / now.runs.length) continue;
      this.notes.push(
        `${baseName(lacking.dso)} lacks names in ${gained > 0 ? "the baseline" : "the new runs"}, ` +
          'so its functions cannot be compared: "objscope why" on that recording gives the cause',
      );
    }
  }

  /** How much of a row's change may come from names that only one side has. */
  doubtOf({ name, dso }: ReportRow): number {
    return name === null ? 0 : this.#amounts.get(this.#binaryOf(dso!)) ?? 0;
  }

  #binaryOf(dso: string): string {
    const name = stableDsoName(dso);
    return this.#sharedBinaries.has(name) ? name : RENAMED;
  }

  #namingsOf(side: RunsEvent): Map<string, Naming> {
    const namings = new Map<string, Naming>();
    for (const { dso, symbol, period } of functionRows(side)) {
      if (period === 0) continue;
      const naming = namings.getOrInsert(this.#binaryOf(dso!), { named: 0, unnamed: 0, dso: dso! });
      naming[symbol === null ? "unnamed" : "named"] += period / side.runs.length;
      if (symbol === null) naming.dso = dso!;
    }
    return namings;
  }
}
