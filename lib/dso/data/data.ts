import { Btf } from "../../btf/btf.ts";
import { btfSource } from "../../btf/source.ts";
import { tolerate, unlessUnreachable } from "../../bytes/error.ts";
import type { Implementor, TypeOrigin } from "../../ctype/records.ts";
import type { Type } from "../../ctype/type.ts";
import { Types, type TypeSource } from "../../ctype/types.ts";
import { Implementors } from "../../dwarf/data/implementors.ts";
import { DwarfTypes } from "../../dwarf/data/types.ts";
import { type DieTree, treeOf } from "../../dwarf/die/tree.ts";
import { Dwarf } from "../../dwarf/dwarf.ts";
import type { Elf } from "../../elf/elf.ts";
import { wordBytesOf } from "../../elf/internals.ts";
import { biasOf, codeOf, debugSectionsOf } from "../debug_sections.ts";
import type { DsoFiles } from "../dso_files.ts";
import { neededLibraries } from "../search/needed.ts";

const KERNEL_BTF = "/sys/kernel/btf/vmlinux";

function originOf(elf: Elf): TypeOrigin {
  return { format: "dwarf", path: elf.path, byteOrder: elf.byteOrder, pointerSize: wordBytesOf(elf) };
}

/** The types and variables of one binary. Nothing is read until it is asked for. */
export class DsoData {
  readonly types: Types;
  /** The binaries whose definitions complete this one's declarations. An address space puts its own here. */
  neighbours: () => Iterable<DsoData> = () => this.#needed ??= this.#openNeeded();
  #needed?: DsoData[];
  readonly #files: DsoFiles;
  #dwarfTypes?: DwarfTypes;
  #implementors?: Implementors;
  #btf?: [Btf | undefined];

  constructor(files: DsoFiles) {
    this.#files = files;
    this.types = new Types({
      path: files.path,
      sources: () => this.sources(),
      origin: () => this.origin,
      warnings: () => [...files.warnings],
      whyIncomplete: () => this.whyIncomplete(),
    });
  }

  /** The entries of the DWARF; undefined without DWARF. */
  get tree(): DieTree | undefined {
    const dwarf = this.#files.dwarf?.dwarf;
    return dwarf && treeOf(dwarf);
  }

  /** Turns entries into types; undefined without DWARF. */
  get dwarfTypes(): DwarfTypes | undefined {
    const { tree } = this;
    const others = () =>
      Iterator.from(this.neighbours()).flatMap((other) =>
        other !== this && other.dwarfTypes ? [other.dwarfTypes] : []
      );
    return this.#dwarfTypes ??= tree && new DwarfTypes(tree, this.origin, others);
  }

  get btf(): Btf | undefined {
    return (this.#btf ??= [tolerate(this.#files.warnings, () => this.#readBtf())])[0];
  }

  get origin(): TypeOrigin {
    const { dwarf, runtime, symbols } = this.#files.search;
    const elf = dwarf?.elf ?? runtime?.elf ?? symbols?.elf;
    return elf
      ? originOf(elf)
      : { format: "dwarf", path: this.#files.path, byteOrder: "little", pointerSize: 8 };
  }

  *sources(): Generator<TypeSource> {
    if (this.dwarfTypes) yield this.dwarfTypes;
    if (this.btf) yield btfSource(this.btf);
  }

  whyIncomplete(): string | undefined {
    if (this.tree || this.btf) return undefined;
    return "it has no DWARF or BTF, and no debug file was found (compile with -g, or see objscope dso)";
  }

  /** The prototype of the function whose code starts at, or holds, a link address. */
  functionTypeAt(address: bigint): Type | undefined {
    const die = this.tree?.functionsAt(address).at(-1);
    return die && this.dwarfTypes!.typeAt(die);
  }

  /** The type of the variable that starts at a link address. The first call reads all the DWARF. */
  variableTypeAt(address: bigint): Type | undefined {
    const die = this.#files.dwarf?.variables.at(address);
    return die && this.dwarfTypes!.typeOf(die);
  }

  /** The Rust type whose vtable is at a link address. The first call reads all the DWARF. */
  implementorAt(vtable: bigint): Implementor | undefined {
    const variables = this.#files.dwarf?.variables;
    return variables && (this.#implementors ??= new Implementors(variables, this.dwarfTypes!)).at(vtable);
  }

  #openNeeded(): DsoData[] {
    const { search: { runtime }, scope, path, kind } = this.#files;
    const paths = runtime?.elf && kind === "user" ? neededLibraries(runtime.elf, path, scope.host) : [];
    return paths.map((each) => this.#files.openBeside(each).data);
  }

  #readBtf(): Btf | undefined {
    const { runtime, dwarf, symbols } = this.#files.search;
    const elf = [runtime?.elf, dwarf?.elf, symbols?.elf].find((each) =>
      each?.section(".BTF")?.type === "PROGBITS"
    );
    const { scope, kind } = this.#files;
    if (!elf) {
      const isRunning = kind === "kernel" && scope.isThisKernel;
      const source = isRunning ? unlessUnreachable(() => scope.host.open(KERNEL_BTF)) : undefined;
      return source && new Btf(source.read(0, source.size), { path: KERNEL_BTF });
    }
    // A module's BTF is no use without its kernel's, and a module that has BTF was built with DWARF.
    const context = { path: elf.path, section: ".BTF", pointerSize: wordBytesOf(elf) };
    return unlessUnreachable(() => new Btf(elf.sectionData(".BTF"), context));
  }
}

/** The types in the DWARF that a file holds itself, with no search for other files. */
export function ownTypesOf(elf: Elf): Types {
  const dwarf = new Dwarf({
    ...debugSectionsOf(elf, []),
    code: codeOf(elf),
    bias: biasOf(elf),
    findSupplementary: () => undefined,
    findPackage() {},
    findObject() {},
  }, []);
  const source = new DwarfTypes(treeOf(dwarf), originOf(elf), () => []);
  return new Types({
    path: elf.path,
    sources: () => [source],
    origin: () => source.origin,
    whyIncomplete: () => undefined,
  });
}
