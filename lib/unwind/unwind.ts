import { type RegisterSet, registerSetOf } from "../arch/registers.ts";
import type { Cursor } from "../bytes/cursor.ts";
import { isDamage } from "../bytes/error.ts";
import { LIMITS } from "../bytes/limits.ts";
import { viewOf } from "../bytes/source.ts";
import { bytesToHex } from "../bytes/text.ts";
import type { UnwindRow } from "../dwarf/cfi/rows.ts";
import { evaluate } from "../dwarf/expr/expression.ts";
import { findFramePointer } from "./lost_frame_pointer.ts";
import { type MemoryWindow, StackMemory } from "./stack_memory.ts";
import { type StandardRows, standardRows } from "./rows.ts";

/** What the unwinder asks about a program's code, by run-time address. */
export interface Code {
  rowAt(address: number): UnwindRow | undefined;
  isExecutable(address: number): boolean;
  /** Where the function with this address starts, by its symbol. */
  functionStart(address: number): number | undefined;
  read(address: number, length: number): Uint8Array | undefined;
  biasAt(address: number): bigint;
  /** Whether the address is in a binary whose file was not found, so that its unwind tables are unknown. */
  isFileMissing(address: number): boolean;
}

/**
 * Why a stack goes no further: it is whole (`end`), there is neither a table nor a frame pointer, the
 * memory was not saved, the caller's address or stack makes no sense, or it has too many frames. A `guessed`
 * stack reaches its end too, but by the frame pointer of code that may not keep one, so it may lack callers.
 */
export type UnwindStop = "end" | "guessed" | "no-unwind-info" | "no-memory" | "bad-frame" | "limit";

/**
 * How a frame's address was found. With `registers`, `signal` and `injected` it is the address of the instruction
 * that was running; with the others it is a return address.
 */
export type UnwindMethod = typeof METHODS[number];
const METHODS = ["registers", "signal", "injected", "call-frames", "frame-pointer", "call"] as const;
const [REGISTERS, SIGNAL, INJECTED, CALL_FRAMES, FRAME_POINTER, CALL] = METHODS.keys();

/** Pointer authentication signs a return address in the bits above these. */
const ARM64_ADDRESS_BITS = 48;
const CALL_OPCODE = 0xe8;
/** How many bytes of a prologue are searched. `readBytes` is the longest read that `Code.read` caches. */
const PROLOGUE = { bytes: 48, readBytes: 12 };

/** Follows the walk of one thread, frame by frame. */
export interface WalkHooks {
  /**
   * Called for each step to a caller, with the unwind row and the canonical frame address (NaN if unknown).
   */
  onStep(row: UnwindRow, cfa: number): void;
  /** Called when the frame at a return address needs the frame pointer, and its value is not known. */
  findFramePointer(address: number, stackPointer: number): number | undefined;
}

export function unwinderFor(
  machine: string,
  addressBits?: number,
  mostFrames?: number,
): Unwinder | undefined {
  const cpu = registerSetOf(machine);
  return cpu && new Unwinder(cpu, addressBits, mostFrames);
}

/** Walks user stacks. It is reused for any number of them, and each walk overwrites the last one's result. */
export class Unwinder {
  /** Each frame's address, innermost first. */
  readonly addresses: Float64Array;
  stop: UnwindStop = "end";
  readonly #methods: Uint8Array;
  readonly #cpu: RegisterSet;
  readonly #rows: StandardRows;
  readonly #memory: StackMemory;
  readonly #perfRegisters: readonly number[];
  /** NaN where a value is not known. */
  readonly #registers: Float64Array;
  readonly #restored: Float64Array;
  /** Where the last step read the return address, or NaN if it came from no memory. */
  #returnSlot = NaN;
  readonly #linkMask: number;
  #isGuessed = false;
  #perfMask = 0n;
  #perfLayout: number[] = [];

  constructor(cpu: RegisterSet, addressBits = ARM64_ADDRESS_BITS, mostFrames: number = LIMITS.stackFrames) {
    this.addresses = new Float64Array(mostFrames);
    this.#methods = new Uint8Array(mostFrames);
    this.#cpu = cpu;
    this.#rows = standardRows(cpu);
    this.#memory = new StackMemory(cpu.wordBytes);
    this.#perfRegisters = cpu.perfOrder.map((name) => cpu.names.indexOf(name));
    this.#registers = new Float64Array(cpu.names.length);
    this.#restored = new Float64Array(cpu.names.length);
    this.#linkMask = 2 ** (addressBits - 32) - 1;
  }

  method(frame: number): UnwindMethod {
    return METHODS[this.#methods[frame]];
  }

  isReturnAddress(frame: number): boolean {
    return this.#methods[frame] > INJECTED;
  }

  setRegisters(values: Readonly<Record<string, bigint>>): void {
    this.#cpu.names.forEach((name, register) => {
      const value = values[name];
      this.#registers[register] = value === undefined
        ? NaN
        : this.#join(register, Number(value >> 32n), Number(value & 0xffffffffn));
    });
  }

  /** Loads the registers from a perf sample, which has 8 bytes for each bit that is set in `mask`. */
  setPerfRegisters(mask: bigint, view: DataView, offset: number): void {
    if (mask !== this.#perfMask) {
      this.#perfMask = mask;
      this.#perfLayout = this.#perfRegisters.filter((_, bit) => mask >> BigInt(bit) & 1n);
    }
    this.#registers.fill(NaN);
    for (const register of this.#perfLayout) {
      if (offset + 8 > view.byteLength) break;
      const high = this.#cpu.wordBytes === 8 ? view.getInt32(offset + 4, true) : 0;
      if (register >= 0) this.#registers[register] = this.#join(register, high, view.getUint32(offset, true));
      offset += 8;
    }
  }

  /** Unwinds over a copy of the stack that starts at the stack pointer. Returns the number of frames. */
  unwindSnapshot(code: Code, view: DataView, offset: number, size: number): number {
    const start = this.#registers[this.#cpu.stackPointer];
    this.#memory.reset({ view, offset, start, size: Math.min(size, view.byteLength - offset) });
    // A profile merges its stacks and cannot mark one frame as a guess. So the walk ends at a binary whose
    // file is missing, rather than trusting that its code keeps a frame pointer.
    return this.#walk(code, false);
  }

  /** Unwinds over memory that `windowAt` fetches. Returns the number of frames. */
  unwind(code: Code, windowAt: (address: number) => MemoryWindow | undefined, hooks?: WalkHooks): number {
    this.#memory.reset(undefined, windowAt);
    return this.#walk(code, true, hooks);
  }

  #highMask(register: number): number {
    return register === this.#cpu.linkRegister ? this.#linkMask : -1;
  }

  #join(register: number, high: number, low: number): number {
    return ((high & this.#highMask(register)) >>> 0) * 2 ** 32 + low;
  }

  #walk(code: Code, guessesInMissingFiles: boolean, hooks?: WalkHooks): number {
    this.#isGuessed = false;
    const registers = this.#registers;
    const { programCounter, stackPointer } = this.#cpu;
    if (Number.isNaN(registers[programCounter])) return this.#finish(0, "no-unwind-info");
    for (let count = 0, oddSteps = 0, method = REGISTERS;;) {
      // Deep recursion climbs the stack and finds each return address in the frame that it leaves. A corrupt stack
      // that loops must step down, and a corrupt table can go on without reading the stack. So such steps have a lower cap.
      if (count === this.addresses.length || oddSteps === LIMITS.stackFrames) {
        return this.#finish(count, "limit");
      }
      const address = registers[programCounter];
      const stack = registers[stackPointer];
      const isExact = method <= INJECTED;
      this.addresses[count] = address;
      this.#methods[count++] = method;

      // A call may be its function's last instruction, so the row is that of the byte before.
      const table = code.rowAt(isExact ? address : address - 1);
      const row = table && !table.isSignalFrame ? table : this.#otherRow(code, address, isExact, table);
      if (!row) {
        // A thread's first function clears the frame pointer, so zero marks the stack's end. That cannot be
        // trusted in a missing binary, whose code may use the register for anything.
        const isFirst = registers[this.#cpu.framePointer] === 0 && !isExact && !code.isFileMissing(address);
        return this.#finish(count, isFirst ? "end" : "no-unwind-info");
      }
      if (row === this.#rows.framePointer) {
        if (!guessesInMissingFiles && code.isFileMissing(address)) {
          return this.#finish(count, "no-unwind-info");
        }
        this.#isGuessed ||= !this.#hasSetFramePointer(code, isExact ? address : address - 1);
      }
      const { framePointer } = this.#cpu;
      if (hooks && !isExact && row.cfaRegister === framePointer && Number.isNaN(registers[framePointer])) {
        registers[framePointer] = hooks.findFramePointer(address, stack) ?? NaN;
      }
      const cfa = this.#cfa(code, row, method === FRAME_POINTER);
      hooks?.onStep(row, cfa);
      const stop = this.#step(code, row, cfa);
      if (stop) return this.#finish(count, stop);
      if (registers[stackPointer] <= stack || !(this.#returnSlot >= stack)) oddSteps++;

      const caller = registers[programCounter];
      const isGuess = row === this.#rows.framePointer || row === this.#rows.justCalled;
      if (row.isSignalFrame) method = SIGNAL;
      else if (caller === 0) return this.#finish(count, "end");
      else if (row.isInjected && this.#cpu.linkRegister === undefined) method = INJECTED;
      else if (isGuess && !code.isExecutable(caller)) return this.#finish(count, "no-unwind-info");
      else method = !isGuess ? CALL_FRAMES : row === this.#rows.framePointer ? FRAME_POINTER : CALL;
      const isStuck = caller === address && registers[stackPointer] === stack;
      if (isStuck || !Number.isSafeInteger(caller)) return this.#finish(count, "bad-frame");
    }
  }

  #finish(count: number, stop: UnwindStop): number {
    this.stop = stop === "end" && this.#isGuessed ? "guessed" : stop;
    return count;
  }

  /** Makes up the unwind row for a signal frame, or for code that no unwind table covers. */
  #otherRow(code: Code, address: number, isExact: boolean, table?: UnwindRow): UnwindRow | undefined {
    const { signalReturn, framePointer, stackPointer, linkRegister, wordBytes } = this.#cpu;
    // An arm64 kernel's unwind table for its signal trampoline skips the interrupted function, so on arm64
    // the trampoline's code is tried before the table.
    if (table && linkRegister === undefined) return table;
    const bytes = signalReturn && code.read(address, signalReturn.code.length / 2);
    if (bytes && bytesToHex(bytes) === signalReturn.code) return this.#rows.signalReturn;
    if (table) return table;
    // A return address is looked up one byte earlier, and recent i386 trampolines' tables omit that byte.
    const own = isExact ? undefined : code.rowAt(address);
    if (own?.isSignalFrame) return own;
    if (isExact && this.#hasNoFrame(code, address)) return this.#rows.justCalled;
    const frame = this.#registers[framePointer];
    const isPlausible = frame >= this.#registers[stackPointer] && frame % wordBytes === 0;
    return isPlausible && Number.isSafeInteger(frame) ? this.#rows.framePointer : undefined;
  }

  /**
   * Whether the function's prologue has set the frame pointer. If not, the register still holds an outer
   * function's frame, and following it skips callers.
   */
  #hasSetFramePointer(code: Code, address: number): boolean {
    const start = code.functionStart(address) ?? address;
    const end = Math.min(address, start + PROLOGUE.bytes);
    let prologue = "";
    for (let at = start, bytes; at < end; at += PROLOGUE.readBytes) {
      if (!(bytes = code.read(at, Math.min(PROLOGUE.readBytes, end - at)))) break;
      if (this.#cpu.framePointerSetup.test(prologue += bytes.toHex())) return true;
    }
    return false;
  }

  /**
   * Whether the function has set up no frame, because it was just called or is a leaf. Following the frame
   * pointer would then skip its caller.
   */
  #hasNoFrame(code: Code, address: number): boolean {
    // An address that is not code was just called, as through a null pointer.
    if (!code.isExecutable(address)) return true;
    const start = code.functionStart(address);
    if (start === undefined || start === address) return start === address;
    const { linkRegister, stackPointer, framePointer, wordBytes } = this.#cpu;
    if (linkRegister !== undefined) {
      const link = this.#registers[linkRegister];
      const saved = this.#memory.word(this.#registers[framePointer] + wordBytes, this.#linkMask);
      return link !== saved && code.isExecutable(link) && code.functionStart(link - 1) !== start;
    }
    const top = this.#memory.word(this.#registers[stackPointer]);
    const call = code.isExecutable(top) ? code.read(top - 5, 5) : undefined;
    return call?.[0] === CALL_OPCODE && top + viewOf(call).getInt32(1, true) === start;
  }

  #cfa(code: Code, row: UnwindRow, isAfterFramePointer: boolean): number {
    if (row.cfaExpression) return this.#evaluate(code, row.cfaExpression);
    const { linkRegister, stackPointer, framePointer } = this.#cpu;
    // An arm64 frame record may lie anywhere in its frame, so following one loses the stack pointer.
    if (isAfterFramePointer && linkRegister !== undefined && row.cfaRegister === stackPointer) {
      const record = row.rules.find(({ register, kind }) => register === framePointer && kind === "saved");
      if (record && !row.isSignalFrame) return this.#registers[framePointer] - record.value;
    }
    if (
      row.cfaRegister === framePointer && Number.isNaN(this.#registers[framePointer]) &&
      this.#cpu.wordBytes === 8
    ) {
      const { [stackPointer]: stack, [this.#cpu.programCounter]: address } = this.#registers;
      if (linkRegister === undefined) {
        return findFramePointer(code, this.#memory, address, stack) + row.cfaOffset;
      }
    }
    return this.#registers[row.cfaRegister] + row.cfaOffset;
  }

  /** Turns the registers into the caller's. */
  #step(code: Code, row: UnwindRow, cfa: number): UnwindStop | undefined {
    const registers = this.#registers;
    const restored = this.#restored;
    const { rules, returnRegister } = row;
    const { stackPointer, programCounter } = this.#cpu;
    const stack = registers[stackPointer];
    this.#returnSlot = NaN;
    let count = 0;
    // The rules are in the order of their registers.
    for (; count < rules.length && rules[count].register < registers.length; count++) {
      const { register, kind, value, expression } = rules[count];
      if (kind === "saved") {
        const word = this.#loadSaved(register, cfa + value, returnRegister);
        // A slot below the stack pointer is not in a sample's copy of the stack. The epilogue has already
        // popped that slot, so the register holds the caller's value.
        restored[count] = Number.isNaN(word) && cfa + value < stack ? registers[register] : word;
      } else if (kind === "undefined") {
        if (register === returnRegister) return "end";
        restored[count] = NaN;
      } else if (expression) {
        const result = this.#evaluate(code, expression, cfa);
        restored[count] = kind === "expression" ? result : this.#loadSaved(register, result, returnRegister);
      } else {
        restored[count] = kind === "offset" ? cfa + value : registers[value];
      }
    }
    if (Number.isNaN(cfa)) return "no-memory";
    registers[stackPointer] = cfa;
    while (count-- > 0) registers[rules[count].register] = restored[count];
    registers[programCounter] = registers[returnRegister];
    return Number.isNaN(registers[programCounter]) ? "no-memory" : undefined;
  }

  #loadSaved(register: number, slot: number, returnRegister: number): number {
    if (register === returnRegister) this.#returnSlot = slot;
    return this.#memory.word(slot, this.#highMask(register));
  }

  #evaluate(code: Code, expression: Cursor, cfa?: number): number {
    const registers = this.#registers;
    const exact = (value: number) => Number.isSafeInteger(value) ? BigInt(value) : undefined;
    const context = {
      addressBytes: this.#cpu.wordBytes,
      bias: code.biasAt(registers[this.#cpu.programCounter]),
      register: (number: number) => exact(registers[number]),
      memory: (address: bigint, bytes: number) => this.#memory.exact(address, bytes),
    };
    try {
      return Number(evaluate(expression, context, cfa === undefined ? undefined : exact(cfa)));
    } catch (error) {
      if (isDamage(error)) return NaN;
      throw error;
    }
  }
}
