import { Cursor } from "../../bytes/cursor.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { exactLeb as lebValue } from "../die/shapes.ts";
import {
  binary,
  converted,
  dividesByZero,
  isBinary,
  type Operand,
  operandOf,
  type StackType,
  unary,
} from "./arithmetic.ts";

export const OPTIMIZED_OUT = "optimized out";

/** A value, or why it is not known. Undefined stands for "optimized out". */
export type Answer = bigint | string | undefined;

/** The stopped program. Call frame rules need only the members that are not optional. */
export interface ExpressionContext {
  readonly addressBytes: number;
  /** What DW_OP_addr's link addresses are moved by. */
  readonly bias: bigint;
  register(number: number): Answer;
  memory(address: bigint, bytes: number): Answer;
  /** The size of a reference to an entry of any unit. */
  readonly referenceBytes?: number;
  /** An entry of the unit's part of .debug_addr. */
  indexedAddress?(index: number): bigint;
  /** The base type at a position in the unit. */
  baseType?(position: number): StackType;
  frameBase?(): Answer;
  /** The canonical frame address. */
  cfa?(): Answer;
  /** What a register held when the function was entered. */
  entryValue?(register: number): Answer;
  /** What the caller would have passed for a parameter that was removed, given by its position in the unit. */
  parameterValue?(position: number): Answer;
}

/** Where a variable, or a part of one, is. A `pointer` was removed, but its target is the entry at `entryOffset`. */
export type Place =
  | { readonly kind: "address"; readonly value: bigint }
  | { readonly kind: "register"; readonly number: number }
  | { readonly kind: "value"; readonly value: bigint; readonly size: number }
  | { readonly kind: "bytes"; readonly bytes: Uint8Array }
  | { readonly kind: "pointer"; readonly entryOffset: number; readonly offset: number }
  | { readonly kind: "absent"; readonly reason: string };

/** One part of a variable. The only part has no size. `bitOffset` counts within the place. */
export type Piece = Place & { readonly bitSize?: number; readonly bitOffset?: number };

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

/** The GNU operations that DWARF 5 adopted under another code. */
// deno-fmt-ignore
const ADOPTED: Readonly<Record<number, number | undefined>> = {
  0xf2: 0xa0, 0xf3: 0xa3, 0xf4: 0xa4, 0xf5: 0xa5, 0xf6: 0xa6, 0xf7: 0xa8, 0xf9: 0xa9, 0xfb: 0xa1, 0xfc: 0xa2,
};
const VECTOR_SIZES = [16, 32, 64];
const [REGX, PIECE, BIT_PIECE, REGVAL_TYPE, GNU_UNINIT] = [0x90, 0x93, 0x9d, 0xa5, 0xf0];

/** A constant may be a 64-bit mask, which the cursor's own LEB128 would round. */
function exactLeb(cursor: Cursor, signed: boolean): bigint {
  const start = cursor.offset;
  cursor.uleb();
  return lebValue(cursor.data.subarray(start, cursor.offset), signed);
}

/** The register that a DW_OP_reg or DW_OP_regx names. */
function registerNamed(opcode: number, cursor: Cursor): number | undefined {
  return opcode >= 0x50 && opcode < 0x70 ? opcode - 0x50 : opcode === REGX ? cursor.uleb() : undefined;
}

/** The number that an expression gives, with `initial` on the stack. A register stands for its content. */
export function computeValue(
  expression: Cursor,
  context: ExpressionContext,
  initial?: bigint,
): bigint | string {
  const [place, other] = locate(expression, context, initial);
  if (place.kind === "absent") return place.reason;
  if (place.kind === "register") return context.register(place.number) ?? OPTIMIZED_OUT;
  return !other && "value" in place ? place.value : expression.fail("an expression gives no address");
}

/** Evaluates a call frame rule (DWARF 5, section 6.4.2). Undefined when it needs something that is not known. */
export function evaluate(
  expression: Cursor,
  context: ExpressionContext,
  initial?: bigint,
): bigint | undefined {
  const value = computeValue(expression, context, initial);
  return typeof value === "string" ? undefined : value;
}

/** Evaluates a location description (DWARF 5, section 2.6). It gives at least one piece. */
export function locate(expression: Cursor, context: ExpressionContext, initial?: bigint): Piece[] {
  return new Evaluation(expression, context, initial).run();
}

class Evaluation {
  readonly #cursor: Cursor;
  readonly #generic: StackType;
  readonly #stack: Operand[];
  readonly #pieces: Piece[] = [];
  /** The place of the piece in hand, unless that is the address on top of the stack. */
  #place?: Place;

  constructor(expression: Cursor, readonly context: ExpressionContext, initial?: bigint) {
    this.#cursor = new Cursor(expression.data, expression.byteOrder, expression.place);
    this.#generic = { size: context.addressBytes, kind: "generic" };
    this.#stack = initial === undefined ? [] : [operandOf(initial, this.#generic)];
  }

  run(): Piece[] {
    const cursor = this.#cursor;
    for (let steps = 1; cursor.remaining > 0; steps++) {
      checkLimit("expressionSteps", steps, "the length of an expression's run", cursor.place);
      const opcode = cursor.u8();
      const result = this.#execute(ADOPTED[opcode] ?? opcode);
      if (result !== null) {
        this.#stack.push(
          typeof result === "bigint" ? operandOf(result, this.#generic) : result ?? OPTIMIZED_OUT,
        );
      }
    }
    return this.#pieces.length > 0 ? this.#pieces : [this.#place ?? this.#popPlace("address")];
  }

  #peek(depth: number): Operand {
    return this.#stack.at(-1 - depth) ?? this.#cursor.fail("an expression's stack runs out");
  }

  #pop(): Operand {
    return this.#stack.pop() ?? this.#peek(0);
  }

  #popPlace(kind: "address" | "value"): Place {
    const top = this.#pop();
    return typeof top === "string"
      ? { kind: "absent", reason: top }
      : { kind, value: top.bits, size: top.type.size };
  }

  #setPlace(place: Place): null {
    this.#place = place;
    return null;
  }

  #endPiece(bitSize: number, bitOffset: number): null {
    const absent = { kind: "absent", reason: OPTIMIZED_OUT } as const;
    const place = this.#place ?? (this.#stack.length > 0 ? this.#popPlace("address") : absent);
    this.#pieces.push({ ...place, bitSize, bitOffset });
    this.#place = undefined;
    this.#stack.length = 0;
    return null;
  }

  #type(cursor = this.#cursor): StackType {
    const position = cursor.uleb();
    return position === 0
      ? this.#generic
      : this.context.baseType?.(position) ?? cursor.fail("an expression has no types to use");
  }

  #offsetFrom(base: Answer): Answer {
    const offset = exactLeb(this.#cursor, true);
    return typeof base === "bigint" ? base + offset : base;
  }

  #load(bytes: number, type: StackType): Operand {
    if (bytes < 1 || bytes > type.size) this.#cursor.fail(`an expression reads ${bytes} bytes at once`);
    const address = this.#pop();
    return typeof address === "string"
      ? address
      : operandOf(this.context.memory(address.bits, bytes) ?? OPTIMIZED_OUT, type);
  }

  #jump(condition: Operand | true): null {
    const cursor = this.#cursor;
    const distance = cursor.i16();
    if (typeof condition === "string") {
      // Which pieces follow depends on the branch.
      this.#setPlace({ kind: "absent", reason: condition });
      cursor.seek(cursor.data.length);
    } else if (condition === true || condition.bits !== 0n) cursor.seek(cursor.offset + distance);
    return null;
  }

  /** Compilers ask only for a register's value at entry, or for memory, which is not kept. */
  #entryValue(): Operand {
    const inner = this.#cursor.sub(this.#cursor.uleb(), "entry value");
    const opcode = inner.u8();
    const isTyped = (ADOPTED[opcode] ?? opcode) === REGVAL_TYPE;
    const register = isTyped ? inner.uleb() : registerNamed(opcode, inner);
    const type = isTyped ? this.#type(inner) : this.#generic;
    if (register === undefined || inner.remaining > 0) return OPTIMIZED_OUT;
    return operandOf(this.context.entryValue?.(register) ?? OPTIMIZED_OUT, type);
  }

  /** Runs one operation, and returns what to push, or null for nothing. */
  #execute(opcode: number): Operand | Answer | null {
    const { context } = this;
    const cursor = this.#cursor;
    if (opcode >= 0x30 && opcode < 0x50) return BigInt(opcode - 0x30); // DW_OP_lit
    if (opcode >= 0x70 && opcode < 0x90) return this.#offsetFrom(context.register(opcode - 0x70)); // breg
    if (opcode in CONSTANTS) return BigInt(CONSTANTS[opcode](cursor));
    const number = registerNamed(opcode, cursor);
    if (number !== undefined) {
      // Hand-written call frame rules go on to compute with a register's content.
      const isPlace = [PIECE, BIT_PIECE, GNU_UNINIT].includes(cursor.data[cursor.offset] ?? PIECE);
      return isPlace ? this.#setPlace({ kind: "register", number }) : context.register(number);
    }
    if (isBinary(opcode)) {
      const right = this.#pop();
      if (dividesByZero(opcode, right)) cursor.fail("an expression divides by 0");
      return binary(opcode, this.#pop(), right, this.#generic);
    }
    switch (opcode) {
      case 0x03: // addr
        return cursor.address(context.addressBytes) + context.bias;
      case 0x06: // deref
        return this.#load(context.addressBytes, this.#generic);
      case 0x12: // dup
        return this.#peek(0);
      case 0x13: // drop
        this.#pop();
        return null;
      case 0x14: // over
        return this.#peek(1);
      case 0x15: // pick
        return this.#peek(cursor.u8());
      case 0x16: // swap
        this.#stack.push(this.#pop(), this.#pop());
        return null;
      case 0x17: { // rot
        const [first, second, third] = [this.#pop(), this.#pop(), this.#pop()];
        this.#stack.push(first, third);
        return second;
      }
      case 0x19:
        return unary("abs", this.#pop());
      case 0x1f:
        return unary("neg", this.#pop());
      case 0x20:
        return unary("not", this.#pop());
      case 0x23: { // plus_uconst
        const [top, addend] = [this.#pop(), exactLeb(cursor, false)];
        return typeof top === "string" ? top : operandOf(top.bits + addend, top.type);
      }
      case 0x28: // bra
        return this.#jump(this.#pop());
      case 0x2f: // skip
        return this.#jump(true);
      case 0x91: // fbreg
        return this.#offsetFrom(context.frameBase?.());
      case 0x92: // bregx
        return this.#offsetFrom(context.register(cursor.uleb()));
      case PIECE:
        return this.#endPiece(8 * cursor.uleb(), 0);
      case 0x94: { // deref_size
        const size = cursor.u8();
        // LLVM reads a spilled vector register so, although DWARF allows no more than an address's size.
        return this.#load(size, VECTOR_SIZES.includes(size) ? { size, kind: "unsigned" } : this.#generic);
      }
      case 0x96: // nop
        return null;
      case 0x9c: // call_frame_cfa
        return context.cfa?.();
      case BIT_PIECE:
        return this.#endPiece(cursor.uleb(), cursor.uleb());
      case 0x9e: // implicit_value
        return this.#setPlace({ kind: "bytes", bytes: cursor.bytes(cursor.uleb(), "implicit value") });
      case 0x9f: // stack_value
        return this.#setPlace(this.#popPlace("value"));
      case 0xa0: { // implicit_pointer
        const entryOffset = cursor.amount(context.referenceBytes ?? 4);
        return this.#setPlace({ kind: "pointer", entryOffset, offset: cursor.sleb() });
      }
      case 0xa1: // addrx
      case 0xa2: { // constx
        const index = cursor.uleb();
        const value = context.indexedAddress?.(index);
        return value === undefined || opcode === 0xa2 ? value : value + context.bias;
      }
      case 0xa3: // entry_value
        return this.#entryValue();
      case 0xa4: { // const_type
        const type = this.#type();
        const bytes = cursor.bytes(cursor.u8(), "constant");
        const inOrder = cursor.littleEndian ? bytes.toReversed() : bytes;
        return operandOf(inOrder.reduce((sum, byte) => sum << 8n | BigInt(byte), 0n), type);
      }
      case REGVAL_TYPE:
        return operandOf(context.register(cursor.uleb()) ?? OPTIMIZED_OUT, this.#type());
      case 0xa6: // deref_type
        return this.#load(cursor.u8(), this.#type());
      case 0xa8: // convert
        return converted(this.#pop(), this.#type());
      case 0xa9: { // reinterpret
        const top = this.#pop();
        return operandOf(typeof top === "string" ? top : top.bits, this.#type());
      }
      case GNU_UNINIT:
        return this.#setPlace({ kind: "absent", reason: "not set yet" });
      case 0xfa: { // GNU_parameter_ref
        const position = cursor.u32();
        return context.parameterValue?.(position);
      }
      default:
        return cursor.fail(`expression operation 0x${opcode.toString(16)} is not supported`, "unsupported");
    }
  }
}
