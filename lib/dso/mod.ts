export type { DebugSearch, Dso, LineMatch, SymbolMatch } from "./dso.ts";
export { fetchDebugInfo, type FetchOptions } from "./fetch_debug_info.ts";
export type { Frame, FunctionBounds, Location, MissReason, SymbolizeOptions, Trust } from "./location.ts";
export type { Locations } from "./locations.ts";
export { type DsoOptions, openDso } from "./open_dso.ts";
export type { DsoType } from "./patterns.ts";
export type { DsoKind, SearchOptions, SearchPatterns } from "./request.ts";
export type { Attempt, AttemptOutcome } from "./search.ts";
export type { SourceFiles, SourceLine, SourceOptions } from "./source_files.ts";
