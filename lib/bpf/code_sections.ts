import { ObjscopeError } from "../bytes/error.ts";
import { hex } from "../bytes/address.ts";
import { checkLimit } from "../bytes/limits.ts";
import { kindOf, OPCODE, SLOT_BYTES, Slots } from "./slots.ts";
import type { Section } from "../elf/sections.ts";
import type { ElfSymbol } from "../elf/symbols.ts";
import type { ObjectFile } from "./object_file.ts";
import { type RelocatedSite, targetReader } from "./relocation_targets.ts";

/** The place that an instruction refers to. */
export interface Reference {
  /** The instruction's slot in its section. */
  readonly slot: number;
  /** Null for a call that the compiler resolved itself. */
  readonly symbol: ElfSymbol | null;
  readonly sectionIndex: number | null;
  /** Bytes from the start of that section, or from an undefined symbol. */
  readonly offset: number;
}

/** An executable section, with its references in slot order. */
export interface CodeSection {
  readonly section: Section;
  readonly slots: Slots;
  readonly references: readonly Reference[];
}

export function readCodeSections(file: ObjectFile): CodeSection[] {
  const { elf } = file;
  let total = 0;
  const sections = elf.sections().filter(isCode).map((section) => {
    const place = { path: elf.path, section: section.name };
    const bytes = elf.sectionData(section);
    if (bytes.length % SLOT_BYTES !== 0) {
      const cause = `corrupt section: ${bytes.length} bytes are not a whole number of 8-byte instructions`;
      throw new ObjscopeError("malformed", cause, place);
    }
    const slots = new Slots(bytes, elf.byteOrder);
    // Sections may overlap, so the file's size does not bound their sum.
    checkLimit("bpfInstructions", total += slots.count, "the number of instructions", place);
    return { section, slots, sites: readSites(file, section, slots) };
  });
  const offsetOf = targetReader(file, sections.flatMap(({ sites }) => sites));
  return sections.map(({ section, slots, sites }) => {
    const references = new Map<number, Reference>();
    for (const site of sites) {
      const { slot, symbol } = site;
      references.set(slot, { slot, symbol, sectionIndex: symbol.sectionIndex, offset: offsetOf(site) });
    }
    for (let slot = 0; slot < slots.count; slot = slots.next(slot)) {
      if (!slots.isLocalCall(slot) || references.has(slot)) continue;
      const offset = (slot + 1 + slots.immediate(slot)) * SLOT_BYTES;
      references.set(slot, { slot, symbol: null, sectionIndex: section.index, offset });
    }
    return { section, slots, references: [...references.values()].sort((a, b) => a.slot - b.slot) };
  });
}

function isCode(section: Section): boolean {
  return section.type === "PROGBITS" && section.flags.includes("X") && section.size > 0;
}

function readSites(file: ObjectFile, section: Section, slots: Slots): RelocatedSite[] {
  return file.relocationsOf(section).flatMap(({ offset, symbol, addend }) => {
    const slot = offset / SLOT_BYTES;
    if (!Number.isInteger(slot) || slot >= slots.count) {
      file.warn(section, `the relocation at offset ${hex(offset)} is not at the start of an instruction`);
      return [];
    }
    // Toolchains disagree on relocation types, so the instruction says what is meant, as it does to libbpf.
    const opcode = slots.opcode(slot);
    const immediate = kindOf(opcode) === "jump" ? 0 : slots.immediate(slot);
    return [{ slot, symbol, addend, immediate, isCall: opcode === OPCODE.CALL }];
  });
}
