// A RISC CPU builds an address in two instructions, such as arm64's adrp and add. This follows the first half in
// its register, so that the second instruction gets the whole address as its target.
import type { Cpu } from "./cpu.ts";
import type { DecodeContext } from "./decode.ts";
import type { DraftInstruction } from "./instruction.ts";

const NUMBER = "#?(-?(?:0x[0-9a-f]+|\\d+))";
/** `[x0, #8]`, and `8(a0)`. */
const ARM_MEMORY = new RegExp(`\\[(\\w+)(?:, ${NUMBER})?\\]$`);
const OFFSET_MEMORY = new RegExp(`(?:^|, )${NUMBER}?\\(([$\\w]+)\\)$`);
const ADD_CONSTANT = new RegExp(`^([$\\w]+), ([$\\w]+), ${NUMBER}$`);
/** Instructions whose first operand is read, not written. */
const READS_FIRST = /^(st|cm[pn]|tst|teq|f?cc?mp|v?str|prfm|push|(c\.)?f?s[bhwd](sp|c1)?$|mt)/;
/** Registers that a call leaves as they were. */
const CALLEE_SAVED = /^(x19|x2\d|\$?s\d+|r[4-8]|sb|sl|fp)$/;
const GLOBAL_POINTERS: Partial<Record<Cpu["set"], string>> = { riscv: "gp", powerpc: "r2", mips: "$gp" };

function signed(text: string | undefined): bigint {
  return text === undefined ? 0n : text[0] === "-" ? -BigInt(text.slice(1)) : BigInt(text);
}

/** Follows addresses through the registers of one function, in the order of its instructions. */
export class ReferenceTracker {
  readonly #cpu: Cpu;
  readonly #context: DecodeContext;
  /** The part of an address that each register holds. */
  readonly #held = new Map<string, bigint>();
  /** On MIPS, the GOT slot from which t9 was loaded. */
  #calleeSlot: bigint | undefined;

  constructor(cpu: Cpu, context: DecodeContext) {
    this.#cpu = cpu;
    this.#context = context;
  }

  add(instruction: DraftInstruction): void {
    const { kind, mnemonic, operands } = instruction;
    if (kind === "plain" || instruction.isIndirect) {
      const first = operands.slice(0, operands.indexOf(",") >>> 0).replace(/^w(?=\d)/, "x");
      const held = this.#step(instruction, first);
      if (held !== undefined) this.#held.set(first, held);
      else if (!READS_FIRST.test(mnemonic)) this.#held.delete(first);
      if (mnemonic === "ldp") this.#held.delete(operands.split(", ")[1].replace("w", "x"));
    }
    // What follows a jump is reached from elsewhere, and a wrong name is worse than none.
    if (kind === "jump" || kind === "return") this.#held.clear();
    if (kind === "jump" || kind === "call") this.#calleeSlot = undefined;
    if (kind !== "call") return;
    for (const register of this.#held.keys()) {
      if (this.#cpu.set === "powerpc" || !CALLEE_SAVED.test(register)) this.#held.delete(register);
    }
  }

  /** Sets the instruction's target if it completes an address. Returns what it leaves in its first register. */
  #step(instruction: DraftInstruction, first: string): bigint | undefined {
    const { address, mnemonic, operands } = instruction;
    const { set } = this.#cpu;
    if (set === "arm" || set === "thumb") return this.#armStep(instruction, first);
    if (mnemonic === "adrp") {
      // The page is not what the code refers to, though it may happen to lie in some symbol.
      const page = instruction.target!;
      instruction.target = null;
      return page;
    }
    if (mnemonic === "auipc") return address + BigInt.asIntN(32, signed(operands.split(", ")[1]) << 12n);
    if (set === "riscv" && instruction.isIndirect) return void this.#riscvTransfer(instruction);
    if (set === "mips") {
      // A function adds its own address, in t9, to a constant to get the global pointer. It calls through t9 too.
      if (mnemonic === "addu" && operands.endsWith(", $t9")) return this.#context.globalPointer;
      if (instruction.isIndirect) {
        return void this.#refer(instruction, operands === "$t9" ? this.#calleeSlot : undefined);
      }
      if (first === "$t9") this.#calleeSlot = undefined;
    }
    const sum = /^d?add(i|is|iu)?$/.test(mnemonic) ? ADD_CONSTANT.exec(operands) : null;
    // Code that sets up the global pointer does not use it.
    if (sum && first === GLOBAL_POINTERS[set]) return undefined;
    if (sum && mnemonic === "addis") return this.#plus(sum[2], signed(sum[3]) << 16n);
    if (sum) return void this.#refer(instruction, this.#plus(sum[2], signed(sum[3])));
    if (mnemonic === "mv") return void this.#refer(instruction, this.#held.get(operands.split(", ")[1]));
    const memory = (set === "arm64" ? ARM_MEMORY : OFFSET_MEMORY).exec(operands);
    if (!memory) return undefined;
    const [base, offset] = set === "arm64" ? [memory[1], memory[2]] : [memory[2], memory[1]];
    this.#refer(instruction, this.#plus(base, signed(offset)));
    if (first === "$t9" && /^l[wd]$/.test(mnemonic)) this.#calleeSlot = instruction.target ?? undefined;
    return undefined;
  }

  /** `ldr r0, [pc, #8]` loads an offset from a literal pool, and `add r0, pc` makes an address of it. */
  #armStep(instruction: DraftInstruction, first: string): bigint | undefined {
    const { address, mnemonic, operands } = instruction;
    const pc = address + (this.#cpu.set === "arm" ? 8n : 4n);
    const [, base, offset] = ARM_MEMORY.exec(operands) ?? [];
    if (base === "pc" && /^v?ldr/.test(mnemonic)) {
      this.#refer(instruction, (pc & ~3n) + signed(offset));
      const literal = /^ldr(\.w)?$/.test(mnemonic)
        ? this.#context.readLiteral?.(instruction.target!)
        : undefined;
      return literal === undefined ? undefined : BigInt(literal);
    }
    if (mnemonic === "adr") this.#refer(instruction, (pc & ~3n) + signed(operands.split("#")[1]));
    const added = mnemonic === "add" ? /^\w+, pc(?:, (\w+))?$/.exec(operands) : null;
    if (added) this.#refer(instruction, this.#plus(added[1] ?? first, pc));
    return undefined;
  }

  /** `auipc` and `jalr` together are a direct call or jump. Capstone writes `jalr ra, ra, 8`, or `jr t1`. */
  #riscvTransfer(instruction: DraftInstruction): void {
    const [, base, offset] = new RegExp(`(\\b[a-z]\\w*)(?:, ${NUMBER})?$`).exec(instruction.operands) ?? [];
    this.#refer(instruction, this.#plus(base, signed(offset)));
    instruction.isIndirect = instruction.target === null;
  }

  #plus(register: string, offset: bigint): bigint | undefined {
    const isGlobal = register === GLOBAL_POINTERS[this.#cpu.set];
    const held = isGlobal ? this.#context.globalPointer : this.#held.get(register);
    return held === undefined ? undefined : held + offset;
  }

  #refer(instruction: DraftInstruction, address: bigint | undefined): void {
    if (address !== undefined) instruction.target = BigInt.asUintN(this.#cpu.bits, address);
  }
}
