import type { ByteOrder } from "../bytes/cursor.ts";
import { ObjscopeError, tolerate } from "../bytes/error.ts";
import type { ByteSource } from "../bytes/source.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import { stringAt } from "../bytes/text.ts";
import { type DynamicEntry, readDynamic } from "./dynamic.ts";
import { type ElfHeader, type ElfLayout, readLayout } from "./header.ts";
import { cursorOver, elfSource, registerElf } from "./internals.ts";
import { decodeNote, type Note, type Probe } from "./note_values.ts";
import { buildIdOf, rawNotesOf } from "./notes.ts";
import { allRelocations, listRelocations, type Relocation, relocationsOfSection } from "./relocations.ts";
import { EXTENDED, readSectionData, readSections, type Section } from "./sections.ts";
import { readSegments, type Segment } from "./segments.ts";
import { withVersions } from "./full_table_versions.ts";
import { type ElfSymbol, symbolTableOf } from "./symbols.ts";
import type { VersionDefinition, VersionNeed } from "./versions.ts";

/** The separate debug file that .gnu_debuglink names. */
export interface DebugLink {
  readonly name: string;
  readonly crc: number;
}

/**
 * An ELF file of any class, byte order and machine. Opening it reads only the headers; the rest is read on
 * first use.
 *
 * @example
 * openElf("/bin/ls").symbols().toSorted((a, b) => b.size - a.size).slice(0, 10)
 */
export class Elf {
  readonly path: string;
  readonly header: ElfHeader;
  /** The CPU that the file is for: the name of its e_machine, such as `EM_X86_64`. */
  readonly machine: string;
  readonly byteOrder: ByteOrder;
  /** The damaged parts of the file that have been found so far. The rest of the file stays readable. */
  readonly warnings: string[] = [];
  readonly #layout: ElfLayout;
  readonly #sections: readonly Section[];
  readonly #segments: readonly Segment[];
  #sectionsByName?: Map<string, Section>;
  #dynamic?: readonly DynamicEntry[];

  /** @internal `isPartial` is for an image in memory, which need not hold its section headers. */
  constructor(source: ByteSource, isPartial = false) {
    const layout = this.#layout = readLayout(source);
    this.path = source.name;
    this.header = layout.header;
    this.machine = layout.header.machine;
    this.byteOrder = layout.header.byteOrder;
    const sections = () => readSections(layout, this.warnings);
    this.#sections = isPartial || this.header.type === "CORE"
      ? tolerate(this.warnings, sections) ?? []
      : sections();
    const { count } = layout.segmentTable;
    this.#segments = readSegments(layout, count === EXTENDED ? this.#sections[0]?.info ?? count : count);
    registerElf(this, { source, sections: this.#sections });
  }

  /** The GNU build id in lower-case hex, or null. */
  get buildId(): string | null {
    return buildIdOf(this);
  }

  /** The path of the dynamic loader that the file asks for (PT_INTERP), or null. */
  get interpreter(): string | null {
    const segment = this.#segments.find(({ type }) => type === "INTERP");
    if (!segment?.fileSize || this.section(".interp")?.type === "NOBITS") return null;
    return stringAt(
      elfSource(this).read(Number(segment.fileOffset), segment.fileSize, "the interpreter's path"),
      0,
    );
  }

  /** The name of a shared library (DT_SONAME), or null. */
  get soname(): string | null {
    return this.dynamic().find(({ tag }) => tag === "SONAME")?.text ?? null;
  }

  /** The name and CRC of the separate debug file, from .gnu_debuglink, or null. */
  get debugLink(): DebugLink | null {
    const section = this.section(".gnu_debuglink");
    if (!section || section.type === "NOBITS") return null;
    return tolerate(this.warnings, () => {
      const cursor = cursorOver(this, this.sectionData(section), section.name);
      const name = cursor.string();
      cursor.align(4);
      return { name, crc: cursor.u32() };
    }) ?? null;
  }

  /** Every section. The null section is included, so a section's index is its position in the list. */
  sections(): Section[] {
    return [...this.#sections];
  }

  /**
   * The first section with this name, or undefined if there is none. `.debug_x` also finds `.zdebug_x`.
   *
   * @example
   * openElf("/bin/ls").section(".text")?.size
   */
  section(name: string): Section | undefined {
    this.#sectionsByName ??= new Map(this.#sections.toReversed().map((section) => [section.name, section]));
    return this.#sectionsByName.get(name) ??
      this.#sectionsByName.get(String(name).replace(/^\.debug/, ".zdebug"));
  }

  /** The first section with this name, or undefined if there is none. It is another name for `section`. */
  findSection(name: string): Section | undefined {
    return this.section(name);
  }

  /**
   * A section's content, decompressed.
   *
   * @example
   * new TextDecoder().decode(openElf("/bin/ls").sectionData(".interp"))
   */
  sectionData(section: Section | string): Uint8Array {
    return readSectionData(this.#layout, this.#required(section));
  }

  /** The program headers. */
  segments(): Segment[] {
    return [...this.#segments];
  }

  /**
   * The symbols of .symtab, or the dynamic symbols if the file is stripped. The null symbol is left out. In a
   * linked file, a symbol's version is in `version` either way, and is no part of its name.
   */
  symbols(): ElfSymbol[] {
    const symbols = symbolTableOf(this, "SYMTAB")?.records();
    if (!symbols || this.header.type === "REL") return symbols ?? this.dynamicSymbols();
    return withVersions(symbols, tolerate(this.warnings, () => this.dynamicSymbols()) ?? []);
  }

  /**
   * The dynamic symbols (.dynsym) with their versions. They are found even in a file without section headers.
   */
  dynamicSymbols(): ElfSymbol[] {
    return symbolTableOf(this, "DYNSYM")?.records() ?? [];
  }

  /**
   * The symbol versions that the file needs from libraries, each with the symbols that ask for it.
   *
   * @example
   * openElf("/bin/ls").versionNeeds().map(({ version }) => version)
   */
  versionNeeds(): VersionNeed[] {
    return symbolTableOf(this, "DYNSYM")?.withSymbols(({ needs }) => needs) ?? [];
  }

  /** The symbol versions that a library defines, each with its symbols. */
  versionDefinitions(): VersionDefinition[] {
    return symbolTableOf(this, "DYNSYM")?.withSymbols(({ definitions }) => definitions) ?? [];
  }

  /**
   * The entries of the dynamic section.
   *
   * @example
   * openElf("/bin/ls").dynamic().filter((entry) => entry.tag === "NEEDED").map((entry) => entry.text)
   */
  dynamic(): DynamicEntry[] {
    return [...this.#dynamic ??= readDynamic(this)];
  }

  /** Every relocation in the file, or only those in the given REL, RELA, CREL or RELR section. */
  relocations(section?: Section | string): Relocation[] {
    return listRelocations(this, section === undefined ? undefined : this.#required(section));
  }

  /**
   * Yields the relocations one at a time. Use it in place of `relocations` when there are too many for a
   * list, as in a vmlinux with debug data.
   */
  *eachRelocation(section?: Section | string): Generator<Relocation> {
    yield* section === undefined ? allRelocations(this) : relocationsOfSection(this, this.#required(section));
  }

  /** Every note, decoded where its type is known. */
  notes(): Note[] {
    return rawNotesOf(this).map((note) => decodeNote(this, note));
  }

  /** The USDT probes. */
  probes(): Probe[] {
    return this.notes().flatMap(({ type, value }) => type === "NT_STAPSDT" && value ? [value as Probe] : []);
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    const { bits, type } = this.header;
    return `Elf ${this.path}: ${bits}-bit ${this.byteOrder}-endian ${type}, ${this.machine}, ${this.#sections.length} sections`;
  }

  /** @internal */
  toJSON(): unknown {
    return { path: this.path, ...this.header, buildId: this.buildId };
  }

  #required(section: Section | string): Section {
    const found = typeof section === "string" ? this.section(section) : section;
    if (!found) throw new ObjscopeError("not-found", `no section named ${section}`, { path: this.path });
    return found;
  }
}
