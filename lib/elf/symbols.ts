import { nameTable } from "../arch/name_table.ts";
import type { Cursor } from "../bytes/cursor.ts";
import { ObjscopeError, tolerate } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit } from "../bytes/limits.ts";
import { viewOf } from "../bytes/source.ts";
import { NameReader } from "../bytes/text.ts";
import { dynamicStrings, dynamicTable, dynamicValue } from "./dynamic.ts";
import type { Elf } from "./elf.ts";
import { cursorOver, sectionAt, statedEntries, wordBytesOf } from "./internals.ts";
import { EXTENDED, type Section } from "./sections.ts";
import { readVersions, type Version, type VersionTables } from "./versions.ts";

/** One entry of .symtab or .dynsym, as the file has it. */
export interface ElfSymbol {
  readonly index: number;
  readonly name: string;
  /** st_value. */
  readonly address: bigint;
  readonly size: number;
  /** `FUNC`, `OBJECT`, `IFUNC`, `TLS`, `SECTION`, `FILE`, `NOTYPE`, ... */
  readonly type: string;
  /** `LOCAL`, `GLOBAL`, `WEAK` or `UNIQUE`. */
  readonly binding: string;
  readonly visibility: string;
  /** The section's name, or `UND`, `ABS` or `COMMON`. */
  readonly section: string;
  /** Null unless the symbol is in a section. */
  readonly sectionIndex: number | null;
  readonly version: string | null;
  /** Whether new links get this version: `name@@version` rather than `name@version`. */
  readonly isDefaultVersion: boolean;
}

export const STT = {
  NOTYPE: 0,
  OBJECT: 1,
  FUNC: 2,
  SECTION: 3,
  FILE: 4,
  COMMON: 5,
  TLS: 6,
  IFUNC: 10,
} as const;
export const STB = { LOCAL: 0, GLOBAL: 1, WEAK: 2, UNIQUE: 10 } as const;
/** Reserved st_shndx values, negated: with extended numbering a real section can have those numbers. */
export const SHN = { UNDEF: 0, ABS: -0xfff1, COMMON: -0xfff2 } as const;

const TYPES = nameTable("", "NOTYPE OBJECT FUNC SECTION FILE COMMON TLS 10=IFUNC");
const BINDINGS = nameTable("", "LOCAL GLOBAL WEAK 10=UNIQUE");
const VISIBILITIES = ["DEFAULT", "INTERNAL", "HIDDEN", "PROTECTED"];
const RESERVED_SECTIONS: Record<number, string> = {
  [SHN.UNDEF]: "UND",
  [SHN.ABS]: "ABS",
  [SHN.COMMON]: "COMMON",
};
const VERSION_HIDDEN = 0x8000;

interface SideTables {
  readonly extendedIndexes?: Cursor;
  readonly versionIndexes?: Cursor;
  readonly versions?: VersionTables;
}

/** A symbol table read in place, field by field, so that a pass over it makes no objects. */
export class SymbolTable {
  /** Entry 0, the null symbol, is counted. */
  readonly count: number;
  readonly #view: DataView;
  readonly #little: boolean;
  readonly #wide: boolean;
  readonly #stride: number;
  /** Where st_info is; st_other and st_shndx follow it. */
  readonly #infoField: number;

  constructor(
    readonly elf: Elf,
    readonly entries: Uint8Array,
    readonly strings: Uint8Array,
    readonly side: SideTables,
  ) {
    this.#view = viewOf(entries);
    this.#little = elf.byteOrder === "little";
    this.#wide = wordBytesOf(elf) === 8;
    this.#stride = symbolBytes(elf);
    this.#infoField = this.#wide ? 4 : 12;
    this.count = Math.floor(entries.length / this.#stride);
    checkLimit("symbols", this.count, "the number of symbols", { path: elf.path });
  }

  nameOffset(index: number): number {
    return this.#view.getUint32(index * this.#stride, this.#little);
  }
  valueLow(index: number): number {
    return this.#view.getUint32(
      index * this.#stride + (this.#wide ? this.#little ? 8 : 12 : 4),
      this.#little,
    );
  }
  valueHigh(index: number): number {
    return this.#wide ? this.#view.getUint32(index * 24 + (this.#little ? 12 : 8), this.#little) : 0;
  }
  sizeLow(index: number): number {
    return this.#view.getUint32(
      index * this.#stride + (this.#wide ? this.#little ? 16 : 20 : 8),
      this.#little,
    );
  }
  sizeHigh(index: number): number {
    return this.#wide ? this.#view.getUint32(index * 24 + (this.#little ? 20 : 16), this.#little) : 0;
  }
  value(index: number): bigint {
    return this.#wide ? this.#view.getBigUint64(index * 24 + 8, this.#little) : BigInt(this.valueLow(index));
  }
  size(index: number): number {
    return this.sizeHigh(index) * 2 ** 32 + this.sizeLow(index);
  }
  type(index: number): number {
    return this.#view.getUint8(index * this.#stride + this.#infoField) & 15;
  }
  binding(index: number): number {
    return this.#view.getUint8(index * this.#stride + this.#infoField) >> 4;
  }
  visibility(index: number): number {
    return this.#view.getUint8(index * this.#stride + this.#infoField + 1) & 3;
  }

  /** A section's index, or zero or less for the reserved values of `SHN`. */
  sectionIndex(index: number): number {
    const short = this.#view.getUint16(index * this.#stride + this.#infoField + 2, this.#little);
    if (short < 0xff00) return short;
    const extended = this.side.extendedIndexes;
    return short === EXTENDED && extended && index * 4 + 4 <= extended.data.length
      ? extended.seek(index * 4).u32()
      : -short;
  }

  version(index: number): Version | undefined {
    return this.side.versions?.byIndex[this.#versionEntry(index) & ~VERSION_HIDDEN];
  }

  isDefaultVersion(index: number): boolean {
    return this.version(index)?.isNeeded === false && !(this.#versionEntry(index) & VERSION_HIDDEN) &&
      this.sectionIndex(index) !== SHN.UNDEF;
  }

  /** The file's defined or needed versions, each with the names of its symbols. */
  withSymbols<Entry extends { index: number }>(
    choose: (tables: VersionTables) => readonly Entry[],
  ): (Omit<Entry, "index"> & { symbols: string[] })[] {
    const names = this.names();
    checkLimit("records", this.count, "the number of symbols", { path: this.elf.path });
    const rows = Array.from({ length: this.count }, (_, index) => index);
    const byVersion = Map.groupBy(rows, (index) => this.#versionEntry(index) & ~VERSION_HIDDEN);
    return (this.side.versions ? choose(this.side.versions) : []).map(({ index, ...entry }) => {
      // Linkers add an absolute symbol that only repeats the version's name.
      const symbols = (byVersion.get(index) ?? []).filter((row) =>
        row > 0 &&
        !(this.sectionIndex(row) === SHN.ABS && names.at(this.nameOffset(row)) === this.version(row)?.name)
      );
      byVersion.delete(index);
      return { ...entry, symbols: symbols.map((row) => names.at(this.nameOffset(row))).sort() };
    });
  }

  #versionEntry(index: number): number {
    const entries = this.side.versionIndexes;
    return entries && index * 2 + 2 <= entries.data.length
      ? entries.view.getUint16(index * 2, this.#little)
      : 0;
  }

  /** A reader for one pass over the names. */
  names(): NameReader {
    return new NameReader(this.strings, { path: this.elf.path });
  }

  /** `index` must be below `count`. */
  at(index: number, names: NameReader = this.names()): ElfSymbol {
    const sectionIndex = this.sectionIndex(index);
    const type = this.type(index);
    const section = RESERVED_SECTIONS[sectionIndex] ?? sectionAt(this.elf, sectionIndex)?.name ??
      String(Math.abs(sectionIndex));
    return {
      index,
      name: names.at(this.nameOffset(index)) || (type === STT.SECTION ? section : ""),
      address: this.value(index),
      size: this.size(index),
      type: TYPES(type) ?? String(type),
      binding: BINDINGS(this.binding(index)) ?? String(this.binding(index)),
      visibility: VISIBILITIES[this.visibility(index)],
      section,
      sectionIndex: sectionIndex > 0 ? sectionIndex : null,
      version: this.version(index)?.name ?? null,
      isDefaultVersion: this.isDefaultVersion(index),
    };
  }

  records(): ElfSymbol[] {
    const names = this.names();
    checkLimit("records", this.count, "the number of symbols", { path: this.elf.path });
    return Array.from({ length: this.count - 1 }, (_, index) => {
      if (index % 4096 === 0) checkInterrupt();
      return this.at(index + 1, names);
    });
  }
}

function symbolBytes(elf: Elf): number {
  return wordBytesOf(elf) === 8 ? 24 : 16;
}

function symbolsOfSection(elf: Elf, section: Section): SymbolTable {
  const sections = elf.sections();
  if (sections[section.link]?.type !== "STRTAB") {
    const cause = `its names are said to be in section ${section.link}, which is no string table`;
    throw new ObjscopeError("malformed", cause, { path: elf.path, section: section.name });
  }
  checkLimit("symbols", statedEntries(elf, section, symbolBytes(elf)), "the number of symbols", {
    path: elf.path,
  });
  const strings = elf.sectionData(sections[section.link]);
  const cursorOf = (type: string, link?: number) => {
    const found = sections.find((each) => each.type === type && (link === undefined || each.link === link));
    return found && cursorOver(elf, elf.sectionData(found), found.name);
  };
  const versions = section.type !== "DYNSYM" ? {} : tolerate(elf.warnings, () => ({
    versionIndexes: cursorOf("VERSYM"),
    versions: readVersions(
      cursorOf("VERDEF"),
      cursorOf("VERNEED"),
      new NameReader(strings, { path: elf.path }),
    ),
  }));
  const extendedIndexes = cursorOf("SYMTAB_SHNDX", section.index);
  return new SymbolTable(elf, elf.sectionData(section), strings, { ...versions, extendedIndexes });
}

/** The dynamic symbols as the loader finds them, for a file without section headers. */
function symbolsOfDynamicSegment(elf: Elf): SymbolTable | undefined {
  const entries = elf.dynamic();
  if (dynamicValue(entries, "SYMTAB") === undefined) return undefined;
  const count = dynamicSymbolCount(elf);
  const table = (tag: string, size?: number) => dynamicTable(elf, entries, tag, size);
  const symbols = table("SYMTAB", count * symbolBytes(elf));
  const strings = dynamicStrings(elf, entries);
  const versions = tolerate(elf.warnings, () => ({
    versionIndexes: table("VERSYM", count * 2),
    versions: readVersions(table("VERDEF"), table("VERNEED"), new NameReader(strings, { path: elf.path })),
  }));
  return symbols && new SymbolTable(elf, symbols.data, strings, versions ?? {});
}

/** The dynamic section does not state the number of symbols, so it is worked out from a hash table. */
function dynamicSymbolCount(elf: Elf): number {
  const entries = elf.dynamic();
  // nchain; the words of this table are 64 bits wide on these two machines alone.
  const hashWord = ["EM_S390", "EM_ALPHA"].includes(elf.machine) ? wordBytesOf(elf) : 4;
  const hash = dynamicTable(elf, entries, "HASH", 2 * hashWord);
  if (hash) return hash.seek(hashWord).amount(hashWord);
  const gnuHash = dynamicTable(elf, entries, "GNU_HASH");
  const hashed = gnuHash && countFromGnuHash(gnuHash, wordBytesOf(elf));
  if (hashed) return hashed;
  // Nothing is exported, so nothing is hashed. The table then ends where the next one starts.
  const start = dynamicValue(entries, "SYMTAB")!;
  const gaps = ["STRTAB", "VERSYM", "VERNEED", "VERDEF", "GNU_HASH", "RELA", "REL", "JMPREL"]
    .map((tag) => Number((dynamicValue(entries, tag) ?? 0n) - start)).filter((gap) => gap > 0);
  return gaps.length > 0 ? Math.floor(Math.min(...gaps) / symbolBytes(elf)) : 0;
}

function countFromGnuHash(cursor: Cursor, wordBytes: number): number {
  const bucketCount = cursor.u32();
  const firstHashed = cursor.u32();
  cursor.skip(cursor.u32() * wordBytes + 4, "Bloom filter");
  let last = 0;
  for (let bucket = 0; bucket < bucketCount; bucket++) last = Math.max(last, cursor.u32());
  if (last === 0) return 0;
  cursor.skip((last - firstHashed) * 4, "hash chains");
  while (!(cursor.u32() & 1)) last++;
  return last + 1;
}

const tablesByType = {
  SYMTAB: new WeakMap<Elf, SymbolTable | undefined>(),
  DYNSYM: new WeakMap<Elf, SymbolTable | undefined>(),
};

/** A file's .symtab or .dynsym, read once. Without section headers, the dynamic segment leads to .dynsym. */
export function symbolTableOf(elf: Elf, type: "SYMTAB" | "DYNSYM"): SymbolTable | undefined {
  const tables = tablesByType[type];
  if (!tables.has(elf)) {
    const sections = elf.sections();
    const section = sections.find((each) => each.type === type);
    const bySegment = type === "DYNSYM" && sections.length === 0;
    tables.set(elf, bySegment ? symbolsOfDynamicSegment(elf) : section && symbolsOfSection(elf, section));
  }
  return tables.get(elf);
}
