import type { MemoryWindow } from "../../unwind/stack_memory.ts";
import type { Unwinder } from "../../unwind/unwind.ts";
import type { ValueScope } from "../../value/scope.ts";
import type { Space } from "../space.ts";

/** One thread at the moment when it was stopped. */
export interface StoppedThread {
  readonly id: number;
  readonly registers: Readonly<Record<string, bigint>>;
  /** The content of NT_FPREGSET. */
  readonly floatRegisters?: Uint8Array;
}

/** What the threads of one core, or of one look at a process, share. */
export interface ThreadContext {
  readonly space: Space;
  readonly machine: string;
  /** Undefined for a CPU whose stacks cannot be unwound. */
  readonly unwinder: Unwinder | undefined;
  windowAt(address: number): MemoryWindow | undefined;
  /** The space's values, with the memory that was copied from a live process laid over its own. */
  scope(): ValueScope;
  /** The id of the thread that knows itself by this id, which differs in a container. */
  threadWithOwnId(id: number): number | undefined;
}
