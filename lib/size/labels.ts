import { tolerate } from "../bytes/error.ts";
import { demangle } from "../demangle/mod.ts";
import { shortened } from "../demangle/short_names.ts";
import { stableName } from "../demangle/stable_name.ts";
import { type Dso, internalsOf } from "../dso/dso.ts";
import { fixedPlaceOf } from "../dwarf/data/variables.ts";
import { DW_TAG } from "../dwarf/die/codes.ts";
import type { Elf } from "../elf/elf.ts";
import { sectionAt } from "../elf/internals.ts";
import { isCompressed } from "../elf/sections.ts";
import { type ElfSymbol, symbolTableOf } from "../elf/symbols.ts";
import type { FileMap } from "./file_map.ts";
import { type Claim, withoutOverlaps } from "./ranges.ts";

/** A function or variable, at its link address. */
interface Sized {
  readonly name: string;
  readonly address: bigint;
  readonly size: number;
  /** Of aliases, the one with the lowest rank gives the name. */
  readonly rank: number;
}

/** The ranges that a file's symbols, templates and compile units claim. */
export class Labels {
  readonly warnings: string[] = [];
  readonly #map: FileMap;
  readonly #dso: Dso;
  #sized?: Sized[];

  constructor(map: FileMap, dso: Dso) {
    this.#map = map;
    this.#dso = dso;
  }

  symbols(isDemangled: boolean): Claim[] {
    return this.#symbolClaims((name) => isDemangled ? demangle(name) : name);
  }

  /** Instances and overloads share a name, and so do the pieces that a compiler split off a function. */
  templates(): Claim[] {
    return this.#symbolClaims((name) => shortened(stableName(demangle(name)), false));
  }

  /** Each unit's code and static variables, and its part of .debug_info and .debug_line. */
  units(): Claim[] {
    const { data: { tree }, debugInfo } = internalsOf(this.#dso);
    if (!tree || !debugInfo) {
      this.warnings.push(
        "it has no DWARF and no debug file was found, so no bytes are laid to compile units",
      );
      return [];
    }
    const map = this.#map;
    const variableSizes = new Map(this.#symbols().map(({ address, size }) => [address, size]));
    const claims: Claim[] = [];
    const lineStarts: { start: number; name: string }[] = [];
    const [info, line] = [".debug_info", ".debug_line"].map((name) => this.#storedPlainly(name));
    const { strings } = tree.dwarf.context;
    for (const body of tree.compileUnits()) {
      tolerate(tree.warnings, () => {
        const skeleton = body.list.skeleton ?? body;
        const ranges = tree.borrow(skeleton).root.ranges();
        const unit = tree.borrow(body);
        const name = unit.root.name || strings.text(skeleton.splitName()) || "[unit without a name]";
        for (const { start, end } of ranges) claims.push(...map.claim(start, Number(end - start), name));
        for (const die of unit.withTag(DW_TAG.variable)) {
          const place = fixedPlaceOf(die);
          if (!place) continue;
          const address = place.isThreadLocal
            ? this.#threadLocalAddress(place.address)
            : place.address - debugInfo.bias;
          if (address !== undefined) {
            claims.push(...map.claim(address, variableSizes.get(address) ?? 0, name));
          }
        }
        const { offset, size } = skeleton.header;
        if (info) {
          claims.push({
            start: info.start + offset,
            end: Math.min(info.start + offset + size, info.end),
            name,
          });
        }
        if (line && skeleton.lineOffset >= 0) {
          lineStarts.push({ start: line.start + skeleton.lineOffset, name });
        }
      });
    }
    lineStarts.sort((a, b) => a.start - b.start).forEach(({ start, name }, index) => {
      claims.push({ start, end: Math.min(lineStarts[index + 1]?.start ?? Infinity, line!.end), name });
    });
    return withoutOverlaps(claims);
  }

  /** A debug section's place, if offsets in the DWARF are offsets in it: it is this file's, and not compressed. */
  #storedPlainly(name: string): { start: number; end: number } | undefined {
    const { elf, fileSize } = this.#map;
    const section = elf.section(name);
    const isOwn = internalsOf(this.#dso).found.dwarf?.elf === elf;
    if (!isOwn || !section || section.type === "NOBITS" || isCompressed(section)) return undefined;
    const start = Math.min(Number(section.fileOffset), fileSize);
    return { start, end: Math.min(start + section.size, fileSize) };
  }

  #symbolClaims(labelOf: (name: string) => string): Claim[] {
    const symbols = this.#symbols();
    if (!this.#fullTableFile()) {
      this.warnings.push(
        "it is stripped and no debug file was found, so only its exported symbols are known",
      );
    }
    const claims = symbols.flatMap((each) => this.#map.claim(each.address, each.size, each.name, each));
    return withoutOverlaps(claims).map((claim) => ({ ...claim, name: labelOf(claim.name) }));
  }

  #fullTableFile(): Elf | undefined {
    const { symbols, dwarf } = internalsOf(this.#dso).found;
    const candidates = [this.#map.elf, dwarf?.elf, symbols?.elf];
    return candidates.find((each) => each?.sections().some(({ type }) => type === "SYMTAB"));
  }

  #symbols(): Sized[] {
    if (this.#sized) return this.#sized;
    const { elf } = this.#map;
    const full = this.#fullTableFile();
    const sized: Sized[] = [];
    // A MiniDebugInfo table leaves out what .dynsym has.
    for (const table of [full && symbolTableOf(full, "SYMTAB"), symbolTableOf(elf, "DYNSYM")]) {
      const names = table?.names();
      for (let index = 1; table && index < table.count; index++) {
        if (table.size(index) === 0 || table.sectionIndex(index) <= 0) continue;
        const symbol = table.at(index, names);
        const address = this.#addressOf(symbol);
        const name = symbol.name.replace(/@.*/, "");
        const rank = (symbol.binding === "LOCAL" ? 100 : 0) + /^_*/.exec(name)![0].length;
        if (address !== undefined) sized.push({ name, address, size: symbol.size, rank });
      }
    }
    return this.#sized = sized.sort((a, b) =>
      a.rank - b.rank || (a.name < b.name ? -1 : Number(a.name > b.name))
    );
  }

  #addressOf({ address, type, sectionIndex }: ElfSymbol): bigint | undefined {
    const { elf, addresses } = this.#map;
    // The low bit of a function's address marks Thumb or microMIPS code.
    const isMarked = type.endsWith("FUNC") && ["EM_ARM", "EM_MIPS"].includes(elf.machine);
    const value = isMarked ? address & ~1n : address;
    if (elf.header.type !== "REL") return type === "TLS" ? this.#threadLocalAddress(value) : value;
    const isLoaded = sectionAt(elf, sectionIndex!)?.flags.includes("A");
    return isLoaded ? addresses[sectionIndex!] + value : undefined;
  }

  /** Where a thread-local's first value is stored. One that starts as zero is stored nowhere. */
  #threadLocalAddress(offset: bigint): bigint | undefined {
    const segment = this.#map.elf.segments().find(({ type }) => type === "TLS");
    return segment && offset < segment.fileSize ? segment.address + offset : undefined;
  }
}
