import { printable } from "../bytes/text.ts";
import type { Instruction, InstructionKind } from "./instruction.ts";

/** The parts of an instruction's text that may have a colour. The mnemonic goes by the instruction's kind. */
export type TextPart = InstructionKind | "name" | "comment";

const MNEMONIC_WIDTH = 7;
const LONG_NAME = 32;
const SPACES = Array.from({ length: MNEMONIC_WIDTH + 1 }, (_, count) => " ".repeat(Math.max(1, count)));

/** An instruction with the name of its target, such as `call   0x1030 <puts@plt>`. It is safe for a terminal. */
export function instructionText(
  { mnemonic, operands, kind, target, targetName, isIndirect, relocations, symbol }: Instruction,
  paint: (part: TextPart, text: string) => string = (_, text) => text,
): string {
  // Only a relocation puts text from the file into the operands.
  const shown = relocations ? printable(operands) : operands;
  const gap = shown === "" ? "" : SPACES[Math.max(0, MNEMONIC_WIDTH - mnemonic.length)];
  const text = paint(kind, mnemonic) + gap + shown;
  if (target === null && targetName === null && !relocations) return text;
  const name = targetName === null || (target === null && operands.endsWith(targetName)) ? "" : ` ${
    paint(
      "name",
      targetName[0] === '"' ? printable(targetName) : `<${printable(shortened(targetName, symbol))}>`,
    )
  }`;
  const address = target === null ? "" : `0x${target.toString(16)}`;
  const types = relocations ? paint("comment", ` ${relocations.map(({ type }) => type).join(" ")}`) : "";
  const isSpelledOut = kind !== "plain" && !isIndirect && operands.endsWith(address || (targetName ?? ""));
  if (isSpelledOut) return types === "" ? text + name : `${text}${name}  ${paint("comment", "#")}${types}`;
  return `${text}  ${paint("comment", address ? `# ${address}` : "#")}${name}${types}`;
}

/** A jump inside a function with a long name shows only its offset, as `+0x1c`. */
function shortened(targetName: string, symbol: string | null): string {
  const isInside = symbol !== null && symbol.length > LONG_NAME && targetName.startsWith(`${symbol}+0x`);
  return isInside ? targetName.slice(symbol.length) : targetName;
}
