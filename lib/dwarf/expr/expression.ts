import { Cursor } from "../../bytes/cursor.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { exactLeb as lebValue } from "../die/shapes.ts";

/** The stopped program. Each call gives undefined for what is not known. */
export interface ExpressionContext {
  readonly addressBytes: number;
  /** What DW_OP_addr's link addresses are moved by. */
  readonly bias: bigint;
  register(number: number): bigint | undefined;
  memory(address: bigint, bytes: number): bigint | undefined;
  /** An entry of the unit's part of .debug_addr. */
  indexedAddress?(index: number): bigint;
}

/** A part of a variable: at an address, a value that is nowhere, or absent. The only part has no size. */
export interface Piece {
  readonly kind: "address" | "value" | "absent";
  readonly value: bigint;
  readonly size?: number;
}

// Operands are signed; `unsigned` gives the other reading.
type Binary = (a: bigint, b: bigint, unsigned: (value: bigint) => bigint) => bigint;
const shiftCount = (count: bigint) => count < 0n || count > 64n ? 64n : count;
const DIVIDE = 0x1b;
const MODULO = 0x1d;
const BINARY: Readonly<Record<number, Binary>> = {
  0x1a: (a, b) => a & b,
  [DIVIDE]: (a, b) => a / b,
  0x1c: (a, b) => a - b,
  [MODULO]: (a, b, unsigned) => unsigned(a) % unsigned(b),
  0x1e: (a, b) => a * b,
  0x21: (a, b) => a | b,
  0x22: (a, b) => a + b,
  0x24: (a, b) => a << shiftCount(b),
  0x25: (a, b, unsigned) => unsigned(a) >> shiftCount(b),
  0x26: (a, b) => a >> shiftCount(b),
  0x27: (a, b) => a ^ b,
  0x29: (a, b) => BigInt(a === b),
  0x2a: (a, b) => BigInt(a >= b),
  0x2b: (a, b) => BigInt(a > b),
  0x2c: (a, b) => BigInt(a <= b),
  0x2d: (a, b) => BigInt(a < b),
  0x2e: (a, b) => BigInt(a !== b),
};

const CONSTANTS: Readonly<Record<number, (cursor: Cursor) => bigint | number>> = {
  0x08: (cursor) => cursor.u8(),
  0x09: (cursor) => cursor.i8(),
  0x0a: (cursor) => cursor.u16(),
  0x0b: (cursor) => cursor.i16(),
  0x0c: (cursor) => cursor.u32(),
  0x0d: (cursor) => cursor.i32(),
  0x0e: (cursor) => cursor.u64(),
  0x0f: (cursor) => cursor.i64(),
  0x10: (cursor) => exactLeb(cursor, false),
  0x11: (cursor) => exactLeb(cursor, true),
};

/** A constant may be a 64-bit mask, which the cursor's own LEB128 would round. */
function exactLeb(cursor: Cursor, signed: boolean): bigint {
  const start = cursor.offset;
  cursor.uleb();
  return lebValue(cursor.data.subarray(start, cursor.offset), signed);
}

/**
 * Evaluates the operations that call frame rules may use (DWARF 5, sections 2.5 and 6.4.2), with `initial`
 * on the stack. Undefined when it needs a register or memory that is not known.
 */
export function evaluate(
  expression: Cursor,
  context: ExpressionContext,
  initial?: bigint,
): bigint | undefined {
  const pieces = locate(expression, context, initial);
  if (!pieces || (pieces.length === 1 && pieces[0].kind === "address")) return pieces?.[0].value;
  return expression.fail("an expression gives no address");
}

/** Like `evaluate`, for the location of a variable that needs no frame, which may be in pieces. */
export function locate(
  expression: Cursor,
  context: ExpressionContext,
  initial?: bigint,
): Piece[] | undefined {
  const pieces: Piece[] = [];
  let kind: Piece["kind"] = "address";
  const cursor = new Cursor(expression.data, expression.byteOrder, expression.place);
  const { addressBytes } = context;
  const unsigned = (value: bigint) => BigInt.asUintN(addressBytes * 8, value);
  const signed = (value: bigint) => BigInt.asIntN(addressBytes * 8, value);
  const stack = initial === undefined ? [] : [signed(initial)];
  const peek = (depth: number) => stack.at(-1 - depth) ?? cursor.fail("an expression's stack runs out");
  const pop = () => stack.pop() ?? peek(0);
  const offsetFrom = (register: number) => {
    const value = context.register(register);
    const offset = BigInt(cursor.sleb());
    return value === undefined ? undefined : value + offset;
  };
  const jump = (isTaken: boolean) => {
    const distance = cursor.i16();
    if (isTaken) cursor.seek(cursor.offset + distance);
    return null;
  };

  /** Runs one operation, and returns the value to push, or null for none. */
  const execute = (opcode: number): bigint | null | undefined => {
    if (opcode >= 0x30 && opcode < 0x50) return BigInt(opcode - 0x30); // DW_OP_lit
    if (opcode >= 0x50 && opcode < 0x70) return context.register(opcode - 0x50); // reg
    if (opcode >= 0x70 && opcode < 0x90) return offsetFrom(opcode - 0x70); // breg
    if (opcode in CONSTANTS) return BigInt(CONSTANTS[opcode](cursor));
    if (opcode in BINARY) {
      const right = pop();
      if (right === 0n && (opcode === DIVIDE || opcode === MODULO)) cursor.fail("an expression divides by 0");
      return BINARY[opcode](pop(), right, unsigned);
    }
    switch (opcode) {
      case 0x03: // addr
        return cursor.address(addressBytes) + context.bias;
      case 0x06: // deref
        return context.memory(unsigned(pop()), addressBytes);
      case 0x12: // dup
        return peek(0);
      case 0x13: // drop
        pop();
        return null;
      case 0x14: // over
        return peek(1);
      case 0x15: // pick
        return peek(cursor.u8());
      case 0x16: // swap
        stack.push(pop(), pop());
        return null;
      case 0x17: { // rot
        const [first, second, third] = [pop(), pop(), pop()];
        stack.push(first, third);
        return second;
      }
      case 0x19: // abs
        return peek(0) < 0n ? -pop() : pop();
      case 0x1f: // neg
        return -pop();
      case 0x20: // not
        return ~pop();
      case 0x23: // plus_uconst
        return pop() + exactLeb(cursor, false);
      case 0x28: // bra
        return jump(pop() !== 0n);
      case 0x2f: // skip
        return jump(true);
      case 0x90: // regx
        return context.register(cursor.uleb());
      case 0x92: // bregx
        return offsetFrom(cursor.uleb());
      case 0x94: { // deref_size
        const bytes = cursor.u8();
        if (bytes < 1 || bytes > addressBytes) cursor.fail(`an expression reads ${bytes} bytes at once`);
        return context.memory(unsigned(pop()), bytes);
      }
      case 0x93: // piece
        pieces.push({
          kind: stack.length > 0 ? kind : "absent",
          value: unsigned(stack.pop() ?? 0n),
          size: cursor.uleb(),
        });
        kind = "address";
        return null;
      case 0x96: // nop
        return null;
      case 0x9f: // stack_value
        kind = "value";
        return null;
      case 0xa1: // addrx
      case 0xfb: { // GNU_addr_index
        const address = context.indexedAddress?.(cursor.uleb());
        return address === undefined ? undefined : address + context.bias;
      }
      default:
        return cursor.fail(`expression operation 0x${opcode.toString(16)} is not supported`, "unsupported");
    }
  };

  for (let steps = 1; cursor.remaining > 0; steps++) {
    checkLimit("expressionSteps", steps, "the length of an expression's run", cursor.place);
    const value = execute(cursor.u8());
    if (value === undefined) return undefined;
    if (value !== null) stack.push(signed(value));
  }
  return pieces.length > 0 ? pieces : [{ kind, value: unsigned(pop()) }];
}
