// The `Code:` line of a kernel oops, which has the bytes around the trap. Each architecture prints it its own way.
import { architectureNamed } from "../../arch/machines.ts";
import { disassemble } from "../../disasm/decode.ts";
import type { Instruction, Syntax } from "../../disasm/instruction.ts";
import { codeOf } from "../../dso/code/binary_code.ts";
import type { Dso } from "../../dso/dso.ts";

/** The instructions of an oops's `Code:` line. */
export interface DecodedCode {
  /** The CPU that they were decoded for, such as `EM_X86_64`. */
  readonly machine: string;
  /** Their addresses are link addresses if the running function was found, and else count from the first byte. */
  readonly instructions: readonly Instruction[];
  /** The address of the instruction that trapped. */
  readonly trap: bigint;
}

/** Lines that only one architecture prints before its `Code:` line, and its `uname -m`. */
const ARCHITECTURE_LINES: readonly (readonly [RegExp, string])[] = [
  [/\bRIP: |\bsegfault at \w+ ip \w{16} /, "x86_64"],
  [/\bEIP: |\bEIP is at |\bsegfault at \w+ ip \w{8} /, "i686"],
  [/\bpstate: /i, "aarch64"],
  [/\bPC is at /, "arm"],
  [/\bepc : \w{8} ra : /, "riscv32"],
  [/\bepc : /, "riscv64"],
  [/\bNIP: +\w{16} /, "ppc64"],
  [/\bNIP: +\w{8} /, "ppc"],
  [/\bepc {3}: \w{16} /, "mips64"],
  [/\bepc {3}: \w{8} /, "mips"],
];

const SHAPES: Record<string, string> = {
  "4 digits, 4 before, 1 after": "arm",
  "4 digits, 10 before, 1 after": "riscv64",
  "8 digits, 3 before, 5 after": "mips64",
  "8 digits, 12 before, 3 after": "ppc64",
  "8 digits, 4 before, 3 after": "ppc64",
};

/** Hex digits, marked with <> or () at the trap. The kernel prints ? or X for what it cannot read. */
const UNIT = /^([<(]?)([0-9a-f?x]{2}|[0-9a-f?x]{4}|[0-9a-f?x]{8})[>)]?$/i;
/** More than any kernel prints. */
const MOST_UNITS = 256;

/** What the kernel prints in place of the rest of a dump: 32-bit Arm the first, and MIPS the second. */
const CUT_SHORT = /bad PC value.*|\(Bad address in epc\).*/;
/** PowerPC before Linux 6.2, and for a user's fault, prints two lines of eight words. The trap is in the second. */
const POWERPC_ROW = /(?:^|\s)((?:[0-9a-fX]{8} ){4}<[0-9a-f]{8}>(?: [0-9a-fX]{8}){3})\s*$/;

/** The dump in a line of a report, if it has one. */
export function dumpIn(line: string): string | undefined {
  return (/\bCode: ?(.*)/.exec(line) ?? POWERPC_ROW.exec(line))?.[1].replace(CUT_SHORT, "");
}

export function architectureIn(line: string): string | undefined {
  return ARCHITECTURE_LINES.find(([pattern]) => pattern.test(line))?.[1];
}

/**
 * Decodes what follows `Code:`. `architecture` is what earlier lines or the user said, and `place` where
 * the trap is, if that is known. Returns undefined for text that is not such a dump.
 */
export function decodeCodeLine(
  text: string,
  architecture: string | undefined,
  place: { readonly dso: Dso; readonly address: bigint } | undefined,
  syntax: Syntax | undefined,
): DecodedCode | "unknown-cpu" | undefined {
  const units = text.trim().split(/\s+/, MOST_UNITS).map((word) => UNIT.exec(word));
  const marked = units.findIndex((unit) => unit?.[1]);
  const digits = units[marked]?.[2].length;
  if (!digits || units.some((unit) => !unit)) return undefined;
  const machine = machineFor(
    digits,
    units[marked]![1],
    architecture ?? architectureByShape(units.map((unit) => unit![2]), marked),
  );
  if (!machine) return "unknown-cpu";
  const isUnread = (unit: RegExpExecArray | null) => /[?x]/i.test(unit![2]);
  if (isUnread(units[marked])) return undefined;
  const first = units.findLastIndex((unit, index) => index < marked && isUnread(unit)) + 1;
  const end = units.findIndex((unit, index) => index > marked && isUnread(unit)) >>> 0;
  // A unit is printed as a number, so it is laid out in little-endian order whatever the CPU's is.
  const bytesOf = (part: typeof units) =>
    Uint8Array.from(part.flatMap((unit) => [...Uint8Array.fromHex(unit![2]).reverse()]));
  const [before, from] = [bytesOf(units.slice(first, marked)), bytesOf(units.slice(marked, end))];
  const isPlaced = place !== undefined && place.address >= before.length;
  const trap = isPlaced ? place.address : BigInt(before.length);
  const decode = (bytes: Uint8Array, address: bigint) =>
    disassemble(bytes, { machine, address, byteOrder: "little", thumb: digits === 4, syntax });
  const instructions = [...leadingInstructions(before, trap, digits / 2, decode), ...decode(from, trap)];
  // The dump may also end inside an instruction.
  const cut = instructions.findIndex(({ kind, address }) =>
    kind === "unknown" && address > trap && digits < 8
  );
  // A module's calls have been relocated, so its file cannot name their targets.
  const names = isPlaced && place.dso.elf?.header.type !== "REL" ? codeOf(place.dso).names : undefined;
  const named = instructions.slice(0, cut >>> 0).map((each) => (
    { ...each, targetName: each.target === null ? null : names?.nameOf(each.target) ?? null }
  ));
  return { machine: architectureNamed(machine).machine, instructions: named, trap };
}

/** For a dump with no lines before it: each kernel prints its own number of units before and after the trap. */
function architectureByShape(units: readonly string[], marked: number): string | undefined {
  const shape = `${units[marked].length} digits, ${marked} before, ${units.length - marked - 1} after`;
  // Both kinds of Arm print the same shape, but most 32-bit instructions start with the condition "always".
  const isArm32 = units.filter((unit) => /^e.{7}$/i.test(unit)).length >= 3 && marked === units.length - 1;
  return isArm32 ? "arm" : SHAPES[shape];
}

/** The unit's width and the mark narrow the choice, and settle it for x86-64 and arm64. */
function machineFor(digits: number, mark: string, known = ""): string | undefined {
  if (digits === 2) return /^i\d86$/.test(known) ? known : "x86_64";
  if (digits === 4) return /^(riscv|arm(?!64))/.test(known) ? known : undefined;
  if (mark === "(") return /^(riscv|arm(?!64))/.test(known) ? known : "aarch64";
  return /^(ppc|powerpc|mips)/.test(known) ? known : undefined;
}

/** The dump may start inside an instruction, so this skips bytes until what follows decodes right up to the trap. */
function leadingInstructions(
  bytes: Uint8Array,
  end: bigint,
  step: number,
  decode: (bytes: Uint8Array, address: bigint) => Instruction[],
): Instruction[] {
  for (let skipped = 0; skipped < bytes.length; skipped += step) {
    const instructions = decode(bytes.subarray(skipped), end - BigInt(bytes.length - skipped));
    if (step === 4 || instructions.every(({ kind }) => kind !== "unknown")) return instructions;
  }
  return [];
}
