// Which of Capstone's instructions are calls, jumps and returns, and where they go. Capstone's own groups are
// incomplete for most CPUs, so this goes by the mnemonic.
import { hex } from "../bytes/address.ts";
import type { Cpu, InstructionSet } from "./cpu.ts";
import type { DraftInstruction, InstructionKind } from "./instruction.ts";

/** `data` marks an instruction that only computes or reads the address in its last operand. */
type Role = InstructionKind;
/** A pattern for the mnemonic, its role, and a pattern that the operands must match too. */
type Rule = readonly [RegExp, Role, RegExp?];

const ARM_CONDITION = "(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)";
const arm = (names: string, condition = "") => new RegExp(`^(${names})${condition}(\\.w)?$`);

/** The first rule that fits counts. A conditional return is a `branch` without a target. */
function rulesOf(set: InstructionSet): Rule[] {
  switch (set) {
    case "arm64":
      return [
        [/^e?ret/, "return"],
        [/^bl(r(a[ab]z?)?)?$/, "call"],
        [/^b(r(a[ab]z?)?)?$/, "jump"],
        [/^(bc?\.|[ct]bn?z$)/, "branch"],
        [/^(adrp?|ldr|ldrsw|prfm)$/, "data", /^[^[]*$/],
      ];
    case "arm":
    case "thumb":
      return [
        [arm("bx"), "return", /^lr$/],
        [arm("pop"), "return", /pc}/],
        [arm("ldr"), "return", /^pc, \[sp\]/],
        [arm("mov"), "return", /^pc, lr$/],
        [arm("b|bx|tbb|tbh"), "jump"],
        [arm("b|bx", ARM_CONDITION), "branch"],
        [arm("cbz|cbnz"), "branch"],
        [arm("bl|blx", `${ARM_CONDITION}?`), "call"],
        [arm("ldr|mov|add|sub"), "jump", /^pc,/],
        [arm("ldr|mov|add|sub", ARM_CONDITION), "branch", /^pc,/],
        [arm("pop", ARM_CONDITION), "branch", /pc}/],
      ];
    case "riscv":
      return [
        [/^[ms]?ret$/, "return"],
        [/^(c\.)?jr$/, "return", /^ra$/],
        [/^jalr?$/, "jump", /^zero,/],
        [/^(c\.)?jalr?$/, "call"],
        [/^(c\.)?jr?$/, "jump"],
        [/^(c\.)?b(eq|ne|lt|ge|gt|le)[uz]?$/, "branch"],
      ];
    case "powerpc":
      return [
        [/^blr$/, "return"],
        [/^b(a|ctr)?$/, "jump"],
        [/^b(c|dn?z[tf]?|[tf]|lt|le|eq|ge|gt|ne|so|ns|un|nu)?(lr|ctr)?la?[+-]?$/, "call"],
        [/^b(c|dn?z[tf]?|[tf]|lt|le|eq|ge|gt|ne|so|ns|un|nu)(lr|ctr|a)?[+-]?$/, "branch"],
      ];
    case "s390":
      return [
        [/^br$/, "return", /^%r14$/],
        [/^(basr|balr|bcr)$/, "plain", /%r0$|^0,/],
        [/^(brasl?|basr?|balr?)$/, "call"],
        [/^(brcl?|bc)$/, "plain", /^0,/],
        [/^(j|jg|b|br)$/, "jump"],
        [/^(j|br(c|x)|c(l?g?[ri])j|b(c|ct|ctg|n?(o|h|l|e|le|lh|he))r?$)/, "branch"],
        [/^(larl|exrl|pfdrl|(l|ll|st|c|cl)g?[fh]?rl)$/, "data"],
      ];
    default:
      return [
        [/^(jr|jrc|jr\.hb)$/, "return", /^\$ra$/],
        [/^(jal|bal|jialc|b(ge|gt|le|lt|eq|ne)zal)/, "call"],
        [/^(j|jr|jrc|jr\.hb|jic|b|bc)$/, "jump"],
        [/^b(eq|ne|ge|gt|le|lt|c[0-3]|n?vc|ovc|n?z\.|bit)/, "branch"],
      ];
  }
}

/** For each instruction set and mnemonic, the rules that may apply. */
const rulesByMnemonic = new Map<string, Rule[]>();

function roleOf(set: InstructionSet, { mnemonic, operands }: DraftInstruction): Role {
  const key = `${set} ${mnemonic}`;
  let rules = rulesByMnemonic.get(key);
  if (!rules) rulesByMnemonic.set(key, rules = rulesOf(set).filter(([name]) => name.test(mnemonic)));
  return rules.find(([, , shape]) => !shape || shape.test(operands))?.[1] ?? "plain";
}

const LAST_NUMBER = /(?<=^|, )#?(-?)(0x[0-9a-f]+|\d+)$/;
/** Transfers through a register, whose last operand may yet be a number. */
const THROUGH_REGISTER: Partial<Record<InstructionSet, RegExp>> = {
  arm: /^(ldr|mov|add|sub)/,
  thumb: /^(ldr|mov|add|sub)/,
  riscv: /jalr|jr/,
  powerpc: /(lr|ctr)l?[+-]?$/,
  mips: /^ji/,
};

/** Sets the instruction's kind and target. The target is written as an unsigned address on every CPU. */
export function addFlow({ set, bits }: Cpu, instruction: DraftInstruction): void {
  const role = roleOf(set, instruction);
  if (role === "plain") return;
  if (role !== "data") instruction.kind = role;
  if (role === "return") return;
  const { address, mnemonic } = instruction;
  const isThroughRegister = THROUGH_REGISTER[set]?.test(mnemonic);
  // Capstone leaves out the target of a PowerPC branch to itself, which every unlinked branch is.
  const isToItself = set === "powerpc" && !isThroughRegister && /^(cr\d)?$/.test(instruction.operands);
  const operands = isToItself
    ? [instruction.operands, hex(address)].filter(Boolean).join(", ")
    : instruction.operands;
  const match = isThroughRegister ? null : LAST_NUMBER.exec(operands);
  if (!match) {
    instruction.isIndirect = role !== "data";
    return;
  }
  const value = match[1] ? -BigInt(match[2]) : BigInt(match[2]);
  instruction.target = BigInt.asUintN(bits, set === "riscv" ? address + value : value);
  instruction.operands = operands.slice(0, match.index) + hex(instruction.target);
}
