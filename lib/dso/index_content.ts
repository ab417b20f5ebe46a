import { ObjscopeError } from "../bytes/error.ts";
import { lineRuns } from "../dwarf/lines/runs.ts";
import { symbolFileOf } from "../elf/symbol_file.ts";
import { GoLines } from "../go/lines.ts";
import { indexBytes } from "../index/write/file.ts";
import { lineParts } from "../index/write/lines.ts";
import { symbolParts } from "../index/write/symbols.ts";
import { SymbolIndex } from "../symbol/symbol_index.ts";
import { DsoFiles } from "./dso_files.ts";
import { dwarfFingerprint, indexIdOf, layoutFingerprint, symbolsFingerprint } from "./search/index_origin.ts";
import { SearchScope } from "./search/scope.ts";

/** In place of the DWARF's fingerprint. It equals none, so DWARF that arrives later outdates the index. */
const GO_LINES = ".gopclntab";

/** A binary's index, before it is written. */
export interface IndexContent {
  readonly id: string;
  readonly bytes: Uint8Array;
  readonly symbols: number;
  readonly hasLines: boolean;
  readonly warnings: readonly string[];
}

/** Reads all of a binary's symbols and DWARF. The search is run afresh, so that no earlier index takes part. */
export function indexContent({ request, options, host, downloads }: SearchScope): IndexContent {
  const files = new DsoFiles(new SearchScope(request, { ...options, index: false }, host, downloads));
  const { search, path, named, diagnosis } = files;
  const refuse = (cause: string) => new ObjscopeError("not-found", `cannot be indexed: ${cause}`, { path });
  if (request.isIndex) throw refuse("it is an index already, which can simply be copied");
  if (search.list) throw refuse("its symbols come from no ELF file");
  if (!search.symbols?.elf && !search.dwarf) throw refuse(diagnosis?.explanation ?? "it has no symbol table");
  const id = indexIdOf(search);
  if (!id) throw refuse("it has no build id to tie an index to; link it with -Wl,--build-id");
  const { symbols, dwarf } = files;
  const stored = search.symbols?.elf && symbols instanceof SymbolIndex ? symbols : undefined;
  const runs = dwarf ? lineRuns(dwarf.dwarf) : search.go && new GoLines(search.go).runs();
  const parts = {
    ...runs && lineParts(runs),
    ...stored && symbolParts(stored),
    elf: symbolFileOf(named!.elf!),
  };
  const origin = {
    id,
    path,
    layout: layoutFingerprint(search),
    symbols: stored ? symbolsFingerprint(search) : "",
    dwarf: dwarf ? dwarfFingerprint(search) : runs ? GO_LINES : "",
    missing: dwarf?.companions.missing ?? [],
    warnings: search.warnings,
  };
  return {
    id,
    bytes: indexBytes(origin, parts),
    symbols: stored?.count ?? 0,
    hasLines: runs !== undefined,
    warnings: search.warnings,
  };
}
