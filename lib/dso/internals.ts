import type { UnwindRow } from "../dwarf/cfi/rows.ts";
import type { Dwarf } from "../dwarf/dwarf.ts";
import type { Elf } from "../elf/elf.ts";
import { elfSource } from "../elf/internals.ts";
import type { Host } from "../host/host.ts";
import type { LineLookup, SymbolLookup } from "../symbol/lookup.ts";
import type { SymbolList } from "../symbol/symbol_list.ts";
import type { DsoData } from "./data/data.ts";
import type { Diagnosis } from "./diagnosis.ts";
import type { DsoFiles } from "./dso_files.ts";
import type { FunctionBounds } from "./location.ts";
import type { DsoRequest, SearchOptions } from "./search/request.ts";
import type { SearchScope } from "./search/scope.ts";
import type { Found, Search } from "./search/search.ts";
import { type Span, spanWithAddress } from "./tables/file_layout.ts";
import { goRowAt } from "./tables/go_frames.ts";
import type { SearchEvidence } from "./trust.ts";

/**
 * What other library folders may know of a DSO, beyond its public members. `internalsOf(dso)` gives it, and
 * scripts cannot reach it. Reading any member but `request` runs the search for the DSO's files.
 */
export class DsoInternals {
  readonly #files: () => DsoFiles;

  constructor(
    /** What was known of the binary before any file was opened. */
    readonly request: DsoRequest,
    files: () => DsoFiles,
    /** Forgets the search, so that the next one finds a file that was just downloaded. */
    readonly searchAgain: () => void,
  ) {
    this.#files = files;
  }

  /** What was asked for, and with which options. */
  get scope(): SearchScope {
    return this.#files().scope;
  }

  get symbols(): SymbolLookup {
    return this.#files().symbols;
  }

  /** Undefined when the binary has no line information. */
  get lines(): LineLookup | undefined {
    return this.#files().lines;
  }

  /** The DWARF, for reading types and variables. An address in it is the link address plus `bias`. */
  get debugInfo(): { readonly dwarf: Dwarf; readonly bias: bigint } | undefined {
    return this.#files().dwarf;
  }

  /** The binary's types and variables, from DWARF and BTF. */
  get data(): DsoData {
    return this.#files().data;
  }

  /** The ELF file that holds the code: the binary or, for kallsyms, a kcore. It is never a debug file. */
  get code(): Elf | undefined {
    return this.#files().code;
  }

  /**
   * Up to `length` bytes of code at a link address, before relocation. There are fewer where the segment's
   * stored bytes end, and none if no file holds the address. The caller must not change them.
   */
  codeAt(address: bigint, length: number): Uint8Array {
    const { code, spans } = this.#files();
    const span = spanWithAddress(spans, address);
    const inside = span ? Number(address - span.address) : 0;
    if (!code || !span || inside >= span.fileSize) return new Uint8Array();
    return elfSource(code).read(Number(span.fileOffset) + inside, Math.min(length, span.fileSize - inside));
  }

  /** The extent of the function at a link address, from the unwind table. */
  functionBounds(address: bigint): FunctionBounds | undefined {
    return this.#files().functionBounds(address);
  }

  /** The options that the DSO was opened with. */
  get options(): SearchOptions {
    return this.#files().scope.options;
  }

  /** The tree in which the binary's path lies. */
  get host(): Host {
    return this.#files().scope.host;
  }

  /** The link addresses that the binary loads, with their file offsets. */
  get spans(): readonly Span[] {
    return this.#files().spans;
  }

  /** The path of the file that gives the names; undefined when no file was found. */
  get namesPath(): string | undefined {
    return this.#files().named?.path;
  }

  /** The files that the search accepted, by role, and the build id that it asked for. */
  get found(): Readonly<Pick<Search, "runtime" | "symbols" | "dwarf" | "lines" | "index" | "buildId">> {
    return this.#files().search;
  }

  /** What the search says for and against those files. It is the same object until the next search. */
  get evidence(): SearchEvidence {
    return this.#files().evidence;
  }

  /** Whether a found file lies in the same tree as the binary's path, rather than in the user's own. */
  isInOwnTree({ candidate }: Found): boolean {
    return !candidate || candidate.host === this.#files().scope.host;
  }

  /** Why there is no full symbol table; undefined when there is one. */
  get diagnosis(): Diagnosis | undefined {
    return this.#files().diagnosis;
  }

  /** Readers of the DSO's files add local damage here, and `dso.warnings` shows it. */
  get warnings(): string[] {
    return this.#files().warnings;
  }

  /** The symbols in their original order, when they came from kallsyms, a JIT map or the request. */
  get symbolList(): SymbolList | undefined {
    return this.#files().search.list;
  }

  /** How to unwind from a link address by a Go program's own table, which is read only if DWARF is missing. */
  goRowAt(address: bigint): UnwindRow | undefined {
    const { go } = this.#files().search;
    return go && goRowAt(go, address);
  }

  /** The files that the DWARF refers to, and that were not found. */
  get missingDwarf(): { readonly supplementaryId?: string; readonly lacksSplitUnits?: boolean } {
    const { dwarf } = this.#files();
    return {
      supplementaryId: dwarf?.companions.missingSupplementaryId(),
      lacksSplitUnits: dwarf?.lacksSplitUnits(),
    };
  }

  /** Whether the binary holds Go code. */
  get isGo(): boolean {
    const { go, runtime } = this.#files().search;
    return Boolean(go ?? runtime?.elf?.section(".go.buildinfo"));
  }

  /** The kcore that came with a kallsyms file. */
  get kernelMemory(): Elf | undefined {
    return this.#files().search.memory;
  }

  /** The kernel release of the binary's system, if it is known. */
  get release(): string | undefined {
    return this.#files().scope.release;
  }

  /** Whether the binary's system runs the kernel that this machine runs. */
  get isThisKernel(): boolean {
    return this.#files().scope.isThisKernel;
  }
}
