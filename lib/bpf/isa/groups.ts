import { ALU, ATOMIC, CLASS, FROM_REGISTER, kindOf, MODE, OPCODE, type Slots } from "./slots.ts";

/** Instructions that came after the first set. `level` is the `-mcpu` at which compilers use them. */
export interface InstructionGroup {
  readonly name: string;
  readonly level: "v1" | "v2" | "v3" | "v4";
  readonly since: string | null;
}

const GROUPS = {
  lessThan: { name: "v2: less-than jumps", level: "v2", since: "4.14" },
  narrowJump: { name: "v3: 32-bit jumps", level: "v3", since: "5.1" },
  atomic: { name: "v3: atomic fetch, exchange and bitwise operations", level: "v3", since: "5.12" },
  signedLoad: { name: "v4: sign-extending loads", level: "v4", since: "6.6" },
  signedMove: { name: "v4: sign-extending moves", level: "v4", since: "6.6" },
  signedDivision: { name: "v4: signed division and remainder", level: "v4", since: "6.6" },
  byteSwap: { name: "v4: bswap", level: "v4", since: "6.6" },
  longJump: { name: "v4: gotol", level: "v4", since: "6.6" },
  mayGoto: { name: "may_goto", level: "v1", since: "6.9" },
  cast: { name: "addr_space_cast", level: "v1", since: "6.9" },
  ordered: { name: "v4: load-acquire and store-release", level: "v4", since: "6.15" },
  indirectJump: { name: "v4: gotox", level: "v4", since: "6.19" },
  refused: { name: "callx and unknown opcodes", level: "v1", since: null },
} as const satisfies Record<string, InstructionGroup>;

/** These use spare fields of an old opcode, which an old verifier looks at only if it reaches the instruction. */
export function reusesOpcode(group: InstructionGroup): boolean {
  const { atomic, ordered, signedMove, signedDivision, cast } = GROUPS;
  return [atomic, ordered, signedMove, signedDivision, cast].some((each) => each === group);
}

/** The later group that an instruction belongs to. 32-bit arithmetic is in none: kernels have always had it. */
export function groupOf(slots: Slots, index: number): InstructionGroup | undefined {
  const opcode = slots.opcode(index);
  const operation = opcode & 0xf0;
  switch (kindOf(opcode)) {
    case "unknown":
      return GROUPS.refused;
    case "call":
      return opcode === OPCODE.CALLX ? GROUPS.refused : undefined;
    case "load":
      return (opcode & 0xe0) === MODE.MEMSX ? GROUPS.signedLoad : undefined;
    case "atomic": {
      const immediate = slots.immediate(index);
      if (immediate === ATOMIC.LOAD_ACQUIRE || immediate === ATOMIC.STORE_RELEASE) return GROUPS.ordered;
      return immediate === ALU.ADD ? undefined : GROUPS.atomic;
    }
    case "alu": {
      const offset = slots.offset(index);
      if (operation === ALU.END) return (opcode & 7) === CLASS.ALU64 ? GROUPS.byteSwap : undefined;
      if (operation === ALU.DIV || operation === ALU.MOD) {
        return offset === 1 ? GROUPS.signedDivision : undefined;
      }
      if (operation !== ALU.MOV || !(opcode & FROM_REGISTER) || offset <= 0) return undefined;
      return offset === 1 ? GROUPS.cast : GROUPS.signedMove;
    }
    case "jump":
      if (opcode === OPCODE.GOTOL) return GROUPS.longJump;
      if (opcode === OPCODE.GOTOX) return GROUPS.indirectJump;
      if (opcode === OPCODE.MAY_GOTO) return GROUPS.mayGoto;
      if ((opcode & 7) === CLASS.JMP32) return GROUPS.narrowJump;
      return operation >= 0xa0 ? GROUPS.lessThan : undefined;
  }
}
