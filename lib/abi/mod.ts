// What a library offers and needs, and whether a new build breaks programs that were linked with an old one.
// `readAbi` lists the exports and needs. `diffAbi` pairs the exports of two builds (`symbol_changes.ts`), and then
// follows each pair's types from DWARF to every layout, enum and virtual table they reach (`type_changes.ts`).
export { diffAbi } from "./diff.ts";
export { needsNewerThan } from "./needs.ts";
export { readAbi } from "./read.ts";
export type { Abi, AbiChange, AbiChangeKind, AbiDiff, AbiDiffOptions, AbiExport } from "./records.ts";
