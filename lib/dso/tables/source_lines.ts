import { tolerate } from "../../bytes/error.ts";
import { type Declaration, declarationOf } from "../../dwarf/data/declarations.ts";
import { Dwarf } from "../../dwarf/dwarf.ts";
import type { FrameTable } from "../../dwarf/lines/frames.ts";
import { findLine, type LineSearch } from "../../dwarf/lines/search.ts";
import { Variables } from "../../dwarf/data/variables.ts";
import type { Elf } from "../../elf/elf.ts";
import { demangle } from "../../demangle/demangle.ts";
import { CompanionSearch } from "../search/companions.ts";
import { biasOf, codeOf, debugSectionsOf, inflateDebugSections } from "../debug_sections.ts";
import { debugShift } from "./elf_symbols.ts";
import type { Frame } from "../location.ts";
import type { Found, Search } from "../search/search.ts";
import type { SearchScope } from "../search/scope.ts";

/** A binary's DWARF, in the binary's own addresses. */
export class SourceLines {
  readonly #names = new Map<number, string>();

  private constructor(
    readonly dwarf: Dwarf,
    readonly variables: Variables,
    readonly companions: CompanionSearch,
    readonly isDemangled: boolean,
    /** Does ahead of the first question, in less time, the decompression that it would cause. */
    readonly prepare: () => Promise<void>,
  ) {}

  /** Undefined when the search found no DWARF. */
  static of(scope: SearchScope, search: Search): SourceLines | undefined {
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
      return new SourceLines(
        dwarf,
        new Variables(dwarf, bias),
        companions,
        scope.options.demangle !== false,
        () => inflateDebugSections(elf, inflated),
      );
    });
  }

  /** A function's name as it is shown, by its id in a `FrameTable`. */
  functionName(id: number): string {
    let name = this.#names.get(id);
    if (name === undefined) {
      const raw = this.dwarf.context.strings.text(id);
      this.#names.set(id, name = this.isDemangled ? demangle(raw) : raw);
    }
    return name;
  }

  /** The frames of one address of a batch. Assembly may have lines but no function: `symbol` then names it. */
  records(table: FrameTable, index: number, symbol: string | null): Frame[] {
    const frames: Frame[] = [];
    for (let frame = table.innermost[index]; frame >= 0; frame = table.caller(frame)) {
      frames.push({
        function: this.functionName(table.name(frame)) || (table.caller(frame) < 0 ? symbol : null),
        file: table.strings.text(table.file(frame)) || null,
        line: table.line(frame) || null,
        column: table.column(frame) || null,
      });
    }
    return frames;
  }

  /** More about the function of one of an address's frames. */
  declaration(address: bigint, table: FrameTable, frame: number): Declaration | undefined {
    return declarationOf(this.dwarf, address, table.entry(frame));
  }

  /** The directory in which the code at an address was compiled. */
  compilationDirectory(address: bigint): string {
    const { strings, warnings } = this.dwarf.context;
    return strings.text(tolerate(warnings, () => this.dwarf.unitAt(address)?.unit.directory()) ?? 0);
  }

  findLine(path: string, line: number): LineSearch {
    const search = tolerate(this.dwarf.context.warnings, () => findLine(this.dwarf, path, line));
    return search ?? { ranges: [], files: [], nextLine: null };
  }
}
