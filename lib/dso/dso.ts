import { type AddressLike, hex, toAddress, toAddresses } from "../bytes/address.ts";
import { uncompressed } from "../bytes/compress/compressed_file.ts";
import type { ByteOrder } from "../bytes/cursor.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { toLength } from "../bytes/limits.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import type { Elf } from "../elf/elf.ts";
import { readLayout } from "../elf/header.ts";
import { elfSource } from "../elf/internals.ts";
import { sectionAddresses } from "../elf/placement.ts";
import { baseName, type Host } from "../host/host.ts";
import type { SymbolRange } from "../symbol/symbol_index.ts";
import { EXACT, symbolAsTyped, symbolsAsTyped, type SymbolSearchOptions } from "../symbol/symbol_names.ts";
import { matcherOf } from "../symbol/typed_name.ts";
import type { Type } from "../ctype/type.ts";
import type { Types } from "../ctype/types.ts";
import { evaluateIn, makeValue, typeIn, type Value, variableIn } from "../value/value.ts";
import { fileScopeOf } from "./data/file_scope.ts";
import { type CompileUnit, compileUnitsOf, type InlinedCall, inlinedCallsOf } from "./data/units.ts";
import { listInstructions } from "../disasm/decode.ts";
import { callersOf, type CallSite } from "./code/callers.ts";
import { type DisassembleOptions, dsoListing, type ListedInstruction } from "./code/listing.ts";
import type { CodeSelection } from "./code/selection.ts";
import { DsoInternals } from "./internals.ts";
import { hasSupplement } from "./search/companions.ts";
import { DsoFiles } from "./dso_files.ts";
import { spanWithAddress, spanWithOffset } from "./tables/file_layout.ts";
import type { Location, MissReason, SymbolizeOptions, Trust } from "./location.ts";
import type { Locations } from "./locations.ts";
import { Locator } from "./locator.ts";
import { checkSearchOptions, type DsoType } from "./search/patterns.ts";
import type { DsoRequest, SearchOptions } from "./search/request.ts";
import type { Attempt } from "./search/search.ts";
import { SearchScope } from "./search/scope.ts";

/** A symbol that was found by name. */
export interface SymbolMatch extends SymbolRange {
  readonly dso: string;
  /** Where it starts in the binary's file, as a uprobe needs. Null when it has no bytes there. */
  readonly fileOffset: bigint | null;
}

/** Code that came from one source line. */
export interface LineMatch {
  readonly file: string;
  readonly line: number;
  /** The name of the symbol that the code is in, or null. */
  readonly name: string | null;
  readonly address: bigint;
  readonly end: bigint;
  readonly size: number;
  readonly dso: string;
  readonly fileOffset: bigint | null;
}

/** The search for the code of a source line, with the facts that explain an empty result. */
export interface LineSearch {
  /** The line's code, as `findLine` gives it. */
  readonly matches: LineMatch[];
  /** False when no line information, such as DWARF, was found for the binary. */
  readonly hasLineInfo: boolean;
  /** The source files whose path ends in the given one, with or without code for the line. */
  readonly files: readonly string[];
  /** The first later line of those files that has code, or null. */
  readonly nextLine: number | null;
}

/** The search for a binary's symbols and debug data. */
export interface DebugSearch {
  /** The files that give the symbol table and the DWARF; null for one that was not found. */
  readonly symbolFile: string | null;
  readonly dwarfFile: string | null;
  /** The file that gives source lines: the DWARF's, or one with another format, such as a Go program. */
  readonly lineFile: string | null;
  /** The index that answers in their place, or null. */
  readonly indexFile: string | null;
  readonly attempts: readonly Attempt[];
  /**
   * Why there is no full symbol table, or null. `explanation` says it in a sentence; `advice` says what to
   * do.
   */
  readonly reason: MissReason | null;
  readonly explanation: string | null;
  readonly advice: string | null;
}

let readInternals: (dso: Dso) => DsoInternals;

/** How other library folders reach inside a DSO. lib/mod.ts does not export it. */
export function internalsOf(dso: Dso): DsoInternals {
  return readInternals(dso);
}

/**
 * One binary (a program, library, kernel, module, vdso or JIT map) together with its debug files. Its
 * addresses are link addresses, the ones that `nm` prints. Files are searched for and read on first use.
 *
 * @example
 * openDso("/bin/ls").debugSearch().attempts
 */
export class Dso {
  readonly path: string;
  readonly #internals: DsoInternals;
  #scope: SearchScope;
  #currentLocator?: Locator;

  /** @internal `host` is the tree in which `request.path` lies. */
  constructor(request: DsoRequest, options: SearchOptions, host: Host) {
    checkSearchOptions(options);
    if (request.buildId !== undefined && !/^([0-9a-f]{2})+$/.test(request.buildId)) {
      throw new ObjscopeError(
        "usage",
        `Cannot use "${request.buildId}" as a build id: expected pairs of hex digits`,
      );
    }
    this.path = request.path;
    this.#internals = new DsoInternals(request, () => this.#files, () => this.#searchAgain());
    this.#scope = new SearchScope(request, options, host);
  }

  static {
    readInternals = (dso) => dso.#internals;
  }

  get #locator(): Locator {
    return this.#currentLocator ??= new Locator(new DsoFiles(this.#scope));
  }

  get #files(): DsoFiles {
    return this.#locator.files;
  }

  #searchAgain(): void {
    const { request, options, host } = this.#scope;
    this.#scope = new SearchScope(request, options, host, true);
    this.#currentLocator = undefined;
  }

  /** Where the symbols come from, such as `system-path-dso`, `debuglink` or `kallsyms`. */
  get type(): DsoType {
    return this.#files.named?.rule ?? "not-found";
  }

  /**
   * The CPU that the binary is for, such as `EM_X86_64`. Code without an ELF file, such as JIT code, has the
   * CPU of its system, or `EM_NONE` if that is unknown.
   */
  get machine(): string {
    return this.#architecture().machine;
  }

  /** The binary's byte order, or null if it is unknown. */
  get byteOrder(): ByteOrder | null {
    return this.#architecture().byteOrder;
  }

  /** The build id in lower-case hex, or null if there is none. */
  get buildId(): string | null {
    return this.#files.named?.elf?.buildId ?? this.#files.search.buildId ?? null;
  }

  /**
   * Whether the file that gives the names is known to match the code: `verified`, `unverified` or `mismatch`.
   */
  get trust(): Trust {
    return this.#files.trust;
  }

  /** The binary as an ELF file, or null if it was not found or is not ELF. */
  get elf(): Elf | null {
    return this.#files.search.runtime?.elf ?? null;
  }

  /** The ELF file that has the DWARF or, without DWARF, the symbol table. It may be the binary itself. */
  get debugElf(): Elf | null {
    const { dwarf, symbols } = this.#files.search;
    return (dwarf ?? symbols)?.elf ?? null;
  }

  /** The damaged parts found so far in the binary and its debug files. */
  get warnings(): string[] {
    if (!this.#currentLocator) return [];
    const { runtime, symbols, dwarf, warnings } = this.#files.search;
    return [
      ...new Set([...warnings, ...[runtime, symbols, dwarf].flatMap((found) => found?.elf?.warnings ?? [])]),
    ];
  }

  /**
   * Explains the search for debug files: each path that was tried, its outcome, and advice if nothing was
   * found.
   */
  debugSearch(): DebugSearch {
    const { search: { symbols, dwarf, lines, index, attempts }, diagnosis } = this.#files;
    index?.open.verify();
    if (dwarf?.elf && hasSupplement(dwarf.elf)) this.#files.dwarf?.companions.findSupplementary();
    const { reason = null, explanation = null, advice = null } = diagnosis ?? {};
    return {
      symbolFile: symbols?.path ?? null,
      dwarfFile: dwarf?.path ?? null,
      lineFile: (dwarf ?? (index?.open.isUsable && index.open.file.origin.dwarf ? index : lines))?.path ??
        null,
      indexFile: index?.open.isUsable ? index.path : null,
      attempts,
      reason,
      explanation,
      advice,
    };
  }

  /**
   * Whether `fetchDebugInfo` has anything to fetch: no DWARF was found, or the DWARF refers to a supplementary
   * file or to split DWARF that was not found.
   */
  lacksDwarf(): boolean {
    if (this.debugSearch().dwarfFile === null) return true;
    const { supplementaryId, lacksSplitUnits } = this.#internals.missingDwarf;
    return Boolean(supplementaryId ?? lacksSplitUnits);
  }

  /**
   * Decompresses the debug information now, which takes less time than leaving it to the first lookup.
   * Calling it is optional and changes no answer.
   *
   * @example
   * await openDso("/bin/ls").preload()
   */
  async preload(): Promise<void> {
    await this.#files.lines?.preload?.();
  }

  /**
   * Looks up the symbol, source line and inlined calls at a link address. If the address has no name, the
   * result has a `reason`.
   *
   * @example
   * const dso = openDso("/bin/ls"); dso.symbolize(dso.elf!.header.entry)
   */
  symbolize(address: AddressLike, options: SymbolizeOptions = {}): Location {
    return this.#locator.locate(toAddress(address), options);
  }

  /**
   * Symbolizes a batch of link addresses. This is many times faster than calling `symbolize` for each one.
   *
   * @example
   * [...openDso("/bin/ls").symbolizeMany([0x4030, 0x4040])]
   */
  symbolizeMany(addresses: Iterable<AddressLike>, options: SymbolizeOptions = {}): Locations {
    return this.#locator.locateMany(toAddresses(addresses), options);
  }

  /**
   * Every symbol that can name an address, in address order, including those from a separate debug file.
   * Names that share an address are one record, with the other names in `aliases`.
   *
   * @example
   * openDso("/bin/ls").symbols().toSorted((a, b) => b.size - a.size).slice(0, 5)
   */
  symbols(): SymbolMatch[] {
    const { symbols } = this.#files;
    return Array.from({ length: symbols.count }, (_, index) => {
      checkInterrupt();
      return this.#matchOf(symbols.symbol(index));
    });
  }

  /**
   * Every symbol that matches a name, a glob or a regular expression. A name may be mangled or demangled, and
   * may leave out its parameters or version. If no symbol has it, those that it abbreviates are given: `walk` finds
   * `app::walk`, `walk<long>` and `walk.isra.0`. Exported symbols come first.
   *
   * @example
   * openDso("/bin/ls").findSymbols("str*@plt")
   */
  findSymbols(pattern: string | RegExp, options: SymbolSearchOptions = {}): SymbolMatch[] {
    if (typeof pattern !== "string" && !(pattern instanceof RegExp)) {
      throw new ObjscopeError(
        "usage",
        "Cannot search for that: expected a name, a glob or a regular expression",
      );
    }
    if (!options.exact) return symbolsAsTyped(pattern, (each) => this.findSymbols(each, EXACT));
    return this.#files.symbols.find(pattern).map((symbol) => this.#matchOf(symbol));
  }

  /**
   * The first symbol that `findSymbols` would give. It is undefined if there is none, or if the name abbreviates
   * symbols of several scopes.
   */
  findSymbol(pattern: string | RegExp, options: SymbolSearchOptions = {}): SymbolMatch | undefined {
    const search = (each: string | RegExp) => this.findSymbols(each, EXACT);
    return options.exact ? search(pattern)[0] : symbolAsTyped(pattern, search);
  }

  /**
   * The address ranges of the code for a source line, in address order. Every source file whose path ends in
   * `path` is searched. If the line has only inlined calls, the ranges are those of the inlined code.
   *
   * @example
   * openDso("/bin/ls").findLine("ls.c", 1650)
   */
  findLine(path: string, line: number): LineMatch[] {
    return this.lineSearch(path, line).matches;
  }

  /**
   * Finds the code of a source line, as `findLine` does, and also tells why there may be none: the binary has
   * no line information, no source file has that path, or the next line with code is a later one.
   *
   * @example
   * openDso("/bin/ls").lineSearch("ls.c", 1650).nextLine
   */
  lineSearch(path: string, line: number): LineSearch {
    if (typeof path !== "string" || !Number.isSafeInteger(line) || line < 1) {
      throw new ObjscopeError("usage", "Cannot search for that line: expected a path and a number from 1");
    }
    const code = this.#files.lines?.findLine(path, line);
    const matches = (code?.ranges ?? []).map(({ file, address, end }) => ({
      name: this.#files.symbols.symbolAt(address)?.name ?? null,
      dso: this.path,
      address,
      end,
      size: Number(end - address),
      fileOffset: this.elf && this.offsetOfAddress(address),
      file,
      line,
    }));
    return {
      matches,
      hasLineInfo: code !== undefined,
      files: code?.files ?? [],
      nextLine: code?.nextLine ?? null,
    };
  }

  /**
   * The binary's types, from its DWARF or BTF, to find by name, by pattern or by enumerator.
   *
   * @example
   * openDso("./server").types.findTypes("*_config")
   */
  get types(): Types {
    return this.#files.data.types;
  }

  /**
   * The type with this name, such as `struct request` or `app::Node`, or undefined if there is none.
   * `types.type(name)` throws instead, and lists the near matches.
   *
   * @example
   * openDso("./server").findType("app::Node")?.layout()
   */
  findType(name: string): Type | undefined {
    return this.types.findType(name);
  }

  /**
   * A global, static or thread-local variable, with the value that it has before any code has run. Throws
   * `not-found`, with the near matches, if there is none.
   *
   * @example
   * openDso("./server").variable("default_config").toJs()
   */
  variable(name: string): Value {
    return variableIn(fileScopeOf(this), name, {});
  }

  /** The names of the global, static and thread-local variables that match a name, a glob or a regular expression. */
  variableNames(pattern: string | RegExp = "*"): string[] {
    return fileScopeOf(this).variableNames(matcherOf(pattern));
  }

  /** The variable with this name, as `variable` finds it, or undefined if there is none. */
  findVariable(name: string): Value | undefined {
    return fileScopeOf(this).findVariable(name, {});
  }

  /**
   * The initial value that a path in C's syntax leads to: a variable with members, indexes, `*`, `&` and casts.
   *
   * @example
   * openDso("./server").evaluate("commands[2].name")
   */
  evaluate(path: string): Value {
    return evaluateIn(fileScopeOf(this), path, {});
  }

  /** The initial value at a link address, as a type. */
  valueAt(linkAddress: AddressLike, type: Type | string): Value {
    const scope = fileScopeOf(this);
    return makeValue(typeIn(scope, type), { address: toAddress(linkAddress) }, scope);
  }

  /**
   * The compile units of the DWARF, each with its source file, compiler and code.
   *
   * @example
   * openDso("./server").units().toSorted((a, b) => b.size - a.size).slice(0, 5)
   */
  units(): CompileUnit[] {
    const { tree } = this.#files.data;
    return tree ? compileUnitsOf(tree) : [];
  }

  /**
   * Every place where a function was inlined, in address order. The name may be mangled, or may leave out
   * namespaces and template arguments.
   *
   * @example
   * openDso("./server").inlinedAt("weight")
   */
  inlinedAt(name: string): InlinedCall[] {
    const { tree } = this.#files.data;
    return tree ? inlinedCallsOf(tree, name) : [];
  }

  /**
   * The instructions of a function, with its `.cold` part. `what` can also be an address in a function, a range,
   * a section or a source line; without it, all the code is listed. Calls, jumps and data have their names.
   *
   * @example
   * const dso = openDso("/bin/ls"); dso.disassemble(dso.elf!.header.entry, { syntax: "intel" })
   */
  disassemble(what?: CodeSelection, options: DisassembleOptions = {}): ListedInstruction[] {
    return listInstructions(dsoListing(this, what, options), this.path);
  }

  /**
   * Yields the instructions of `disassemble` one at a time, so that memory does not grow with the code.
   *
   * @example
   * openDso("/bin/ls").eachInstruction().filter(({ kind }) => kind === "call").take(5).toArray()
   */
  *eachInstruction(what?: CodeSelection, options: DisassembleOptions = {}): Generator<ListedInstruction> {
    for (const batch of dsoListing(this, what, options)) yield* batch;
  }

  /**
   * The direct calls and tail calls of a function in this binary, including those through the PLT or GOT. The
   * function may be an import. Calls through a pointer, and calls that were inlined, are not among them.
   *
   * @example
   * openDso("/bin/ls").callers("malloc")
   */
  callers(what: AddressLike): CallSite[] {
    return callersOf(this, what);
  }

  /** Converts a file offset to a link address. Returns null if that part of the file is not loaded. */
  addressOfOffset(fileOffset: AddressLike): bigint | null {
    const offset = toAddress(fileOffset);
    const span = spanWithOffset(this.#files.spans, offset);
    return span ? BigInt.asUintN(64, offset - span.fileOffset + span.address) : null;
  }

  /**
   * Converts a link address to a file offset. Returns null if the address has no byte in the file, as in
   * .bss.
   */
  offsetOfAddress(linkAddress: AddressLike): bigint | null {
    const address = toAddress(linkAddress);
    const span = spanWithAddress(this.#files.spans, address);
    return span && address - span.address < span.fileSize ? address - span.address + span.fileOffset : null;
  }

  /**
   * Converts an offset in a section to an address. A relocatable object, such as a kernel module, has no
   * addresses of its own, so .text is placed at 0 and the other sections after it.
   */
  addressInSection(name: string, offset: AddressLike = 0): bigint {
    const elf = this.elf ?? this.debugElf;
    const section = elf?.section(name);
    if (!section?.flags.includes("A")) throw this.#notFound(`no loaded section named ${name}`);
    const inside = toAddress(offset);
    if (inside >= section.size) throw this.#notFound(`${hex(inside)} is past the end of ${name}`);
    return BigInt.asUintN(64, sectionAddresses(elf!)[section.index] + inside);
  }

  /** Reads bytes at a link address. Relocations are not applied. */
  readAddress(linkAddress: AddressLike, byteCount: number | bigint): Uint8Array {
    const length = toLength(byteCount);
    const address = toAddress(linkAddress);
    const span = spanWithAddress(this.#files.spans, address);
    const inside = span ? Number(address - span.address) : 0;
    if (!span || inside + length > span.memorySize) {
      throw this.#notFound(`no segment holds ${length} bytes at ${hex(address)}`);
    }
    const stored = Math.max(0, Math.min(length, span.fileSize - inside));
    const bytes = stored > 0 ? this.readOffset(span.fileOffset + BigInt(inside), stored) : new Uint8Array();
    if (stored === length) return bytes;
    const padded = new Uint8Array(length);
    padded.set(bytes);
    return padded;
  }

  /** Reads bytes at a file offset. For a compressed module, the offset is in the unpacked file. */
  readOffset(fileOffset: AddressLike, byteCount: number | bigint): Uint8Array {
    const length = toLength(byteCount);
    if (!this.#files.code) throw this.#notFound("there is no file with its bytes");
    return elfSource(this.#files.code).read(Number(toAddress(fileOffset)), length).slice();
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `Dso ${baseName(this.path)}: ${this.machine}, ${this.type}, ${this.trust}`;
  }

  /** What `toJson` and `objscope dso --json` print: the binary's identity and its `debugSearch()`. */
  toJSON(): unknown {
    const { path, type, machine, byteOrder, buildId, trust } = this;
    return { path, type, machine, byteOrder, buildId, trust, ...this.debugSearch() };
  }

  #architecture(): { machine: string; byteOrder: ByteOrder | null } {
    const { source, isNamed, isGsym, kind } = this.#scope.request;
    if (isGsym) return { machine: "EM_NONE", byteOrder: null };
    if (source && isNamed && kind !== "jit" && !this.#currentLocator) {
      return readLayout(uncompressed(source)).header;
    }
    const { named, code } = this.#files;
    if (!named) return { machine: "EM_NONE", byteOrder: null };
    // A copy of kallsyms may come from any machine.
    return named.elf ?? code ??
      this.#scope.architecture(kind !== "kernel" || named.isVerified || named.path === "/proc/kallsyms");
  }

  #matchOf(symbol: SymbolRange): SymbolMatch {
    return { ...symbol, dso: this.path, fileOffset: this.elf && this.offsetOfAddress(symbol.address) };
  }

  #notFound(cause: string): ObjscopeError {
    return new ObjscopeError("not-found", cause, { path: this.path });
  }
}
