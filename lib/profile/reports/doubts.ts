import type { Session } from "../replay/session.ts";
import { StackJudge } from "./stack_faults.ts";

/** A reason not to take a profile's names or shares at face value. */
export interface Doubt {
  /**
   * `unverified`: nothing shows that the files that gave some names are the ones that ran. `broken-stacks`: most
   * stacks end before their outermost caller. `cut-stacks`: they end at the deepest frame that the kernel
   * records. `lost-samples`: the kernel dropped samples.
   */
  readonly kind: "unverified" | "broken-stacks" | "cut-stacks" | "lost-samples";
  /** The samples concerned, and their share from 0 to 100. In a large recording, both are estimates. */
  readonly samples: number;
  readonly percent: number;
  /** The binaries concerned, the most affected first. */
  readonly dsos: readonly string[];
  /** One line for a person to read. */
  readonly message: string;
}

/** Smaller shares are left to `why`, so that an ordinary recording raises no doubt. */
const LEAST_PERCENT = 1;
const MOST_STACKS = 0.5;
const NAMED_DSOS = 3;

class Tally {
  samples = 0;
  readonly #byDso = new Map<string, number>();

  add(dsos: Iterable<string>, samples: number): void {
    this.samples += samples;
    for (const dso of dsos) this.#byDso.set(dso, samples + (this.#byDso.get(dso) ?? 0));
  }

  get dsos(): string[] {
    return [...this.#byDso].sort((a, b) => b[1] - a[1]).map(([dso]) => dso);
  }
}

function listed(dsos: readonly string[]): string {
  return dsos.slice(0, NAMED_DSOS).join(", ") +
    (dsos.length > NAMED_DSOS ? ` and ${dsos.length - NAMED_DSOS} more` : "");
}

/** The doubts that the latest pass over each recording gives cause for. */
export function doubtsOf(parts: readonly Session[]): Doubt[] {
  const surveys = parts.flatMap(({ survey }) => survey ?? []);
  const stacks = surveys.flatMap(({ stacks }) => stacks);
  const judge = new StackJudge(
    parts,
    stacks.reduce((most, { routines, stop }) => stop ? most : Math.max(most, routines.length), 0),
  );
  const [unverified, broken, cut] = [new Tally(), new Tally(), new Tally()];
  let [surveyed, withCallers] = [0, 0];
  for (const { routines, stop, hasCallers, samples } of stacks) {
    surveyed += samples;
    const doubted = routines.filter(({ binary, symbol, frame }) =>
      binary && symbol && frame.trust === "unverified"
    );
    if (doubted.length > 0) unverified.add(new Set(doubted.map(({ frame }) => frame.dso)), samples);
    if (!hasCallers) continue;
    withCallers += samples;
    const [end, fault] = judge.faultOf(routines, stop) ?? [];
    if (end && fault !== "guessed-callers") {
      (fault === "depth-limit" ? cut : broken).add([end.frame.dso], samples);
    }
  }
  const total = surveys.reduce((sum, { samples }) => sum + samples, 0);
  const doubtOf = (
    kind: Doubt["kind"],
    { samples, dsos }: Tally,
    say: (share: string, where: string) => string,
  ): Doubt => {
    const percent = 100 * samples / (surveyed || 1);
    return {
      kind,
      samples: Math.round(total * percent / 100),
      percent,
      dsos,
      message: say(`${Math.round(percent)}%`, listed(dsos)),
    };
  };
  const ofStacks = [
    doubtOf(
      "broken-stacks",
      broken,
      (share, where) =>
        `${share} of the stacks end early, in ${where}, so callers and totals are incomplete: "objscope why" gives the fix`,
    ),
    doubtOf(
      "cut-stacks",
      cut,
      (share) =>
        `${share} of the stacks are cut at the depth limit, so their outer callers are missing: "objscope why" gives the fix`,
    ),
  ];
  const lost = surveys.reduce((sum, { lost }) => sum + lost.samples + lost.records, 0);
  const lostPercent = 100 * lost / (total + lost || 1);
  return [
    doubtOf(
      "unverified",
      unverified,
      (share, where) =>
        `${share} of the samples have names from files that are not verified as the ones that ran: ${where}`,
    ),
    ...broken.samples + cut.samples > MOST_STACKS * withCallers ? ofStacks : [],
    {
      kind: "lost-samples" as const,
      samples: lost,
      percent: lostPercent,
      dsos: [],
      message: `the kernel dropped ${Math.round(lostPercent)}% of the samples, so the shares may be skewed`,
    },
  ].filter(({ percent }) => percent >= LEAST_PERCENT);
}
