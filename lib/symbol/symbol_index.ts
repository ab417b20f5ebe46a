import { checkInterrupt } from "../bytes/interrupt.ts";
import { LIMITS } from "../bytes/limits.ts";
import type { ByteWriter } from "../bytes/writer.ts";
import { AddressMap, type Intervals } from "./address_map.ts";
import { demangle } from "../demangle/demangle.ts";
import { ExtentIntervals } from "./extent_intervals.ts";
import { type Extents, extentsOf } from "./extents.ts";
import type { SymbolLookup } from "./lookup.ts";
import { isPlainWord, NameSearch, WordPattern } from "./name_search.ts";
import { BINDING, BINDINGS, SYMBOL_TYPES, type SymbolList, type SymbolName, TYPE } from "./symbol_list.ts";

/** A symbol and the addresses that it covers: from `address` up to, but without, `end`. */
export interface SymbolRange {
  /** Demangled, unless that was turned off, and without its version. */
  readonly name: string;
  /** As the symbol table spells it. */
  readonly rawName: string;
  readonly address: bigint;
  readonly end: bigint;
  readonly size: number;
  /** The table gave no size, so the range runs to the next symbol or the section's end. */
  readonly isSizeInferred: boolean;
  readonly type: typeof SYMBOL_TYPES[number];
  readonly binding: typeof BINDINGS[number];
  readonly version: string | null;
  /** The owner that kallsyms gives: a kernel module, or `bpf`. */
  readonly module: string | null;
  /** Other names for the same place, best known first. */
  readonly aliases: readonly string[];
}

export interface IndexOptions {
  readonly demangle?: boolean;
  /** For JIT code, which is overwritten: a later symbol replaces what it overlaps. Else the innermost wins. */
  readonly laterWins?: boolean;
}

interface Named {
  readonly row: number;
  readonly name: SymbolName;
}

/** After this many searches that scan the string table, indexing every name is cheaper than scanning again. */
const MOST_SIEVINGS = 8;

/** The `SymbolLookup` of every format that is a list of symbols: ELF tables, kallsyms and JIT maps. */
export class SymbolIndex implements SymbolLookup {
  readonly #list: SymbolList;
  readonly #extents: Extents;
  readonly #options: IndexOptions;
  readonly #records = new Map<number, SymbolRange>();
  readonly #ranked = new Map<number, Named[]>();
  #addresses?: AddressMap;
  #names?: NameSearch;
  #sievings = 0;
  #sieved?: { readonly word: string; readonly search: NameSearch };
  #extentOfRow?: Uint32Array;

  constructor(list: SymbolList, options: IndexOptions = {}) {
    this.#list = list;
    this.#options = options;
    this.#extents = extentsOf(list);
  }

  get count(): number {
    return this.#extents.count;
  }

  get starts(): Uint32Array {
    return this.#extents.starts;
  }

  startsOf(): Uint32Array {
    return this.starts;
  }

  extentOf(address: bigint): number {
    return (this.#addresses ??= new AddressMap(this.intervals())).find(
      Number(address >> 32n),
      Number(address & 0xffffffffn),
    );
  }

  extentsAt(halves: Uint32Array): Int32Array {
    return (this.#addresses ??= new AddressMap(this.intervals())).findAll(halves);
  }

  extentBefore(miss: number): number {
    return -2 - miss;
  }

  symbolAt(address: bigint): SymbolRange | undefined {
    const extent = this.extentOf(address);
    return extent < 0 ? undefined : this.symbol(extent);
  }

  symbol(extent: number): SymbolRange {
    let record = this.#records.get(extent);
    if (!record) this.#records.set(extent, record = this.#record(this.#rank(extent)[0], extent));
    return record;
  }

  /** An extent's record as `shownSymbol` takes it: no name is demangled, and no alias is left out. */
  rawSymbol(extent: number): SymbolRange {
    return this.#rawRecord(this.#rank(extent)[0], extent);
  }

  name(extent: number): string {
    const { order, firsts } = this.#extents;
    const first = firsts[extent];
    // An exported symbol is in .symtab and in .dynsym, and most have no other name.
    const text = firsts[extent + 1] - first === 2 ? this.#list.name(order[first]).text : undefined;
    if (text !== undefined && text === this.#list.name(order[first + 1]).text) return this.#shown(text);
    return this.#shown(this.#rank(extent)[0].name.text);
  }

  writePlainName(extent: number, output: ByteWriter): boolean {
    const { order, firsts } = this.#extents;
    return firsts[extent + 1] - firsts[extent] === 1 &&
      this.#list.writePlainName(order[firsts[extent]], output);
  }

  shape(extent: number): Pick<SymbolRange, "size" | "type" | "binding"> {
    const { order, firsts, sizes } = this.#extents;
    const row = order[firsts[extent]];
    return {
      size: sizes[extent],
      type: SYMBOL_TYPES[this.#list.type(row)],
      binding: BINDINGS[this.#list.binding(row)],
    };
  }

  isSizeInferred(extent: number): boolean {
    const { order, firsts } = this.#extents;
    return this.#list.sizes[order[firsts[extent]]] <= 0;
  }

  /** Every symbol of this name, glob or expression: exported and current ones first, then by address. */
  find(pattern: string | RegExp): SymbolRange[] {
    const list = this.#list;
    const standing = ({ row, name }: Named) =>
      list.binding(row) === BINDING.local ? 2 : name.isObsolete ? 1 : 0;
    const extentOfRow = this.#extentOfRow ??= this.#invert();
    const rows = this.#searchFor(pattern).rows(pattern);
    return this.#distinct(rows, (row) => extentOfRow[row])
      .sort((a, b) => standing(a) - standing(b) || extentOfRow[a.row] - extentOfRow[b.row])
      .map((match) => (checkInterrupt(), this.#record(match, extentOfRow[match.row])));
  }

  /** .symtab and .dynsym both list an exported symbol, and only the second is sure to have its version. */
  #distinct(rows: Iterable<number>, extentOf: (row: number) => number): Named[] {
    const worth = ({ version, isObsolete }: SymbolName) => !version ? 0 : isObsolete ? 1 : 2;
    const best = new Map<string, Named>();
    for (const row of rows) {
      const name = this.#list.name(row);
      const key = `${extentOf(row)} ${name.text}`;
      if (!best.has(key) || worth(name) > worth(best.get(key)!.name)) best.set(key, { row, name });
    }
    return [...best.values()];
  }

  /** Most runs look up a name or two, and decoding every name for that would be most of their time. */
  #searchFor(pattern: string | RegExp): NameSearch {
    // The rows that hold `parse` include those of its clones and parts, such as `parse.cold`.
    const word = typeof pattern === "string"
      ? pattern.replace(/(\.(cold|part|isra|constprop|\d+))+$/, "")
      : pattern instanceof WordPattern
      ? pattern.word
      : pattern;
    if (this.#sieved?.word === word) return this.#sieved.search;
    if (!this.#names && isPlainWord(word) && this.#sievings++ < MOST_SIEVINGS) {
      const rows = this.#list.rowsLike(word);
      if (rows.length < this.#list.count) {
        return (this.#sieved = { word, search: new NameSearch(this.#list, rows) }).search;
      }
    }
    return this.#names ??= new NameSearch(this.#list);
  }

  /** The extent that covers each stretch of addresses. */
  intervals(): Intervals {
    const { order, firsts } = this.#extents;
    return new ExtentIntervals(
      this.#extents,
      (extent) => this.#options.laterWins ? order[firsts[extent + 1] - 1] : extent,
    );
  }

  #invert(): Uint32Array {
    const { count, order, firsts } = this.#extents;
    const extentOfRow = new Uint32Array(order.length);
    for (let extent = 0; extent < count; extent++) {
      for (let at = firsts[extent]; at < firsts[extent + 1]; at++) extentOfRow[order[at]] = extent;
    }
    return extentOfRow;
  }

  /** An extent's names, with the best known one first. */
  #rank(extent: number): Named[] {
    const { order, firsts } = this.#extents;
    // JIT code is overwritten, so an earlier name at the same address is not an alias.
    if (this.#options.laterWins || firsts[extent + 1] - firsts[extent] === 1) {
      const row = order[firsts[extent + 1] - 1];
      return [{ row, name: this.#list.name(row) }];
    }
    let ranked = this.#ranked.get(extent);
    if (!ranked) {
      ranked = this.#distinct(order.subarray(firsts[extent], firsts[extent + 1]), () => extent);
      ranked = ranked.sort((a, b) => compareAliases(this.#list, a, b)).slice(0, 2 * LIMITS.aliases);
      // A static PIE's linker makes `malloc` local, and leaves `__malloc` exported.
      const bare = ranked[0].name.text.replace(/^_+/, "");
      const known = ranked.findIndex(({ name }) => name.text === bare);
      if (known > 0 && this.#list.type(ranked[known].row) === this.#list.type(ranked[0].row)) {
        ranked.unshift(...ranked.splice(known, 1));
      }
      this.#ranked.set(extent, ranked);
    }
    return ranked;
  }

  #record(named: Named, extent: number): SymbolRange {
    return shownSymbol(this.#rawRecord(named, extent), this.#options.demangle !== false);
  }

  #rawRecord({ row, name }: Named, extent: number): SymbolRange {
    const address = this.#list.address(row);
    const size = this.#extents.sizes[extent];
    const others = this.#rank(extent).map((alias) => alias.name.text).filter((text) => text !== name.text);
    return {
      name: name.text,
      rawName: name.text,
      address,
      end: address + BigInt(size),
      size,
      isSizeInferred: this.#list.sizes[row] <= 0,
      type: SYMBOL_TYPES[this.#list.type(row)],
      binding: BINDINGS[this.#list.binding(row)],
      version: name.version ?? null,
      module: name.module ?? null,
      aliases: this.#options.laterWins ? [] : others,
    };
  }

  #shown(name: string): string {
    return this.#options.demangle === false ? name : demangle(name);
  }
}

/** A record with its names as they are shown. Aliases that then read the same are listed once. */
export function shownSymbol(raw: SymbolRange, isDemangled: boolean): SymbolRange {
  const name = isDemangled ? demangle(raw.rawName) : raw.rawName;
  if (raw.aliases.length === 0) return name === raw.name ? raw : { ...raw, name };
  const aliases = new Set(isDemangled ? raw.aliases.map((alias) => demangle(alias)) : raw.aliases);
  aliases.delete(name);
  return { ...raw, name, aliases: [...aliases].slice(0, LIMITS.aliases) };
}

/** Marks such as `_stext` and `__sched_text_start`: kallsyms gives them the same type as functions. */
const LINKER_MARK = /^(_[se]?(init)?text|__(start|stop|end)_.*|__.*_(start|begin|end))$/;

/**
 * The first rule that tells two aliases apart decides. Unlike perf's order, underscores count before
 * weakness (`puts`, not `_IO_puts`) and the shorter name wins (`free`, not `cfree`).
 */
function compareAliases(list: SymbolList, a: Named, b: Named): number {
  const rules = ({ row, name }: Named) => [
    list.sizes[row] > 0 ? 0 : list.sizes[row] < 0 ? 1 : 2,
    +(list.type(row) === TYPE.label),
    +(list.sizes[row] <= 0 && LINKER_MARK.test(name.text)),
    +(list.binding(row) === BINDING.local),
    name.text.search(/[^_]|$/),
    +(name.isObsolete ?? false),
    +(list.binding(row) === BINDING.weak),
    name.text.length,
  ];
  const theirs = rules(b);
  const difference = rules(a).map((value, rule) => value - theirs[rule]).find((value) => value !== 0);
  if (difference) return difference;
  return a.name.text < b.name.text ? -1 : 1;
}
