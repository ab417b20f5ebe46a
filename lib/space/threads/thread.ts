import { printsAsSummary } from "../../bytes/summary.ts";
import type { SymbolizeOptions } from "../../dso/location.ts";
import type { UnwindStop } from "../../unwind/unwind.ts";
import { type MutexWait, mutexWaitOf } from "./mutexes.ts";
import { framesOf, type StackFrame } from "./frame.ts";
import type { StoppedThread, ThreadContext } from "./state.ts";
import { UnwoundStack } from "./unwound.ts";

/** For the library's own use: lib/mod.ts does not export it. */
export let unwoundOf: (thread: Thread) => UnwoundStack;

/** One thread of a core file, or of a process at the moment when its threads were copied. */
export class Thread {
  readonly id: number;
  /**
   * The general registers by name, such as `rip` or `x30`. It is empty if objscope does not know the CPU's
   * register layout.
   */
  readonly registers: Readonly<Record<string, bigint>>;
  readonly #state: StoppedThread;
  readonly #context: ThreadContext;
  #stop?: UnwindStop;
  #wait?: MutexWait | null;

  /** @internal */
  constructor(state: StoppedThread, context: ThreadContext) {
    this.id = state.id;
    this.registers = state.registers;
    this.#state = state;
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
    return framesOf(this.#unwind(), symbolsOnly);
  }

  /**
   * The pthread mutex that the thread is blocked on, with the thread that holds it. Null if it waits for none.
   *
   * @example
   * openCore("core.4121").threads().map((thread) => thread.waitsFor()?.holder)
   */
  waitsFor(): MutexWait | null {
    return this.#wait === undefined
      ? this.#wait = mutexWaitOf(this.#state, this.#context, () => this.#unwind())
      : this.#wait;
  }

  static {
    printsAsSummary(this);
    unwoundOf = (thread) => thread.#unwind();
  }

  /** A one-line summary. */
  toString(): string {
    return `Thread ${this.id}`;
  }

  /** @internal */
  toJSON(): unknown {
    return { id: this.id, registers: this.registers };
  }

  /** The result is not kept: thousands of deep stacks would not fit in memory, and a download may improve it. */
  #unwind(): UnwoundStack {
    const stack = new UnwoundStack(this.#state, this.#context);
    this.#stop = stack.stop;
    return stack;
  }
}

/** One thread of a core file. */
export class CoreThread extends Thread {
  /** A one-line summary. */
  override toString(): string {
    return `CoreThread ${this.id}`;
  }
}
