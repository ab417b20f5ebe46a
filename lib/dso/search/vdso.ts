import { unlessUnreachable } from "../../bytes/error.ts";
import { memorySource } from "../../bytes/source.ts";
import { Elf } from "../../elf/elf.ts";
import { readOwnVdso } from "../../host/local_system.ts";
import { patternsFor } from "./patterns.ts";
import { Search, type Verdict } from "./search.ts";
import { buildIdFields, type SearchScope } from "./scope.ts";

/** Finds the vdso's symbols. The first file with a .symtab wins; the mapped image has only its exports. */
export function searchVdso(scope: SearchScope): Search {
  const { request, options } = scope;
  const mapped = unlessUnreachable(() => {
    // Our own mapping is the 64-bit one.
    const own = !request.source && scope.isThisKernel && request.path === "[vdso]"
      ? readOwnVdso()
      : undefined;
    const source = request.source ?? (own && memorySource(own, "[vdso]"));
    return source && new Elf(source, true);
  });
  const isAssumed = !request.source && options.vdso !== undefined;
  const search = new Search(request.buildId ?? (isAssumed ? undefined : mapped?.buildId ?? undefined));
  if (options.vdso) search.tryFile(scope.given("vdso", options.vdso));
  const fields = buildIdFields(search.buildId);
  for (const pattern of patternsFor("vdso", options.patterns)) {
    // If no build id was given, the first file found supplies it, and later files must match.
    for (const candidate of scope.candidates(pattern, fields)) {
      if (!search.symbols) search.tryFile(candidate, (elf) => wrongWidth(elf, request.path));
    }
  }
  if (mapped && !search.runtime) {
    search.attempt("vdso", mapped.path, () => {
      const { isVerified, refusal } = search.check(mapped);
      search.isMismatch = refusal !== undefined;
      return refusal ?? search.accept({ rule: "vdso", path: mapped.path, elf: mapped, isVerified });
    });
  }
  // Distributions install the vdso stripped, and its exports are then all the symbols there are.
  const used = search.attempts.findIndex(({ path }) => !search.symbols && path === search.runtime?.path);
  if (used >= 0) {
    search.attempts[used] = { ...search.attempts[used], outcome: "found", detail: "exported symbols only" };
  }
  return search;
}

/** A 64-bit kernel installs its vdso for 32-bit processes beside the one for 64-bit ones. */
function wrongWidth({ header: { bits } }: Elf, name: string): Verdict | undefined {
  return name === "[vdso32]" && bits !== 32
    ? { outcome: "wrong-layout", expected: "32 bits", actual: `${bits} bits` }
    : undefined;
}
