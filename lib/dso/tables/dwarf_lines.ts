import { tolerate } from "../../bytes/error.ts";
import { declarationOf } from "../../dwarf/data/declarations.ts";
import { Dwarf } from "../../dwarf/dwarf.ts";
import { findLine } from "../../dwarf/lines/search.ts";
import { declaredAt } from "../../dwarf/data/names.ts";
import { VariablesByAddress } from "../../dwarf/data/variables.ts";
import { treeOf } from "../../dwarf/die/tree.ts";
import type { Elf } from "../../elf/elf.ts";
import { timeLookup } from "../../host/slow_lookups.ts";
import type { FrameTable } from "../../symbol/frame_table.ts";
import type { DeclaredAt, DeclaredFunction, LineCode, LineLookup } from "../../symbol/lookup.ts";
import { CompanionSearch } from "../search/companions.ts";
import { biasOf, codeOf, debugSectionsOf, inflateDebugSections } from "../debug_sections.ts";
import { debugShift } from "./elf_symbols.ts";
import type { Found, Search } from "../search/search.ts";
import type { SearchScope } from "../search/scope.ts";

/** So many units are searched for a skeleton. */
const SKELETON_SEARCH = 16;

/** A binary's DWARF as a `LineLookup`, in the binary's own addresses. */
export class DwarfLines implements LineLookup {
  readonly variables: VariablesByAddress;

  private constructor(
    readonly dwarf: Dwarf,
    /** An address in the DWARF is the binary's link address plus this. */
    readonly bias: bigint,
    readonly companions: CompanionSearch,
    readonly preload: () => Promise<void>,
    /** The file to give to `objscope index`, if it can be indexed. */
    private readonly indexable: string | undefined,
  ) {
    this.variables = new VariablesByAddress(treeOf(dwarf), bias);
  }

  /** Undefined when the search found no DWARF. */
  static of(scope: SearchScope, search: Search): DwarfLines | undefined {
    const { dwarf: found, runtime, warnings } = search;
    const elf = found?.elf;
    if (!elf) return undefined;
    return tolerate(warnings, () => {
      const companions = new CompanionSearch(scope, search, found as Found & { elf: Elf });
      const shift = debugShift(runtime?.elf, elf);
      const bias = biasOf(elf) - shift;
      const inflated = new Map<string, Uint8Array>();
      const dwarf = new Dwarf({
        ...debugSectionsOf(elf, warnings, inflated),
        code: codeOf(elf).map(({ start, end }) => ({ start: start + shift, end: end + shift })),
        bias,
        findSupplementary: () => companions.findSupplementary(),
        findPackage: (accept) => companions.findPackage(accept),
        findObject: (name, directory, accept) => companions.findObject(name, directory, accept),
      }, warnings);
      // An index is named for a build id.
      const indexable = elf.buildId ? (runtime?.candidate ? runtime : found).path : undefined;
      return new DwarfLines(dwarf, bias, companions, () => inflateDebugSections(elf, inflated), indexable);
    });
  }

  /** Whether the first skeleton unit's .dwo file or package is missing. Start-up files may come before that unit. */
  lacksSplitUnits(): boolean {
    const { units, splitUnits, context } = this.dwarf;
    return tolerate(context.warnings, () => {
      for (
        let position = 0, header;
        position < SKELETON_SEARCH && (header = units.headerAt(position));
        position++
      ) {
        const unit = units.at(header.offset);
        if (unit.splitId !== undefined) return !splitUnits.of(unit);
      }
    }) ?? false;
  }

  frames(addresses: BigUint64Array): FrameTable {
    return timeLookup(this.indexable, () => this.dwarf.frames(addresses));
  }

  functionOf(address: bigint, columns: FrameTable, frame: number): DeclaredFunction | undefined {
    return declarationOf(this.dwarf, address, columns.entry(frame));
  }

  variableAt(address: bigint): DeclaredAt | undefined {
    return tolerate(this.dwarf.context.warnings, () => {
      const die = this.variables.at(address);
      return die && declaredAt(die);
    });
  }

  compilationDirectory(address: bigint): string {
    const { strings, warnings } = this.dwarf.context;
    return strings.text(tolerate(warnings, () => this.dwarf.unitAt(address)?.unit.directory()) ?? 0);
  }

  findLine(path: string, line: number): LineCode {
    const search = tolerate(this.dwarf.context.warnings, () => findLine(this.dwarf, path, line));
    return search ?? { ranges: [], files: [], nextLine: null };
  }
}
