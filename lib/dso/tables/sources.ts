// Where a binary's names come from. To add a format, add a function to one of the two lists.
import { addWarning, tolerate } from "../../bytes/error.ts";
import { GoLines } from "../../go/lines.ts";
import { GsymLines } from "../../gsym/lines.ts";
import type { OpenIndex } from "../../index/file.ts";
import { StoredLines } from "../../index/stored_lines.ts";
import { StoredSymbols } from "../../index/stored_symbols.ts";
import { ListedLines } from "../../symbol/listed_lines.ts";
import type { LineLookup, SymbolLookup } from "../../symbol/lookup.ts";
import { SymbolIndex } from "../../symbol/symbol_index.ts";
import { SymbolList } from "../../symbol/symbol_list.ts";
import { symbolsFingerprint } from "../search/index_origin.ts";
import type { SearchScope } from "../search/scope.ts";
import type { Search } from "../search/search.ts";
import type { DwarfLines } from "./dwarf_lines.ts";
import { gatherSymbols } from "./elf_symbols.ts";
import type { Neighbourhood } from "./neighbourhood.ts";

const LARGE_TABLE_BYTES = 1 << 17;

/** What a source of names may read. */
export interface SourceInput {
  /** What was asked for, and with which options. */
  readonly scope: SearchScope;
  /** The files that were found. A source reports damage in `search.warnings`. */
  readonly search: Search;
  /** The binary's DWARF, which is opened on first use. */
  readonly dwarf: DwarfLines | undefined;
}

type SymbolSource = (input: SourceInput) => SymbolLookup | undefined;
type LineSource = (input: SourceInput) => LineLookup | undefined;

// Sources are asked in order. One returns undefined if the binary lacks its format, and the next is asked.
const SYMBOL_SOURCES: readonly SymbolSource[] = [listSymbols, elfSymbols];
const LINE_SOURCES: readonly LineSource[] = [({ dwarf }) => dwarf, goLines, gsymLines, listedLines];

/** The binary's symbols, from its index if that holds the same ones. The lookup is empty when no source has any. */
export function openSymbols(input: SourceInput): SymbolLookup {
  const { search, scope } = input;
  const index = search.index?.open;
  if (index && search.symbols?.rule === search.index?.rule && !search.symbols?.elf?.section(".symtab")) {
    return indexOf(storedList(index, search.warnings), scope);
  }
  const original = () =>
    firstOf(SYMBOL_SOURCES, (source) => source(input)) ?? new SymbolIndex(new SymbolList());
  return index?.file.origin.symbols && index.file.origin.symbols === symbolsFingerprint(search)
    ? new StoredSymbols(index, scope.options.demangle !== false, original)
    : original();
}

/** The symbols of an index that has no symbol table behind it, as that of a stripped Go program. */
function storedList(index: OpenIndex, warnings: string[]): SymbolList {
  const stored = new StoredSymbols(
    index,
    false,
    () => index.file.fail("damaged, and no other file has its symbols"),
  );
  const symbols = tolerate(
    warnings,
    () => Array.from({ length: stored.count }, (_, extent) => stored.symbol(extent)),
  );
  return new SymbolList().addNamed(symbols ?? []);
}

/** The symbols of a neighbourhood, if they come from a large .symtab that has no index. */
export function nearbySymbols({ scope, search }: SourceInput, near: Neighbourhood): SymbolLookup | undefined {
  const { runtime, symbols, index, warnings } = search;
  if (index || (symbols?.elf?.section(".symtab")?.size ?? 0) < LARGE_TABLE_BYTES) return undefined;
  return indexOf(gatherSymbols(runtime?.elf, [symbols!.elf!], warnings, near), scope);
}

/** The binary's source lines, or undefined when no source has any. */
export function openLines(input: SourceInput): LineLookup | undefined {
  const original = () => firstOf(LINE_SOURCES, (source) => source(input));
  const { index, warnings } = input.search;
  if (!index?.open.file.origin.dwarf) return original();
  for (const warning of index.open.file.origin.warnings) addWarning(warnings, warning);
  return new StoredLines(index.open, original);
}

function firstOf<Source, Lookup>(
  sources: readonly Source[],
  open: (source: Source) => Lookup | undefined,
): Lookup | undefined {
  return sources.values().map(open).find((lookup) => lookup !== undefined);
}

/** kallsyms, a JIT map, or the symbols that came with the request. */
function listSymbols({ scope, search }: SourceInput): SymbolLookup | undefined {
  return search.list && indexOf(search.list, scope);
}

function elfSymbols({ scope, search }: SourceInput): SymbolLookup | undefined {
  const { runtime, symbols, warnings } = search;
  if (!runtime?.elf && !symbols?.elf && !search.gsym) return undefined;
  const list = gatherSymbols(runtime?.elf, symbols?.elf ? [symbols.elf] : [], warnings);
  // Go's table and GSYM list only functions. The stripped binary adds its exports and PLT stubs.
  const table = symbols?.rule === "gopclntab"
    ? search.go
    : symbols?.rule === "gsym"
    ? search.gsym
    : undefined;
  tolerate(warnings, () => table?.addSymbols(list));
  return indexOf(list, scope);
}

/** The lines of a recorded BPF function, which come with the request. */
function listedLines({ scope: { request } }: SourceInput): LineLookup | undefined {
  return request.lines?.length ? new ListedLines(request.lines) : undefined;
}

function goLines({ search }: SourceInput): LineLookup | undefined {
  return search.go && new GoLines(search.go);
}

function gsymLines({ search }: SourceInput): LineLookup | undefined {
  return search.gsym && new GsymLines(search.gsym, search.warnings);
}

function indexOf(list: SymbolList, { options, request }: SearchScope): SymbolLookup {
  return new SymbolIndex(list, { demangle: options.demangle, laterWins: request.kind === "jit" });
}
