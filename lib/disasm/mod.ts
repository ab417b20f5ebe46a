// Machine code to `Instruction` records. `disassemble()` takes bytes and an address, and knows no file and no
// names: lib/dso/code adds those. `engines/` holds the only code that calls the two decoders, iced for x86 and
// Capstone for the other CPUs. Each is a WebAssembly module that is loaded on first use.
export { type BytesOptions, disassemble } from "./decode.ts";
export type { Instruction, InstructionKind, InstructionRelocation, Syntax } from "./instruction.ts";
export { type MemoryAccess, memoryAccesses } from "./memory_access.ts";
