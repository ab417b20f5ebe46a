import { isDamage } from "../../bytes/error.ts";
import { stringEnd } from "../../bytes/text.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import { type Abbreviations, abbreviationsAt } from "./abbreviations.ts";
import { type CodeMap, DEAD, ZERO } from "./code_map.ts";
import { AT, TAG } from "./constants.ts";
import type { EntryReader } from "./entry.ts";
import type { DwarfFile } from "./file.ts";
import { FORM, formSizes, isAddressIndex, isStringIndex } from "./forms.ts";
import { rangesOf } from "./ranges.ts";
import type { Scanner } from "./scanner.ts";
import type { DebugSection } from "./section.ts";
import type { UnitHeader } from "./unit_header.ts";
import type { UnitList } from "./unit_list.ts";

/** An attribute that is kept as it was read, to be looked up only if it is needed. */
export interface Attribute {
  readonly form: number;
  readonly value: number;
}

const USUAL_ROOT_BYTES = 4096;

/** A unit: its header, and what its root entry says about reading the others. */
export class Unit {
  readonly file: DwarfFile;
  readonly code: CodeMap;
  readonly info: DebugSection;
  readonly formSizes: Int8Array;
  readonly abbreviations: Abbreviations;
  readonly language: number;
  /** The offset of the unit's line table in .debug_line, or -1. */
  readonly lineOffset: number;
  readonly rangeListsBase: number;
  /** Before DWARF 5: what a skeleton adds to its split unit's offsets in .debug_ranges. */
  readonly splitRangesBase: number;
  readonly splitId: number | undefined;
  /** The key that offsets in range lists count from. */
  readonly baseKey: number;
  /** Pairs of start and end keys, if the root entry states its code. */
  readonly ranges: Int32Array | undefined;
  /** dwz moves entries that several units share into partial units, which have no code. */
  readonly isPartial: boolean;
  readonly #stringOffsetsBase: number;
  readonly #addressBase: number;
  readonly #directory?: Attribute;
  readonly #splitName?: Attribute;

  constructor(readonly list: UnitList, readonly header: UnitHeader) {
    const { version, addressSize, offsetSize } = header;
    this.file = list.file;
    this.code = list.file.context.code;
    this.info = list.file.section("info");
    this.formSizes = formSizes(version, addressSize, offsetSize);
    this.abbreviations = abbreviationsAt(list.file, header.abbreviationOffset, this.formSizes);
    const root = list.file.context.scratch.rootReader;
    this.isPartial = this.#readRoot(root) === TAG.partialUnit;
    // A split unit states no bases: its tables start right after their headers.
    const lengthBytes = offsetSize === 8 ? 12 : 4;
    const stated = (slot: number, otherwise: number) => root.has(slot) ? root.get(slot) : otherwise;
    this.#stringOffsetsBase = stated(AT.strOffsetsBase, version < 5 ? 0 : lengthBytes + 4);
    this.rangeListsBase = stated(AT.rnglistsBase, lengthBytes + 8);
    this.#addressBase = root.get(AT.addrBase);
    this.splitRangesBase = root.get(AT.gnuRangesBase);
    this.language = root.get(AT.language);
    this.lineOffset = stated(AT.stmtList, -1);
    this.splitId = root.has(AT.gnuDwoId) ? root.get(AT.gnuDwoId) : header.splitId;
    const keep = (slot: number) =>
      root.has(slot) ? { form: root.forms[slot], value: root.get(slot) } : undefined;
    this.#directory = keep(AT.compDir);
    this.#splitName = keep(AT.dwoName);
    this.baseKey = list.skeleton?.baseKey ??
      (root.has(AT.lowPc) ? this.key(root.forms[AT.lowPc], root.get(AT.lowPc)) : ZERO);
    for (const attribute of [this.#directory, this.#splitName]) {
      if (attribute?.form === FORM.string) this.string(attribute.form, attribute.value, root.bytes);
    }
    const hasRanges = !list.skeleton && (root.has(AT.ranges) || root.has(AT.highPc));
    this.ranges = hasRanges ? rangesOf(root).copy() : undefined;
  }

  /** Reads the root entry with `root`, and returns its tag. */
  #readRoot(root: EntryReader): number {
    const { offset, size, rootAt } = this.header;
    for (let length = Math.min(size, USUAL_ROOT_BYTES);; length = size) {
      try {
        return root.open(this, this.info.peek(offset, length)).readAt(rootAt);
      } catch (error) {
        if (length === size || !isDamage(error)) throw error;
      }
    }
  }

  /** The string pool id of DW_AT_comp_dir. */
  directory(): number {
    return this.#directory ? this.string(this.#directory.form, this.#directory.value) : NO_STRING;
  }

  /** For a skeleton: the id of its split file's name. */
  splitName(): number {
    return this.#splitName ? this.string(this.#splitName.form, this.#splitName.value) : NO_STRING;
  }

  /** The key of an attribute that holds an address. */
  key(form: number, value: number): number {
    return form === FORM.addr ? value | 0 : isAddressIndex(form) ? this.indexedKey(value) : DEAD;
  }

  indexedKey(index: number): number {
    if (this.list.skeleton) return this.list.skeleton.indexedKey(index);
    const size = this.header.addressSize;
    return this.tableEntry("addr", this.#addressBase + index * size, size).key(size, this.code);
  }

  /** A scanner at `offset` of a section of fixed-size entries, valid until the next call. */
  tableEntry(name: string, offset: number, size: number): Scanner {
    const section = this.file.section(name);
    section.need(offset, size, "table entry");
    section.load(offset, size);
    const table = this.file.context.scratch.tableScanner;
    table.bytes = section.bytes;
    table.isLittle = this.file.isLittle;
    table.at = offset < 2 ** 31 ? offset | 0 : offset;
    return table;
  }

  /** The string pool id of a string attribute. Pass the unit's `bytes` if they are already in memory. */
  string(form: number, value: number, bytes?: Uint8Array): number {
    const { file, info, header } = this;
    if (form === FORM.strp) return file.stringAt(file.section("str"), value);
    if (form === FORM.lineStrp) return file.stringAt(file.section("line_str"), value);
    if (form === FORM.string) {
      const offset = header.offset + value;
      if (!bytes) return file.stringAt(info, offset);
      return info.stringIds.get(offset) ||
        file.addString(info, offset, bytes, value, stringEnd(bytes, value));
    }
    if (isStringIndex(form)) {
      const size = header.offsetSize;
      const entry = this.tableEntry("str_offsets", this.#stringOffsetsBase + value * size, size);
      return this.string(FORM.strp, entry.unsigned(size));
    }
    const shared = form === FORM.gnuStrpAlt || form === FORM.strpSup ? this.list.supplementary() : undefined;
    return shared ? shared.file.stringAt(shared.file.section("str"), value) : NO_STRING;
  }
}
