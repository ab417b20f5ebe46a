import { ObjscopeError } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { decodeText, printable } from "../bytes/text.ts";
import { ByteWriter } from "../bytes/writer.ts";
import type { Elf } from "./elf.ts";
import { isUndefinedLetter, SymbolLetters } from "./symbol_letters.ts";
import { byName, type Comparison, rowsByKey, sortedRows } from "./symbol_order.ts";
import { type ElfSymbol, SHN, STB, STT, type SymbolTable } from "./symbols.ts";

/** Which symbols a listing holds, and in what order. Each option is one of nm's flags. */
export interface SymbolListOptions {
  /** `-D`: the dynamic symbols, with their versions. */
  readonly dynamic?: boolean;
  /** `-C`: demangle the names. They are still sorted as mangled. */
  readonly demangle?: boolean;
  /** `-S`: print each size after the value. */
  readonly sizes?: boolean;
  /** By name (the default), `-n`, `--size-sort` or `-p`. */
  readonly sort?: "name" | "address" | "size" | "none";
  /** `-r`. */
  readonly reverse?: boolean;
  /** `-g`. */
  readonly externalOnly?: boolean;
  /** `--defined-only`. */
  readonly definedOnly?: boolean;
  /** `-u`. */
  readonly undefinedOnly?: boolean;
  /** `-a`: file and section symbols too. */
  readonly debugSymbols?: boolean;
  /** `--special-syms`: ARM's and RISC-V's mapping symbols too. */
  readonly specialSymbols?: boolean;
}

/** One line of a listing. */
export interface ListedSymbol extends Omit<ElfSymbol, "address"> {
  /** nm's value: without the Thumb bit, a common symbol's size, and null for an undefined one. */
  readonly address: bigint | null;
  /** nm's type letter. */
  readonly letter: string;
  /** Null unless `demangle` was asked for and changed the name. */
  readonly demangled: string | null;
}

const CHUNK_BYTES = 60_000;
const SPACE = 32;

/**
 * The symbols that nm lists, in its order.
 *
 * @example
 * listSymbols("/bin/ls", { dynamic: true, sort: "size" }).records().slice(-3)
 */
export class SymbolListing {
  /** The number of lines. */
  readonly count: number;
  /** Whether the file lacks the table that was asked for, as a stripped one does. */
  readonly isMissing: boolean;
  readonly #table: SymbolTable | undefined;
  readonly #options: SymbolListOptions;
  readonly #rename: ((name: string) => string) | undefined;
  // One entry for each row, in the table's order. Values take two words.
  readonly #indexes: Uint32Array;
  readonly #letters: Uint8Array;
  readonly #values: Uint32Array;
  readonly #nameStarts: Uint32Array;
  readonly #nameEnds: Uint32Array;
  readonly #order: Uint32Array = new Uint32Array();
  #names: Uint8Array = new Uint8Array();

  /** @internal */
  constructor(readonly elf: Elf, options: SymbolListOptions, rename?: (name: string) => string) {
    const table = this.#table = elf.symbolTable(options.dynamic ? "DYNSYM" : "SYMTAB");
    const capacity = table?.count ?? 0;
    this.isMissing = capacity <= 1;
    this.#options = options;
    this.#rename = rename;
    this.#indexes = new Uint32Array(capacity);
    this.#letters = new Uint8Array(capacity);
    this.#values = new Uint32Array(2 * capacity);
    this.#nameStarts = new Uint32Array(capacity);
    this.#nameEnds = new Uint32Array(capacity);
    this.count = table ? this.#select(table) : 0;
    if (table) this.#order = this.#sort(table);
  }

  /** The lines as records. */
  records(): ListedSymbol[] {
    return [...this.eachRecord()];
  }

  /** @internal */
  *eachRecord(): Generator<ListedSymbol> {
    const names = this.#table?.names();
    for (const row of this.#order) {
      const symbol = this.#table!.at(this.#indexes[row], names);
      const letter = String.fromCharCode(this.#letters[row]);
      const value = BigInt(this.#values[2 * row + 1]) << 32n | BigInt(this.#values[2 * row]);
      const renamed = this.#rename?.(symbol.name) ?? symbol.name;
      const demangled = renamed === symbol.name ? null : renamed;
      yield { ...symbol, address: isUndefinedLetter(letter) ? null : value, letter, demangled };
    }
  }

  /** The lines that nm prints, with control characters in names spelled out. */
  text(): string {
    const output = new ByteWriter();
    this.write(output, checkInterrupt);
    return decodeText(output.written());
  }

  /** @internal Calls `drain` now and then. */
  write(output: ByteWriter, drain: () => void): void {
    // Decoding each name by itself would take a fifth of the time of demangling it.
    const whole = this.#rename && this.#names.length < 2 ** 28 ? decodeText(this.#names) : "";
    const isAscii = whole.length === this.#names.length;
    for (let position = 0; position < this.count; drain()) {
      position = this.#writeChunk(output, position, isAscii ? whole : undefined);
    }
  }

  /** A one-line summary. */
  toString(): string {
    return `SymbolListing ${this.elf.path}: ${this.count} symbols`;
  }

  /** @internal */
  toJSON(): unknown {
    return this.records();
  }

  #select(table: SymbolTable): number {
    const { debugSymbols, specialSymbols, externalOnly, definedOnly, undefinedOnly, sort } = this.#options;
    const letters = new SymbolLetters(table);
    const names = table.names();
    this.#names = table.strings;
    let rows = 0;
    for (let index = 1; index < table.count; index++) {
      const type = table.type(index);
      if (!debugSymbols && (type === STT.FILE || type === STT.SECTION)) continue;
      const letter = letters.read(index, this.#values, rows);
      const isUndefined = isUndefinedLetter(letter);
      if (isUndefined ? definedOnly : undefinedOnly) continue;
      if (externalOnly && !isUndefined && table.binding(index) === STB.LOCAL) continue;
      if (
        sort === "size" && (isUndefined || table.sectionIndex(index) === SHN.ABS || table.size(index) === 0)
      ) continue;
      const start = this.#nameStarts[rows] = table.nameOffset(index);
      this.#nameEnds[rows] = names.end(start);
      if (!specialSymbols && type !== STT.SECTION && letters.isMarker(index)) continue;
      if (isUndefined) this.#values[2 * rows] = this.#values[2 * rows + 1] = 0;
      this.#indexes[rows] = index;
      this.#letters[rows++] = letter.charCodeAt(0);
    }
    if (debugSymbols) this.#nameSections(table, rows);
    return rows;
  }

  /** A section's symbol has no name of its own, so the section's is added to a copy of the string table. */
  #nameSections(table: SymbolTable, rows: number): void {
    const names = new ByteWriter();
    names.bytes(table.strings);
    const ranges = new Map<number, [number, number]>();
    for (let row = 0; row < rows; row++) {
      const index = this.#indexes[row];
      if (table.type(index) !== STT.SECTION || this.#nameStarts[row] !== 0) continue;
      const section = table.sectionIndex(index);
      if (!ranges.has(section)) {
        const start = names.length;
        names.text(this.elf.sectionAt(section)?.name ?? "");
        ranges.set(section, [start, names.length]);
      }
      [this.#nameStarts[row], this.#nameEnds[row]] = ranges.get(section)!;
    }
    this.#names = names.written();
  }

  #sort(table: SymbolTable): Uint32Array {
    const { sort = "name", reverse } = this.#options;
    const names = byName(this.#names, this.#nameStarts, this.#nameEnds);
    const values = this.#values;
    const isDefined = (row: number) => isUndefinedLetter(String.fromCharCode(this.#letters[row])) ? 0 : 1;
    // Reversed, equal symbols still keep the table's order.
    const directed = (compare: Comparison): Comparison => reverse ? (a, b) => compare(b, a) : compare;
    const byKey = (keys: Uint32Array, breakTie: Comparison) =>
      rowsByKey(reverse ? keys.map((word) => ~word) : keys, directed(breakTie));
    switch (sort) {
      case "none":
        return sortedRows(this.count);
      case "name":
        return sortedRows(this.count, directed(names));
      case "address":
        return byKey(
          values.subarray(0, 2 * this.count),
          (a, b) => isDefined(a) - isDefined(b) || names(a, b),
        );
      case "size": {
        const sizes = new Uint32Array(2 * this.count).map((_, word) =>
          word & 1 ? table.sizeHigh(this.#indexes[word >>> 1]) : table.sizeLow(this.#indexes[word >>> 1])
        );
        const rising = (a: number, b: number) =>
          values[2 * a + 1] - values[2 * b + 1] || values[2 * a] - values[2 * b];
        return byKey(sizes, (a, b) => names(a, b) || (reverse ? rising(b, a) : rising(a, b)));
      }
    }
    throw new ObjscopeError("usage", `Cannot sort by ${sort}: use name, address, size or none`);
  }

  #writeChunk(output: ByteWriter, first: number, asciiNames: string | undefined): number {
    const table = this.#table!;
    const { sizes, sort, dynamic } = this.#options;
    const width = 2 * this.elf.wordBytes;
    const blank = " ".repeat(width + 1);
    const limit = output.length + CHUNK_BYTES;
    let position = first;
    for (; position < this.count && output.length < limit; position++) {
      const row = this.#order[position];
      const index = this.#indexes[row];
      const letter = this.#letters[row];
      if (isUndefinedLetter(String.fromCharCode(letter))) {
        output.text(blank);
      } else {
        if (sizes || sort !== "size") {
          writeWord(output, this.#values[2 * row + 1], this.#values[2 * row], width);
        }
        if ((sizes || sort === "size") && table.size(index) > 0) {
          writeWord(output, table.sizeHigh(index), table.sizeLow(index), width);
        }
      }
      output.byte(letter);
      output.byte(SPACE);
      const start = this.#nameStarts[row];
      const end = this.#nameEnds[row];
      if (this.#rename) {
        const name = asciiNames?.slice(start, end) ?? decodeText(this.#names.subarray(start, end));
        output.text(printable(this.#rename(name)));
      } else {
        output.name(this.#names, start, end);
      }
      if (dynamic) this.#writeVersion(output, index, start, end);
      output.byte(10);
    }
    return position;
  }

  #writeVersion(output: ByteWriter, index: number, start: number, end: number): void {
    const version = this.#table!.version(index);
    if (!version?.name) return;
    // Each version has a symbol of its own name.
    const isOwn = !version.isNeeded && version.name.length === end - start &&
      this.#names[start] === version.name.charCodeAt(0) &&
      version.name === decodeText(this.#names.subarray(start, end));
    if (isOwn) return;
    output.text(this.#table!.isDefaultVersion(index) ? "@@" : "@");
    output.text(printable(version.name));
  }
}

function writeWord(output: ByteWriter, high: number, low: number, width: number): void {
  if (width > 8) output.hex32(high, 8);
  output.hex32(low, 8);
  output.byte(SPACE);
}
