import { uncompressed } from "../../bytes/compress/compressed_file.ts";
import { type ByteSource, memorySource } from "../../bytes/source.ts";
import { Elf } from "../../elf/elf.ts";
import { contentIdOf, keptContentPath } from "../../host/content_id.ts";
import { tryGoTable } from "./go.ts";
import { tryGsym } from "./gsym.ts";
import { type DsoType, type Fields, patternsFor } from "./patterns.ts";
import { type Attempt, compressedRule, type Found, Search, verdictOf } from "./search.ts";
import { buildIdFields, type Candidate, pathFields, type SearchScope } from "./scope.ts";

/** Finds a program's, library's or module's own file and its debug files. */
export function searchBinary(scope: SearchScope, rule: DsoType): Search {
  const { request, host } = scope;
  const search = new Search(request.buildId);
  let own = openBinary(search, scope, { rule, host, path: request.path });
  for (const copy of keptCopies(scope)) {
    if (search.runtime) break;
    const wasRefused = search.isMismatch;
    search.attempts.push(own);
    own = openBinary(search, scope, copy);
    search.isMismatch ||= wasRefused && !search.runtime;
  }
  searchDebugFiles(search, scope, request.path, own);
  tryGoTable(search);
  tryGsym(search, scope);
  return search;
}

/** The copies that `objscope record` made of a binary without a build id: in a pack, then in the caches. */
function keptCopies(scope: SearchScope): Candidate[] {
  const { request: { contentId }, options, host } = scope;
  if (!contentId) return [];
  const packed = options.patterns?.debug?.filter((path) => path.endsWith(keptContentPath("", contentId))) ??
    [];
  return [
    ...packed.map((path) => ({ host, path })),
    ...scope.caches().map(([host, cache]) => ({ host, path: keptContentPath(cache, contentId) })),
  ].map((place) => ({ ...place, rule: "build-id-cache" }));
}

/** Opens the binary itself, whose identity its debug files must match. The caller records this attempt. */
function openBinary(search: Search, { request }: SearchScope, candidate: Candidate): Attempt {
  const { rule, host } = candidate;
  const path = request.source?.name ?? host.display(candidate.path);
  const judge = () => {
    const source = request.source ?? host.open(candidate.path);
    if (request.staleBecause && !request.source && !request.buildId) {
      return { outcome: "changed", detail: request.staleBecause } as const;
    }
    if (request.contentId && contentIdOf(source) !== request.contentId) {
      return { outcome: "changed", detail: "its content is not the one that was recorded" } as const;
    }
    const content = uncompressed(source);
    const elf = new Elf(content, request.kind === "vdso");
    const { isVerified, refusal } = search.check(elf);
    if (refusal) return refusal;
    search.isIdentityKnown ||= request.source !== undefined || request.contentId !== undefined;
    search.crc = elf.debugLink?.crc;
    const found = { rule: content === source ? rule : compressedRule(rule), path, elf, candidate };
    return search.accept({ ...found, isVerified: isVerified || search.isIdentityKnown });
  };
  const verdict = request.isNamed ? judge() : verdictOf(judge);
  search.isMismatch = verdict.outcome === "wrong-build-id" || verdict.outcome === "changed";
  return { rule, path, ...verdict };
}

/** Goes through the debug-file patterns until symbols, DWARF and the code itself are all at hand. */
export function searchDebugFiles(search: Search, scope: SearchScope, path: string, own?: Attempt): void {
  const isComplete = () => search.hasDebugInfo && search.runtime !== undefined;
  const binary = search.runtime ?? search.symbols;
  const link = binary?.elf?.debugLink?.name;
  // If the binary is gone or changed and there is no build id or CRC to check, a debug file beside it cannot
  // be trusted either.
  const hasPath = !/^[[<]/.test(path) && (search.buildId !== undefined || !search.isMismatch);
  const variants = hasPath ? pathFields(scope.host, path) : [];
  const fields = [...variants, {}].map((each): Fields => ({
    ...each,
    link,
    ...buildIdFields(search.buildId),
  }));
  if (own) search.exclude(own.path);
  for (const variant of variants) if (binary) search.exclude(scope.host.display(variant.path as string));
  const tryAll = (candidates: Iterable<Candidate>) => {
    for (const candidate of candidates) if (!isComplete()) search.tryFile(candidate);
  };
  tryAll(fields.flatMap((each) => [...scope.looseCandidates(each)]));
  let unlisted = own;
  for (const pattern of patternsFor("debug", scope.options.patterns)) {
    if (isComplete()) break;
    if (pattern[0] === "gnu-debugdata") tryEmbeddedSymbols(search);
    else if (pattern[0] === "system-path-dso" && unlisted) {
      search.attempts.push(unlisted);
      unlisted = undefined;
    } else if (pattern[1]) tryAll(fields.flatMap((each) => [...scope.candidates(pattern, each)]));
  }
  // A stripped binary is not listed as an attempt if its debug file was found first.
  if (unlisted && unlisted.outcome !== "no-debug-info") search.attempts.push(unlisted);
}

/** MiniDebugInfo: an xz-compressed ELF file, inside the binary, with the symbols that .dynsym lacks. */
function tryEmbeddedSymbols(search: Search): void {
  const outer: Found | undefined = search.runtime;
  if (search.symbols || !outer?.elf?.section(".gnu_debugdata")) return;
  const path = `${outer.path}(.gnu_debugdata)`;
  search.attempt("gnu-debugdata", path, () => {
    const inner: ByteSource = uncompressed(memorySource(outer.elf!.sectionData(".gnu_debugdata"), path));
    return search.accept({ rule: "gnu-debugdata", path, elf: new Elf(inner), isVerified: outer.isVerified });
  });
}
