import { ObjscopeError } from "../../bytes/error.ts";
import { hex } from "../../bytes/address.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { statedEntries } from "../../elf/internals.ts";
import { OPCODE, PSEUDO, SLOT_BYTES, Slots } from "../isa/slots.ts";
import type { Section } from "../../elf/sections.ts";
import type { ElfSymbol } from "../../elf/symbols.ts";
import type { ObjectFile } from "./object_file.ts";
import type { Referent } from "./relocations.ts";
import { type RelocatedSite, targetReader } from "./relocation_targets.ts";

/** A place that instructions of one opcode refer to. Many instructions share each, so it is studied once. */
export interface Reference {
  /** The first instruction that refers to it. */
  readonly code: CodeSection;
  readonly slot: number;
  /** Null for a call that the compiler resolved itself. */
  readonly symbol: ElfSymbol | null;
  readonly sectionIndex: number | null;
  /** Bytes from the start of that section, or from an undefined symbol. */
  offset: number;
  /** Filled in on first use. */
  referent: Referent | undefined;
}

/** An executable section, with what its instructions refer to. */
export interface CodeSection {
  readonly section: Section;
  readonly slots: Slots;
  /** By slot. */
  readonly referenceAt: (Reference | undefined)[];
}

/** All of an object's instructions, and the distinct places that they refer to. */
export interface ObjectCode {
  readonly sections: readonly CodeSection[];
  readonly references: readonly Reference[];
}

export function readCode(file: ObjectFile): ObjectCode {
  const { elf } = file;
  let total = 0;
  const sections = elf.sections().filter(isCode).map((section): CodeSection => {
    const place = { path: elf.path, section: section.name };
    checkLimit(
      "bpfInstructions",
      total + statedEntries(elf, section, SLOT_BYTES),
      "the number of instructions",
      place,
    );
    const bytes = elf.sectionData(section);
    if (bytes.length % SLOT_BYTES !== 0) {
      const cause = `corrupt section: ${bytes.length} bytes are not a whole number of 8-byte instructions`;
      throw new ObjscopeError("malformed", cause, place);
    }
    const slots = new Slots(bytes, elf.byteOrder);
    // Sections may overlap, so the file's size does not bound their sum.
    checkLimit("bpfInstructions", total += slots.count, "the number of instructions", place);
    return { section, slots, referenceAt: new Array(slots.count) };
  });
  const references = readRelocated(file, sections);
  for (const code of sections) addResolvedCalls(code, references);
  return { sections, references };
}

function isCode(section: Section): boolean {
  return section.type === "PROGBITS" && section.flags.includes("X") && section.size > 0;
}

function readRelocated(file: ObjectFile, sections: readonly CodeSection[]): Reference[] {
  const sites: RelocatedSite[] = [];
  const references: Reference[] = [];
  const bySymbol: Map<number | undefined, Reference>[] = [];
  for (const code of sections) {
    const { section, slots, referenceAt } = code;
    file.forEachRelocation(section, (offset, symbol, addend) => {
      const slot = offset / SLOT_BYTES;
      if (offset % SLOT_BYTES !== 0 || slot >= slots.count) {
        const cause = `the relocation at offset ${hex(offset)} is not at the start of an instruction`;
        return file.warn(section, cause);
      }
      if (referenceAt[slot]) return;
      // Toolchains disagree on relocation types, so the instruction says what is meant, as it does to libbpf.
      const isCall = slots.opcode(slot) === OPCODE.CALL;
      const isUsual = isCall || slots.isWide(slot);
      const immediate = isUsual ? slots.immediate(slot) : 0;
      const key = isUsual && addend === 0 ? immediate * 2 + (isCall ? 1 : 0) : undefined;
      const alike = bySymbol[symbol.index] ??= new Map();
      if ((referenceAt[slot] = alike.get(key))) return;
      const { sectionIndex } = symbol;
      references.push(
        referenceAt[slot] = { code, slot, symbol, sectionIndex, offset: 0, referent: undefined },
      );
      sites.push({ symbol, addend, immediate, isCall });
      if (key !== undefined) alike.set(key, referenceAt[slot]);
    });
  }
  const offsetOf = targetReader(file, sites);
  sites.forEach((site, position) => references[position].offset = offsetOf(site));
  return references;
}

/** A call within a section needs no relocation. */
function addResolvedCalls(code: CodeSection, references: Reference[]): void {
  const { section: { index: sectionIndex }, slots, referenceAt } = code;
  let byOffset: Map<number, Reference> | undefined;
  for (const slot of slots.withOpcode(OPCODE.CALL)) {
    if (referenceAt[slot] || slots.source(slot) !== PSEUDO.CALL) continue;
    const offset = (slot + 1 + slots.immediate(slot)) * SLOT_BYTES;
    if ((referenceAt[slot] = (byOffset ??= new Map()).get(offset))) continue;
    references.push(
      referenceAt[slot] = { code, slot, symbol: null, sectionIndex, offset, referent: undefined },
    );
    byOffset.set(offset, referenceAt[slot]);
  }
}
