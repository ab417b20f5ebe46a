import { Btf } from "../../btf/btf.ts";
import type { BtfExt, BtfExtRecord } from "../../btf/ext.ts";
import type { BtfType } from "../../btf/type.ts";
import { addWarning, ObjscopeError, tolerate } from "../../bytes/error.ts";
import { checkLimit, LIMITS } from "../../bytes/limits.ts";
import { viewOf } from "../../bytes/source.ts";
import { fixedSizeRelocations } from "../../elf/compact_relocations.ts";
import type { Elf } from "../../elf/elf.ts";
import { elfSource, sectionAt, statedEntries } from "../../elf/internals.ts";
import type { Section } from "../../elf/sections.ts";
import type { ElfSymbol } from "../../elf/symbols.ts";
import { itemAtOrBefore } from "./ranges.ts";

export const JUMP_TABLES = ".jumptables";

/** Is given an ELF relocation, at a byte offset of the section that it patches. */
export type RelocationVisitor = (offset: number, symbol: ElfSymbol, addend: number) => void;

/** A BPF object's ELF and BTF, indexed by section for the readers of its programs, maps and variables. */
export class ObjectFile {
  readonly warnings: string[];
  readonly symbols: readonly ElfSymbol[];
  readonly #symbolsBySection: Map<number | null, ElfSymbol[]>;
  readonly #relocationSections: Map<number, Section[]>;
  #spentBytes = 0;
  #btf?: Btf | null;
  readonly #offsets: readonly number[];
  readonly #ext: { -readonly [Kind in keyof BtfExt]?: Map<string, BtfExtRecord[]> } = {};
  #jumpTables?: Uint8Array;
  #variables?: Map<string, Map<string, BtfType>>;

  constructor(readonly elf: Elf) {
    // LLVM wrote EM_NONE until 3.9, when BPF got its number.
    const isBpf = elf.machine === "EM_BPF" || (elf.header.machineId === 0 && elf.header.bits === 64);
    if (!isBpf) {
      const cause = `not a BPF object: its machine is ${elf.machine}`;
      throw new ObjscopeError("unsupported", cause, { path: elf.path });
    }
    if (elf.header.bits !== 64) {
      throw new ObjscopeError("unsupported", "a BPF object must be a 64-bit ELF file", { path: elf.path });
    }
    this.warnings = elf.warnings;
    this.symbols = tolerate(this.warnings, () => elf.symbols()) ?? [];
    const baseOf = (index: number | null) =>
      elf.header.type === "REL" ? 0n : sectionAt(elf, index ?? 0)?.address ?? 0n;
    this.#offsets = this.symbols.map(({ address, sectionIndex }) => Number(address - baseOf(sectionIndex)));
    const named = this.symbols.filter(({ type, name }) => type !== "SECTION" && name !== "");
    named.sort((a, b) => this.offsetOf(a) - this.offsetOf(b));
    this.#symbolsBySection = Map.groupBy(named, (symbol) => symbol.sectionIndex);
    const tables = elf.sections().filter(({ type }) => ["REL", "RELA", "CREL"].includes(type));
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

  /** One kind of .BTF.ext's records for a section, in the order of their offsets. */
  extRecords<Kind extends keyof BtfExt>(kind: Kind, section: string): BtfExt[Kind] {
    if (!this.#ext[kind]) {
      const records: readonly BtfExtRecord[] = this.tolerate(() => this.btf?.ext()[kind]) ?? [];
      this.#ext[kind] = Map.groupBy(
        records.toSorted((a, b) => a.offset - b.offset),
        (record) => record.section,
      );
    }
    return (this.#ext[kind].get(section) ?? []) as unknown as BtfExt[Kind];
  }

  jumpTables(): Uint8Array {
    return this.#jumpTables ??= this.content(JUMP_TABLES) ?? new Uint8Array();
  }

  /** Counts bytes that are studied. Sections and symbols may overlap, so a small file could claim them endlessly. */
  spend(bytes: number, section: Section): void {
    if ((this.#spentBytes += bytes) <= elfSource(this.elf).size + LIMITS.decompressionFreeBytes) return;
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
  variableType({ section, name }: Pick<ElfSymbol, "section" | "name">): BtfType | null {
    return this.soundType(() => this.variablesOf(section).get(name)?.target);
  }

  /** A type that can be named, or null with a warning: one damaged type must not spoil a whole table. */
  soundType(find: () => BtfType | null | undefined): BtfType | null {
    return this.tolerate(() => {
      const type = find();
      type?.toString();
      return type;
    }) ?? null;
  }

  /** Bytes from the start of the symbol's section. */
  offsetOf(symbol: ElfSymbol): number {
    return this.#offsets[symbol.index - 1];
  }

  /** Read here rather than through `Elf`, whose records with their bigints would cost more than a listing. */
  forEachRelocation(section: Section, visit: RelocationVisitor): void {
    const little = this.elf.byteOrder === "little";
    const [low, high] = little ? [0, 4] : [4, 0];
    for (const table of this.#relocationSections.get(section.index) ?? []) {
      const checkCount = (count: number) =>
        checkLimit("records", count, "the number of relocations", { path: this.elf.path });
      checkCount(statedEntries(this.elf, table, table.type === "RELA" ? 24 : 16));
      const entries = this.tolerate(() => fixedSizeRelocations(this.elf, table));
      const stride = entries?.hasAddends ? 24 : 16;
      const view = viewOf(entries?.data ?? new Uint8Array());
      this.spend(view.byteLength, table);
      checkCount(view.byteLength / stride);
      for (let at = 0, end = view.byteLength - stride; at <= end; at += stride) {
        const offset = view.getUint32(at + high, little) === 0
          ? view.getUint32(at + low, little)
          : Number(view.getBigUint64(at, little));
        const index = view.getUint32(at + 8 + high, little);
        const symbol = this.symbols[index - 1];
        if (symbol) {
          visit(offset, symbol, stride === 24 ? view.getInt32(at + 16 + low, little) : 0);
        } else this.warn(table, `a relocation refers to symbol ${index}, which does not exist`);
      }
    }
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
