// What is known of a register before a program runs: some of its bits, and whether the loader decides the rest.

export interface Value {
  /** The bits that are known to be 1. */
  readonly ones: bigint;
  /** The bits that are not known. */
  readonly unknown: bigint;
  /** What will make it a constant at load time, such as a `const volatile` global. */
  readonly setting?: string;
  /** For an address whose content is followed: the depth of a stack frame, or a reader of constant data. */
  readonly region?: number | ConstantData;
  readonly offset?: number;
}

export type ConstantData = (offset: number, bytes: number) => Value;

const ALL = 2n ** 64n - 1n;

/** Decided as the program runs, so that the verifier must allow for any value. */
export const RUN_TIME: Value = { ones: 0n, unknown: ALL };
/** An address that the verifier knows is not null. Which bit stands for that does not matter. */
export const NOT_NULL: Value = { ones: 1n << 62n, unknown: ALL ^ (1n << 62n) };

/** A program's first argument. Nothing is known of what is read through it, but the offsets are followed. */
export const CONTEXT: Value = { ...RUN_TIME, region: () => RUN_TIME, offset: 0 };

export function constant(value: bigint | number): Value {
  return { ones: BigInt(value) & ALL, unknown: 0n };
}

export function settable(setting: string): Value {
  return { ...RUN_TIME, setting };
}

export function pointer(region: number | ConstantData, offset: number): Value {
  return { ...NOT_NULL, region, offset };
}

function partly(ones: bigint, unknown: bigint, setting?: string): Value {
  unknown &= ALL;
  return { ones: ones & ALL & ~unknown, unknown, setting: unknown === 0n ? undefined : setting };
}

function sameValue(a: Value, b: Value): boolean {
  return a === b ||
    (a.ones === b.ones && a.unknown === b.unknown && a.setting === b.setting && a.region === b.region &&
      a.offset === b.offset);
}

/**
 * What holds where two paths meet; `a` itself if nothing is new. `chooser` is the setting that picks the path.
 * A value that changes round a loop is given up at once, not one bit at each turn.
 */
export function merge(a: Value, b: Value, isLoop: boolean, chooser?: string): Value {
  if (sameValue(a, b)) return a;
  const unknown = a.unknown | b.unknown | (a.ones ^ b.ones);
  const isGrown = unknown !== a.unknown;
  const merged = partly(
    a.ones,
    isLoop && isGrown ? ALL : unknown,
    a.setting ?? b.setting ?? (isFixed(a) || isFixed(b) ? chooser : undefined),
  );
  return sameValue(merged, a) ? a : merged;
}

/** Whether the verifier will have a single value for it. */
function isFixed(value: Value): boolean {
  return value.unknown === 0n || value.setting !== undefined;
}

/** The low `bits` of a value, extended with zeros or with their sign. */
export function narrow(value: Value, bits: number, isSigned = false): Value {
  if (bits >= 64) return value;
  const cut = isSigned ? BigInt.asIntN : BigInt.asUintN;
  return partly(cut(bits, value.ones), cut(bits, value.unknown), value.setting);
}

/** The high four bits of an arithmetic opcode. */
// deno-fmt-ignore
export const OPERATION = {
  ADD: 0x0, SUB: 0x1, MUL: 0x2, DIV: 0x3, OR: 0x4, AND: 0x5, LSH: 0x6, RSH: 0x7, NEG: 0x8, MOD: 0x9, XOR: 0xa,
  MOV: 0xb, ARSH: 0xc, END: 0xd,
} as const;

/** `variant` is the instruction's offset field: it makes a division signed, and a move extend the sign. */
export function calculate(
  operation: number,
  bits: 32 | 64,
  variant: number,
  left: Value,
  right: Value,
): Value {
  if (operation === OPERATION.MOV) {
    return narrow([8, 16, 32].includes(variant) ? narrow(right, variant, true) : right, bits);
  }
  if (bits === 64 && (operation === OPERATION.ADD || operation === OPERATION.SUB)) {
    const [base, step] = operation === OPERATION.ADD && right.region !== undefined
      ? [right, left]
      : [left, right];
    const distance = Number(BigInt.asIntN(64, step.ones)) * (operation === OPERATION.ADD ? 1 : -1);
    if (base.region !== undefined && step.unknown === 0n) {
      return pointer(base.region, base.offset! + distance);
    }
  }
  const isDivision = operation === OPERATION.DIV || operation === OPERATION.MOD;
  const isSigned = operation === OPERATION.ARSH || (isDivision && variant === 1);
  return narrow(
    combine(operation, bits, isSigned, narrow(left, bits, isSigned), narrow(right, bits, isSigned)),
    bits,
  );
}

function combine(operation: number, bits: number, isSigned: boolean, a: Value, b: Value): Value {
  const setting = a.setting ?? b.setting;
  const number = (value: bigint) => isSigned ? BigInt.asIntN(64, value) : value;
  const shift = b.ones & BigInt(bits - 1);
  const isZero = ({ ones, unknown }: Value) => (ones | unknown) === 0n;
  if (operation === OPERATION.AND) {
    const ones = a.ones & b.ones;
    return partly(ones, (a.ones | a.unknown) & (b.ones | b.unknown) & ~ones, setting);
  }
  if (operation === OPERATION.OR) {
    return partly(a.ones | b.ones, (a.unknown | b.unknown) & ~(a.ones | b.ones), setting);
  }
  if (operation === OPERATION.XOR) return partly(a.ones ^ b.ones, a.unknown | b.unknown, setting);
  if (operation === OPERATION.MUL && (isZero(a) || isZero(b))) return constant(0);
  if (b.unknown === 0n && operation === OPERATION.LSH) {
    return partly(a.ones << shift, a.unknown << shift, setting);
  }
  if (b.unknown === 0n && (operation === OPERATION.RSH || operation === OPERATION.ARSH)) {
    return partly(number(a.ones) >> shift, number(a.unknown) >> shift, setting);
  }
  if ((a.unknown | b.unknown) !== 0n) {
    return partly(0n, ALL, operation === OPERATION.MUL || (isFixed(a) && isFixed(b)) ? setting : undefined);
  }
  const [x, y] = [number(a.ones), number(b.ones)];
  switch (operation) {
    case OPERATION.ADD:
      return constant(x + y);
    case OPERATION.SUB:
      return constant(x - y);
    case OPERATION.MUL:
      return constant(x * y);
    case OPERATION.DIV:
      return constant(y === 0n ? 0n : x / y);
    case OPERATION.MOD:
      return constant(y === 0n ? x : x % y);
    case OPERATION.NEG:
      return constant(-x);
    default:
      return RUN_TIME;
  }
}

/** The low `bits` of a value with their bytes in reverse order. */
export function swapBytes(value: Value, bits: number): Value {
  const swap = (input: bigint) => {
    let output = 0n;
    for (let shift = 0; shift < bits; shift += 8) {
      output = (output << 8n) | ((input >> BigInt(shift)) & 0xffn);
    }
    return output;
  };
  return partly(swap(value.ones), swap(value.unknown), value.setting);
}

/** By the high four bits of a jump's opcode: the relation, and whether it is signed. */
// deno-fmt-ignore
const CONDITIONS: Readonly<Record<number, [relation: string, isSigned: boolean] | undefined>> = {
  0x1: ["==", false], 0x2: [">", false], 0x3: [">=", false], 0x4: ["&", false], 0x5: ["!=", false],
  0x6: [">", true], 0x7: [">=", true], 0xa: ["<", false], 0xb: ["<=", false], 0xc: ["<", true], 0xd: ["<=", true],
};

/** Whether a jump is taken; or else the setting that will decide it; or undefined, for a run-time choice. */
export function decide(
  operation: number,
  bits: 32 | 64,
  left: Value,
  right: Value,
): boolean | string | undefined {
  const [relation, isSigned] = CONDITIONS[operation] ?? [];
  if (!relation) return undefined;
  const [a, b] = [narrow(left, bits), narrow(right, bits)];
  return holds(relation, isSigned ? 1n << BigInt(bits - 1) : 0n, a, b) ??
    (isFixed(a) && isFixed(b) ? a.setting ?? b.setting : undefined);
}

/** Flipping `signBit` puts signed values in unsigned order. */
function holds(relation: string, signBit: bigint, a: Value, b: Value): boolean | undefined {
  const unknown = a.unknown | b.unknown;
  const either = (isTrue: boolean, isFalse: boolean) => isTrue ? true : isFalse ? false : undefined;
  if (relation === "&") {
    return either((a.ones & b.ones) !== 0n, ((a.ones | a.unknown) & (b.ones | b.unknown)) === 0n);
  }
  if (relation === "==" || relation === "!=") {
    const differs = ((a.ones ^ b.ones) & ~unknown) !== 0n;
    return differs || unknown === 0n ? differs === (relation === "!=") : undefined;
  }
  const least = (value: Value) => (value.ones ^ signBit) & ~value.unknown;
  const most = (value: Value) => least(value) | value.unknown;
  const [lower, upper] = relation.startsWith("<") ? [a, b] : [b, a];
  return relation.endsWith("=")
    ? either(most(lower) <= least(upper), least(lower) > most(upper))
    : either(most(lower) < least(upper), least(lower) >= most(upper));
}
