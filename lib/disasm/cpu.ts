import type { ByteOrder } from "../bytes/cursor.ts";
import { ObjscopeError } from "../bytes/error.ts";

export type InstructionSet = "x86" | "arm64" | "arm" | "thumb" | "riscv" | "powerpc" | "s390" | "mips";

/** All that a decoder must know of the CPU. */
export interface Cpu {
  readonly set: InstructionSet;
  readonly bits: 32 | 64;
  /** The byte order of instructions, which on Arm need not be that of data. */
  readonly isLittle: boolean;
  /** MIPS release 6 gave old opcodes new meanings. */
  readonly isRelease6?: boolean;
}

/** What an ELF header says of the CPU. Without a header, each machine has its commonest form. */
export interface CpuFacts {
  readonly machine: string;
  readonly bits?: number;
  readonly byteOrder?: ByteOrder | null;
  /** e_flags. */
  readonly flags?: number;
}

const EF_ARM_BE8 = 0x00800000;
const EF_MIPS_ABI2 = 0x20;
/** The top four bits of e_flags for MIPS32 release 6. MIPS64's value is the next. */
const MIPS_ARCH_32R6 = 9;

/** Throws `unsupported` for a CPU that neither engine covers. */
export function cpuOf({ machine, bits, byteOrder, flags = 0 }: CpuFacts, path?: string): Cpu {
  const isLittle = byteOrder !== "big";
  switch (machine) {
    case "EM_X86_64":
      return { set: "x86", bits: 64, isLittle: true };
    case "EM_386":
    case "EM_IAMCU":
      return { set: "x86", bits: 32, isLittle: true };
    case "EM_AARCH64":
      return { set: "arm64", bits: 64, isLittle: true };
    case "EM_ARM":
      return { set: "arm", bits: 32, isLittle: isLittle || (flags & EF_ARM_BE8) !== 0 };
    case "EM_RISCV":
      return { set: "riscv", bits: bits === 32 ? 32 : 64, isLittle: true };
    case "EM_PPC":
    case "EM_PPC64":
      return { set: "powerpc", bits: machine === "EM_PPC" ? 32 : 64, isLittle: byteOrder === "little" };
    case "EM_S390":
      return { set: "s390", bits: 64, isLittle: false };
    case "EM_MIPS":
      return {
        set: "mips",
        bits: bits === 64 || flags & EF_MIPS_ABI2 ? 64 : 32,
        isLittle: byteOrder === "little",
        isRelease6: flags >>> 28 >= MIPS_ARCH_32R6,
      };
  }
  const cause = machine === "EM_BPF"
    ? "this is BPF code: use `objscope bpf disasm`, or openBpf()"
    : `cannot disassemble code for ${machine}: ` +
      "x86-64, i386, arm64, Arm, RISC-V, PowerPC, s390x and MIPS are covered";
  throw new ObjscopeError("unsupported", cause, { path });
}
