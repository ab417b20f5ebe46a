import { checkLimit } from "../bytes/limits.ts";

export const SYMBOL_TYPES = ["label", "function", "ifunc", "object", "plt"] as const;
export const BINDINGS = ["local", "weak", "global"] as const;
export const TYPE = { label: 0, function: 1, ifunc: 2, object: 3, plt: 4 } as const;
export const BINDING = { local: 0, weak: 1, global: 2 } as const;

export interface SymbolName {
  readonly text: string;
  readonly version?: string;
  /** The version is kept for old programs only, as `cfree@GLIBC_2.2.5` is. */
  readonly isObsolete?: boolean;
  /** The kernel module that kallsyms gives as its owner. */
  readonly module?: string;
}

/** Reads a name when it is first wanted: decoding them all would cost more than the rest of the index. */
export type NameSource = (key: number) => SymbolName;

/** Symbols as columns, gathered from any number of tables before they are indexed. */
export class SymbolList {
  count = 0;
  /** Two words a symbol, low first. */
  starts: Uint32Array = new Uint32Array(0);
  /** The size or, when negative, how far a symbol of unknown size may reach at most. */
  sizes: Float64Array = new Float64Array(0);
  /** `TYPE | BINDING << 3`. */
  kinds: Uint8Array = new Uint8Array(0);
  #nameKeys: Uint32Array = new Uint32Array(0);
  readonly #sources: { first: number; read: NameSource }[] = [];

  /** Announces up to `count` symbols whose names `read` gives. */
  beginTable(count: number, read: NameSource): void {
    const capacity = this.count + count;
    checkLimit("symbols", capacity, "the number of symbols");
    this.starts = grown(this.starts, new Uint32Array(2 * capacity), 2 * this.count);
    this.sizes = grown(this.sizes, new Float64Array(capacity), this.count);
    this.kinds = grown(this.kinds, new Uint8Array(capacity), this.count);
    this.#nameKeys = grown(this.#nameKeys, new Uint32Array(capacity), this.count);
    this.#sources.unshift({ first: this.count, read });
  }

  add(high: number, low: number, size: number, type: number, binding: number, nameKey: number): void {
    const row = this.count++;
    this.starts[2 * row] = low;
    this.starts[2 * row + 1] = high;
    this.sizes[row] = size;
    this.kinds[row] = type | binding << 3;
    this.#nameKeys[row] = nameKey;
  }

  addAt(address: bigint, size: number, type: number, binding: number, nameKey: number): void {
    this.add(
      Number((address >> 32n) & 0xffffffffn),
      Number(address & 0xffffffffn),
      size,
      type,
      binding,
      nameKey,
    );
  }

  /** Adds symbols whose names are at hand. */
  addNamed(symbols: readonly NamedRange[], type: number = TYPE.function): this {
    this.beginTable(symbols.length, (key) => ({ text: symbols[key].name }));
    symbols.forEach(({ address, size }, key) => this.addAt(address, size, type, BINDING.global, key));
    return this;
  }

  name(row: number): SymbolName {
    return this.#sources.find(({ first }) => first <= row)!.read(this.#nameKeys[row]);
  }

  type(row: number): number {
    return this.kinds[row] & 7;
  }

  binding(row: number): number {
    return this.kinds[row] >> 3;
  }

  address(row: number): bigint {
    return BigInt(this.starts[2 * row + 1]) << 32n | BigInt(this.starts[2 * row]);
  }
}

/** A named range of addresses. */
export interface NamedRange {
  readonly name: string;
  readonly address: bigint;
  readonly size: number;
}

function grown<T extends Uint8Array | Uint32Array | Float64Array>(old: T, fresh: T, used: number): T {
  fresh.set(old.subarray(0, used));
  return fresh;
}
