import { halvesOf, hex } from "../bytes/address.ts";
import { demangle } from "../demangle/demangle.ts";
import { distance } from "../symbol/extents.ts";
import type { FrameColumns, StringTable, SymbolLookup } from "../symbol/lookup.ts";
import type { DsoFiles } from "./dso_files.ts";
import { spanWithAddress } from "./tables/file_layout.ts";
import type { Frame, Location, MissReason, SymbolizeOptions } from "./location.ts";
import { Locations } from "./locations.ts";
import { Neighbourhood, REACH } from "./tables/neighbourhood.ts";

const FEW_ADDRESSES = 64;

/** The extents of a batch. With `near`, `symbols` holds only those of that neighbourhood. */
interface FoundSymbols {
  readonly symbols: SymbolLookup;
  readonly extents: Int32Array;
  readonly near?: Neighbourhood;
}

/** Turns one binary's link addresses into locations. */
export class Locator {
  /** Function names as they are shown, by string id. */
  readonly #functionNames = new Map<number, string>();

  constructor(readonly files: DsoFiles) {}

  locate(address: bigint, options: SymbolizeOptions): Location {
    if (options.oneOff) return this.locateMany(BigUint64Array.of(address), options).at(0)!;
    const { symbols } = this.files;
    const sought = options.returnAddress && address > 0n ? address - 1n : address;
    const extent = this.#confirmed(symbols.extentOf(sought), sought);
    const frames = options.symbolsOnly ? undefined : this.files.lines?.frames(BigUint64Array.of(sought));
    return this.#location(address, sought, symbols, extent, frames, 0);
  }

  locateMany(addresses: BigUint64Array, { returnAddress, symbolsOnly, oneOff }: SymbolizeOptions): Locations {
    const sought = returnAddress
      ? addresses.map((address) => address > 0n ? address - 1n : address)
      : addresses;
    const { path: dso, trust } = this.files;
    const nearby = oneOff && sought.length <= FEW_ADDRESSES ? this.#findNearby(halvesOf(sought)) : undefined;
    const { symbols, extents, near } = nearby ?? this.#find(sought);
    const lines = symbolsOnly ? undefined : this.files.lines;
    const frames = lines?.frames(sought);
    const record = (index: number) =>
      this.#location(addresses[index], sought[index], symbols, extents[index], frames, index);
    return new Locations(
      {
        dso,
        trust,
        addresses,
        symbols,
        extents,
        lines,
        frames,
        functionName: (id) => this.#functionName(frames!.strings, id),
        listedSymbols: () => this.files.listedSymbols(near),
      },
      record,
    );
  }

  #find(sought: BigUint64Array): FoundSymbols {
    const { symbols } = this.files;
    const extents = symbols.extentsAt(halvesOf(sought));
    if (this.files.diagnosis) {
      extents.forEach((extent, index) => extents[index] = this.#confirmed(extent, sought[index]));
    }
    return { symbols, extents };
  }

  /** Nearby symbols suffice only if each one found states its size and starts within `REACH`. */
  #findNearby(halves: Uint32Array): FoundSymbols | undefined {
    const near = new Neighbourhood(halves);
    const symbols = this.files.symbolsIn(near);
    if (!symbols) return undefined;
    const extents = symbols.extentsAt(halves);
    const isSure = (extent: number, index: number) =>
      extent >= 0 && !symbols.isSizeInferred(extent) &&
      distance(symbols.starts, extent, halves, index) <= REACH;
    return extents.every(isSure) ? { symbols, extents, near } : undefined;
  }

  /** In a stripped file, an export of unknown size would otherwise claim the nameless functions after it. */
  #confirmed(extent: number, sought: bigint): number {
    const { symbols, diagnosis } = this.files;
    if (extent < 0 || !diagnosis || !symbols.isSizeInferred(extent)) return extent;
    const bounds = this.files.functionBounds(sought);
    return bounds && bounds.address > symbols.symbol(extent).address ? -1 : extent;
  }

  #location(
    address: bigint,
    sought: bigint,
    symbols: SymbolLookup,
    extent: number,
    table: FrameColumns | undefined,
    index: number,
  ): Location {
    const { path: dso, trust } = this.files;
    const symbol = extent >= 0 ? symbols.symbol(extent) : null;
    const frames = table ? this.#frames(table, index, symbol && symbol.name) : [];
    if (symbol) return { address, dso, symbol, offset: Number(address - symbol.address), frames, trust };
    const bounds = this.files.functionBounds(sought);
    const offset = bounds ? Number(address - bounds.address) : null;
    return {
      address,
      dso,
      symbol: null,
      offset,
      frames,
      trust,
      ...this.#why(sought, extent),
      ...bounds && { bounds },
    };
  }

  /** The frames of one address of a batch. Assembly may have lines but no function, so `symbol` names it. */
  #frames(table: FrameColumns, index: number, symbol: string | null): Frame[] {
    const frames: Frame[] = [];
    for (let frame = table.innermost[index]; frame >= 0; frame = table.caller(frame)) {
      frames.push({
        function: this.#functionName(table.strings, table.name(frame)) ||
          (table.caller(frame) < 0 ? symbol : null),
        file: table.strings.text(table.file(frame)) || null,
        line: table.line(frame) || null,
        column: table.column(frame) || null,
      });
    }
    return frames;
  }

  #functionName(strings: StringTable, id: number): string {
    let name = this.#functionNames.get(id);
    if (name === undefined) {
      const raw = strings.text(id);
      this.#functionNames.set(id, name = this.files.scope.options.demangle === false ? raw : demangle(raw));
    }
    return name;
  }

  #why(address: bigint, miss: number): { reason: MissReason; explanation: string } {
    const { spans, diagnosis, symbols, kind } = this.files;
    if (spans.length > 0 && !spanWithAddress(spans, address)) {
      return { reason: "outside-file", explanation: "the file loads nothing at this link address" };
    }
    if (diagnosis) return { reason: diagnosis.reason, explanation: diagnosis.explanation };
    if (kind === "jit") {
      return { reason: "not-in-jit-map", explanation: "the JIT map has no entry for this address" };
    }
    const before = symbols.extentBefore(miss);
    if (before < 0) return { reason: "between-symbols", explanation: "it lies before the first symbol" };
    // The neighbour's name is left out, so that no reader, or grep, takes it for the answer.
    return {
      reason: "between-symbols",
      explanation: `the nearest symbol before it ends at ${hex(symbols.symbol(before).end)}`,
    };
  }
}
