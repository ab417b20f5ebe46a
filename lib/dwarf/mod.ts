// DWARF debug information, read from section bytes with no knowledge of ELF. `read/` finds units and decodes
// their entries (DIEs). `lines/` turns addresses into files, lines and inlined calls, behind `Dwarf`. `cfi/`
// reads the call frame tables that unwinding needs, and `expr/` evaluates expressions. `die/` is the general
// reader of entries, `Die`, on which `data/` reads types and variables. The reader in `read/` is the private
// accelerator of `lines/`. Nothing is shared between binaries: each has a `Context`, whose `Scratch` holds the buffers
// that its decoders reuse.
export type { Dwarf } from "./dwarf.ts";
