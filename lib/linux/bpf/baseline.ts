import { ObjscopeError } from "../../bytes/error.ts";
import { baseName } from "../../host/host.ts";

/** The part of a `BpfVerification` that is compared. */
export interface BpfVerifiedObject {
  readonly path: string;
  readonly programs: readonly {
    readonly program: string;
    readonly verdict: string;
    readonly instructionsProcessed: number | null;
  }[];
}

/** How one program's verification differs from the baseline's. */
export interface BpfCostChange {
  /** The object's path: the baseline's, for a program that was removed. */
  readonly path: string;
  readonly program: string;
  /** `rejected`: it is not accepted now, and was not already failing. `fixed`: it was failing, and is accepted. */
  readonly change: "same" | "grew" | "shrank" | "rejected" | "still-rejected" | "fixed" | "added" | "removed";
  /** The instructions that the verifier processed, in the baseline and now. */
  readonly before: number | null;
  readonly after: number | null;
  /** In percent. Null unless it was accepted both times. */
  readonly growth: number | null;
  /** True for a new rejection, and for growth over the limit. */
  readonly isRegression: boolean;
}

/** A verification against an earlier one. */
export interface BpfCostComparison {
  /** False if there is a regression. */
  readonly ok: boolean;
  /** In percent. */
  readonly maxGrowth: number;
  readonly programs: readonly BpfCostChange[];
}

type Entry = BpfVerifiedObject["programs"][number] & { readonly path: string };

/** The objects of a saved `bpf verify --json`, of one object or of many. */
export function parseBaseline(text: string, path: string): BpfVerifiedObject[] {
  const fail = (cause: string) =>
    new ObjscopeError("malformed", `is not the output of bpf verify --json: ${cause}`, { path });
  let saved;
  try {
    saved = JSON.parse(text);
  } catch {
    throw fail(text.trim() ? "it is not JSON" : "it is empty");
  }
  const objects: Partial<BpfVerifiedObject>[] = [saved?.objects ?? saved].flat();
  const isVerdict = (each?: Partial<Entry>) =>
    typeof each?.program === "string" && typeof each.verdict === "string" &&
    (each.instructionsProcessed === null || Number.isSafeInteger(each.instructionsProcessed));
  const isSound = objects.every((each) =>
    typeof each?.path === "string" && Array.isArray(each.programs) && each.programs.every(isVerdict)
  );
  if (!isSound) throw fail("expected a path, and programs with program, verdict and instructionsProcessed");
  return objects as BpfVerifiedObject[];
}

export function compareCosts(
  baseline: readonly BpfVerifiedObject[],
  current: readonly BpfVerifiedObject[],
  maxGrowth: number,
): BpfCostComparison {
  const entriesOf = (objects: readonly BpfVerifiedObject[]) =>
    objects.flatMap(({ path, programs }) => programs.map((each): Entry => ({ ...each, path })));
  const entries = entriesOf(current);
  const unmatched = new Set(entriesOf(baseline));
  const earlier = new Map<Entry, Entry>();
  // Objects may share a program's name, and a build folder may move: the closest paths are paired first.
  for (const placeOf of [(path: string) => path, baseName, () => ""]) {
    const keyOf = ({ program, path }: Entry) => `${program}\0${placeOf(path)}`;
    const candidates = Map.groupBy(unmatched, keyOf);
    for (const entry of entries.filter((each) => !earlier.has(each))) {
      const match = candidates.get(keyOf(entry))?.shift();
      if (match && unmatched.delete(match)) earlier.set(entry, match);
    }
  }
  const programs = [
    ...entries.map((entry) => changeOf(earlier.get(entry), entry, maxGrowth)),
    ...[...unmatched].map((entry) => changeOf(entry, undefined, maxGrowth)),
  ];
  return { ok: !programs.some(({ isRegression }) => isRegression), maxGrowth, programs };
}

function changeOf(old: Entry | undefined, now: Entry | undefined, maxGrowth: number): BpfCostChange {
  const { path, program } = (now ?? old)!;
  const [before, after] = [old?.instructionsProcessed ?? null, now?.instructionsProcessed ?? null];
  const result = (change: BpfCostChange["change"], isRegression = false, growth: number | null = null) => (
    { path, program, change, before, after, growth, isRegression }
  );
  const wasFailing = old !== undefined && old.verdict !== "accepted";
  if (!now) return result("removed");
  if (now.verdict !== "accepted") return wasFailing ? result("still-rejected") : result("rejected", true);
  if (!old || wasFailing) return result(old ? "fixed" : "added");
  if (!before || after === null) return result("same");
  const growth = (after - before) * 100 / before;
  return result(growth > 0 ? "grew" : growth < 0 ? "shrank" : "same", growth > maxGrowth, growth);
}
