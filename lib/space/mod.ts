export { type Core, type CoreOptions, openCore } from "./core.ts";
export { type DecodedFrame, type Decoder, type DecoderOptions, openDecoder } from "./decoder.ts";
export { type KernelOptions, openKernel } from "./open_kernel.ts";
export { openProcess } from "./open_process.ts";
export type { Mapping, SpaceLocation, SpaceSymbol } from "./records.ts";
export type { CoreSignal } from "./signals.ts";
export type { FindOptions, Space } from "./space.ts";
export type { CoreThread, StackFrame } from "./thread.ts";
export type { UnwindMethod, UnwindStop } from "./unwind.ts";
