import { ObjscopeError } from "../bytes/error.ts";
import { demangle } from "../demangle/mod.ts";
import { type Dso, openDso } from "../dso/mod.ts";
import type { DebugFileOptions } from "../dso/search/request.ts";
import type { Elf, ElfSymbol } from "../elf/mod.ts";
import { oldestGlibcFor } from "./needs.ts";
import type { Abi, AbiExport } from "./records.ts";

/** Some linkers export these marks and others do not. No program links to them. */
const LINKER_MARKS = /^_{1,2}(init|fini|end|edata|bss_start|bss_end|ftext|fdata|fbss|gp)(__)?$/;

const KINDS: Readonly<Record<string, AbiExport["kind"]>> = {
  FUNC: "function",
  IFUNC: "function",
  OBJECT: "variable",
  COMMON: "variable",
  TLS: "thread-local",
};

/** One build of a library, opened. */
export interface Build {
  readonly abi: Abi;
  readonly dso: Dso;
  readonly elf: Elf;
  readonly symbols: ReadonlyMap<AbiExport, ElfSymbol>;
}

/**
 * Lists what a library or program exports, and the libraries and symbol versions that it needs.
 *
 * @example
 * readAbi("/bin/ls").glibc
 */
export function readAbi(file: string | Uint8Array, options: DebugFileOptions = {}): Abi {
  return openBuild(file, options).abi;
}

export function openBuild(file: string | Uint8Array, options: DebugFileOptions): Build {
  const dso = openDso(file, { ...options, index: false });
  const { elf } = dso;
  const cause = !elf
    ? "it is not the binary itself, which alone says what is exported"
    : !["DYN", "EXEC"].includes(elf.header.type)
    ? "only a linked library or program has an ABI to read"
    : undefined;
  if (!elf || cause) throw new ObjscopeError("usage", cause!, { path: dso.path });
  const versions = elf.versionDefinitions().map(({ version }) => version);
  const nameOf = (name: string) => options.demangle === false ? name : demangle(name);
  // A program's copy of a library's variable has a needed version, and is the library's export.
  const isExported = ({ name, section, binding, visibility, version }: ElfSymbol) =>
    section !== "UND" && binding !== "LOCAL" && ["DEFAULT", "PROTECTED"].includes(visibility) &&
    !LINKER_MARKS.test(name) && (version === null || version !== name && versions.includes(version));
  const symbols = new Map(
    elf.dynamicSymbols().filter(isExported).map((symbol): [AbiExport, ElfSymbol] => [{
      name: nameOf(symbol.name),
      rawName: symbol.name,
      version: symbol.version,
      isDefaultVersion: symbol.version === null || symbol.isDefaultVersion,
      kind: KINDS[symbol.type] ?? "untyped",
      size: symbol.size,
    }, symbol]),
  );
  const needs = elf.versionNeeds().map((need) => ({ ...need, symbols: need.symbols.map(nameOf) }));
  const abi = {
    path: dso.path,
    soname: elf.soname,
    machine: elf.machine,
    exports: [...symbols.keys()].sort((a, b) => a.name < b.name ? -1 : Number(a.name > b.name)),
    versions,
    libraries: elf.dynamic().flatMap(({ tag, text }) => tag === "NEEDED" && text || []),
    needs,
    glibc: oldestGlibcFor(needs),
    warnings: [...elf.warnings],
  };
  return { abi, dso, elf, symbols };
}
