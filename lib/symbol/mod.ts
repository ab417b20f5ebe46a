// From an address to a name and back, whatever format the names came in. A reader of ELF symbols, kallsyms or
// a JIT map fills a `SymbolList`, and `SymbolIndex` sorts that list and answers lookups.
// `lookup.ts` has the two interfaces that the rest of the library sees: `SymbolLookup` and `LineLookup`.
// A reader of source lines, such as DWARF's, answers with a `FrameTable` over a `StringPool`.
// `typed_name.ts` and `symbol_names.ts` match the names of types, variables and functions as people type them.
export { nearSymbolNames, type SymbolSearchOptions } from "./symbol_names.ts";
export type { SymbolRange } from "./symbol_index.ts";
