import { registerSetOf } from "../../arch/registers.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { printsAsSummary } from "../../bytes/summary.ts";
import type { SymbolizeOptions } from "../../dso/location.ts";
import { stateOf } from "../space.ts";
import type { Core } from "./core.ts";
import type { CoreMemory } from "./memory.ts";
import type { ThreadState } from "./notes.ts";
import type { SpaceLocation } from "../records.ts";
import type { Unwinder, UnwindMethod, UnwindStop } from "../../unwind/unwind.ts";

/** One machine frame of a stack. The calls that were inlined at it are its `frames`. */
export interface StackFrame extends SpaceLocation {
  readonly foundBy: UnwindMethod;
  /** The trampoline that a signal handler returns to. The next frame is the one that was interrupted. */
  readonly isSignalFrame: boolean;
}

/** The bare result of unwinding. */
interface Unwound {
  readonly frames: readonly { address: bigint; foundBy: UnwindMethod; isReturnAddress: boolean }[];
  readonly stop: UnwindStop;
}

/** What the threads of one core share. */
interface ThreadContext {
  readonly core: Core;
  readonly memory: CoreMemory;
  /** Undefined for a CPU whose stacks cannot be unwound. */
  readonly unwinder: Unwinder | undefined;
}

/** One thread of a core file. */
export class CoreThread {
  readonly id: number;
  /**
   * The general registers by name, such as `rip` or `x30`. It is empty if objscope does not know the CPU's
   * register layout.
   */
  readonly registers: Readonly<Record<string, bigint>>;
  readonly #context: ThreadContext;
  #stop?: UnwindStop;

  /** @internal */
  constructor({ id, registers }: ThreadState, context: ThreadContext) {
    this.id = id;
    this.registers = registers;
    this.#context = context;
  }

  /** Why the backtrace from `stack` stops where it does. `end` means that it is complete. */
  get stackEnd(): UnwindStop {
    return this.#stop ?? this.#unwind().stop;
  }

  /**
   * The symbolized backtrace, innermost first.
   *
   * @example
   * openCore("core.4121").threads()[0].stack()
   */
  stack({ symbolsOnly }: Pick<SymbolizeOptions, "symbolsOnly"> = {}): StackFrame[] {
    return this.#unwind().frames.map(({ address, foundBy, isReturnAddress }, index, all) => {
      // The kernel "returns" to the trampoline's first instruction: no call comes before it.
      const isSignalFrame = all[index + 1]?.foundBy === "signal";
      const returnAddress = isReturnAddress && !isSignalFrame;
      return {
        ...this.#context.core.symbolize(address, { returnAddress, symbolsOnly }),
        foundBy,
        isSignalFrame,
      };
    });
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `CoreThread ${this.id}`;
  }

  /** @internal */
  toJSON(): unknown {
    return { id: this.id, registers: this.registers };
  }

  #unwind(): Unwound {
    const { core, memory, unwinder } = this.#context;
    const { machine, path } = core;
    if (!unwinder) {
      const cause = `stacks are unwound on x86-64, i386 and little-endian arm64, not on this ${machine}`;
      throw new ObjscopeError("unsupported", cause, { path });
    }
    const { names, programCounter } = registerSetOf(machine)!;
    unwinder.setRegisters(this.registers);
    const count = unwinder.unwind(stateOf(core).code, (address) => memory.windowAt(address));
    const frames = Array.from({ length: count }, (_, index) => ({
      // A wild jump may have left more bits in the register than a number holds.
      address: index === 0 ? this.registers[names[programCounter]] : BigInt(unwinder.addresses[index]),
      foundBy: unwinder.method(index),
      isReturnAddress: unwinder.isReturnAddress(index),
    }));
    return { frames, stop: this.#stop = unwinder.stop };
  }
}
