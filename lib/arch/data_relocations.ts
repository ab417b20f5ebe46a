import { relocationName } from "./relocation_names.ts";

/** What a relocation does to plain data. RISC-V and LoongArch give the distance of two labels as a pair. */
export interface DataRelocation {
  readonly operation: "set" | "add" | "subtract" | "none";
  /** 0 for a LEB128 number. */
  readonly bits: number;
}

const DATA =
  /^R_(?:X86_64|[A-Z0-9]+)_(|ABS|U?ADDR|UA|SET|ADD|SUB|64_|64_ABS|64_NODYLD)(6|8|16|32|64|_ULEB128)S?$/;
/** In debug sections these only locate variables. */
const IRRELEVANT = /NONE|DTP|TLS|SBREL|GOTOFF|RELAX/;

/** The 32-bit type of machines whose relocations have no names here. */
const WORD_TYPES: Record<string, number> = {
  EM_68K: 1,
  EM_SH: 1,
  EM_PARISC: 1,
  EM_AVR: 1,
  EM_MSP430: 1,
  EM_QDSP6: 6,
};

/** Undefined for a type that is not known to be for data. */
export function dataRelocation(machine: string, type: number): DataRelocation | undefined {
  if (WORD_TYPES[machine] === type) return { operation: "set", bits: 32 };
  const name = relocationName(machine, type);
  if (type === 0 || IRRELEVANT.test(name)) return { operation: "none", bits: 0 };
  const [, kind, bits] = DATA.exec(name) ?? [];
  if (bits === undefined) return undefined;
  return { operation: kind === "ADD" ? "add" : kind === "SUB" ? "subtract" : "set", bits: Number(bits) || 0 };
}
