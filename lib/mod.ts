/** objscope's public API, imported as "objscope". What is exported here stays in every later release. */
export type {
  BpfBlock,
  BpfCall,
  BpfCallChain,
  BpfCfg,
  BpfCode,
  BpfCoreRelocation,
  BpfDataSection,
  BpfEdge,
  BpfExtern,
  BpfFunction,
  BpfGlobal,
  BpfInstruction,
  BpfInstructionKind,
  BpfListingOptions,
  BpfLoop,
  BpfMap,
  BpfMapDefinition,
  BpfMapEntry,
  BpfNeeds,
  BpfObject,
  BpfProgram,
  BpfRelocation,
  BpfRequirement,
  BpfSourceLine,
  BpfStackUse,
  BpfStructOps,
} from "./bpf/mod.ts";
export type {
  Btf,
  BtfCoreRecord,
  BtfEnumerator,
  BtfExt,
  BtfExtRecord,
  BtfFunctionRecord,
  BtfHole,
  BtfKind,
  BtfLayout,
  BtfLayoutMember,
  BtfLineRecord,
  BtfMember,
  BtfParameter,
  BtfType,
  BtfValue,
  BtfVariable,
  CoreKind,
} from "./btf/mod.ts";
export { type AddressLike, type ByteOrder, type ErrorCode, hex, ObjscopeError } from "./bytes/mod.ts";
export {
  type Attempt,
  type AttemptOutcome,
  type DebugSearch,
  type Dso,
  type DsoKind,
  type DsoOptions,
  type DsoType,
  fetchDebugInfo,
  type FetchOptions,
  type Frame,
  type FunctionBounds,
  type LineMatch,
  type Location,
  type Locations,
  type MissReason,
  openDso,
  type SearchOptions,
  type SearchPatterns,
  type SourceFiles,
  type SourceLine,
  type SourceOptions,
  type SymbolizeOptions,
  type SymbolMatch,
  type Trust,
} from "./dso/mod.ts";
export type {
  DebugLink,
  DynamicEntry,
  Elf,
  ElfHeader,
  ElfSymbol,
  Note,
  Probe,
  Relocation,
  Section,
  Segment,
} from "./elf/mod.ts";
export { openBpf, openBpfCode } from "./open/bpf.ts";
export { type BpfCompilation, type BpfCompileOptions, compileBpf } from "./open/bpf_source.ts";
export { type BtfOptions, openBtf } from "./open/btf.ts";
export { openElf } from "./open/elf.ts";
export { openSources } from "./open/sources.ts";
export {
  type ListedSymbol,
  listSymbols,
  type SymbolListing,
  type SymbolListOptions,
} from "./open/symbols.ts";
export { toJson } from "./render/mod.ts";
export type { FindOptions, Mapping, Space, SpaceLocation, SpaceSymbol } from "./space/mod.ts";
export { demangle, type DemangleOptions, type SymbolRange } from "./symbol/mod.ts";
