import { hex } from "../bytes/address.ts";
import { tolerate } from "../bytes/error.ts";
import type { CallFrames } from "../dwarf/cfi/call_frames.ts";
import type { Elf } from "../elf/elf.ts";
import { elfSource } from "../elf/internals.ts";
import type { LineLookup, SymbolLookup } from "../symbol/lookup.ts";
import { evidenceOfSearch } from "./search/evidence.ts";
import { callFramesOf } from "./tables/call_frames.ts";
import { DsoData } from "./data/data.ts";
import { diagnose, type Diagnosis } from "./diagnosis.ts";
import { DwarfLines } from "./tables/dwarf_lines.ts";
import { inferredSpans, type Span, spansOf } from "./tables/file_layout.ts";
import { ListedSymbols } from "./tables/listed_symbols.ts";
import type { FunctionBounds, Trust } from "./location.ts";
import type { Neighbourhood } from "./tables/neighbourhood.ts";
import type { DsoKind } from "./search/request.ts";
import { runSearch } from "./search/run_search.ts";
import type { Found, Search } from "./search/search.ts";
import { SearchScope } from "./search/scope.ts";
import { nearbySymbols, openLines, openSymbols, type SourceInput } from "./tables/sources.ts";
import { judgeTrust, type SearchEvidence } from "./trust.ts";

/** The files that a search found for one binary, and the tables that are read from them on first use. */
export class DsoFiles implements SourceInput {
  readonly path: string;
  readonly kind: DsoKind;
  readonly search: Search;
  /** The file that gives the names. */
  readonly named: Found | undefined;
  /** The file that holds the bytes. */
  readonly code: Elf | undefined;
  readonly spans: readonly Span[];
  readonly evidence: SearchEvidence;
  readonly trust: Trust;
  readonly diagnosis: Diagnosis | undefined;
  readonly warnings: string[];
  #symbols?: SymbolLookup;
  #lines?: [LineLookup | undefined];
  #dwarf?: [DwarfLines | undefined];
  #data?: DsoData;
  #frames?: [CallFrames | undefined];

  constructor(readonly scope: SearchScope) {
    const search = this.search = runSearch(scope);
    const { runtime, symbols, dwarf } = search;
    this.path = scope.request.path;
    this.kind = scope.request.kind;
    this.named = symbols ?? dwarf ?? runtime;
    this.code = runtime?.elf ?? search.memory;
    this.warnings = search.warnings;
    this.diagnosis = diagnose(search, scope);
    this.spans = this.code ? spansOf(this.code) : this.named?.elf ? inferredSpans(this.named.elf) : [];
    this.evidence = evidenceOfSearch(search, scope.request);
    this.trust = judgeTrust(this.evidence).trust;
  }

  get symbols(): SymbolLookup {
    return this.#symbols ??= openSymbols(this);
  }

  /** Only the symbols in `near`. Undefined if the full lookup is already built, or is cheap to build. */
  symbolsIn(near: Neighbourhood): SymbolLookup | undefined {
    return this.#symbols ? undefined : nearbySymbols(this, near);
  }

  /** The symbol table of the file that the user named, whether that is the binary or its debug file. */
  listedSymbols(near?: Neighbourhood): ListedSymbols | undefined {
    const { runtime, symbols, dwarf } = this.search;
    const elves = [runtime?.elf, dwarf?.elf, symbols?.elf].filter((elf) => elf !== undefined);
    const elf = elves.find((each) => elfSource(each) === this.scope.request.source) ?? elves[0];
    return elf && elf.header.type !== "REL"
      ? tolerate(this.warnings, () => ListedSymbols.of(elf, near))
      : undefined;
  }

  /** Undefined when the binary has no line information in any format. */
  get lines(): LineLookup | undefined {
    return (this.#lines ??= [openLines(this)])[0];
  }

  get dwarf(): DwarfLines | undefined {
    return (this.#dwarf ??= [DwarfLines.of(this.scope, this.search)])[0];
  }

  /** The files of another binary of the same system. */
  openBeside(path: string): DsoFiles {
    return new DsoFiles(new SearchScope({ kind: "user", path }, this.scope.options, this.scope.host));
  }

  get data(): DsoData {
    return this.#data ??= new DsoData(this);
  }

  functionBounds(address: bigint): FunctionBounds | undefined {
    const runtime = this.search.runtime?.elf;
    if (!runtime || runtime.header.type === "REL") return undefined;
    this.#frames ??= [callFramesOf(runtime, ".eh_frame", this.warnings)];
    const range = this.#frames[0]?.functionAt(address);
    return range && { name: `fn@${hex(range.start)}`, address: range.start, end: range.end };
  }
}
