import { imageOfCode } from "../../elf/code_image.ts";
import { SymbolList } from "../../symbol/symbol_list.ts";
import { parseJitMap } from "../../symbol/text_tables.ts";
import { searchBinary } from "./binary.ts";
import { searchNamedGsym } from "./gsym.ts";
import { searchIndex } from "./indexes.ts";
import { searchKernel } from "./kernel.ts";
import { searchModule } from "./modules.ts";
import type { DsoType } from "./patterns.ts";
import type { DsoKind } from "./request.ts";
import { Search } from "./search.ts";
import type { SearchScope } from "./scope.ts";
import { searchVdso } from "./vdso.ts";

const SEARCHES: Record<DsoKind, (scope: SearchScope) => Search> = {
  "user": (scope) => scope.request.isGsym ? searchNamedGsym(scope) : searchBinary(scope, "system-path-dso"),
  "kernel": (scope) =>
    scope.request.source
      ? searchBinary(scope, scope.request.guest ? "guest-vmlinux" : "vmlinux")
      : searchKernel(scope),
  "module": searchModule,
  "vdso": searchVdso,
  "jit": (scope) => scope.request.symbols ? givenSymbols(scope, "java-jit") : searchJitMap(scope),
  "bpf-program": (scope) => givenSymbols(scope, "bpf-prog-info"),
  "bpf-image": (scope) => givenSymbols(scope, "bpf-image"),
  "ool": (scope) => givenSymbols(scope, "ool"),
};

export function runSearch(scope: SearchScope): Search {
  const search = SEARCHES[scope.request.kind](scope);
  searchIndex(search, scope);
  return search;
}

/** BPF programs and jitdump code have no file to find: their symbols come with the request. */
function givenSymbols(scope: SearchScope, rule: DsoType): Search {
  const { request } = scope;
  const search = new Search(undefined);
  search.symbols = { rule, path: request.path, isVerified: true };
  search.list = new SymbolList().addNamed(request.symbols ?? []);
  if (request.lines?.length) search.lines = search.symbols;
  if (request.code) {
    const code = { address: request.symbols![0].address, bytes: request.code };
    search.memory = imageOfCode(request.path, code, scope.architecture(true));
  }
  return search;
}

/** A perf map has no identity: one left by an earlier process with the same id looks the same. */
function searchJitMap({ request, host }: SearchScope): Search {
  const search = new Search(undefined);
  const { source } = request;
  const path = source?.name ?? host.display(request.path);
  search.attempt("java-jit", path, () => {
    // The runtime may be appending to the file, so it is read in one go.
    const bytes = source ? source.read(0, source.size) : host.readFile(request.path);
    if (request.staleBecause) {
      search.isMismatch = true;
      return { outcome: "changed", detail: request.staleBecause };
    }
    search.list = parseJitMap(bytes, path, search.warnings);
    search.symbols = { rule: "java-jit", path, isVerified: false };
    return { outcome: "found" };
  });
  return search;
}
