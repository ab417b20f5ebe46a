import { printable } from "../bytes/text.ts";
import type { Instruction, InstructionKind } from "./instruction.ts";

/** The parts of an instruction's text that may have a colour. The mnemonic goes by the instruction's kind. */
export type TextPart = InstructionKind | "name" | "comment";

const MNEMONIC_WIDTH = 7;
const SPACES = Array.from({ length: MNEMONIC_WIDTH + 1 }, (_, count) => " ".repeat(Math.max(1, count)));

/** An instruction with the name of its target, such as `call   0x1030 <puts@plt>`. It is safe for a terminal. */
export function instructionText(
  { mnemonic, operands, kind, target, targetName, isIndirect, relocations }: Instruction,
  paint: (part: TextPart, text: string) => string = (_, text) => text,
): string {
  // Only a relocation puts text from the file into the operands.
  const shown = relocations ? printable(operands) : operands;
  const gap = shown === "" ? "" : SPACES[Math.max(0, MNEMONIC_WIDTH - mnemonic.length)];
  const text = paint(kind, mnemonic) + gap + shown;
  if (target === null && targetName === null && !relocations) return text;
  const name = targetName === null || (target === null && operands.endsWith(targetName))
    ? ""
    : ` ${paint("name", targetName[0] === '"' ? printable(targetName) : `<${printable(targetName)}>`)}`;
  const address = target === null ? "" : `0x${target.toString(16)}`;
  const types = relocations ? paint("comment", ` ${relocations.map(({ type }) => type).join(" ")}`) : "";
  const isSpelledOut = kind !== "plain" && !isIndirect && operands.endsWith(address || (targetName ?? ""));
  if (isSpelledOut) return types === "" ? text + name : `${text}${name}  ${paint("comment", "#")}${types}`;
  return `${text}  ${paint("comment", address ? `# ${address}` : "#")}${name}${types}`;
}
