// BPF object files, with no kernel involved. `read/` turns ELF sections into the programs and maps of a
// `BpfObject`. `isa/` decodes single instructions, and `code/` builds listings and control flow from them.
// `abi/` has the kernel's and libbpf's tables, from which `needs/` works out the oldest kernel for an object.
// `co_re/` resolves relocations against a kernel's BTF, and `check/` says whether the object would load
// there. `diff/` compares two objects. `packets/` reads the capture files and hex dumps that tests run on.
export type { BpfCode, BpfInstruction } from "./code/code.ts";
export type { BpfExtern } from "./read/externs.ts";
export type { BpfDataSection, BpfGlobal } from "./read/globals.ts";
export type { BpfListingOptions } from "./code/listing.ts";
export type { BpfMap, BpfMapDefinition, BpfMapEntry } from "./read/map_records.ts";
export type { BpfCoreRelocation, BpfFunction, BpfSourceLine } from "./read/notes.ts";
export type { BpfCall, BpfObject } from "./object.ts";
export type { BpfProgram } from "./program.ts";
export type { BpfRelocation } from "./read/relocations.ts";
export type { BpfInstructionKind } from "./isa/slots.ts";
export type { BpfStructOps } from "./read/struct_ops.ts";
export type { BpfCallChain, BpfStackUse } from "./code/call_chains.ts";
export type { BpfBlock, BpfCfg } from "./code/cfg.ts";
export type { BpfEdge } from "./code/flow.ts";
export type { BpfLoop } from "./code/loops.ts";
export type { BpfNeeds, BpfRequirement } from "./needs/needs.ts";
