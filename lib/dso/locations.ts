import { printsAsSummary } from "../bytes/summary.ts";
import type { FrameTable } from "../dwarf/lines/frames.ts";
import type { SymbolIndex } from "../symbol/symbol_index.ts";
import type { Location, Trust } from "./location.ts";
import type { Neighbourhood } from "./tables/neighbourhood.ts";
import type { SourceLines } from "./tables/source_lines.ts";

/** A batch's answers as columns, for output that must not make an object for each address. */
export interface LocationColumns {
  readonly dso: string;
  readonly trust: Trust;
  readonly addresses: BigUint64Array;
  readonly symbols: SymbolIndex;
  /** The extent in `symbols` of each address; negative for a miss. */
  readonly extents: Int32Array;
  /** Present when `symbols` has only what is near these addresses, and is not that of any other batch. */
  readonly near: Neighbourhood | undefined;
  /** Both are absent without DWARF. */
  readonly lines: SourceLines | undefined;
  readonly frames: FrameTable | undefined;
}

/** The answers for a batch of addresses, in their order. Each record is made when it is asked for. */
export class Locations implements Iterable<Location> {
  readonly length: number;
  /** @internal */
  readonly columns: LocationColumns;
  readonly #record: (index: number) => Location;

  /** @internal */
  constructor(columns: LocationColumns, record: (index: number) => Location) {
    this.length = columns.addresses.length;
    this.columns = columns;
    this.#record = record;
  }

  /** The answer for one address; a negative index counts from the end. */
  at(index: number): Location | undefined {
    const position = Math.trunc(index < 0 ? index + this.length : index);
    return position >= 0 && position < this.length ? this.#record(position) : undefined;
  }

  *[Symbol.iterator](): Generator<Location> {
    for (let index = 0; index < this.length; index++) yield this.#record(index);
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `Locations: ${this.length} addresses`;
  }

  /** @internal */
  toJSON(): Location[] {
    return [...this];
  }
}
