// From an address to a name and back, whatever format the names came in. A reader of ELF symbols, kallsyms or
// a JIT map fills a `SymbolList`, and `SymbolIndex` sorts that list and answers lookups.
export type { SymbolRange } from "./symbol_index.ts";
