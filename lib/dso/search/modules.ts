import { unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { baseName, type Host } from "../../host/host.ts";
import { searchBinary, searchDebugFiles } from "./binary.ts";
import { patternsFor } from "./patterns.ts";
import { Search } from "./search.ts";
import type { Candidate, SearchScope } from "./scope.ts";

const MODULE_SUFFIX = /\.ko(\.(gz|xz|zst|debug))?$/;

/** `[a_b]`, `a-b.ko.xz` and `a_b.ko` are one module. */
export function moduleName(path: string): string {
  return baseName(path).replace(/^\[(.*)\]$/, "$1").replace(MODULE_SUFFIX, "").replaceAll("-", "_");
}

/** Finds a kernel module, at its path or else by name, and then its debug file. */
export function searchModule(scope: SearchScope): Search {
  const { request } = scope;
  const ownRule = request.guest ? "guest-kmodule" : "system-path-kmodule";
  const search = request.path.startsWith("[") ? new Search(request.buildId) : searchBinary(scope, ownRule);
  if (request.isNamed) return search;
  const name = moduleName(request.path);
  for (const [listedRule, pattern] of patternsFor("module", scope.options.patterns)) {
    const rule = listedRule === "system-path-kmodule" ? ownRule : listedRule;
    for (const place of scope.candidates([rule, pattern], { base: name })) {
      const isWanted = !search.hasDebugInfo && !(search.runtime && rule === ownRule);
      if (isWanted) tryPlace(search, place, name);
    }
  }
  searchDebugFiles(search, scope, search.runtime?.candidate?.path ?? request.path);
  return search;
}

/** A place is a module's file, or a folder to walk. */
function tryPlace(search: Search, place: Candidate, name: string): void {
  const { rule, host, path } = place;
  const paths = MODULE_SUFFIX.test(path) ? [path] : modulesUnder(host, path).get(name);
  if (paths) paths.some((each) => search.tryFile({ ...place, path: each }));
  else search.attempt(rule, host.display(`${path}/**/${name}.ko`), () => ({ outcome: "missing" }));
}

/** A kernel has thousands of modules, so each tree is walked once for as long as its host lives. */
const walked = new WeakMap<Host, Map<string, Map<string, string[]>>>();

function modulesUnder(host: Host, top: string): Map<string, string[]> {
  if (!walked.has(host)) walked.set(host, new Map());
  const trees = walked.get(host)!;
  if (!trees.has(top)) {
    // depmod prefers updates/ too.
    const paths = [...walk(host, top, 0)].sort((a, b) => +b.includes("/updates/") - +a.includes("/updates/"));
    trees.set(top, Map.groupBy(paths, moduleName));
  }
  return trees.get(top)!;
}

function* walk(host: Host, directory: string, depth: number): Generator<string> {
  for (const { name, isDirectory } of unlessUnreachable(() => host.list(directory)) ?? []) {
    const isBuildTree = depth === 0 && (name === "source" || name === "build");
    if (isDirectory && !isBuildTree && depth < LIMITS.depth) {
      yield* walk(host, `${directory}/${name}`, depth + 1);
    } else if (MODULE_SUFFIX.test(name)) yield `${directory}/${name}`;
  }
}
