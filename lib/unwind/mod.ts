// Unwinds a stack: from a thread's registers and stack memory to its return addresses. Each step uses the row
// of the call frame table for the address, or else the frame pointer, and an `UnwindStop` says why the walk
// ended. The caller supplies the memory and the code, so cores, processes and recordings share one
// `Unwinder`.
export type { UnwindMethod, UnwindStop } from "./unwind.ts";
