import { checkLimit } from "../bytes/limits.ts";
import type { ByteWriter } from "../bytes/writer.ts";

export const SYMBOL_TYPES = ["label", "function", "ifunc", "object", "plt"] as const;
export const BINDINGS = ["local", "weak", "global"] as const;
export const TYPE = { label: 0, function: 1, ifunc: 2, object: 3, plt: 4 } as const;
export const BINDING = { local: 0, weak: 1, global: 2 } as const;

const LONGEST_PLAIN_NAME = 256;
/** The bytes that need no escape anywhere and do not start a version. */
const IS_PLAIN = new Uint8Array(256).fill(1, 0x30, 0x3a).fill(1, 0x41, 0x5b).fill(1, 0x61, 0x7b);
IS_PLAIN[0x2e] = IS_PLAIN[0x5f] = 1;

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

/** A table whose names can be copied without being decoded. */
export interface StoredNames {
  readonly strings: Uint8Array;
  nameOffset(key: number): number;
}

/** Tells, without decoding them, which of a table's names may hold a word. */
export type NameSieve = (word: string) => (key: number) => boolean;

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
  readonly #sources: { first: number; read: NameSource; stored?: StoredNames; sieve?: NameSieve }[] = [];

  /** Announces up to `count` symbols whose names `read` gives. */
  beginTable(count: number, read: NameSource, stored?: StoredNames, sieve?: NameSieve): void {
    const capacity = this.count + count;
    checkLimit("symbols", capacity, "the number of symbols");
    this.starts = grown(this.starts, new Uint32Array(2 * capacity), 2 * this.count);
    this.sizes = grown(this.sizes, new Float64Array(capacity), this.count);
    this.kinds = grown(this.kinds, new Uint8Array(capacity), this.count);
    this.#nameKeys = grown(this.#nameKeys, new Uint32Array(capacity), this.count);
    this.#sources.unshift({ first: this.count, read, stored, sieve });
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
    // No name that ends in @plt is a plain word.
    const sieve = type === TYPE.plt ? () => () => false : undefined;
    this.beginTable(symbols.length, (key) => ({ text: symbols[key].name }), undefined, sieve);
    symbols.forEach(({ address, size }, key) => this.addAt(address, size, type, BINDING.global, key));
    return this;
  }

  name(row: number): SymbolName {
    return this.#sources[this.#sourceOf(row)].read(this.#nameKeys[row]);
  }

  /** Writes a name that is stored just as it is shown, and says whether it is such a one. */
  writePlainName(row: number, output: ByteWriter): boolean {
    const { stored } = this.#sources[this.#sourceOf(row)];
    if (!stored) return false;
    const { strings } = stored;
    let from = stored.nameOffset(this.#nameKeys[row]);
    const second = strings[from + 1];
    if (strings[from] === 0x2e || (strings[from] === 0x5f && second >= 0x41 && second <= 0x5a)) return false;
    output.reserve(LONGEST_PLAIN_NAME);
    const { buffer } = output;
    let to = output.length;
    for (const end = Math.min(strings.length, from + LONGEST_PLAIN_NAME); from < end; from++) {
      const byte = strings[from];
      if (byte === 0) output.length = to;
      if (IS_PLAIN[byte] === 0) return byte === 0;
      buffer[to++] = byte;
    }
    return false;
  }

  #sourceOf(row: number): number {
    let source = 0;
    while (this.#sources[source].first > row) source++;
    return source;
  }

  /** The rows whose name, mangled or not, may be this plain word. */
  rowsLike(word: string): number[] {
    const rows: number[] = [];
    this.#sources.toReversed().forEach(({ first, sieve }, index, all) => {
      const passes = sieve?.(word);
      for (let row = first, end = all[index + 1]?.first ?? this.count; row < end; row++) {
        if (!passes || passes(this.#nameKeys[row])) rows.push(row);
      }
    });
    return rows;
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
