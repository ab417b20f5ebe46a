import type { BtfType } from "../btf/type.ts";
import type { ObjectCode } from "./read/code_sections.ts";
import { type BpfExtern, readExterns } from "./read/externs.ts";
import { type BpfDataSection, readDataSections } from "./read/globals.ts";
import type { BpfMap } from "./read/map_records.ts";
import { readMaps } from "./read/maps.ts";
import type { ObjectFile } from "./read/object_file.ts";
import type { BpfProgram } from "./program.ts";
import { itemAtOrBefore } from "./read/ranges.ts";
import type { BpfRelocation } from "./read/relocations.ts";
import { SLOT_BYTES } from "./isa/slots.ts";

/** The programs, maps, data sections and externs of a `BpfObject`, indexed as relocations refer to them. */
export class ObjectContents {
  readonly #code: ObjectCode;
  readonly #programs: readonly BpfProgram[];
  readonly #programsBySection: Map<number, BpfProgram[]>;
  #programsByName?: Map<string, BpfProgram>;
  #maps?: Map<string, BpfMap>;
  #hidden?: Set<string>;
  #externs?: Map<string, BpfExtern>;
  #dataSections?: Map<number, BpfDataSection>;

  constructor(readonly file: ObjectFile, code: ObjectCode, programs: readonly BpfProgram[]) {
    this.#code = code;
    this.#programs = programs;
    this.#programsBySection = Map.groupBy(programs, (program) => program.sectionIndex);
  }

  functionNamed(name: string | undefined): BpfProgram | undefined {
    this.#programsByName ??= new Map(this.#programs.toReversed().map((program) => [program.name, program]));
    return name === undefined ? undefined : this.#programsByName.get(name);
  }

  /** Whether the verifier checks a subprogram apart from its callers. libbpf makes a hidden function static. */
  isVerifiedAlone(name: string, type: BtfType | null): boolean {
    this.#hidden ??= new Set(
      this.file.symbols.filter(({ visibility }) => visibility === "HIDDEN").map(({ name }) => name),
    );
    return type?.linkage === "global" && !this.#hidden.has(name);
  }

  /** The function that holds a byte of a section. */
  functionAt(sectionIndex: number, offset: number): BpfProgram | undefined {
    const found = itemAtOrBefore(
      this.#programsBySection.get(sectionIndex) ?? [],
      (each) => each.offset,
      offset,
    );
    return found && offset < found.offset + found.instructionCount * SLOT_BYTES ? found : undefined;
  }

  calleeOf({ kind, sectionIndex, offset }: BpfRelocation): BpfProgram | undefined {
    return kind === "subprogram" || kind === "callback" ? this.functionAt(sectionIndex!, offset!) : undefined;
  }

  mapAt(section: string, offset: number): BpfMap | undefined {
    return this.mapsByPlace().get(`${offset} ${section}`);
  }

  dataSectionAt(sectionIndex: number): BpfDataSection | undefined {
    return this.dataSectionsByIndex().get(sectionIndex);
  }

  externNamed(name: string): BpfExtern | undefined {
    return this.externsByName().get(name);
  }

  mapsByPlace(): Map<string, BpfMap> {
    return this.#maps ??= new Map(readMaps(this.file).map((map) => [`${map.offset} ${map.section}`, map]));
  }

  dataSectionsByIndex(): Map<number, BpfDataSection> {
    return this.#dataSections ??= readDataSections(this.file, this.#code.references);
  }

  externsByName(): Map<string, BpfExtern> {
    return this.#externs ??= new Map(readExterns(this.file).map((extern) => [extern.name, extern]));
  }
}
