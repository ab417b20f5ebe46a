import { GsymFile } from "../../gsym/file.ts";
import { baseName } from "../../host/host.ts";
import type { Candidate, SearchScope } from "./scope.ts";
import { type Found, isSameBuildId, Search, type Verdict, verdictOf } from "./search.ts";

/** The search for a DSO that is a GSYM file itself. */
export function searchNamedGsym({ request }: SearchScope): Search {
  const gsym = new GsymFile(request.source!);
  const search = new Search(gsym.buildId ?? undefined);
  search.attempt(
    "gsym",
    gsym.path,
    () => accept(search, gsym, { rule: "gsym", path: gsym.path, isVerified: true }),
  );
  return search;
}

/**
 * Looks for `NAME.gsym` beside a binary that has no DWARF, and in the user's debug folders. Few binaries have
 * one, so only the files that exist are listed as attempts.
 */
export function tryGsym(search: Search, scope: SearchScope): void {
  const { request: { path }, host, options } = scope;
  // Without the binary there is nothing to turn file offsets into addresses.
  if (!search.runtime || search.dwarf || search.lines) return;
  const candidates: Candidate[] = [
    ...path.startsWith("<") ? [] : [{ rule: "gsym", host, path: `${path}.gsym` } as const],
    ...(options.debugDirs ?? []).map((folder) => scope.given("gsym", `${folder}/${baseName(path)}.gsym`)),
    // A pack lists the paths of its files as patterns.
    ...(options.patterns?.debug ?? []).filter((each) => each.endsWith(".gsym"))
      .map((each): Candidate => ({ rule: "gsym", host, path: each })),
  ];
  for (const candidate of candidates) {
    if (search.gsym) return;
    const shown = candidate.host.display(candidate.path);
    const verdict = verdictOf(() => {
      const gsym = new GsymFile(candidate.host.open(candidate.path));
      const [expected, actual] = [search.buildId, gsym.buildId];
      if (expected && !(actual && isSameBuildId(actual, expected))) {
        return { outcome: "wrong-build-id", expected, actual };
      }
      const isVerified = expected !== undefined && search.isIdentityKnown;
      return accept(search, gsym, { rule: "gsym", path: shown, candidate, isVerified });
    });
    if (verdict.outcome !== "missing") search.attempts.push({ rule: "gsym", path: shown, ...verdict });
  }
}

function accept(search: Search, gsym: GsymFile, found: Found): Verdict {
  search.gsym = gsym;
  search.lines = found;
  if (!search.symbols || search.symbols.rule === "gnu-debugdata") search.symbols = found;
  return { outcome: "found" };
}
