import { addWarning, type ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { Elf } from "../../elf/elf.ts";
import { baseName, hostAt } from "../../host/host.ts";
import { checkOnlyOurs, indexCache } from "../../host/index_cache.ts";
import { IndexFile, OpenIndex, startsLikeIndex } from "../../index/file.ts";
import { CompanionSearch } from "./companions.ts";
import { dwarfFingerprint, indexIdOf, layoutFingerprint } from "./index_origin.ts";
import { buildIdFields, type Candidate, type SearchScope } from "./scope.ts";
import { type Found, hasSymtab, isSameBuildId, type Search, type Verdict, verdictOf } from "./search.ts";

/** An index that lies directly in a debug folder. `id` is undefined if it cannot be read. */
interface LooseIndex {
  readonly candidate: Candidate;
  readonly id: string | undefined;
}

/** Each list of debug folders is read once, however many binaries are searched for in it. */
const looseIndexes = new WeakMap<readonly string[], LooseIndex[]>();

/**
 * Looks for an index, once the other debug files have been looked for, and says whether one is used. Most
 * binaries have none, so only the indexes that exist are listed as attempts.
 */
export function searchIndex(search: Search, scope: SearchScope): boolean {
  const { index, prefersDwarf } = scope.options;
  if (index === false || search.list || (prefersDwarf && search.dwarf)) return false;
  const { request, host } = scope;
  const id = unlessUnreachable(() =>
    indexIdOf(search) ?? (request.isIndex ? new IndexFile(host.open(request.path)).origin.id : undefined)
  );
  if (!id) return false;
  if (search.index) return true;
  for (const candidate of withLinesFirst(candidates(scope, id))) {
    const path = candidate.host.display(candidate.path);
    if (search.attempts.some((attempt) => attempt.path === path && attempt.rule === candidate.rule)) continue;
    const verdict = verdictOf(() => judge(search, scope, candidate, id));
    if (verdict.outcome === "missing") continue;
    search.attempts.push({ rule: candidate.rule, path, ...verdict });
    if (verdict.outcome === "unreadable" || verdict.outcome === "denied") warn(search, verdict.detail!);
    if (search.index) return true;
  }
  return false;
}

/** Where a debug package would install an index, and where a pack has it. */
export function systemIndexPath(id: string): string {
  return `/usr/lib/debug/.build-id/${id.slice(0, 2)}/${id.slice(2)}.index`;
}

function warn(search: Search, cause: string): void {
  addWarning(search.warnings, `${cause}; the index is not used`);
}

function* candidates(scope: SearchScope, id: string): Generator<Candidate> {
  const { buildId: ids, buildIdPath } = buildIdFields(id) as Record<string, string[]>;
  if (scope.request.isIndex) yield { rule: "index", host: scope.host, path: scope.request.path };
  const cache = indexCache();
  for (const each of cache ? ids : []) {
    yield { rule: "index-cache", host: hostAt(), path: `${cache}/${each}.index` };
  }
  for (const each of ids) yield { rule: "index", host: scope.host, path: systemIndexPath(each) };
  const { debugDirs = [] } = scope.options;
  if (debugDirs.length === 0) return;
  for (const directory of debugDirs) {
    for (const name of [...ids, ...buildIdPath.map((path) => `.build-id/${path}`)]) {
      yield scope.given("index", `${directory}/${name}.index`);
    }
  }
  if (!looseIndexes.has(debugDirs)) {
    looseIndexes.set(
      debugDirs,
      debugDirs.flatMap((each) => indexesIn(scope, each)),
    );
  }
  for (const { candidate, id: own } of looseIndexes.get(debugDirs)!) {
    const isNamedForIt = baseName(candidate.path).startsWith(`${baseName(scope.request.path)}.`);
    if (own === undefined || isNamedForIt || isSameBuildId(own, id)) yield candidate;
  }
}

/** An index that was made without the DWARF must not hide a better one that comes later in the search. */
function* withLinesFirst(candidates: Iterable<Candidate>): Generator<Candidate> {
  const withoutLines = [];
  for (const candidate of candidates) {
    const origin = unlessUnreachable(() => new IndexFile(candidate.host.open(candidate.path)).origin);
    if (origin && !origin.dwarf) withoutLines.push(candidate);
    else yield candidate;
  }
  yield* withoutLines;
}

/** An index may have any name, so the start of each file is read. */
function indexesIn(scope: SearchScope, directory: string): LooseIndex[] {
  const { host, path: folder } = scope.given("index", directory);
  const names = (unlessUnreachable(() => host.list(folder)) ?? []).map(({ name }) => name).sort();
  return names.slice(0, LIMITS.indexFolderFiles).flatMap((name) => {
    const path = `${folder}/${name}`;
    const source = name.endsWith(".partial") ? undefined : unlessUnreachable(() => host.open(path));
    if (!source || !unlessUnreachable(() => startsLikeIndex(source))) return [];
    const id = unlessUnreachable(() => new IndexFile(source).origin.id);
    return [{ candidate: { rule: "index", host, path }, id }];
  });
}

function judge(search: Search, scope: SearchScope, candidate: Candidate, id: string): Verdict {
  const source = candidate.host.open(candidate.path);
  if (candidate.rule === "index-cache") checkOnlyOurs(candidate.path);
  const file = new IndexFile(source);
  if (!isSameBuildId(file.origin.id, id)) {
    return { outcome: "wrong-build-id", expected: id, actual: file.origin.id };
  }
  const layout = layoutFingerprint(search);
  if (layout && layout !== file.origin.layout) {
    return { outcome: "wrong-layout", expected: layout, actual: file.origin.layout };
  }
  const outdated = whyOutdated(search, scope, file);
  if (outdated) return { outcome: "changed", detail: `${outdated}: run objscope index again` };
  const found = { rule: candidate.rule, path: file.path, candidate, isVerified: search.isIdentityKnown };
  // When the debug file is not at hand, the index's copy of its symbol table takes its place.
  if (!search.symbols || (!search.dwarf && (file.origin.dwarf || search.symbols.rule === "gnu-debugdata"))) {
    const elf = new Elf(file.part("elf"));
    // The index of a stripped Go program has symbols, but no table to copy.
    if (hasSymtab(elf) || (!search.symbols && file.origin.symbols)) search.symbols = { ...found, elf };
  }
  search.index = { ...found, source, open: new OpenIndex(file, (error) => passOver(search, file, error)) };
  return { outcome: "found" };
}

/** Says why the debug files at hand may give better answers than the index. */
function whyOutdated(search: Search, scope: SearchScope, { origin }: IndexFile): string | undefined {
  if (!search.dwarf?.elf) return undefined;
  if (origin.dwarf !== dwarfFingerprint(search)) {
    return `it was not made from the DWARF of ${search.dwarf.path}`;
  }
  if (origin.missing.length === 0) return undefined;
  const companions = new CompanionSearch(scope, search, search.dwarf as Found & { elf: Elf });
  return origin.missing.some((companion) => companions.exists(companion))
    ? "it was made while a part of the DWARF was missing"
    : undefined;
}

/** Records damage that a lookup met after the index was accepted. */
function passOver(search: Search, { path }: IndexFile, { message }: ObjscopeError): void {
  const position = search.attempts.findIndex((each) => each.path === path && each.outcome === "found");
  search.attempts[position] = { ...search.attempts[position], outcome: "unreadable", detail: message };
  warn(search, message);
}
