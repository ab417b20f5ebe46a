import { Btf } from "../btf/btf.ts";
import type { BtfExt, BtfExtRecord } from "../btf/ext.ts";
import type { BtfType } from "../btf/type.ts";
import { addWarning, ObjscopeError, tolerate } from "../bytes/error.ts";
import { LIMITS } from "../bytes/limits.ts";
import type { Elf } from "../elf/elf.ts";
import type { Section } from "../elf/sections.ts";
import type { ElfSymbol } from "../elf/symbols.ts";
import { itemAtOrBefore } from "./ranges.ts";

export const JUMP_TABLES = ".jumptables";

/** An ELF relocation, at a byte offset of the section that it patches. */
export interface Patch {
  readonly offset: number;
  readonly symbol: ElfSymbol;
  readonly addend: number;
}

/** The records of .BTF.ext by section name, in the order of their offsets. */
type ExtBySection = { readonly [Kind in keyof BtfExt]: ReadonlyMap<string, BtfExt[Kind]> };

/** A BPF object's ELF and BTF, indexed by section for the readers of its programs, maps and variables. */
export class ObjectFile {
  readonly warnings: string[];
  readonly symbols: readonly ElfSymbol[];
  readonly #symbolsBySection: Map<number | null, ElfSymbol[]>;
  readonly #relocationSections: Map<number, Section[]>;
  readonly #readTables = new Set<Section>();
  #tableBytes = 0;
  #btf?: Btf | null;
  #ext?: ExtBySection;
  #jumpTables?: Uint8Array;
  #variables?: Map<string, Map<string, BtfType>>;

  constructor(readonly elf: Elf) {
    // LLVM wrote EM_NONE until 3.9, when BPF got its number.
    const isBpf = elf.machine === "EM_BPF" || (elf.header.machineId === 0 && elf.header.bits === 64);
    if (!isBpf) {
      const cause = `not a BPF object: its machine is ${elf.machine}`;
      throw new ObjscopeError("unsupported", cause, { path: elf.path });
    }
    this.warnings = elf.warnings;
    this.symbols = tolerate(this.warnings, () => elf.symbols()) ?? [];
    const named = this.symbols.filter(({ type, name }) => type !== "SECTION" && name !== "");
    named.sort((a, b) => Number(a.address - b.address));
    this.#symbolsBySection = Map.groupBy(named, (symbol) => symbol.sectionIndex);
    const tables = elf.sections().filter(({ type }) => type === "REL" || type === "RELA");
    this.#relocationSections = Map.groupBy(tables, (section) => section.info);
  }

  /** Null when there is none, or when it is damaged: the code can still be listed. */
  get btf(): Btf | null {
    if (this.#btf === undefined) this.#btf = this.tolerate(() => this.#readBtf()) ?? null;
    return this.#btf;
  }

  #readBtf(): Btf | undefined {
    const bytes = this.content(".BTF");
    if (!bytes?.length) return undefined;
    return new Btf(bytes, {
      path: this.elf.path,
      section: ".BTF",
      ext: this.content(".BTF.ext"),
      pointerSize: 8,
    });
  }

  ext(): ExtBySection {
    if (this.#ext) return this.#ext;
    const { functions = [], lines = [], relocations = [] } = this.tolerate(() => this.btf?.ext()) ?? {};
    const grouped = <T extends BtfExtRecord>(records: readonly T[]) =>
      Map.groupBy(records.toSorted((a, b) => a.offset - b.offset), (record) => record.section);
    return this.#ext = {
      functions: grouped(functions),
      lines: grouped(lines),
      relocations: grouped(relocations),
    };
  }

  jumpTables(): Uint8Array {
    return this.#jumpTables ??= this.content(JUMP_TABLES) ?? new Uint8Array();
  }

  /** Sections and symbols may overlap, so a small file could claim the same bytes over and over. */
  checkTotal(bytes: number, section: Section): void {
    if (bytes <= this.elf.source.size + LIMITS.decompressionFreeBytes) return;
    const cause = "overlapping sections or symbols claim far more bytes than the file has";
    throw new ObjscopeError("malformed", cause, { path: this.elf.path, section: section.name });
  }

  tolerate<T>(read: () => T): T | undefined {
    return tolerate(this.warnings, read);
  }

  warn(section: Section, cause: string): void {
    addWarning(this.warnings, `${this.elf.path}: ${section.name}: ${cause}`);
  }

  content(name: string): Uint8Array | undefined {
    const section = this.elf.section(name);
    return section && this.tolerate(() => this.elf.sectionData(section));
  }

  /** A section's named symbols, in the order of their offsets. */
  symbolsIn(section: Section): readonly ElfSymbol[] {
    return this.#symbolsBySection.get(section.index) ?? [];
  }

  /** The named symbol that holds a byte of a section. */
  symbolCovering(sectionIndex: number | null, offset: number): ElfSymbol | undefined {
    const found = itemAtOrBefore(
      this.#symbolsBySection.get(sectionIndex) ?? [],
      (each) => this.offsetOf(each),
      offset,
    );
    return found && offset < this.offsetOf(found) + Math.max(found.size, 1) ? found : undefined;
  }

  /** The type that BTF gives a variable. */
  variableType({ section, name }: ElfSymbol): BtfType | null {
    return this.tolerate(() => this.variablesOf(section).get(name)?.target) ?? null;
  }

  /** Bytes from the start of the symbol's section. */
  offsetOf(symbol: ElfSymbol): number {
    const isLinked = this.elf.header.type !== "REL";
    return Number(symbol.address - (isLinked && this.elf.sectionAt(symbol.sectionIndex ?? 0)?.address || 0n));
  }

  relocationsOf(section: Section): Patch[] {
    const tables = this.#relocationSections.get(section.index) ?? [];
    for (const table of tables) {
      if (!this.#readTables.has(table)) this.checkTotal(this.#tableBytes += table.size, table);
      this.#readTables.add(table);
    }
    return tables.flatMap((table) =>
      this.tolerate(() => this.elf.relocations(table))?.flatMap(({ address, symbolIndex, addend }) => {
        const symbol = this.symbols[symbolIndex - 1];
        if (!symbol) this.warn(table, `a relocation refers to symbol ${symbolIndex}, which does not exist`);
        return symbol ? [{ offset: Number(address), symbol, addend: Number(addend ?? 0) }] : [];
      }) ?? []
    );
  }

  /** The `var`s and `func`s that BTF places in a section, by name. */
  variablesOf(section: string): ReadonlyMap<string, BtfType> {
    this.#variables ??= new Map(
      this.btf?.types("datasec").flatMap((datasec) =>
        this.tolerate(
          () => [[datasec.name, new Map(datasec.variables().map(({ name, type }) => [name, type]))] as const],
        ) ?? []
      ),
    );
    return this.#variables.get(section) ?? new Map();
  }
}
