import type { MissReason } from "../../dso/location.ts";
import type { Attempt } from "../../dso/search/search.ts";
import { MISSES } from "../model/misses.ts";
import type { Session } from "../replay/session.ts";
import type { Routine } from "../model/sites.ts";
import type { SampleTable } from "../model/sample_table.ts";
import { Adviser } from "./advice.ts";
import { type StackFault, StackJudge } from "./stack_faults.ts";

/** One cause of missing names or missing callers, in one binary. */
export interface MissCause {
  readonly cause:
    | MissReason
    | "no-frame-pointers"
    | "no-unwind-info"
    | "short-stack-copy"
    | "guessed-callers"
    | "depth-limit";
  readonly dso: string;
  /** The samples taken in code that has no name for this cause, and their share of all, from 0 to 100. */
  readonly samples: number;
  readonly percent: number;
  /** The samples in which it leaves a caller unnamed, or cuts the stack short. */
  readonly callerSamples: number;
  readonly explanation: string;
  readonly advice: string | null;
  /** The paths that were tried for its symbols. */
  readonly attempts: readonly Attempt[];
}

export interface MissReport {
  readonly samples: number;
  /** Those taken in code that has no name, and their share from 0 to 100. */
  readonly unnamedSamples: number;
  readonly unnamedPercent: number;
  /** The worst first. */
  readonly causes: readonly MissCause[];
  /** The binaries that gave names although nothing shows that they are the ones that ran. */
  readonly unverified: readonly { readonly dso: string; readonly samples: number }[];
}

type Cause = Pick<MissCause, "cause" | "explanation" | "advice" | "attempts">;

const FAULT_EXPLANATIONS: Record<StackFault, string> = {
  "no-frame-pointers": "stacks end in its code, where the frame pointer leads to no caller",
  "no-unwind-info": "stacks end in its code, for which there is neither an unwind table nor a frame pointer",
  "guessed-callers":
    "stacks pass through code with no unwind table, by a frame pointer that may skip callers",
  "short-stack-copy": "stacks end in its code, because the saved part of the stack ends there",
  "depth-limit":
    "stacks end in its code, because they reach the most frames that are recorded (127, unless kernel.perf_event_max_stack was changed)",
};

const OWN_ADVICE: Partial<Record<MissReason, string>> = {
  "between-symbols": "If it is assembly code, give its functions .type and .size directives.",
  "not-in-jit-map": "Use the map that this very process wrote, after it has ended.",
  "outside-file": MISSES.outsideFile.advice,
};

function causeOfMiss({ miss, binary }: Routine, adviser: Adviser): Cause {
  const search = binary?.search();
  const isOfSearch = search?.reason === miss!.reason;
  const general = miss!.advice ?? (isOfSearch ? search.advice : OWN_ADVICE[miss!.reason]) ?? null;
  const explanation = miss!.reason === "between-symbols"
    ? "no symbol covers these addresses"
    : miss!.explanation;
  const advice = adviser.forMiss(miss!, binary, general);
  return { cause: miss!.reason, explanation, advice, attempts: isOfSearch ? search.attempts : [] };
}

/** The depth of the deepest call chain. Stacks that were unwound from a saved copy do not count. */
function deepestChain(table: SampleTable): number {
  // perf.data holds no chain deeper than 16 bits can count, and a table can have a hundred million nodes.
  const depths = new Uint16Array(table.stacks.size);
  for (let node = 1; node < depths.length; node++) depths[node] = depths[table.stacks.parentOf(node)] + 1;
  let deepest = 0;
  for (let row = 0; row < table.size; row++) {
    if (!table.contextOf(row).stop) deepest = Math.max(deepest, depths[table.stackIds[row]]);
  }
  // A page goes on to need this memory before the garbage collector would free it.
  depths.buffer.transfer(0);
  return deepest;
}

export function explainMisses(session: Session, table: SampleTable): MissReport {
  const adviser = new Adviser(session);
  const faultAdvice = new Map<string, string>();
  const causes = new Map<string, Cause & { dso: string; samples: number; callerSamples: number }>();
  const entryOf = ({ frame: { dso } }: Routine, cause: Cause) =>
    causes.getOrInsert(`${cause.cause} ${dso} ${cause.explanation}`, {
      ...cause,
      dso,
      samples: 0,
      callerSamples: 0,
    });
  const entries = new Map<Routine, ReturnType<typeof entryOf>>();
  const entryOfMiss = (routine: Routine) =>
    entries.getOrInsertComputed(routine, () => entryOf(routine, causeOfMiss(routine, adviser)));
  const unverified = new Map<string, number>();
  let total = 0;
  const judge = new StackJudge(session.parts, deepestChain(table));
  for (let row = 0; row < table.size; row++) {
    const { event, stop } = table.contextOf(row);
    const samples = table.counts[row];
    const routines = table.stepsOf(row).map((step) => table.routines[step]);
    const [leaf, ...callers] = routines;
    total += samples;
    if (leaf.miss) entryOfMiss(leaf).samples += samples;
    else if (leaf.frame.trust !== "verified" && leaf.frame.dso !== "[unknown]") {
      unverified.set(leaf.frame.dso, samples + (unverified.get(leaf.frame.dso) ?? 0));
    }
    // A caller in no mapping is a stray value that was taken for an address, which the cut accounts for.
    const affected = new Set(callers.filter(({ miss }) => miss && miss !== MISSES.unmapped).map(entryOfMiss));
    const [end, fault] = (event.hasStacks && judge.faultOf(routines, stop)) || [];
    if (end && fault) {
      const advice = faultAdvice.getOrInsertComputed(
        `${fault} ${end.frame.dso}`,
        () => adviser.forFault(fault, end.binary),
      );
      affected.add(
        entryOf(end, { cause: fault, explanation: FAULT_EXPLANATIONS[fault], advice, attempts: [] }),
      );
    }
    for (const entry of affected) entry.callerSamples += samples;
  }
  const percentOf = (samples: number) => 100 * samples / (total || 1);
  const unnamedSamples = [...causes.values()].reduce((sum, { samples }) => sum + samples, 0);
  return {
    samples: total,
    unnamedSamples,
    unnamedPercent: percentOf(unnamedSamples),
    causes: [...causes.values()]
      .map(({ cause, dso, samples, callerSamples, ...rest }) => ({
        cause,
        dso,
        samples,
        percent: percentOf(samples),
        callerSamples,
        ...rest,
      }))
      .sort((a, b) => b.samples - a.samples || b.callerSamples - a.callerSamples),
    unverified: [...unverified].map(([dso, samples]) => ({ dso, samples })).sort((a, b) =>
      b.samples - a.samples
    ),
  };
}
