import { ObjscopeError } from "../bytes/error.ts";
import { hex } from "../bytes/address.ts";
import { checkLimit } from "../bytes/limits.ts";
import { OPCODE, PSEUDO, SLOT_BYTES, Slots } from "./slots.ts";
import type { Section } from "../elf/sections.ts";
import type { ElfSymbol } from "../elf/symbols.ts";
import type { ObjectFile } from "./object_file.ts";
import type { Referent } from "./relocations.ts";
import { type RelocatedSite, targetReader } from "./relocation_targets.ts";

/** A place that instructions of one opcode refer to. Many instructions share each, so it is studied once. */
export interface Reference {
  /** The first slot that refers to it. */
  readonly slot: number;
  /** Null for a call that the compiler resolved itself. */
  readonly symbol: ElfSymbol | null;
  readonly sectionIndex: number | null;
  /** Bytes from the start of that section, or from an undefined symbol. */
  readonly offset: number;
  /** Filled in on first use. */
  referent?: Referent;
}

/** An executable section, with what its instructions refer to. */
export interface CodeSection {
  readonly section: Section;
  readonly slots: Slots;
  readonly references: readonly Reference[];
  /** The slots that refer to something, rising. */
  readonly referringSlots: Uint32Array;
  /** By slot, a position in `references` plus one, or zero. */
  readonly referenceAt: Uint32Array;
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
    return { section, slots, ...readSites(file, section, slots) };
  });
  const offsetOf = targetReader(file, sections.flatMap(({ sites }) => sites));
  return sections.map(({ section, slots, sites, referring, referenceAt }) => {
    const references = sites.map((site): Reference => {
      const { slot, symbol } = site;
      return { slot, symbol, sectionIndex: symbol.sectionIndex, offset: offsetOf(site), referent: undefined };
    });
    const byOffset = new Map<number, number>();
    for (const slot of slots.withOpcode(OPCODE.CALL)) {
      if (referenceAt[slot] !== 0 || slots.source(slot) !== PSEUDO.CALL) continue;
      const offset = (slot + 1 + slots.immediate(slot)) * SLOT_BYTES;
      if (!byOffset.has(offset)) {
        byOffset.set(offset, references.push({ slot, symbol: null, sectionIndex: section.index, offset }));
      }
      referenceAt[slot] = byOffset.get(offset)!;
      referring.push(slot);
    }
    return { section, slots, references, referringSlots: new Uint32Array(referring).sort(), referenceAt };
  });
}

function isCode(section: Section): boolean {
  return section.type === "PROGBITS" && section.flags.includes("X") && section.size > 0;
}

/** The distinct relocated instructions of a section, and the slots that are like each. */
function readSites(file: ObjectFile, section: Section, slots: Slots) {
  const sites: RelocatedSite[] = [];
  const referring: number[] = [];
  const referenceAt = new Uint32Array(slots.count);
  const known: Map<number | undefined, number>[] = [];
  file.forEachRelocation(section, (offset, symbol, addend) => {
    const slot = offset / SLOT_BYTES;
    if (offset % SLOT_BYTES !== 0 || slot >= slots.count) {
      return file.warn(
        section,
        `the relocation at offset ${hex(offset)} is not at the start of an instruction`,
      );
    }
    if (referenceAt[slot] !== 0) return;
    // Toolchains disagree on relocation types, so the instruction says what is meant, as it does to libbpf.
    const opcode = slots.opcode(slot);
    const isCall = opcode === OPCODE.CALL;
    const isUsual = isCall || slots.isWide(slot);
    const immediate = isUsual ? slots.immediate(slot) : 0;
    const key = isUsual && addend === 0 ? immediate * 2 + (isCall ? 1 : 0) : undefined;
    const alike = known[symbol.index] ??= new Map();
    referenceAt[slot] = alike.get(key) ?? sites.push({ slot, symbol, addend, immediate, isCall });
    if (key !== undefined) alike.set(key, referenceAt[slot]);
    referring.push(slot);
  });
  return { sites, referring, referenceAt };
}
