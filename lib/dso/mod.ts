// One binary and everything known about it. `openDso()` starts from a path or a build id. `search/` finds the
// binary and its debug files, and records each path that it tried as an `Attempt`. `tables/` turns the files
// found into lookups, through which `Dso` gives a `Location` for an address. A new format plugs in at
// `tables/sources.ts`. `trust.ts` decides whether the files are those of the code that ran.
// `code/` lists its instructions with their names, and `sources/` finds its source files.
// `data/` gives its types, variables and compile units.
// Other folders see inside a `Dso` only through `internalsOf()`.
export type { DebugSearch, Dso, LineMatch, LineSearch, SymbolMatch } from "./dso.ts";
export type { CompileUnit, InlinedCall } from "./data/units.ts";
export { fetchDebugInfo, type FetchOptions } from "./search/fetch_debug_info.ts";
export type { Frame, FunctionBounds, Location, MissReason, SymbolizeOptions, Trust } from "./location.ts";
export type { Locations } from "./locations.ts";
export { type DsoOptions, openDso } from "./open_dso.ts";
export type { DsoType } from "./search/patterns.ts";
export type { DsoKind, SearchOptions, SearchPatterns } from "./search/request.ts";
export type { Attempt, AttemptOutcome } from "./search/search.ts";
export type {
  SourceFile,
  SourceFiles,
  SourceLine,
  SourceOptions,
  SourceOrigin,
  SourceState,
} from "./sources/source_files.ts";
export type { CallSite } from "./code/callers.ts";
export type { DisassembleOptions, InstructionSource, ListedInstruction } from "./code/listing.ts";
export type { CodeSelection } from "./code/selection.ts";
