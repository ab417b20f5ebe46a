import { LIMITS } from "../../bytes/limits.ts";
import type { ElfHeader } from "../header.ts";
import { sectionAt } from "../internals.ts";
import type { Section } from "../sections.ts";
import type { Segment } from "../segments.ts";
import { SHN, STB, STT, type SymbolTable } from "../symbols.ts";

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

/** Machines on which bit 0 of a function's value selects an instruction set. */
const TAGGED_FUNCTIONS = ["EM_ARM", "EM_MIPS"];

const [UNDEFINED, COMMON, SMALL_COMMON] = Array.from("UCc", (letter) => letter.charCodeAt(0));

/** A table as nm sees it, in columns by symbol index. Words are unsigned. */
export interface SymbolColumns {
  /** The type letter's character code. */
  readonly letters: Uint8Array;
  /** 0 for an undefined symbol, whose value is zero, and 1 for any other. */
  readonly isDefined: Int32Array;
  readonly valueHigh: Int32Array;
  readonly valueLow: Int32Array;
  readonly nameOffsets: Int32Array;
}

export function symbolColumns(table: SymbolTable): SymbolColumns {
  const words = () => new Int32Array(table.count);
  const columns = {
    letters: new Uint8Array(table.count),
    isDefined: words(),
    valueHigh: words(),
    valueLow: words(),
    nameOffsets: words(),
  };
  readColumns(table, sectionLetters(table), columns);
  adjustValues(table, columns);
  return columns;
}

/** The names that nm hides on this machine. */
export function markerPattern({ machine }: ElfHeader): RegExp | undefined {
  return MARKERS[machine];
}

function readColumns(table: SymbolTable, bySection: Uint8Array, columns: SymbolColumns): void {
  const { letters, isDefined, valueHigh, valueLow, nameOffsets } = columns;
  // By the section's letter and st_info.
  const known = new Uint8Array(128 << 8);
  for (const base of new Set(bySection)) {
    for (let info = 0; info < 256; info++) {
      known[base << 8 | info] = symbolLetter(String.fromCharCode(base), info >> 4, info & 15).charCodeAt(0);
    }
  }
  const read = (index: number) => {
    const base = bySection[Math.min(slotOf(table.sectionIndex(index)), bySection.length - 1)];
    const mask = base === UNDEFINED ? 0 : -1;
    letters[index] = known[base << 8 | table.binding(index) << 4 | table.type(index)];
    isDefined[index] = mask & 1;
    valueHigh[index] = table.valueHigh(index) & mask;
    valueLow[index] = table.valueLow(index) & mask;
    nameOffsets[index] = Math.min(table.nameOffset(index), table.strings.length);
  };
  for (let index = 0; index < table.count; index++) read(index);
}

/** The 256 reserved section indexes come first. */
function slotOf(sectionIndex: number): number {
  return sectionIndex < 0 ? -sectionIndex & 0xff : 256 + sectionIndex;
}

/** By `slotOf`. The last stands for every section that is not there. */
function sectionLetters(table: SymbolTable): Uint8Array {
  const { elf } = table;
  const sections = elf.sections();
  const letters = new Uint8Array(257 + (sections.length || 0xff00)).fill("a".charCodeAt(0));
  const set = (index: number, letter: string) => letters[slotOf(index)] = letter.charCodeAt(0);
  for (const section of sections) set(section.index, sectionLetter(section, elf.machine));
  if (sections.length === 0) {
    const loads = elf.segments().filter(({ type }) => type === "LOAD").slice(0, LIMITS.loadSegments);
    for (let index = 1; index < table.count; index++) {
      const section = table.sectionIndex(index);
      if (section > 0) {
        set(section, table.type(index) === STT.TLS ? "d" : segmentLetter(loads, table.value(index)));
      }
    }
  }
  const reserved = { [SHN.UNDEF]: "U", [SHN.COMMON]: "C", ...RESERVED_LETTERS[elf.machine] };
  for (const [index, letter] of Object.entries(reserved)) set(Number(index), letter);
  return letters;
}

function symbolLetter(ofSection: string, binding: number, type: number): string {
  const isObject = type === STT.OBJECT || type === STT.COMMON;
  if (ofSection === "U") return binding !== STB.WEAK ? "U" : isObject ? "v" : "w";
  if (ofSection === "C" || ofSection === "c") return ofSection;
  if (type === STT.IFUNC) return "i";
  if (binding === STB.LOCAL) return ofSection;
  if (binding === STB.GLOBAL) return ofSection.toUpperCase();
  return binding === STB.WEAK ? isObject ? "V" : "W" : binding === STB.UNIQUE ? "u" : "?";
}

function adjustValues(table: SymbolTable, { letters, valueHigh, valueLow }: SymbolColumns): void {
  const { elf } = table;
  const isTagged = TAGGED_FUNCTIONS.includes(elf.machine);
  const isRelocatable = elf.header.type === "REL";
  if (!isTagged && !isRelocatable && !letters.includes(COMMON)) return;
  for (let index = 1; index < table.count; index++) {
    const type = table.type(index);
    if (isTagged && (type === STT.FUNC || type === STT.IFUNC)) valueLow[index] &= ~1;
    const base = isRelocatable && sectionAt(elf, table.sectionIndex(index))?.address;
    if (letters[index] === COMMON || letters[index] === SMALL_COMMON) {
      // A common symbol's st_value is its alignment, and nm shows its size.
      [valueHigh[index], valueLow[index]] = [table.sizeHigh(index), table.sizeLow(index)];
    } else if (base) {
      const sum = BigInt.asUintN(elf.header.bits, joinWords(valueHigh[index], valueLow[index]) + base);
      [valueHigh[index], valueLow[index]] = [Number(sum >> 32n), Number(sum & 0xffffffffn)];
    }
  }
}

export function joinWords(high: number, low: number): bigint {
  return BigInt(high >>> 0) << 32n | BigInt(low >>> 0);
}

/** Without section headers, the segment that holds an address has to tell. */
function segmentLetter(loads: readonly Segment[], address: bigint): string {
  const segment = loads.findLast((each) => address >= each.address);
  if (!segment) return "d";
  if (address - segment.address >= segment.fileSize) return "b";
  return segment.flags.includes("X") ? "t" : segment.flags.includes("W") ? "d" : "r";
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
