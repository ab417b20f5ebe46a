import { hex } from "../../bytes/address.ts";
import type { ElfSymbol } from "../../elf/symbols.ts";
import type { CodeSection, ObjectCode, Reference } from "./code_sections.ts";
import type { ObjectFile } from "./object_file.ts";
import { itemAtOrBefore } from "./ranges.ts";
import { type SectionMeaning, sectionMeaning } from "../abi/section_names.ts";
import { OPCODE, SLOT_BYTES } from "../isa/slots.ts";

/** One function's slots in its section, from `start` up to `end`. */
export interface FunctionRange {
  readonly code: CodeSection;
  readonly name: string;
  readonly start: number;
  readonly end: number;
  /** What its section's name says. */
  readonly meaning: SectionMeaning;
  readonly isGlobal: boolean;
  readonly isSubprogram: boolean;
}

interface Start {
  readonly slot: number;
  readonly symbol: ElfSymbol | undefined;
}

const NO_SLOTS: ReadonlySet<number> = new Set();

/** Splits the sections into functions, in file order. Every slot belongs to exactly one. */
export function splitFunctions(file: ObjectFile, { sections, references }: ObjectCode): FunctionRange[] {
  const called = calledSlots(references);
  const hasNamedSections = sections.some(({ section }) => !isText(section.name));
  const ranges: FunctionRange[] = [];
  for (const code of sections) {
    const { section, slots } = code;
    const calledHere = called.get(section.index) ?? NO_SLOTS;
    const meaning = sectionMeaning(section.name);
    const starts = tilingStarts(file, code) ?? inferredStarts(file, code, calledHere);
    starts.forEach(({ slot: start, symbol }, position) => {
      const isGlobal = symbol !== undefined && symbol.binding !== "LOCAL";
      // Code that no symbol names is a program only if it is all that its section offers.
      const isLeftOver = !symbol && (start > 0 || starts.some((other) => other.symbol?.type === "FUNC"));
      ranges.push({
        code,
        name: symbol?.name || (start === 0 ? section.name : `${section.name}+${hex(start * SLOT_BYTES)}`),
        start,
        end: position + 1 < starts.length ? starts[position + 1].slot : slots.count,
        meaning,
        isGlobal,
        isSubprogram: isLeftOver || (hasNamedSections && isText(section.name)) ||
          (calledHere.has(start) && !(isGlobal && meaning.type !== null)),
      });
    });
  }
  return ranges;
}

/** Rust and -ffunction-sections make `.text.NAME` sections. */
function isText(section: string): boolean {
  return section === ".text" || section.startsWith(".text.");
}

/** For each section index, the slots that are called or whose address is taken. */
function calledSlots(references: readonly Reference[]): Map<number | null, Set<number>> {
  const called = new Map<number | null, Set<number>>();
  for (const { code: { slots }, slot, sectionIndex, offset } of references) {
    if (slots.opcode(slot) !== OPCODE.CALL && !slots.isWide(slot)) continue;
    called.set(sectionIndex, (called.get(sectionIndex) ?? new Set<number>()).add(offset / SLOT_BYTES));
  }
  return called;
}

/** The usual case: function symbols that follow one another from the section's start to its end. */
function tilingStarts(file: ObjectFile, { section, slots }: CodeSection): Start[] | undefined {
  const starts: Start[] = [];
  let end = 0;
  for (const symbol of file.symbolsIn(section)) {
    if (symbol.type !== "FUNC") continue;
    if (file.offsetOf(symbol) !== end || symbol.size === 0 || symbol.size % SLOT_BYTES !== 0) {
      return undefined;
    }
    starts.push({ slot: end / SLOT_BYTES, symbol });
    end += symbol.size;
  }
  return end > 0 && end === slots.bytes.length ? starts : undefined;
}

/** With aliases, gaps, or symbols of no type or size. */
function inferredStarts(
  file: ObjectFile,
  { section, slots }: CodeSection,
  called: ReadonlySet<number>,
): Start[] {
  const starts = new Map<number, ElfSymbol | undefined>([[0, undefined]]);
  const isSlot = (slot: number) => Number.isInteger(slot) && slot >= 0 && slot < slots.count;
  const slotOf = (symbol: ElfSymbol) => file.offsetOf(symbol) / SLOT_BYTES;
  const add = (slot: number, symbol?: ElfSymbol) => {
    const earlier = starts.get(slot);
    // Among aliases, the global name is the one that a loader knows.
    if (!earlier || (earlier.binding === "LOCAL" && symbol && symbol.binding !== "LOCAL")) {
      starts.set(slot, symbol);
    }
  };
  const symbols = file.symbolsIn(section);
  const functions = symbols.filter((symbol) => {
    if (symbol.type !== "FUNC") return false;
    const fits = isSlot(slotOf(symbol)) && symbol.size % SLOT_BYTES === 0 &&
      slotOf(symbol) + symbol.size / SLOT_BYTES <= slots.count;
    if (!fits && symbol.size > 0) {
      file.warn(section, `function ${symbol.name} does not cover whole instructions of its section`);
    }
    return isSlot(slotOf(symbol));
  });
  const endOf = (symbol: ElfSymbol) => slotOf(symbol) + Math.ceil(symbol.size / SLOT_BYTES);
  const isFree = (slot: number) => {
    const before = itemAtOrBefore(functions, slotOf, slot);
    return isSlot(slot) && (!before || slot >= endOf(before));
  };
  for (const symbol of functions) add(slotOf(symbol), symbol);
  for (const symbol of functions) if (symbol.size > 0 && isFree(endOf(symbol))) add(endOf(symbol));
  // Before version 8, clang gave functions no type and no size, so only a call tells a static one from a label.
  for (const symbol of symbols) {
    const slot = slotOf(symbol);
    const isLabel = /^(LBB|\.L)/.test(symbol.name) ||
      (symbol.binding === "LOCAL" && slot > 0 && !called.has(slot));
    if (symbol.type === "NOTYPE" && !isLabel && isFree(slot)) add(slot, symbol);
  }
  for (const slot of called) if (isFree(slot)) add(slot);
  return [...starts].map(([slot, symbol]) => ({ slot, symbol })).sort((a, b) => a.slot - b.slot);
}
