import { halvesOf } from "../bytes/address.ts";
import { decodeText } from "../bytes/text.ts";
import type { ByteWriter } from "../bytes/writer.ts";
import type { SymbolLookup } from "../symbol/lookup.ts";
import { shownSymbol, type SymbolRange } from "../symbol/symbol_index.ts";
import { BINDINGS, SYMBOL_TYPES } from "../symbol/symbol_list.ts";
import type { OpenIndex, Part } from "./file.ts";
import { SymbolField, SymbolFlag } from "./format.ts";
import { StoredMap } from "./stored_map.ts";

const RECORD_BYTES = 4 * SymbolField.Count;

/**
 * The symbols of an index. Extents are numbered as in `original`, the lookup that they were stored from, which
 * takes over if the index turns out to be damaged.
 */
export class StoredSymbols implements SymbolLookup {
  readonly #index: OpenIndex;
  readonly #map: StoredMap;
  readonly #starts: Part;
  readonly #records: Part;
  readonly #names: Part;
  readonly #sizes: Float64Array;
  readonly #startWords: Uint32Array;
  readonly #symbols = new Map<number, SymbolRange>();
  readonly #openOriginal: () => SymbolLookup;
  #original?: SymbolLookup;
  /** 1 for each extent whose pages have been read, and whose record is sound. */
  readonly #isLoaded: Uint8Array;
  #hasStarts = false;
  #hasGivenExtents = false;

  constructor(index: OpenIndex, readonly isDemangled: boolean, original: () => SymbolLookup) {
    const { file } = this.#index = index;
    this.#openOriginal = original;
    this.#map = new StoredMap(file.part("symbolBounds"), file.part("symbolOwners"));
    this.#starts = file.part("symbolStarts");
    this.#records = file.part("symbolRecords");
    this.#names = file.part("symbolNames");
    const count = Math.min(this.#starts.size >>> 3, Math.floor(this.#records.size / RECORD_BYTES));
    this.#isLoaded = new Uint8Array(count);
    this.#sizes = new Float64Array(file.bytes.buffer, this.#records.start, 2 * count);
    this.#startWords = new Uint32Array(file.bytes.buffer, this.#starts.start, 2 * count);
  }

  get count(): number {
    return this.#index.isUsable ? this.#startWords.length / 2 : this.#fallback().count;
  }

  get starts(): Uint32Array {
    this.#hasStarts ||= this.#index.attempt(() => this.#starts.load()) !== undefined;
    return this.#hasStarts ? this.#startWords : this.#fallback().starts;
  }

  startsOf(extents: Int32Array): Uint32Array {
    for (let at = 0; at < extents.length; at++) {
      if (extents[at] >= 0 && !this.#has(extents[at])) return this.starts;
    }
    return this.#startWords;
  }

  extentOf(address: bigint): number {
    return this.extentsAt(halvesOf(BigUint64Array.of(address)))[0];
  }

  extentsAt(halves: Uint32Array): Int32Array {
    const extents = this.#index.attempt(() => {
      const found = this.#map.findAll(halves);
      for (let at = 0; at < found.length; at++) {
        const extent = found[at] < 0 ? -2 - found[at] : found[at];
        if (extent >= 0 && this.#isLoaded[extent] !== 1) this.#load(extent);
      }
      return found;
    });
    this.#hasGivenExtents ||= extents !== undefined;
    return extents ?? this.#fallback().extentsAt(halves);
  }

  extentBefore(miss: number): number {
    return -2 - miss;
  }

  symbolAt(address: bigint): SymbolRange | undefined {
    const extent = this.extentOf(address);
    return extent < 0 ? undefined : this.symbol(extent);
  }

  symbol(extent: number): SymbolRange {
    if (!this.#has(extent)) return this.#fallback().symbol(extent);
    let symbol = this.#symbols.get(extent);
    if (!symbol) this.#symbols.set(extent, symbol = shownSymbol(this.#rawSymbol(extent), this.isDemangled));
    return symbol;
  }

  name(extent: number): string {
    return this.symbol(extent).name;
  }

  isSizeInferred(extent: number): boolean {
    if (!this.#has(extent)) return this.#fallback().isSizeInferred(extent);
    return (this.#flags(extent) & SymbolFlag.IsSizeInferred) !== 0;
  }

  writePlainName(extent: number, output: ByteWriter): boolean {
    if (!this.#has(extent) || (this.#flags(extent) & SymbolFlag.IsPlain) === 0) return false;
    const start = this.#records.words[extent * SymbolField.Count + SymbolField.NamesAt];
    output.name(this.#names.bytes, start, start + (this.#flags(extent) >>> SymbolFlag.Bits));
    return true;
  }

  shape(extent: number): Pick<SymbolRange, "size" | "type" | "binding"> {
    if (!this.#has(extent)) return this.#fallback().shape(extent);
    const flags = this.#flags(extent);
    return {
      size: this.#sizes[2 * extent],
      type: SYMBOL_TYPES[flags & SymbolFlag.TypeMask],
      binding: BINDINGS[flags >> SymbolFlag.BindingShift & 3],
    };
  }

  find(pattern: string | RegExp): SymbolRange[] {
    return (this.#original ??= this.#openOriginal()).find(pattern);
  }

  #flags(extent: number): number {
    return this.#records.words[extent * SymbolField.Count + SymbolField.Flags];
  }

  #rawSymbol(extent: number): SymbolRange {
    const start = this.#records.words[extent * SymbolField.Count + SymbolField.NamesAt];
    const names = this.#names.bytes.subarray(start, start + (this.#flags(extent) >>> SymbolFlag.Bits));
    const [name, version, ...aliases] = decodeText(names).split("\0");
    const address = BigInt(this.#startWords[2 * extent + 1]) << 32n | BigInt(this.#startWords[2 * extent]);
    const { size, type, binding } = this.shape(extent);
    return {
      name,
      rawName: name,
      address,
      end: address + BigInt(size),
      size,
      isSizeInferred: this.isSizeInferred(extent),
      type,
      binding,
      version: version || null,
      module: null,
      aliases,
    };
  }

  /** Whether the index can answer for an extent, whose pages this reads. */
  #has(extent: number): boolean {
    return this.#isLoaded[extent] === 1 || this.#tryLoad(extent);
  }

  #tryLoad(extent: number): boolean {
    return this.#index.attempt(() => (this.#load(extent), true)) ?? false;
  }

  #load(extent: number): void {
    this.#starts.load(8 * extent, 8);
    const { words } = this.#records.load(RECORD_BYTES * extent, RECORD_BYTES);
    if (!this.#isSound(extent)) this.#index.file.fail("damaged: a symbol's record is impossible");
    this.#names.load(
      words[extent * SymbolField.Count + SymbolField.NamesAt],
      this.#flags(extent) >>> SymbolFlag.Bits,
    );
    this.#isLoaded[extent] = 1;
  }

  /** A file can be made with right checksums and wrong content. */
  #isSound(extent: number): boolean {
    const flags = this.#flags(extent);
    return Number.isInteger(this.#sizes[2 * extent]) && (flags & SymbolFlag.TypeMask) < SYMBOL_TYPES.length &&
      (flags >> SymbolFlag.BindingShift & 3) < BINDINGS.length;
  }

  #fallback(): SymbolLookup {
    const original = this.#original ??= this.#openOriginal();
    // Callers keep extents, which would now stand for other symbols.
    if (this.#hasGivenExtents && original.count !== this.#startWords.length / 2) {
      this.#index.file.fail("damaged, and no other file has the same symbols");
    }
    return original;
  }
}
