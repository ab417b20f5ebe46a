// The operations on an expression's stack, whose entries have a base type (DWARF 5, section 2.5.1).

/** The type of an entry. The generic type, which most entries have, is an integer of an address's size. */
export interface StackType {
  readonly size: number;
  readonly kind: "generic" | "signed" | "unsigned" | "float";
}

export interface Known {
  /** Unsigned, also for a float. */
  readonly bits: bigint;
  readonly type: StackType;
}

/** An entry of the stack, or the reason why it is not known. That reason passes on to whatever uses the entry. */
export type Operand = Known | string;

const UNSUPPORTED = "not computed: its location uses arithmetic on a type that is not supported";
const [DIVIDE, MODULO, SHIFT_RIGHT, SHIFT_RIGHT_SIGNED] = [0x1b, 0x1d, 0x25, 0x26];
const shiftCount = (count: bigint) => count < 0n || count > 128n ? 128n : count;

const ON_INTEGERS: Readonly<Record<number, (a: bigint, b: bigint) => bigint>> = {
  0x1a: (a, b) => a & b,
  [DIVIDE]: (a, b) => a / b,
  0x1c: (a, b) => a - b,
  [MODULO]: (a, b) => a % b,
  0x1e: (a, b) => a * b,
  0x21: (a, b) => a | b,
  0x22: (a, b) => a + b,
  0x24: (a, b) => a << shiftCount(b),
  [SHIFT_RIGHT]: (a, b) => a >> shiftCount(b),
  [SHIFT_RIGHT_SIGNED]: (a, b) => a >> shiftCount(b),
  0x27: (a, b) => a ^ b,
};
const ON_FLOATS: Readonly<Record<number, ((a: number, b: number) => number) | undefined>> = {
  [DIVIDE]: (a, b) => a / b,
  0x1c: (a, b) => a - b,
  0x1e: (a, b) => a * b,
  0x22: (a, b) => a + b,
};
const COMPARISONS: Readonly<Record<number, (a: bigint | number, b: bigint | number) => boolean>> = {
  0x29: (a, b) => a === b,
  0x2a: (a, b) => a >= b,
  0x2b: (a, b) => a > b,
  0x2c: (a, b) => a <= b,
  0x2d: (a, b) => a < b,
  0x2e: (a, b) => a !== b,
};

const floatView = new DataView(new ArrayBuffer(8));

export function operandOf(value: bigint | string, type: StackType): Operand {
  return typeof value === "string" ? value : { bits: BigInt.asUintN(8 * type.size, value), type };
}

/** Undefined for a float that is wider than a double. */
function numberIn({ bits, type }: Known): bigint | number | undefined {
  if (type.kind !== "float") return type.kind === "unsigned" ? bits : BigInt.asIntN(8 * type.size, bits);
  floatView.setBigUint64(0, bits, true);
  return type.size === 4
    ? floatView.getFloat32(0, true)
    : type.size === 8
    ? floatView.getFloat64(0, true)
    : undefined;
}

function fromNumber(value: bigint | number | undefined, type: StackType): Operand {
  if (value === undefined) return UNSUPPORTED;
  if (type.kind !== "float") {
    if (typeof value === "bigint") return operandOf(value, type);
    return Number.isFinite(value) ? operandOf(BigInt(Math.trunc(value)), type) : UNSUPPORTED;
  }
  if (type.size === 4) floatView.setFloat32(0, Number(value), true);
  else if (type.size === 8) floatView.setFloat64(0, Number(value), true);
  else return UNSUPPORTED;
  return operandOf(floatView.getBigUint64(0, true), type);
}

export function isBinary(opcode: number): boolean {
  return opcode in ON_INTEGERS || opcode in COMPARISONS;
}

export function dividesByZero(opcode: number, right: Operand): boolean {
  const isZero = typeof right !== "string" && right.bits === 0n && right.type.kind !== "float";
  return isZero && (opcode === DIVIDE || opcode === MODULO);
}

export function binary(opcode: number, left: Operand, right: Operand, generic: StackType): Operand {
  if (typeof left === "string") return left;
  if (typeof right === "string") return right;
  const { type } = left;
  const [a, b] = [numberIn(left), numberIn(right)];
  if (a === undefined || b === undefined || typeof a !== typeof b) return UNSUPPORTED;
  if (opcode in COMPARISONS) return operandOf(BigInt(COMPARISONS[opcode](a, b)), generic);
  if (typeof a === "number") return fromNumber(ON_FLOATS[opcode]?.(a, b as number), type);
  const isUnsigned = opcode === SHIFT_RIGHT || (opcode === MODULO && type.kind === "generic");
  const first = isUnsigned ? left.bits : opcode === SHIFT_RIGHT_SIGNED ? BigInt.asIntN(8 * type.size, a) : a;
  return operandOf(ON_INTEGERS[opcode](first, isUnsigned ? right.bits : b as bigint), type);
}

export function unary(operation: "abs" | "neg" | "not", operand: Operand): Operand {
  if (typeof operand === "string") return operand;
  if (operation === "not") return operandOf(~operand.bits, operand.type);
  const value = numberIn(operand);
  const isKept = value === undefined || (operation === "abs" && value >= 0);
  return fromNumber(isKept ? value : -value, operand.type);
}

/** DW_OP_convert: the same number in another type. */
export function converted(operand: Operand, type: StackType): Operand {
  if (typeof operand === "string") return operand;
  return fromNumber(operand.type.kind === "generic" ? operand.bits : numberIn(operand), type);
}
