// An address space: which DSO is mapped where. A `Space` turns a run-time address into a `Mapping` and a link
// address, and asks that mapping's DSO for the name. `process/`, `core/` and `kernel/` build a space from a
// live process, a core file and a kernel. `values/` finds variables and thread-locals. `threads/`
// gives a stopped thread's frames, their variables and the mutex that it waits for. `backtrace/` names the frames in pasted text.
// The mappings live in a `SpaceState`, which only the library changes; `mapping_kind.ts` decides whether a
// mapping is a file, the vdso or JIT code.
export { type Core, type CoreOptions, openCore } from "./core/core.ts";
export { type DecodedFrame, type Decoder, type DecoderOptions, openDecoder } from "./backtrace/decoder.ts";
export { type KernelOptions, openKernel } from "./kernel/open_kernel.ts";
export type { Mapping, SpaceLocation, SpaceSymbol } from "./records.ts";
export type { CoreSignal } from "./core/signals.ts";
export type { FindOptions, Space } from "./space.ts";
export type { CrashCause } from "./core/cause/cause.ts";
export type { StackFrame } from "./threads/frame.ts";
export { type Deadlock, findDeadlocks, type MutexWait } from "./threads/mutexes.ts";
export type { CoreThread, Thread } from "./threads/thread.ts";
export type { FrameVariable } from "./threads/variables.ts";
export type { DecodedCode } from "./backtrace/code_line.ts";
