import { stringAt } from "../bytes/text.ts";
import type { Section } from "./sections.ts";
import type { Segment } from "./segments.ts";
import { SHN, STB, STT, type SymbolTable } from "./symbols.ts";

const DEBUG_SECTION = /^\.(?:z?debug|gnu\.debuglto_\.debug_|gnu\.linkonce\.wi\.|line|stab|gdb_index$)/;
/** Sections that describe the file rather than the program. A symbol in one counts as absolute. */
const BOOKKEEPING = ["NULL", "SYMTAB", "SYMTAB_SHNDX"];

/** The letters of the reserved section indexes that a processor adds. */
const RESERVED_LETTERS: Record<string, Record<number, string>> = {
  EM_X86_64: { [-0xff02]: "C" },
  EM_MIPS: { [-0xff00]: "b", [-0xff01]: "t", [-0xff02]: "d", [-0xff03]: "c", [-0xff04]: "U" },
};

/** Names that mark code and data for a disassembler, or are an assembler's own labels. */
const MARKERS: Record<string, RegExp> = {
  EM_ARM: /^\$[a-z](?:\.|$)/,
  EM_AARCH64: /^\$[xdmfp](?:\.|$)/,
  EM_MIPS: /^(?:\.L|\.\.|_\.L_)/,
  EM_RISCV: /^(?:$|\$[xd]|\.L|\.\.|_\.L_)/,
};

const MIPS_O32_MARKERS = /^(?:\$|\.L|\.\.|_\.L_)/;
const EF_MIPS_ABI2 = 0x20;

/** Machines on which bit 0 of a function's value selects an instruction set. */
const TAGGED_FUNCTIONS = ["EM_ARM", "EM_MIPS"];

/** Linkers write a handful of loadable segments. */
const MOST_LOADS = 64;

/** Symbols as nm sees them: a type letter and a value each. */
export class SymbolLetters {
  readonly #sections = new Map<number, { letter: string; upper: string; base: bigint }>();
  readonly #markers: RegExp | undefined;
  readonly #hasTaggedFunctions: boolean;
  #loads?: Segment[];

  constructor(readonly table: SymbolTable) {
    const { machine, bits, flags } = table.elf.header;
    const isO32 = machine === "EM_MIPS" && bits === 32 && !(flags & EF_MIPS_ABI2);
    this.#markers = isO32 ? MIPS_O32_MARKERS : MARKERS[machine];
    this.#hasTaggedFunctions = TAGGED_FUNCTIONS.includes(machine);
  }

  isMarker(index: number): boolean {
    return this.#markers?.test(stringAt(this.table.strings, this.table.nameOffset(index))) ?? false;
  }

  /** Returns the letter, and stores the value as two words, low first, at `2 * slot` of `values`. */
  read(index: number, values: Uint32Array, slot: number): string {
    const table = this.table;
    const type = table.type(index);
    const binding = table.binding(index);
    const { letter, upper, base } = this.#section(index);
    const isObject = type === STT.OBJECT || type === STT.COMMON;
    if (letter === "U") return binding !== STB.WEAK ? "U" : isObject ? "v" : "w";
    // A common symbol's st_value is its alignment.
    const isCommon = upper === "C";
    const low = isCommon ? table.sizeLow(index) : table.valueLow(index);
    values[2 * slot] = this.#hasTaggedFunctions && (type === STT.FUNC || type === STT.IFUNC) ? low & ~1 : low;
    values[2 * slot + 1] = isCommon ? table.sizeHigh(index) : table.valueHigh(index);
    if (base !== 0n) addTo(values, slot, base, table.elf.header.bits);
    if (isCommon) return letter;
    if (type === STT.IFUNC) return "i";
    if (binding === STB.LOCAL) return letter;
    if (binding === STB.GLOBAL) return upper;
    return binding === STB.WEAK ? isObject ? "V" : "W" : binding === STB.UNIQUE ? "u" : "?";
  }

  #section(index: number) {
    const { elf } = this.table;
    const sectionIndex = this.table.sectionIndex(index);
    let known = this.#sections.get(sectionIndex);
    if (known) return known;
    const section = elf.sectionAt(sectionIndex);
    const isGuessed = sectionIndex > 0 && !elf.sectionAt(0);
    const letter = sectionIndex === SHN.UNDEF
      ? "U"
      : sectionIndex === SHN.COMMON
      ? "C"
      : section
      ? sectionLetter(section, elf.machine)
      : isGuessed
      ? this.#segmentLetter(index)
      : RESERVED_LETTERS[elf.machine]?.[sectionIndex] ?? "a";
    known = {
      letter,
      upper: letter.toUpperCase(),
      base: section && elf.header.type === "REL" ? section.address : 0n,
    };
    this.#sections.set(sectionIndex, known);
    return known;
  }

  /** Without section headers, the segment that holds an address has to tell. */
  #segmentLetter(index: number): string {
    const address = this.table.value(index);
    this.#loads ??= this.table.elf.segments().filter(({ type }) => type === "LOAD").slice(0, MOST_LOADS);
    const segment = this.#loads.findLast((each) => address >= each.address);
    if (!segment || this.table.type(index) === STT.TLS) return "d";
    if (address - segment.address >= segment.fileSize) return "b";
    return segment.flags.includes("X") ? "t" : segment.flags.includes("W") ? "d" : "r";
  }
}

export function isUndefinedLetter(letter: string): boolean {
  return letter === "U" || letter === "w" || letter === "v";
}

function addTo(values: Uint32Array, slot: number, base: bigint, bits: number): void {
  const sum = BigInt.asUintN(bits, (BigInt(values[2 * slot + 1]) << 32n) + BigInt(values[2 * slot]) + base);
  values[2 * slot] = Number(sum & 0xffffffffn);
  values[2 * slot + 1] = Number(sum >> 32n);
}

function sectionLetter({ name, type, flags }: Section, machine: string): string {
  if (BOOKKEEPING.includes(type) || name === ".shstrtab" || name === ".strtab") return "a";
  // nm knows these from Windows, whatever the format.
  const windows = /^\.(?:([eip])data|drectve)(?:[.$\d]|$)/.exec(name);
  if (windows) return windows[1] ?? "i";
  if (flags.includes("X")) return "t";
  const isSmall = machine === "EM_PPC64" && /^\.s(?:data|bss)/.test(name);
  if (type === "NOBITS") return isSmall ? "s" : "b";
  if (flags.includes("A")) return !flags.includes("W") ? "r" : isSmall ? "g" : "d";
  return DEBUG_SECTION.test(name) ? "N" : flags.includes("W") ? "?" : "n";
}
