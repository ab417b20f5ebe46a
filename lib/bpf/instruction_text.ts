import { helperName } from "./kernel_names.ts";
import { CLASS, FROM_REGISTER, kindOf, MODE, OPCODE, PSEUDO, type Slots } from "./slots.ts";

// Both are indexed by the high four bits of the opcode.
const ASSIGNMENTS = ["+=", "-=", "*=", "/=", "|=", "&=", "<<=", ">>=", "", "%=", "^=", "=", "s>>="];
const COMPARISONS = ["", "==", ">", ">=", "&", "!=", "s>", "s>=", "", "", "<", "<=", "s<", "s<="];
const ACCESS_BITS = [32, 16, 8, 64];
const FETCHED_OPERATIONS: Record<number, string> = { 0x00: "add", 0x40: "or", 0x50: "and", 0xa0: "xor" };

export const ALU = { ADD: 0x00, SUB: 0x10, DIV: 0x30, NEG: 0x80, MOD: 0x90, MOV: 0xb0, END: 0xd0 } as const;
/** The immediate of an atomic instruction. */
export const ATOMIC = {
  FETCH: 1,
  XCHG: 0xe1,
  CMPXCHG: 0xf1,
  LOAD_ACQUIRE: 0x100,
  STORE_RELEASE: 0x110,
} as const;

export const HEX_BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

/** One instruction as the kernel's verifier prints it, such as `(b7) r1 = 1`. */
export function instructionText(slots: Slots, index: number): string {
  return `(${HEX_BYTES[slots.opcode(index)]}) ${operationText(slots, index)}`;
}

/** The width of a load or a store. */
export function accessBits(opcode: number): number {
  return ACCESS_BITS[(opcode >> 3) & 3];
}

function operationText(slots: Slots, index: number): string {
  const opcode = slots.opcode(index);
  switch (kindOf(opcode)) {
    case "alu":
      return aluText(slots, index, opcode);
    case "load":
      return loadText(slots, index, opcode);
    case "store": {
      const value = (opcode & 7) === CLASS.STX ? `r${slots.source(index)}` : slots.immediate(index);
      return `*${pointerText("u", opcode, slots.destination(index), slots.offset(index))} = ${value}`;
    }
    case "atomic":
      return atomicText(slots, index, opcode);
    case "jump":
      return jumpText(slots, index, opcode);
    case "call":
      // Before version 19, LLVM put callx's register in the immediate.
      if (opcode === OPCODE.CALLX) return `callx r${slots.destination(index) || slots.immediate(index)}`;
      return callText(slots.source(index), slots.immediate(index));
    case "exit":
      return "exit";
    case "unknown":
      return "unknown opcode";
  }
}

function signed(value: number): string {
  return value < 0 ? `${value}` : `+${value}`;
}

function pointerText(sign: "u" | "s", opcode: number, register: number, offset: number): string {
  return `(${sign}${accessBits(opcode)} *)(r${register} ${signed(offset)})`;
}

function aluText(slots: Slots, index: number, opcode: number): string {
  const prefix = (opcode & 7) === CLASS.ALU64 ? "r" : "w";
  const destination = slots.destination(index);
  const operation = opcode & 0xf0;
  const offset = slots.offset(index);
  const immediate = slots.immediate(index);
  if (operation === ALU.END) {
    const swap = prefix === "r" ? "bswap" : opcode & FROM_REGISTER ? "be" : "le";
    return `r${destination} = ${swap}${immediate} r${destination}`;
  }
  if (operation === ALU.NEG) return `${prefix}${destination} = -${prefix}${destination}`;
  const sign = offset === 1 && (operation === ALU.DIV || operation === ALU.MOD) ? "s" : "";
  const left = `${prefix}${destination} ${sign}${ASSIGNMENTS[opcode >> 4]}`;
  if (!(opcode & FROM_REGISTER)) return `${left} ${immediate}`;
  const source = prefix + slots.source(index);
  if (operation !== ALU.MOV || offset === 0) return `${left} ${source}`;
  if (opcode === OPCODE.MOVE && offset === 1) {
    return `${left} addr_space_cast(${source}, ${immediate >>> 16}, ${immediate & 0xffff})`;
  }
  // Only the kernel writes this one, into programs that it has verified.
  if (opcode === OPCODE.MOVE && offset === -1) return `${left} &(void __percpu *)(${source})`;
  return `${left} ${offset === 8 || offset === 16 || offset === 32 ? `(s${offset})` : ""}${source}`;
}

function loadText(slots: Slots, index: number, opcode: number): string {
  const mode = opcode & 0xe0;
  if (mode === MODE.ABS || mode === MODE.IND) {
    const base = mode === MODE.IND ? `r${slots.source(index)} + ` : "";
    return `r0 = *(u${accessBits(opcode)} *)skb[${base}${slots.immediate(index)}]`;
  }
  const left = `r${slots.destination(index)} =`;
  if (mode !== MODE.IMM) {
    const sign = mode === MODE.MEMSX ? "s" : "u";
    return `${left} *${pointerText(sign, opcode, slots.source(index), slots.offset(index))}`;
  }
  return slots.isWide(index)
    ? `${left} 0x${slots.wideImmediate(index).toString(16)}`
    : "truncated 16-byte load";
}

function atomicText(slots: Slots, index: number, opcode: number): string {
  const operation = slots.immediate(index);
  const source = `r${slots.source(index)}`;
  const pointer = pointerText("u", opcode, slots.destination(index), slots.offset(index));
  const atomic = accessBits(opcode) === 64 ? "atomic64" : "atomic";
  switch (operation) {
    case ATOMIC.XCHG:
      return `${source} = ${atomic}_xchg(${pointer}, ${source})`;
    case ATOMIC.CMPXCHG:
      return `r0 = ${atomic}_cmpxchg(${pointer}, r0, ${source})`;
    case ATOMIC.STORE_RELEASE:
      return `store_release(${pointer}, ${source})`;
    case ATOMIC.LOAD_ACQUIRE: {
      const from = pointerText("u", opcode, slots.source(index), slots.offset(index));
      return `r${slots.destination(index)} = load_acquire(${from})`;
    }
  }
  const name = FETCHED_OPERATIONS[operation & ~ATOMIC.FETCH];
  if (!name) return `unknown atomic operation 0x${(operation >>> 0).toString(16)}`;
  return operation & ATOMIC.FETCH
    ? `${source} = ${atomic}_fetch_${name}(${pointer}, ${source})`
    : `lock *${pointer} ${ASSIGNMENTS[operation >> 4]} ${source}`;
}

function jumpText(slots: Slots, index: number, opcode: number): string {
  const target = `pc${signed(slots.offset(index))}`;
  switch (opcode) {
    case OPCODE.GOTO:
      return `goto ${target}`;
    case OPCODE.GOTOL:
      return `gotol pc${signed(slots.immediate(index))}`;
    case OPCODE.GOTOX:
      return `gotox r${slots.destination(index)}`;
    case OPCODE.MAY_GOTO:
      return `may_goto ${target}`;
  }
  const prefix = (opcode & 7) === CLASS.JMP32 ? "w" : "r";
  const right = opcode & FROM_REGISTER
    ? prefix + slots.source(index)
    : `0x${(slots.immediate(index) >>> 0).toString(16)}`;
  return `if ${prefix}${slots.destination(index)} ${COMPARISONS[opcode >> 4]} ${right} goto ${target}`;
}

function callText(source: number, immediate: number): string {
  if (source === PSEUDO.CALL) return `call pc${signed(immediate)}`;
  if (source === PSEUDO.KFUNC) return `call kernel-function#${immediate}`;
  return `call ${(source === PSEUDO.HELPER && helperName(immediate)) || "unknown"}#${immediate}`;
}
