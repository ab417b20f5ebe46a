// DWARF debug information, read from section bytes with no knowledge of ELF. `read/` finds units and decodes
// their entries (DIEs). `lines/` turns addresses into files, lines and inlined calls, behind `Dwarf`. `cfi/`
// reads the call frame tables that unwinding needs, `expr/` evaluates expressions, and `data/` reads types
// and variables. Nothing is shared between binaries: each has a `Context`, whose `Scratch` holds the buffers
// that its decoders reuse.
export type { Dwarf } from "./dwarf.ts";
