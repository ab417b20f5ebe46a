import { printsAsSummary } from "../bytes/summary.ts";
import type { FrameColumns, LineLookup, SymbolLookup } from "../symbol/lookup.ts";
import type { Location, Trust } from "./location.ts";
import type { ListedSymbols } from "./tables/listed_symbols.ts";

/** A batch's answers as columns, for output that must not make an object for each address. */
export interface LocationColumns {
  readonly dso: string;
  readonly trust: Trust;
  readonly addresses: BigUint64Array;
  readonly symbols: SymbolLookup;
  /** The extent in `symbols` of each address; negative for a miss. */
  readonly extents: Int32Array;
  /** `lines` and `frames` are absent without line information, or if only symbols were asked for. */
  readonly lines: LineLookup | undefined;
  readonly frames: FrameColumns | undefined;
  /** A function's name as it is shown, by its id in `frames.strings`. */
  functionName(id: number): string;
  /** Reads the named file's symbol table in its own order, by which addr2line and llvm-symbolizer choose names. */
  listedSymbols(): ListedSymbols | undefined;
}

let readColumns: (locations: Locations) => LocationColumns;

/** How printers reach a batch's columns. lib/mod.ts does not export it. */
export function columnsOf(locations: Locations): LocationColumns {
  return readColumns(locations);
}

/**
 * The results of `symbolizeMany`: one location for each address, in the same order. Each record is built when
 * it is read.
 */
export class Locations implements Iterable<Location> {
  /** The number of addresses. */
  readonly length: number;
  readonly [index: number]: Location;
  readonly #columns: LocationColumns;
  readonly #record: (index: number) => Location;

  /** @internal */
  constructor(columns: LocationColumns, record: (index: number) => Location) {
    this.length = columns.addresses.length;
    this.#columns = columns;
    this.#record = record;
  }

  /** The location at this index, or undefined if it is out of range. A negative index counts from the end. */
  at(index: number): Location | undefined {
    const position = Math.trunc(index < 0 ? index + this.length : index);
    return position >= 0 && position < this.length ? this.#record(position) : undefined;
  }

  /** Calls `transform` on each location and returns the results, as `Array.map` does. */
  map<T>(transform: (location: Location, index: number) => T): T[] {
    return Iterator.from(this).map(transform).toArray();
  }

  /** The locations for which `predicate` returns a truthy value, as an array. */
  filter(predicate: (location: Location, index: number) => unknown): Location[] {
    return Iterator.from(this).filter(predicate).toArray();
  }

  /** Every location, as an array. */
  toArray(): Location[] {
    return [...this];
  }

  *[Symbol.iterator](): Generator<Location> {
    for (let index = 0; index < this.length; index++) yield this.#record(index);
  }

  static {
    printsAsSummary(this);
    // Only a lookup that misses all the real members gets this far, so the others pay nothing for `[index]`.
    const get = (base: object, key: string | symbol, self: object) =>
      typeof key === "string" && /^\d+$/.test(key) && #record in self
        ? self.at(Number(key))
        : Reflect.get(base, key, self);
    Object.setPrototypeOf(this.prototype, new Proxy({}, { get }));
    readColumns = (locations) => locations.#columns;
  }

  /** A one-line summary. */
  toString(): string {
    return `Locations: ${this.length} addresses`;
  }

  /** What `toJson` prints: every answer's record. */
  toJSON(): Location[] {
    return [...this];
  }
}
