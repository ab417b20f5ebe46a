import { Cursor } from "../../bytes/cursor.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { stringAt } from "../../bytes/text.ts";
import { Elf } from "../../elf/elf.ts";
import { elfSource } from "../../elf/internals.ts";
import { buildIdAmong, parseNotes, type RawNote } from "../../elf/notes.ts";
import { offsetOfAddress } from "../../elf/segments.ts";
import { directoryName, type Host } from "../../host/host.ts";
import { isRestricted, parseKallsyms } from "../../symbol/text_tables.ts";
import { searchIndex } from "./indexes.ts";
import { type DsoType, PATTERNS, patternsFor } from "./patterns.ts";
import { hasSymtab, isSameBuildId, Search, type Verdict } from "./search.ts";
import { buildIdFields, type Candidate, type SearchScope } from "./scope.ts";

/** The build id in a file of bare notes, such as /sys/kernel/notes or a module's. */
export function buildIdInNotes(host: Host, path: string): string | undefined {
  return unlessUnreachable(() => {
    const bytes = host.readFile(path);
    const notes: RawNote[] = [];
    // The first field is a short name's length, so its first byte is zero only if big-endian.
    parseNotes(new Cursor(bytes, bytes[0] ? "little" : "big"), 4, null, notes);
    return buildIdAmong(notes) ?? undefined;
  });
}

/**
 * Finds a kernel's symbols: a vmlinux if there is one, else kallsyms. If the user named a file, no other is
 * tried.
 */
export function searchKernel(scope: SearchScope): Search {
  const { request, options, host } = scope;
  const isRunning = scope.isThisKernel || !host.isLocal;
  const runningId = isRunning ? buildIdInNotes(host, "/sys/kernel/notes") : undefined;
  const search = new Search(request.buildId ?? (options.vmlinux || options.kallsyms ? undefined : runningId));
  const own = (rule: DsoType): DsoType =>
    request.guest && /^(vmlinux|kallsyms)$/.test(rule) ? `guest-${rule}` as DsoType : rule;
  if (options.vmlinux || options.kallsyms) {
    if (options.vmlinux && search.tryFile(scope.given(own("vmlinux"), options.vmlinux), lacksSymtab)) {
      return search;
    }
    if (options.kallsyms) tryKallsyms(search, scope.given(own("kallsyms"), options.kallsyms), false);
    return search;
  }
  const fields = buildIdFields(search.buildId);
  const loose = [
    ...scope.looseCandidates({ base: ["vmlinux", ...scope.release ? [`vmlinux-${scope.release}`] : []] }),
  ];
  const listed = patternsFor("vmlinux", options.patterns).flatMap((
    pattern,
  ) => [...scope.candidates(pattern, fields)]);
  for (const candidate of [...loose.map((each) => ({ ...each, rule: "vmlinux" as const })), ...listed]) {
    const release = search.buildId || candidate.path.includes(scope.release ?? "")
      ? undefined
      : scope.release;
    const objection = (elf: Elf) => lacksSymtab(elf) ?? (release ? wrongRelease(elf, release) : undefined);
    if (search.tryFile({ ...candidate, rule: own(candidate.rule) }, objection)) return search;
  }
  if (searchIndex(search, scope) && search.symbols) return search;
  const live = { rule: own("kallsyms"), host, path: "/proc/kallsyms" };
  if (isRunning && runningId && search.buildId && !isSameBuildId(runningId, search.buildId)) {
    const refusal = { outcome: "wrong-build-id", expected: search.buildId, actual: runningId } as const;
    search.attempt(live.rule, host.display(live.path), () => refusal);
  } else if (
    isRunning && tryKallsyms(search, live, runningId !== undefined || (host.isLocal && !request.buildId))
  ) {
    return search;
  }
  const cached = PATTERNS.kallsyms.flatMap((pattern) => [...scope.candidates(pattern, fields)]);
  [...cachedKcores(scope, search.buildId), ...cached].some((each) =>
    tryKallsyms(search, { ...each, rule: live.rule }, true)
  );
  return search;
}

/** perf keeps each copy of kcore, with its kallsyms, in a folder named for the time. */
function cachedKcores(scope: SearchScope, buildId: string | undefined): Candidate[] {
  return scope.caches().flatMap(([host, cache]) => {
    const directory = `${cache}/[kernel.kcore]/${buildId}`;
    const copies = buildId ? unlessUnreachable(() => host.list(directory)) ?? [] : [];
    return copies.map(({ name }) => name).sort().reverse()
      .map((name): Candidate => ({ rule: "kallsyms", host, path: `${directory}/${name}/kallsyms` }));
  });
}

function tryKallsyms(search: Search, candidate: Candidate, isVerified: boolean): boolean {
  const { rule, host } = candidate;
  const path = host.display(candidate.path);
  return search.attempt(rule, path, () => {
    const warnings: string[] = [];
    const list = parseKallsyms(host.readFile(candidate.path), path, warnings);
    if (list.count === 0) {
      return { outcome: "unreadable", detail: `${path}: not a kallsyms or System.map file` };
    }
    if (isRestricted(list)) {
      return { outcome: "restricted", detail: "every address is zero (kernel.kptr_restrict)" };
    }
    const kcore = unlessUnreachable(() => new Elf(host.open(`${directoryName(candidate.path)}/kcore`)));
    search.memory = kcore?.header.type === "CORE" ? kcore : undefined;
    search.symbols = {
      rule: search.memory ? rule.replace("kallsyms", "kcore") as DsoType : rule,
      path,
      candidate,
      isVerified,
    };
    search.list = list;
    search.warnings.push(...warnings);
    return { outcome: "found" };
  });
}

function lacksSymtab(elf: Elf): Verdict | undefined {
  return hasSymtab(elf) ? undefined : { outcome: "no-debug-info", detail: "it has no .symtab" };
}

/** Without a build id to compare, the release in a vmlinux's version banner is compared instead. */
function wrongRelease(elf: Elf, expected: string): Verdict | undefined {
  const banner = elf.symbols().find(({ name }) => name === "linux_banner");
  const offset = banner && offsetOfAddress(elf.segments(), banner.address);
  if (offset === undefined) return undefined;
  const actual = /^Linux version (\S+)/.exec(stringAt(elfSource(elf).read(Number(offset), banner!.size), 0))
    ?.[1];
  return actual && actual !== expected ? { outcome: "wrong-release", expected, actual } : undefined;
}
