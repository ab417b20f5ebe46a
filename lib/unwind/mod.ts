// From a thread's registers and stack memory to its return addresses. Each step uses the call frame row for
// the address, or else the frame pointer, and an `UnwindStop` says why the walk ended. The caller supplies
// memory and code, so cores and recordings share this one unwinder.
export type { UnwindMethod, UnwindStop } from "./unwind.ts";
