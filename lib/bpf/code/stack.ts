import { checkInterrupt } from "../../bytes/interrupt.ts";
import { slotsOf } from "../internals.ts";
import type { BpfCode } from "./code.ts";
import { basicBlocks } from "./flow.ts";
import { ALU, ATOMIC, CLASS, FRAME_POINTER, FROM_REGISTER, kindOf, MODE, type Slots } from "../isa/slots.ts";

const ARGUMENTS = [1, 2, 3, 4, 5];

/** A register that holds a known number, or the frame pointer plus one. */
interface Known {
  readonly isFrame: boolean;
  readonly value: number;
}
type Registers = (Known | undefined)[];

/**
 * The bytes of stack that one function uses: the lowest place below the frame pointer that it reads, writes or
 * hands on. Each block is followed once, since compilers reach a variable at the same offset on every path.
 */
export function frameBytes(code: BpfCode): number {
  const slots = slotsOf(code);
  const blocks = basicBlocks(code);
  let lowest = 0;
  const touch = (pointer: Known | undefined, offset = 0) => {
    if (pointer?.isFrame) lowest = Math.min(lowest, pointer.value + offset);
  };
  const first: Registers = [];
  first[FRAME_POINTER] = { isFrame: true, value: 0 };
  const inputs = new Map([[0, first]]);
  for (const [block, input] of inputs) {
    const { start, end, successors } = blocks[block];
    const registers = [...input];
    for (let index = start; index < end; index = slots.next(index)) {
      step(slots, index, registers, touch);
    }
    for (const { block: next } of successors) if (!inputs.has(next)) inputs.set(next, registers);
    if (block % 1024 === 0) checkInterrupt();
  }
  return 0 - lowest;
}

function step(
  slots: Slots,
  index: number,
  registers: Registers,
  touch: (pointer?: Known, offset?: number) => void,
): void {
  const opcode = slots.opcode(index);
  const destination = slots.destination(index);
  const source = slots.source(index);
  const kind = kindOf(opcode);
  if (kind === "alu") {
    const operand = opcode & FROM_REGISTER
      ? registers[source]
      : { isFrame: false, value: slots.immediate(index) };
    const result = (opcode & 7) === CLASS.ALU64
      ? compute(opcode & 0xf0, registers[destination], operand)
      : undefined;
    registers[destination] = result;
  } else if (kind === "call") {
    // The callee may use the memory that its arguments point to, and it clobbers them.
    for (const argument of ARGUMENTS) touch(registers[argument]);
    registers.fill(undefined, 0, ARGUMENTS.length + 1);
  } else if (kind === "load" || (kind === "atomic" && slots.immediate(index) === ATOMIC.LOAD_ACQUIRE)) {
    if ((opcode & 7) !== CLASS.LD) touch(registers[source], slots.offset(index));
    registers[destination] = undefined;
  } else if (kind === "store" || kind === "atomic") {
    touch(registers[destination], slots.offset(index));
    // A pointer that is stored can be loaded and used later, as all are at -O0.
    if ((opcode & 7) === CLASS.STX && (opcode & 0xe0) === MODE.MEM) touch(registers[source]);
  }
}

function compute(operation: number, left: Known | undefined, right: Known | undefined): Known | undefined {
  if (operation === ALU.MOV) return right;
  if (operation === ALU.ADD) {
    // An unknown index leads upward from the start of an array, so the start is what counts.
    if (!left || !right) return [left, right].find((each) => each?.isFrame);
    return { isFrame: left.isFrame || right.isFrame, value: left.value + right.value };
  }
  if (operation === ALU.SUB && left && right && !right.isFrame) {
    return { ...left, value: left.value - right.value };
  }
}
