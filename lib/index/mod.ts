// The index file: a binary's symbols, source lines and inlined calls, already sorted and decoded, so that a
// lookup reads a few pages in place of the DWARF. `IndexFile` reads and checks the pages. `StoredSymbols` and
// `StoredLines` answer lookups from them, and `write/` makes the bytes. docs/index.md describes the format.
export {};
