import type { MissReason } from "../../dso/location.ts";
import type { Attempt } from "../../dso/search/search.ts";
import type { SampleFilter } from "../model/filter.ts";
import { MISSES } from "../model/misses.ts";
import type { Session } from "../replay/session.ts";
import type { Routine } from "../model/sites.ts";
import type { SampleContext } from "../model/sample_table.ts";
import { readSampleTable } from "../replay/table_reader.ts";

/** One cause of missing names or missing callers, in one binary. */
export interface MissCause {
  readonly cause:
    | MissReason
    | "no-frame-pointers"
    | "no-unwind-info"
    | "short-stack-copy"
    | "guessed-callers";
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

const STACK_CAUSES = {
  "no-frame-pointers": {
    explanation: "stacks end in its code, where the frame pointer leads to no caller",
    advice: "Build it with -fno-omit-frame-pointer, or record with --call-graph dwarf.",
  },
  "no-unwind-info": {
    explanation: "stacks end in its code, for which there is neither an unwind table nor a frame pointer",
    advice: "Make its file available, or build it with -fasynchronous-unwind-tables.",
  },
  "guessed-callers": {
    explanation: "stacks pass through code with no unwind table, by a frame pointer that may skip callers",
    advice: "Give that code unwind tables, or make sure that it keeps frame pointers.",
  },
  "short-stack-copy": {
    explanation: "stacks end in its code, because the saved part of the stack ends there",
    advice: "Record with a larger copy, such as --call-graph dwarf,65528.",
  },
} as const;

const OWN_ADVICE: Partial<Record<MissReason, string>> = {
  "between-symbols": "If it is assembly code, give its functions .type and .size directives.",
  "not-in-jit-map": "Use the map that this very process wrote, after it has ended.",
  "outside-file": MISSES.outsideFile.advice,
};

/** Where threads begin. The C library's own start-up code keeps no frame pointer, and needs none. */
const ENTRY_FUNCTION =
  /^(main|_*(dl_)?start(_\w+)?|__libc_start\w+|_*clone3?|thread_start|runtime\.(goexit|mstart).*)$/;
const START_UP_LIBRARY = /\/(libc|libpthread|libthr|ld)[-.][^/]*$/;

function causeOfMiss({ miss, binary }: Routine): Cause {
  const search = binary?.search();
  const isOfSearch = search?.reason === miss!.reason;
  const advice = miss!.advice ?? (isOfSearch ? search.advice : OWN_ADVICE[miss!.reason]) ?? null;
  const explanation = miss!.reason === "between-symbols"
    ? "no symbol covers these addresses"
    : miss!.explanation;
  return { cause: miss!.reason, explanation, advice, attempts: isOfSearch ? search.attempts : [] };
}

/** The user frame at which the stack was cut short, with the cause. */
function cutOf(
  routines: Routine[],
  stop: SampleContext["stop"],
): [Routine, keyof typeof STACK_CAUSES] | undefined {
  const user = routines.filter(({ frame }) => frame.kind !== "kernel");
  const stray = user.findIndex(({ miss }) => miss === MISSES.unmapped);
  const sound = stray < 0 ? user : user.slice(0, stray);
  const last = sound.at(-1);
  if (last && stop === "guessed") {
    return [sound.find(({ frame, miss }) => frame.kind === "jit" || miss) ?? sound[0], "guessed-callers"];
  }
  if (
    !last || stop === "end" || stop === "limit" || sound.some(({ frame }) => ENTRY_FUNCTION.test(frame.name))
  ) return;
  if (sound.length > 1 && START_UP_LIBRARY.test(last.frame.dso) && sound.at(-2)!.binary !== last.binary) {
    return;
  }
  if (stop) return [last, stop === "no-memory" ? "short-stack-copy" : "no-unwind-info"];
  return stray >= 0 || sound.length === 1 ? [last, "no-frame-pointers"] : undefined;
}

export function explainMisses(session: Session, filter: SampleFilter): MissReport {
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
    entries.getOrInsertComputed(routine, () => entryOf(routine, causeOfMiss(routine)));
  const unverified = new Map<string, number>();
  let total = 0;
  const table = readSampleTable(session, filter);
  for (let row = 0; row < table.size; row++) {
    const { event, stop } = table.contextOf(row);
    const samples = table.counts[row];
    const routines = table.stepsOf(row).map((step) => table.routines[step]);
    const [leaf, ...callers] = routines;
    total += samples;
    if (leaf.miss) entryOfMiss(leaf).samples += samples;
    else if (leaf.frame.trust !== "verified") {
      unverified.set(leaf.frame.dso, samples + (unverified.get(leaf.frame.dso) ?? 0));
    }
    // A caller in no mapping is a stray value that was taken for an address, which the cut accounts for.
    const affected = new Set(callers.filter(({ miss }) => miss && miss !== MISSES.unmapped).map(entryOfMiss));
    const cut = event.hasStacks && cutOf(routines, stop);
    if (cut) affected.add(entryOf(cut[0], { cause: cut[1], ...STACK_CAUSES[cut[1]], attempts: [] }));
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
