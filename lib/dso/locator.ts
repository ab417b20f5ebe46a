import { halvesOf, hex } from "../bytes/address.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import type { FrameTable } from "../dwarf/frames.ts";
import type { SymbolIndex } from "../symbol/symbol_index.ts";
import type { DsoFiles } from "./dso_files.ts";
import { spanWithAddress } from "./file_layout.ts";
import type { Location, MissReason, SymbolizeOptions } from "./location.ts";
import { Locations } from "./locations.ts";

/** Turns one binary's link addresses into locations. */
export class Locator {
  constructor(readonly files: DsoFiles) {}

  locate(address: bigint, { returnAddress, symbolsOnly }: SymbolizeOptions): Location {
    const sought = returnAddress && address > 0n ? address - 1n : address;
    const extent = this.#confirmed(this.files.symbols.extentOf(sought), sought);
    const frames = symbolsOnly ? undefined : this.files.lines?.dwarf.frames(BigUint64Array.of(sought));
    return this.#location(address, sought, extent, frames, 0);
  }

  locateMany(addresses: BigUint64Array, { returnAddress, symbolsOnly }: SymbolizeOptions): Locations {
    const sought = returnAddress
      ? addresses.map((address) => address > 0n ? address - 1n : address)
      : addresses;
    const { path: dso, trust, symbols } = this.files;
    const extents = extentsAt(symbols, halvesOf(sought));
    if (this.files.diagnosis) {
      extents.forEach((extent, index) => extents[index] = this.#confirmed(extent, sought[index]));
    }
    const lines = symbolsOnly ? undefined : this.files.lines;
    const frames = lines?.dwarf.frames(sought);
    const record = (index: number) =>
      this.#location(addresses[index], sought[index], extents[index], frames, index);
    return new Locations({ dso, trust, addresses, symbols, extents, lines, frames }, record);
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
    extent: number,
    table: FrameTable | undefined,
    index: number,
  ): Location {
    const { path: dso, trust, symbols } = this.files;
    const symbol = extent >= 0 ? symbols.symbol(extent) : null;
    const frames = table ? this.files.lines!.records(table, index, symbol && symbol.name) : [];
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

function extentsAt(symbols: SymbolIndex, halves: Uint32Array): Int32Array {
  const extents = new Int32Array(halves.length / 2);
  for (let index = 0; index < extents.length; index++) {
    if ((index & 0xffff) === 0xffff) checkInterrupt();
    extents[index] = symbols.extentAt(halves[2 * index + 1], halves[2 * index]);
  }
  return extents;
}
