import { type RegisterSet, registerSetOf } from "../../arch/registers.ts";
import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { readBits } from "../../ctype/scalar.ts";
import { integerAt } from "../../dso/data/computed.ts";
import type { RegisterRule, UnwindRow } from "../../dwarf/cfi/rows.ts";
import { evaluate } from "../../dwarf/expr/expression.ts";
import type { UnwindMethod, UnwindStop } from "../../unwind/unwind.ts";
import { stateOf } from "../space.ts";
import { framePointerAt } from "./frame_pointer.ts";
import type { StoppedThread, ThreadContext } from "./state.ts";

/** The registers of one frame, by DWARF number. */
export interface FrameRegisters {
  readonly known: Map<number, bigint>;
  /** What inner frames have in the registers that calls may change. It is this frame's only if they left it alone. */
  readonly inherited: Map<number, bigint>;
}

const EXACT_METHODS: readonly UnwindMethod[] = ["registers", "signal", "injected"];

/**
 * The machine frames of one thread. The unwinder keeps registers as numbers, which hold any address but not any
 * value, so a frame's exact registers are worked out on demand from the rows that the unwinder used.
 */
export class UnwoundStack {
  readonly cpu: RegisterSet;
  readonly stop: UnwindStop;
  readonly methods: readonly UnwindMethod[];
  readonly #addresses: Float64Array;
  readonly #rows: UnwindRow[] = [];
  readonly #cfas: number[] = [];
  readonly #registers = new Map<number, FrameRegisters>();

  constructor(readonly thread: StoppedThread, readonly context: ThreadContext) {
    const { space, machine, unwinder, windowAt } = context;
    if (!unwinder) {
      const cause = `stacks are unwound on x86-64, i386 and little-endian arm64, not on this ${machine}`;
      throw new ObjscopeError("unsupported", cause, { path: space.name });
    }
    this.cpu = registerSetOf(machine)!;
    unwinder.setRegisters(thread.registers);
    const count = unwinder.unwind(stateOf(space).code, windowAt, {
      onStep: (row, cfa) => {
        this.#rows.push(row);
        this.#cfas.push(cfa);
      },
      findFramePointer: (address, stackPointer) => framePointerAt(context, address, stackPointer),
    });
    this.#addresses = unwinder.addresses.slice(0, count);
    this.methods = Array.from({ length: count }, (_, index) => unwinder.method(index));
    this.stop = unwinder.stop;
  }

  get length(): number {
    return this.methods.length;
  }

  address(index: number): bigint {
    const { names, programCounter } = this.cpu;
    // A wild jump may have left more bits in the register than a number holds.
    return index === 0 ? this.thread.registers[names[programCounter]] : BigInt(this.#addresses[index]);
  }

  /** Whether the frame is the trampoline that a signal handler returns to. */
  isSignalFrame(index: number): boolean {
    return this.methods[index + 1] === "signal";
  }

  /** The kernel "returns" to a trampoline's first instruction: no call comes before it. */
  isAfterCall(index: number): boolean {
    return index < this.length && !EXACT_METHODS.includes(this.methods[index]) && !this.isSignalFrame(index);
  }

  /** The canonical frame address: the stack pointer before the call of this frame's function. */
  cfa(index: number): bigint | undefined {
    return Number.isSafeInteger(this.#cfas[index]) ? BigInt(this.#cfas[index]) : undefined;
  }

  /** The word at an address of the thread's process, if it can be read. */
  wordAt(address: bigint, bytes: number = this.cpu.wordBytes): bigint | undefined {
    const source = { memory: this.context.scope().memory, byteOrder: "little" as const };
    const word = integerAt(source, BigInt.asUintN(64, address), bytes);
    return typeof word === "string" ? undefined : word;
  }

  registers(index: number): FrameRegisters {
    let at = index;
    while (at > 0 && !this.#registers.has(at)) at--;
    let registers = this.#registers.getOrInsertComputed(at, () => this.#innermost());
    for (; at < index; at++) registers = this.#callerOf(at, registers);
    return this.#registers.getOrInsert(index, registers);
  }

  #innermost(): FrameRegisters {
    const { registers, floatRegisters: bytes } = this.thread;
    const known = new Map<number, bigint>();
    this.cpu.names.forEach((name, number) => name in registers && known.set(number, registers[name]));
    for (const [, first, count, offset] of this.cpu.floatRuns) {
      for (let each = 0; bytes && each < count && offset + 16 * (each + 1) <= bytes.length; each++) {
        known.set(
          first + each,
          readBits({ bytes, byteOrder: "little", start: 8 * offset + 128 * each, width: 128 }),
        );
      }
    }
    return { known, inherited: new Map() };
  }

  #callerOf(index: number, callee: FrameRegisters): FrameRegisters {
    const { calleeSaved, stackPointer, programCounter, linkRegister } = this.cpu;
    const method = this.methods[index + 1];
    const known = new Map<number, bigint>();
    // Code without an unwind table may have saved and changed any register, and so may a signal handler.
    const keepsRegisters = method === "call-frames" || method === "call";
    for (const number of keepsRegisters ? calleeSaved : []) {
      if (callee.known.has(number)) known.set(number, callee.known.get(number)!);
    }
    const isFirstCaller = callee.inherited.size === 0 && !this.isAfterCall(index);
    const inherited = !keepsRegisters ? new Map() : isFirstCaller ? callee.known : callee.inherited;
    const cfa = this.cfa(index);
    if (cfa !== undefined) known.set(stackPointer, cfa);
    for (const rule of this.#rows[index].rules) {
      const value = cfa === undefined ? undefined : this.#restore(rule, index, cfa, callee);
      if (value === undefined) known.delete(rule.register);
      else known.set(rule.register, value);
    }
    // An arm64 frame record may lie anywhere in its frame, so it does not tell the stack pointer.
    if (method === "frame-pointer" && linkRegister !== undefined) known.delete(stackPointer);
    const [row, ownCfa] = [this.#rows[index + 1], this.cfa(index + 1)];
    // The unwinder may have worked out a frame pointer that no inner frame had saved.
    if (
      ownCfa !== undefined && !row.cfaExpression && !known.has(row.cfaRegister) &&
      row.cfaRegister === this.cpu.framePointer
    ) {
      known.set(row.cfaRegister, ownCfa - BigInt(row.cfaOffset));
    }
    known.set(programCounter, this.address(index + 1));
    return { known, inherited };
  }

  #restore(
    { kind, value, expression }: RegisterRule,
    index: number,
    cfa: bigint,
    callee: FrameRegisters,
  ): bigint | undefined {
    const { wordBytes } = this.cpu;
    const memory = (address: bigint, bytes?: number) => this.wordAt(address, bytes);
    if (kind === "register") return callee.known.get(value);
    if (kind === "undefined" || !Number.isSafeInteger(value)) return undefined;
    if (!expression) return kind === "saved" ? memory(cfa + BigInt(value)) : cfa + BigInt(value);
    const bias = stateOf(this.context.space).code.biasAt(this.#addresses[index]);
    const register = (number: number) => callee.known.get(number);
    const result = unlessUnreachable(() =>
      evaluate(expression, { addressBytes: wordBytes, bias, register, memory }, cfa)
    );
    return result === undefined || kind === "expression" ? result : memory(result);
  }
}
