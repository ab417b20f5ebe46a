import { halvesOf, hex } from "../bytes/address.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import type { SymbolIndex } from "../symbol/symbol_index.ts";
import type { DsoFiles } from "./dso_files.ts";
import { spanWithAddress } from "./file_layout.ts";
import type { Location, MissReason, SymbolizeOptions } from "./location.ts";
import { Locations } from "./locations.ts";

/** Turns one binary's link addresses into locations. */
export class Locator {
  constructor(readonly files: DsoFiles) {}

  locate(address: bigint, { returnAddress }: SymbolizeOptions): Location {
    const sought = returnAddress && address > 0n ? address - 1n : address;
    return this.#location(address, sought, this.#confirmed(this.files.symbols.extentOf(sought), sought));
  }

  locateMany(addresses: BigUint64Array, { returnAddress }: SymbolizeOptions): Locations {
    const sought = returnAddress
      ? addresses.map((address) => address > 0n ? address - 1n : address)
      : addresses;
    const { symbols } = this.files;
    const extents = extentsAt(symbols, halvesOf(sought));
    if (this.files.diagnosis) {
      extents.forEach((extent, index) => extents[index] = this.#confirmed(extent, sought[index]));
    }
    const record = (index: number) => this.#location(addresses[index], sought[index], extents[index]);
    return new Locations({ addresses, symbols, extents }, record);
  }

  /** In a stripped file, an export of unknown size would otherwise claim the nameless functions after it. */
  #confirmed(extent: number, sought: bigint): number {
    const { symbols, diagnosis } = this.files;
    if (extent < 0 || !diagnosis || !symbols.isSizeInferred(extent)) return extent;
    const bounds = this.files.functionBounds(sought);
    return bounds && bounds.address > symbols.symbol(extent).address ? -1 : extent;
  }

  #location(address: bigint, sought: bigint, extent: number): Location {
    const { path: dso, trust, symbols } = this.files;
    if (extent >= 0) {
      const symbol = symbols.symbol(extent);
      return { address, dso, symbol, offset: Number(address - symbol.address), frames: [], trust };
    }
    const bounds = this.files.functionBounds(sought);
    const offset = bounds ? Number(address - bounds.address) : null;
    return {
      address,
      dso,
      symbol: null,
      offset,
      frames: [],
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
