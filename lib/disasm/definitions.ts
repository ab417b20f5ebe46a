// Which instruction gave a register its value, on x86 and arm64. The search stays on the one path that must
// have led to the use, and gives up at whatever it does not understand.
import { type Instruction, isDirectTransfer } from "./instruction.ts";
import { type MemoryAccess, memoryAccesses } from "./memory_access.ts";

/** How the instruction at `position` computed the register: as the word at an address, or as that address itself. */
export interface Definition {
  readonly position: number;
  readonly isLoad: boolean;
  readonly address: Pick<MemoryAccess, "base" | "index" | "scale" | "displacement" | "segment">;
}

const LONGEST_SEARCH = 32;
/** These write at most their destination operand. */
const X86_EXPLICIT =
  /^(lock )?(v?mov|cmov|lea[lq]?$|add|adc|sub|sbb|and|or|xor|not|neg|inc|dec|s[ah][lr]|ro[lr]|set|bs|nop|endbr|j|v?cvt|v?p(?!op|ush|cmp[ei]str)|v?(add|sub|mul|div)[sp][sd])/;
const X86_READS = /^(cmp[bwlq]?|test[bwlq]?|bt[wlq]?|v?u?comis[sd]|push[lq]?)$/;
const X86_WIDENS = /^(cltq|cwtl|cltd|cqto|cdqe|cwde|cdq|cqo)$/;
const ARM64_READS = /^(c?cm[pn]|tst|[ct]bn?z|b\..*|st(u|l)?r[bh]?|stn?p|prfm)$/;

/** What all the widths of a register have in common: `a` for `%eax` and `al`, `8` for `r8d` and `w8`. */
function stemOf(operand: string): string | undefined {
  const match = /^%?(?:[rwx](\d+)[dwbl]?|[re]?([a-d])[xlh]|[rew]?(si|di|bp|sp)l?)$/.exec(operand);
  return match?.slice(1).find(Boolean);
}

/** The destination comes first. A memory operand is `@`. */
function operandsOf({ operands }: Instruction): string[] {
  const list = operands.replace(/\([^)]*\)|\[[^\]]*\]/g, "@").split(",").map((each) => each.trim());
  return operands.includes("%") ? list.reverse() : list;
}

function constantIn(operand: string | undefined): bigint | undefined {
  const [, minus, digits] = /^[$#]?(-?)(0x[\da-f]+|\d+)$/.exec(operand ?? "") ?? [];
  return digits === undefined ? undefined : BigInt.asIntN(64, minus ? -BigInt(digits) : BigInt(digits));
}

/** The definitions of registers in one function, whose instructions are given in order. */
export class Definitions {
  readonly #targets: Set<bigint | null>;
  readonly #isArm64: boolean;

  constructor(readonly instructions: readonly Instruction[], readonly machine: string) {
    this.#targets = new Set(instructions.filter(isDirectTransfer).map(({ target }) => target));
    this.#isArm64 = machine === "EM_AARCH64";
  }

  /** `register` has its full width, such as `rdi` or `x0`. Its value is the one before the instruction at `use` runs. */
  of(register: string, use: number): Definition | undefined {
    const position = this.#writerOf(register, use);
    return position === undefined || position < 0 || this.instructions[position].kind === "call"
      ? undefined
      : this.#read(position, register);
  }

  /** The position of the call whose result is in the register before the instruction at `use` runs. */
  callBehind(register: string, use: number): number | undefined {
    const position = this.#writerOf(register, use) ?? -1;
    return /^([re]ax|x0)$/.test(register) && this.instructions[position]?.kind === "call"
      ? position
      : undefined;
  }

  /** Whether the register still holds what it did at the first instruction. */
  isUnchanged(register: string, use: number): boolean {
    return this.#writerOf(register, use) === -1;
  }

  /** The position of the last call or instruction that may have written the register, or -1 if none came before. */
  #writerOf(register: string, use: number): number | undefined {
    const { instructions } = this;
    for (let position = use - 1; position >= use - LONGEST_SEARCH; position--) {
      const next = instructions[position + 1].address;
      if (this.#targets.has(next)) break;
      if (position < 0) return -1;
      const instruction = instructions[position];
      const { kind, address, size } = instruction;
      if (!["plain", "branch", "call"].includes(kind) || address + BigInt(size) !== next) break;
      if (kind === "call" || this.#mayWrite(instruction, stemOf(register))) return position;
    }
    return undefined;
  }

  #mayWrite(instruction: Instruction, stem: string | undefined): boolean {
    const { mnemonic, operands } = instruction;
    const stems = operandsOf(instruction).map(stemOf);
    if (this.#isArm64) {
      const [, updatedBase] = /\[(\w+)[^\]]*\][!,]/.exec(operands) ?? [];
      if (mnemonic === "svc" || (updatedBase && stemOf(updatedBase) === stem)) return true;
      return !ARM64_READS.test(mnemonic) &&
        (operands.includes("[") ? stems.includes(stem) : stems[0] === stem);
    }
    if (X86_READS.test(mnemonic)) return stem === "sp";
    if (/^pop[lq]?$/.test(mnemonic)) return stem === "sp" || stems[0] === stem;
    if (X86_WIDENS.test(mnemonic)) return stem === "a" || stem === "d";
    const isExplicit = X86_EXPLICIT.test(mnemonic) || (mnemonic.startsWith("imul") && stems.length > 1);
    return !isExplicit || /es:/.test(operands) || stems[0] === stem;
  }

  #read(position: number, register: string): Definition | undefined {
    const instruction = this.instructions[position];
    const { mnemonic, operands, target } = instruction;
    const [destination, ...sources] = operandsOf(instruction).map((each) => each.replace(/^%/, ""));
    const sum = (base: string | null, index: string | null, displacement = 0n, scale = 1) => (
      { position, isLoad: false, address: { base, index, scale, displacement, segment: null } }
    );
    if (mnemonic === "ldp" && sources[0] === register) {
      const [access] = memoryAccesses(instruction, this.machine);
      return access &&
        { position, isLoad: true, address: { ...access, displacement: access.displacement + 8n } };
    }
    if (destination !== register) return undefined;
    if (/^(movq?|movl|ldu?r|ldp)$/.test(mnemonic)) {
      const [access] = memoryAccesses(instruction, this.machine);
      return access
        ? { position, isLoad: true, address: access }
        : stemOf(sources[0])
        ? sum(sources[0], null)
        : undefined;
    }
    if (/^(lea[lq]?|adr|add)$/.test(mnemonic) && target !== null) return sum(null, null, target);
    if (/^lea[lq]?$/.test(mnemonic)) {
      const [, offset, base, index, scale = 1] = /^(-?\w+)?\(%(\w+)(?:,%(\w+)(?:,(\d))?)?\)/.exec(operands) ??
        [];
      return base ? sum(base, index ?? null, constantIn(offset), Number(scale)) : undefined;
    }
    if (!/^(add|sub)[lq]?$/.test(mnemonic)) return undefined;
    const [first, second, shift] = this.#isArm64 ? sources : [register, sources[0]];
    const constant = constantIn(second);
    const isAdded = mnemonic.startsWith("add");
    if (constant !== undefined) return shift ? undefined : sum(first, null, isAdded ? constant : -constant);
    return isAdded && stemOf(second)
      ? sum(first, second, 0n, 2 ** Number(/#(\d)/.exec(shift ?? "")?.[1] ?? 0))
      : undefined;
  }
}
