import { addWarning, tolerate } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import { DwarfFile, type DwarfSections } from "./file.ts";
import { Scanner } from "./scanner.ts";
import { DebugSection } from "./section.ts";
import type { Unit } from "./unit.ts";
import { UnitList } from "./unit_list.ts";

/** Opens the files that hold split DWARF. A candidate is taken when `accept` finds the unit in it. */
export interface SplitFinder {
  findPackage(accept: (sections: DwarfSections) => boolean): void;
  findObject(name: string, directory: string, accept: (sections: DwarfSections) => boolean): void;
}

/** The DW_SECT_* columns of a package's index that are read. GNU's version 2 has macros in column 8. */
const COLUMNS: Record<string, number> = {
  info: 1,
  types: 2,
  abbrev: 3,
  loc: 5,
  loclists: 5,
  str_offsets: 6,
  rnglists: 8,
};

/** A .dwp file: the .dwo files of a binary, joined (DWARF 5, section 7.3.5). */
class Package {
  /** Row numbers, from 0, by unit id. */
  readonly #rows = new Map<number, number>();
  readonly #columns: number[] = [];
  readonly #index: Scanner;
  readonly #offsetsAt: number;
  readonly #tableBytes: number;
  readonly #isOfTypes: boolean;

  constructor(readonly file: DwarfFile, indexName = "cu_index") {
    const section = file.section(indexName);
    this.#isOfTypes = indexName === "tu_index";
    section.need(0, 16, "package index");
    const index = this.#index = new Scanner(section.keep(0, section.size), file.isLittle);
    index.at = 4;
    const [columns, units, slots] = [index.unsigned(4), index.unsigned(4), index.unsigned(4)];
    this.#offsetsAt = 16 + slots * 12 + columns * 4;
    this.#tableBytes = units * columns * 4;
    section.need(0, this.#offsetsAt + 2 * this.#tableBytes, "package index");
    for (let slot = 0; slot < slots; slot++) {
      const row = this.#word(16 + slots * 8 + slot * 4);
      index.at = 16 + slot * 8;
      if (row > 0 && row <= units) this.#rows.set(index.unsigned(8), row - 1);
    }
    if (columns > LIMITS.dwarfPackageColumns) section.fail(4, `a package index has ${columns} columns`);
    for (let column = 0; column < columns; column++) {
      this.#columns.push(this.#word(16 + slots * 12 + column * 4));
    }
  }

  has(id: number): boolean {
    return this.#rows.has(id);
  }

  ids(): number[] {
    return [...this.#rows.keys()];
  }

  /** One unit's share of each section, as if it were a file. */
  open(id: number): DwarfFile {
    const { file } = this;
    const rowAt = this.#offsetsAt + this.#rows.get(id)! * this.#columns.length * 4;
    return new DwarfFile(file.context, file.isLittle, (asked) => {
      const name = asked === "info" && this.#columns.includes(COLUMNS.types) && this.#isOfTypes
        ? "types"
        : asked;
      const whole = file.section(name);
      const column = this.#columns.indexOf(COLUMNS[name]);
      if (column < 0) return name === "str" ? whole : new DebugSection(whole.path, whole.name);
      return whole.part(this.#word(rowAt + column * 4), this.#word(rowAt + column * 4 + this.#tableBytes));
    });
  }

  #word(at: number): number {
    this.#index.at = at;
    return this.#index.unsigned(4);
  }
}

/** Finds the unit that a skeleton stands for. */
export class SplitUnits {
  #package?: Package | null;
  #typeUnits?: UnitList[];

  constructor(readonly finder: SplitFinder) {}

  /**
   * The split unit of a skeleton. Undefined if the unit is not a skeleton, or if its split unit is not found.
   */
  of(skeleton: Unit): Unit | undefined {
    const id = skeleton.splitId;
    if (id === undefined) return undefined;
    const { context } = skeleton.file;
    const unitIn = (file: DwarfFile) => {
      const list = new UnitList(file, () => undefined, skeleton);
      const header = list.headers().find(({ offset, isTypeUnit }) =>
        !isTypeUnit && list.at(offset).splitId === id
      );
      return header && list.at(header.offset);
    };
    if (this.#package === undefined) this.#findPackage(skeleton, id);
    if (this.#package?.has(id)) return unitIn(this.#package.open(id));
    if (skeleton.splitName() === NO_STRING) return undefined;
    const [name, directory] = [skeleton.splitName(), skeleton.directory()].map((each) =>
      context.strings.text(each)
    );
    let unit: Unit | undefined;
    this.finder.findObject(name, directory, (sections) => {
      unit = tolerate(context.warnings, () => unitIn(DwarfFile.of(context, sections, ".dwo")));
      return unit !== undefined;
    });
    if (!unit) {
      const cause = `no matching split file ${name} was found, so its inlined calls may be missing`;
      addWarning(context.warnings, `${skeleton.info.path}: ${cause}`);
    }
    return unit;
  }

  /** The type units of the package that holds a skeleton's unit, one list for each. Undefined for a .dwo file. */
  packagedTypeUnits(skeleton: Unit): UnitList[] | undefined {
    if (!this.#package?.has(skeleton.splitId!)) return undefined;
    const { file } = this.#package;
    return this.#typeUnits ??= tolerate(file.context.warnings, () => {
      const types = file.section("tu_index").size > 0 ? new Package(file, "tu_index") : undefined;
      return types?.ids().map((id) => new UnitList(types.open(id), () => undefined, skeleton));
    }) ?? [];
  }

  #findPackage({ file: { context } }: Unit, id: number): void {
    this.#package = null;
    this.finder.findPackage((sections) => {
      const candidate = tolerate(
        context.warnings,
        () => new Package(DwarfFile.of(context, sections, ".dwo")),
      );
      // A package from an earlier build still serves the units that have not changed since.
      if (candidate && (!this.#package || candidate.has(id))) this.#package = candidate;
      return candidate?.has(id) ?? false;
    });
  }
}
