import type { ByteOrder } from "../../bytes/cursor.ts";
import { viewOf } from "../../bytes/source.ts";

export const SLOT_BYTES = 8;
/** The register r10. */
export const FRAME_POINTER = 10;

/** The low three bits of an opcode. */
export const CLASS = { LD: 0, LDX: 1, ST: 2, STX: 3, ALU: 4, JMP: 5, JMP32: 6, ALU64: 7 } as const;
/** The high three bits of a load's or a store's opcode. */
export const MODE = { IMM: 0x00, ABS: 0x20, IND: 0x40, MEM: 0x60, MEMSX: 0x80, ATOMIC: 0xc0 } as const;
/** In an arithmetic or jump opcode: the operand is the source register, not the immediate. */
export const FROM_REGISTER = 0x08;

export const OPCODE = {
  GOTO: 0x05,
  GOTOL: 0x06,
  GOTOX: 0x0d,
  LOAD_WIDE: 0x18,
  CALL: 0x85,
  CALLX: 0x8d,
  EXIT: 0x95,
  MOVE: 0xbf,
  MAY_GOTO: 0xe5,
} as const;

/** The high four bits of an arithmetic opcode. */
export const ALU = { ADD: 0x00, SUB: 0x10, DIV: 0x30, NEG: 0x80, MOD: 0x90, MOV: 0xb0, END: 0xd0 } as const;
/** The immediate of an atomic instruction. */
export const ATOMIC = {
  FETCH: 1,
  XCHG: 0xe1,
  CMPXCHG: 0xf1,
  LOAD_ACQUIRE: 0x100,
  STORE_RELEASE: 0x110,
} as const;

/** What the source field of a call, or of a 16-byte load, says its immediate is (BPF_PSEUDO_*). */
export const PSEUDO = { HELPER: 0, CALL: 1, KFUNC: 2, FUNC: 4 } as const;

/** What the source field of a 16-byte load says its immediate is (BPF_PSEUDO_*). */
export const WIDE = { NUMBER: 0, MAP: 1, MAP_VALUE: 2, KERNEL_TYPE: 3 } as const;

/**
 * Instruction bytes read in place, by the index of their 8-byte slot. The kernel numbers instructions so:
 * the 16-byte load takes two numbers.
 */
export class Slots {
  readonly count: number;
  readonly #view: DataView;
  readonly #little: boolean;

  constructor(readonly bytes: Uint8Array, readonly byteOrder: ByteOrder) {
    this.count = Math.floor(bytes.length / SLOT_BYTES);
    this.#view = viewOf(bytes);
    this.#little = byteOrder === "little";
  }

  opcode(index: number): number {
    return this.bytes[index * SLOT_BYTES];
  }
  // The two registers are C bitfields, so they swap places with the byte order.
  destination(index: number): number {
    return (this.bytes[index * SLOT_BYTES + 1] >> (this.#little ? 0 : 4)) & 15;
  }
  source(index: number): number {
    return (this.bytes[index * SLOT_BYTES + 1] >> (this.#little ? 4 : 0)) & 15;
  }
  offset(index: number): number {
    return this.#view.getInt16(index * SLOT_BYTES + 2, this.#little);
  }
  immediate(index: number): number {
    return this.#view.getInt32(index * SLOT_BYTES + 4, this.#little);
  }

  setSource(index: number, source: number): void {
    const destination = this.destination(index);
    this.bytes[index * SLOT_BYTES + 1] = this.#little ? source << 4 | destination : destination << 4 | source;
  }
  setImmediate(index: number, immediate: number): void {
    this.#view.setInt32(index * SLOT_BYTES + 4, immediate, this.#little);
  }

  /** Whether a whole 16-byte load starts here. */
  isWide(index: number): boolean {
    return this.opcode(index) === OPCODE.LOAD_WIDE && index + 1 < this.count;
  }

  wideImmediate(index: number): bigint {
    return BigInt(this.immediate(index + 1) >>> 0) << 32n | BigInt(this.immediate(index) >>> 0);
  }

  /** The index of the instruction after this one. */
  next(index: number): number {
    return index + (this.isWide(index) ? 2 : 1);
  }

  /** Whether this calls a BPF function by its distance, as an unrelocated kfunc call also seems to. */
  isLocalCall(index: number): boolean {
    return this.opcode(index) === OPCODE.CALL && this.source(index) === PSEUDO.CALL;
  }

  /** Where a direct jump lands, which may be outside the code. Undefined for any other instruction. */
  jumpTarget(index: number): number | undefined {
    const opcode = this.bytes[index * SLOT_BYTES];
    if (KINDS[opcode] !== "jump" || opcode === OPCODE.GOTOX) return undefined;
    return index + 1 + (opcode === OPCODE.GOTOL ? this.immediate(index) : this.offset(index));
  }

  /** The indexes of the slots with an opcode. The search is native, and so costs next to nothing. */
  withOpcode(opcode: number): number[] {
    const found = [];
    for (let at = this.bytes.indexOf(opcode); at >= 0; at = this.bytes.indexOf(opcode, at + 1)) {
      if (at % SLOT_BYTES === 0) found.push(at / SLOT_BYTES);
    }
    return found;
  }

  slice(start: number, end: number): Slots {
    if (start === 0 && end === this.count) return this;
    return new Slots(this.bytes.subarray(start * SLOT_BYTES, end * SLOT_BYTES), this.byteOrder);
  }
}

/** What an instruction does, by its opcode alone. */
export type BpfInstructionKind = "alu" | "load" | "store" | "atomic" | "jump" | "call" | "exit" | "unknown";

const KINDS = Array.from({ length: 256 }, (_, opcode) => classify(opcode));

export function kindOf(opcode: number): BpfInstructionKind {
  return KINDS[opcode];
}

/** The opcodes of RFC 9669, those that Linux has added, and the callx that compilers emit at -O0. */
function classify(opcode: number): BpfInstructionKind {
  const mode = opcode & 0xe0;
  const operation = opcode & 0xf0;
  const isDoubleWord = (opcode & 0x18) === 0x18;
  switch (opcode & 7) {
    case CLASS.LD:
      return opcode === OPCODE.LOAD_WIDE || ((mode === MODE.ABS || mode === MODE.IND) && !isDoubleWord)
        ? "load"
        : "unknown";
    case CLASS.LDX:
      return mode === MODE.MEM || (mode === MODE.MEMSX && !isDoubleWord) ? "load" : "unknown";
    case CLASS.ST:
      return mode === MODE.MEM ? "store" : "unknown";
    case CLASS.STX:
      return mode === MODE.MEM ? "store" : mode === MODE.ATOMIC ? "atomic" : "unknown";
    case CLASS.ALU:
    case CLASS.ALU64:
      // Negation and the unconditional byte swap have no form with a source register.
      return operation > 0xd0 || [0x8c, 0x8f, 0xdf].includes(opcode) ? "unknown" : "alu";
  }
  if (opcode === OPCODE.CALL || opcode === OPCODE.CALLX) return "call";
  if (opcode === OPCODE.EXIT) return "exit";
  if (opcode === OPCODE.MAY_GOTO) return "jump";
  if (operation === 0) return opcode === (OPCODE.GOTOL | FROM_REGISTER) ? "unknown" : "jump";
  return operation === 0x80 || operation === 0x90 || operation > 0xd0 ? "unknown" : "jump";
}
