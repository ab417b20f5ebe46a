import { encodeText } from "../../bytes/text.ts";
import { helperName } from "../abi/kernel_names.ts";
import { ALU, ATOMIC, CLASS, FROM_REGISTER, kindOf, MODE, OPCODE, PSEUDO, type Slots } from "./slots.ts";

/** The verifier's syntax is all in lower case, so in a format each capital stands for a field. */
export const FIELD = {
  /** The destination and source register. */
  D: 1,
  S: 2,
  /** The offset, with its sign. */
  O: 3,
  /** The immediate: plain, with its sign, in hex, its high half and its low half. */
  I: 4,
  J: 5,
  X: 6,
  H: 7,
  L: 8,
  /** The immediate of a 16-byte load, in hex. */
  W: 9,
} as const;

// Both are indexed by the high four bits of the opcode.
const ASSIGNMENTS = ["+=", "-=", "*=", "/=", "|=", "&=", "<<=", ">>=", "", "%=", "^=", "=", "s>>="];
const COMPARISONS = ["", "==", ">", ">=", "&", "!=", "s>", "s>=", "", "", "<", "<=", "s<", "s<="];
const ACCESS_BITS = [32, 16, 8, 64];
const FETCHED_OPERATIONS: Record<number, string> = { 0x00: "add", 0x40: "or", 0x50: "and", 0xa0: "xor" };
const ATOMIC_OPERATIONS: readonly number[] = [
  ...Object.keys(FETCHED_OPERATIONS).flatMap((
    operation,
  ) => [Number(operation), Number(operation) | ATOMIC.FETCH]),
  ...Object.values(ATOMIC),
];
const ALU_OFFSETS = [-1, 1, 8, 16, 32];
const UNKNOWN = -9;

const FORMATS = new Map<number, Uint8Array>();
/** By opcode, once it has been met, for those whose format depends on nothing else while the offset is zero. */
const USUAL_FORMATS = new Array<Uint8Array | undefined>(256).fill(undefined);

/** The format of an instruction's text, in ASCII, with the codes of `FIELD` for its fields. */
export function formatOf(slots: Slots, index: number): Uint8Array {
  const opcode = slots.opcode(index);
  const usual = USUAL_FORMATS[opcode];
  const isAlu = (opcode & 7) === CLASS.ALU || (opcode & 7) === CLASS.ALU64;
  return usual !== undefined && !(isAlu && slots.offset(index) !== 0)
    ? usual
    : findFormat(slots, index, opcode);
}

function findFormat(slots: Slots, index: number, opcode: number): Uint8Array {
  const variant = variantOf(slots, index, opcode);
  const known = FORMATS.get(variant << 8 | opcode);
  if (known) return known;
  const text = `(${opcode.toString(16).padStart(2, "0")}) ${operationFormat(opcode, variant)}`;
  const format = encodeText(
    text.replace(/[A-Z]/g, (letter) => String.fromCharCode(FIELD[letter as keyof typeof FIELD])),
  );
  FORMATS.set(variant << 8 | opcode, format);
  const varies = kindOf(opcode) === "call" || kindOf(opcode) === "atomic" || opcode === OPCODE.LOAD_WIDE;
  if (variant === 0 && !varies) USUAL_FORMATS[opcode] = format;
  return format;
}

/** What picks the format besides the opcode. It has few values, whatever the file holds. */
function variantOf(slots: Slots, index: number, opcode: number): number {
  switch (kindOf(opcode)) {
    case "alu": {
      const offset = slots.offset(index);
      return offset !== 0 && ALU_OFFSETS.includes(offset) ? offset : 0;
    }
    case "atomic":
      return ATOMIC_OPERATIONS.includes(slots.immediate(index)) ? slots.immediate(index) : UNKNOWN;
    case "call": {
      const source = slots.source(index);
      const immediate = slots.immediate(index);
      // Before version 19, LLVM put callx's register in the immediate.
      if (opcode === OPCODE.CALLX) return immediate === 0 ? 0 : 1;
      if (source === PSEUDO.CALL || source === PSEUDO.KFUNC) return -source;
      return source === PSEUDO.HELPER && helperName(immediate) ? immediate : UNKNOWN;
    }
    default:
      return opcode === OPCODE.LOAD_WIDE && !slots.isWide(index) ? UNKNOWN : 0;
  }
}

function operationFormat(opcode: number, variant: number): string {
  const bits = ACCESS_BITS[(opcode >> 3) & 3];
  switch (kindOf(opcode)) {
    case "alu":
      return aluFormat(opcode, variant);
    case "load":
      return variant === UNKNOWN ? "truncated 16-byte load" : loadFormat(opcode & 0xe0, bits);
    case "store":
      return `*(u${bits} *)(rD O) = ${(opcode & 7) === CLASS.STX ? "rS" : "I"}`;
    case "atomic":
      return atomicFormat(variant, bits);
    case "jump":
      return jumpFormat(opcode);
    case "call":
      if (opcode === OPCODE.CALLX) return variant === 0 ? "callx rD" : "callx rI";
      if (variant === -PSEUDO.CALL) return "call pcJ";
      return `call ${variant === -PSEUDO.KFUNC ? "kernel-function" : helperName(variant) ?? "unknown"}#I`;
    case "exit":
      return "exit";
    case "unknown":
      return "unknown opcode";
  }
}

function aluFormat(opcode: number, offset: number): string {
  const r = (opcode & 7) === CLASS.ALU64 ? "r" : "w";
  const operation = opcode & 0xf0;
  if (operation === ALU.END) return `rD = ${r === "r" ? "bswap" : opcode & FROM_REGISTER ? "be" : "le"}I rD`;
  if (operation === ALU.NEG) return `${r}D = -${r}D`;
  const sign = offset === 1 && (operation === ALU.DIV || operation === ALU.MOD) ? "s" : "";
  const left = `${r}D ${sign}${ASSIGNMENTS[opcode >> 4]}`;
  if (!(opcode & FROM_REGISTER)) return `${left} I`;
  if (opcode === OPCODE.MOVE && offset === 1) return "rD = addr_space_cast(rS, H, L)";
  // Only the kernel writes this one, into programs that it has verified.
  if (opcode === OPCODE.MOVE && offset === -1) return "rD = &(void __percpu *)(rS)";
  return `${left} ${operation === ALU.MOV && offset >= 8 ? `(s${offset})` : ""}${r}S`;
}

function loadFormat(mode: number, bits: number): string {
  if (mode === MODE.IMM) return "rD = 0xW";
  if (mode === MODE.ABS || mode === MODE.IND) {
    return `r0 = *(u${bits} *)skb[${mode === MODE.IND ? "rS + " : ""}I]`;
  }
  return `rD = *(${mode === MODE.MEMSX ? "s" : "u"}${bits} *)(rS O)`;
}

function atomicFormat(operation: number, bits: number): string {
  const pointer = `(u${bits} *)(rD O)`;
  const atomic = bits === 64 ? "atomic64" : "atomic";
  switch (operation) {
    case UNKNOWN:
      return "unknown atomic operation 0xX";
    case ATOMIC.XCHG:
      return `rS = ${atomic}_xchg(${pointer}, rS)`;
    case ATOMIC.CMPXCHG:
      return `r0 = ${atomic}_cmpxchg(${pointer}, r0, rS)`;
    case ATOMIC.STORE_RELEASE:
      return `store_release(${pointer}, rS)`;
    case ATOMIC.LOAD_ACQUIRE:
      return `rD = load_acquire((u${bits} *)(rS O))`;
  }
  return operation & ATOMIC.FETCH
    ? `rS = ${atomic}_fetch_${FETCHED_OPERATIONS[operation & ~ATOMIC.FETCH]}(${pointer}, rS)`
    : `lock *${pointer} ${ASSIGNMENTS[operation >> 4]} rS`;
}

function jumpFormat(opcode: number): string {
  switch (opcode) {
    case OPCODE.GOTO:
      return "goto pcO";
    case OPCODE.GOTOL:
      return "gotol pcJ";
    case OPCODE.GOTOX:
      return "gotox rD";
    case OPCODE.MAY_GOTO:
      return "may_goto pcO";
  }
  const r = (opcode & 7) === CLASS.JMP32 ? "w" : "r";
  return `if ${r}D ${COMPARISONS[opcode >> 4]} ${opcode & FROM_REGISTER ? `${r}S` : "0xX"} goto pcO`;
}
