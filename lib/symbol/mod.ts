// From an address to a name and back, whatever format the names came in. A reader of ELF symbols, kallsyms or
// a JIT map fills a `SymbolList`, and `SymbolIndex` sorts that list and answers lookups.
// `lookup.ts` has the two interfaces that the rest of the library sees: `SymbolLookup` and `LineLookup`.
export type { SymbolRange } from "./symbol_index.ts";
