import type { BpfCode } from "../../../bpf/code/code.ts";
import { helperCallsOf, slotsOf } from "../../../bpf/internals.ts";
import { ATOMIC, CLASS, kindOf, OPCODE, type Slots } from "../../../bpf/isa/slots.ts";
import { pointerArguments } from "./format.ts";

const HELPER = { PRINTK: 6, VPRINTK: 177 } as const;
export const MOST_ARGUMENTS = 12;
/** r1 to r5, as bits. */
const ARGUMENT_REGISTERS = 0b111110;

/** A call of `bpf_trace_printk` or `bpf_trace_vprintk`. */
export interface PrintkCall {
  readonly instruction: number;
  /** How many of r3 to r5 hold arguments. Null if r3 points to an array of them. */
  readonly registers: number | null;
  /** The arguments whose targets the format prints or, if the format is not known before the run, may print. */
  readonly pointers: readonly number[];
}

export function printkCalls(code: BpfCode): PrintkCall[] {
  const calls = helperCallsOf(code).filter(({ id }) => id === HELPER.PRINTK || id === HELPER.VPRINTK);
  if (calls.length === 0) return [];
  const slots = slotsOf(code);
  const written = writtenRegisters(code);
  const strings = new Map(code.relocations().map(({ instruction, text }) => [instruction, text]));
  const jumpTargets = new Set(Array.from({ length: slots.count }, (_, index) => slots.jumpTarget(index)));
  const formatAt = (call: number) => {
    for (let index = call; index > 0 && !jumpTargets.has(index);) {
      if (registersSetBy(slots, --index) & 1 << 1) return slots.isWide(index) ? strings.get(index) : null;
    }
  };
  return calls.map(({ instruction, id }) => {
    const unset = [3, 4, 5].findIndex((register) => !(written[instruction] & 1 << register));
    const registers = id === HELPER.VPRINTK ? null : unset < 0 ? 3 : unset;
    const format = formatAt(instruction);
    const isPointer = format ? pointerArguments(format) : undefined;
    const all = Array.from({ length: registers ?? MOST_ARGUMENTS }, (_, index) => index);
    return { instruction, registers, pointers: all.filter((index) => !isPointer || isPointer[index]) };
  });
}

/** By instruction, the registers that every path has set. The verifier refuses to read any other. */
function writtenRegisters(code: BpfCode): Int32Array {
  const slots = slotsOf(code);
  const written = new Int32Array(slots.count).fill(-1);
  const pending: number[] = [];
  const reach = (index: number | undefined, registers: number) => {
    if (index === undefined || !(written[index] & ~registers)) return;
    written[index] &= registers;
    pending.push(index);
  };
  for (const { instruction, type } of code.functions()) {
    const parameters = instruction === 0 ? 1 : type?.parameters().length ?? 0;
    reach(instruction, (1 << parameters + 1) - 2);
  }
  for (let index; (index = pending.pop()) !== undefined;) {
    const opcode = slots.opcode(index);
    const after = clobbersArguments(opcode)
      ? written[index] & ~ARGUMENT_REGISTERS
      : written[index] | registersSetBy(slots, index);
    reach(slots.jumpTarget(index), after);
    const isLast = [OPCODE.EXIT, OPCODE.GOTO, OPCODE.GOTOL, OPCODE.GOTOX].some((each) => each === opcode);
    if (!isLast) reach(slots.next(index), after);
  }
  return written.map((registers) => registers === -1 ? 0 : registers);
}

/** The old packet loads are calls in disguise. */
function clobbersArguments(opcode: number): boolean {
  return kindOf(opcode) === "call" || (kindOf(opcode) === "load" && (opcode & 7) === CLASS.LD &&
    opcode !== OPCODE.LOAD_WIDE);
}

function registersSetBy(slots: Slots, index: number): number {
  const opcode = slots.opcode(index);
  if (clobbersArguments(opcode)) return ARGUMENT_REGISTERS;
  const kind = kindOf(opcode);
  const isLoad = kind === "load" || (kind === "atomic" && slots.immediate(index) === ATOMIC.LOAD_ACQUIRE);
  return kind === "alu" || isLoad ? 1 << slots.destination(index) : 0;
}
