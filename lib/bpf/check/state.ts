import {
  calculate,
  constant,
  merge,
  narrow,
  OPERATION,
  pointer,
  RUN_TIME,
  swapBytes,
  type Value,
} from "./values.ts";
import { CLASS, FRAME_POINTER, FROM_REGISTER, MODE, type Slots } from "../isa/slots.ts";

interface Spill {
  readonly bytes: number;
  readonly value: Value;
}

/** What is known before one instruction. States share their parts, and are never changed. */
export interface State {
  readonly registers: readonly Value[];
  /** The known stack contents, by `stackKey`. Any other slot's value is known only at run time. */
  readonly stack: ReadonlyMap<number, Spill>;
  /** The jumps on settings that lead here. */
  readonly choices: readonly Choice[];
}

/** One side of a jump that a setting decides. There is one such object for each. */
export interface Choice {
  readonly setting: string;
}

const FRAME_BYTES = 512;
/** The bytes that BPF_W, BPF_H, BPF_B and BPF_DW move. */
const ACCESS_BYTES = [4, 2, 1, 8];

/** The state at the start of a function, `depth` calls deep, with r1 and up as given. */
export function entryState(depth: number, parameters: readonly Value[] = [], caller?: State): State {
  const registers = Array.from({ length: 16 }, (_, index) => parameters[index - 1] ?? RUN_TIME);
  registers[FRAME_POINTER] = pointer(depth, 0);
  return { registers, stack: caller?.stack ?? new Map(), choices: caller?.choices ?? [] };
}

export function withRegister(state: State, register: number, value: Value): State {
  return { ...state, registers: state.registers.with(register, value) };
}

/** A call leaves its result in r0, and nothing of use in r1 to r5. */
export function afterCall(state: State, result: Value): State {
  return {
    ...state,
    registers: state.registers.map((value, index) => index === 0 ? result : index <= 5 ? RUN_TIME : value),
  };
}

/** Merges the states of two paths. It returns `known` itself if the merge changes nothing. */
export function mergeStates(known: State, arriving: State, isLoop: boolean): State {
  const choices = known.choices.filter((choice) => arriving.choices.includes(choice));
  const parting = [...known.choices, ...arriving.choices].find((choice) => !choices.includes(choice));
  const chooser = isLoop ? undefined : parting?.setting;
  let isNew = choices.length < known.choices.length;
  const merged = (a: Value, b: Value) => {
    const value = merge(a, b, isLoop, chooser);
    isNew ||= value !== a;
    return value;
  };
  const registers = known.registers.map((value, index) => merged(value, arriving.registers[index]));
  let { stack } = known;
  if (stack !== arriving.stack) {
    stack = new Map([...stack].map(([key, { bytes, value }]) => {
      const other = arriving.stack.get(key);
      return [key, { bytes, value: merged(value, other?.bytes === bytes ? other.value : RUN_TIME) }];
    }));
  }
  return isNew ? { registers, stack, choices } : known;
}

function stackKey({ region, offset }: Value, displacement: number): number | undefined {
  const at = offset! + displacement;
  return typeof region === "number" && at >= -FRAME_BYTES && at < 0
    ? (region + 1) * FRAME_BYTES + at
    : undefined;
}

/** Stores to the stack, or with no value forgets what was there. Other memory is not followed. */
export function store(
  state: State,
  address: Value,
  displacement: number,
  bytes: number,
  value?: Value,
): State {
  const key = stackKey(address, displacement);
  if (key === undefined) return state;
  const end = Math.min(key + bytes, ((address.region as number) + 1) * FRAME_BYTES);
  const stack = new Map(state.stack);
  for (const [other, spill] of stack) if (other < end && other + spill.bytes > key) stack.delete(other);
  if (value && value !== RUN_TIME) stack.set(key, { bytes, value: narrow(value, bytes * 8) });
  return { ...state, stack };
}

function load(state: State, slots: Slots, address: Value, displacement: number, bytes: number): Value {
  if (typeof address.region === "function") return address.region(address.offset! + displacement, bytes);
  const key = stackKey(address, displacement);
  for (let before = 0; key !== undefined && before < 8; before++) {
    const spill = state.stack.get(key - before);
    if (!spill || before + bytes > spill.bytes) continue;
    const below = slots.byteOrder === "little" ? before : spill.bytes - before - bytes;
    return below === 0 ? spill.value : calculate(OPERATION.RSH, 64, 0, spill.value, constant(below * 8));
  }
  return RUN_TIME;
}

/** The second operand of an arithmetic or jump instruction. */
export function operand(state: State, slots: Slots, index: number): Value {
  return slots.opcode(index) & FROM_REGISTER
    ? state.registers[slots.source(index)]
    : constant(slots.immediate(index));
}

/** The effect of any instruction but a jump, call or exit. */
export function execute(state: State, slots: Slots, index: number): State {
  const opcode = slots.opcode(index);
  const [target, source] = [slots.destination(index), slots.source(index)];
  const { registers } = state;
  const bytes = ACCESS_BYTES[(opcode >> 3) & 3];
  const offset = slots.offset(index);
  switch (opcode & 7) {
    case CLASS.LD:
      // The old packet loads are calls in disguise.
      if (!slots.isWide(index)) return afterCall(state, RUN_TIME);
      return withRegister(state, target, source === 0 ? constant(slots.wideImmediate(index)) : RUN_TIME);
    case CLASS.LDX: {
      const loaded = load(state, slots, registers[source], offset, bytes);
      return withRegister(state, target, narrow(loaded, bytes * 8, (opcode & 0xe0) === MODE.MEMSX));
    }
    case CLASS.ST:
      return store(state, registers[target], offset, bytes, constant(slots.immediate(index)));
    case CLASS.STX:
      if ((opcode & 0xe0) === MODE.MEM) {
        return store(state, registers[target], offset, bytes, registers[source]);
      }
      return atomic(store(state, registers[target], offset, bytes), slots, index);
    default: {
      const bits = (opcode & 7) === CLASS.ALU64 ? 64 : 32;
      if (opcode >> 4 === OPERATION.END) {
        return withRegister(state, target, convert(registers[target], slots, index));
      }
      return withRegister(
        state,
        target,
        calculate(opcode >> 4, bits, offset, registers[target], operand(state, slots, index)),
      );
    }
  }
}

const [FETCH, COMPARE_EXCHANGE, LOAD_ACQUIRE] = [0x01, 0xf1, 0x100];

function atomic(state: State, slots: Slots, index: number): State {
  const operation = slots.immediate(index);
  if (operation === LOAD_ACQUIRE) return withRegister(state, slots.destination(index), RUN_TIME);
  if (!(operation & FETCH)) return state;
  return withRegister(state, operation === COMPARE_EXCHANGE ? 0 : slots.source(index), RUN_TIME);
}

function convert(value: Value, slots: Slots, index: number): Value {
  const bits = slots.immediate(index);
  if (![16, 32, 64].includes(bits)) return RUN_TIME;
  const wanted = slots.opcode(index) & FROM_REGISTER ? "big" : "little";
  const swaps = (slots.opcode(index) & 7) === CLASS.ALU64 || wanted !== slots.byteOrder;
  return swaps ? swapBytes(value, bits) : narrow(value, bits);
}
