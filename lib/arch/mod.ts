// Tables for each CPU: machine names, relocation types, DWARF register numbers (`RegisterSet`) and the shapes
// of PLT stubs. Other folders look a fact up here by the ELF machine, so that they need no case for each CPU.
export type { RegisterSet } from "./registers.ts";
