import { checkInterrupt } from "../../bytes/interrupt.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { type ByteSink, writeInPieces } from "../../bytes/sink.ts";
import { printsAsSummary } from "../../bytes/summary.ts";
import { decodeText } from "../../bytes/text.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { Elf } from "../elf.ts";
import { joinWords } from "./letters.ts";
import { type Renamer, writeSymbolLines } from "./lines.ts";
import { type SymbolListOptions, type SymbolRows, symbolRows } from "./rows.ts";
import { type ElfSymbol, symbolTableOf } from "../symbols.ts";

/** One line of a listing. */
export interface ListedSymbol extends Omit<ElfSymbol, "address"> {
  /** nm's value: without the Thumb bit, a common symbol's size, and null for an undefined one. */
  readonly address: bigint | null;
  /** nm's type letter. */
  readonly letter: string;
  /** Null unless `demangle` was asked for and changed the name. */
  readonly demangled: string | null;
}

/**
 * The symbols that nm would list for a file, in nm's order.
 *
 * @example
 * listSymbols("/bin/ls", { dynamic: true, sort: "size" }).records().slice(-3)
 */
export class SymbolListing {
  /** The file that is listed. */
  readonly elf: Elf;
  /** The number of symbols in the listing. */
  readonly count: number;
  /** True if the file does not have the requested symbol table, for example because it is stripped. */
  readonly isMissing: boolean;
  readonly #listed: SymbolRows | undefined;
  readonly #options: SymbolListOptions;
  readonly #renamer: Renamer | undefined;

  /** @internal */
  constructor(elf: Elf, options: SymbolListOptions, renamer?: Renamer) {
    const table = symbolTableOf(elf, options.dynamic ? "DYNSYM" : "SYMTAB");
    this.elf = elf;
    this.#listed = table && table.count > 1 ? symbolRows(table, options) : undefined;
    this.#options = options;
    this.#renamer = renamer;
    this.count = this.#listed?.rows.length ?? 0;
    this.isMissing = !this.#listed;
  }

  /** A record for each symbol in the listing. */
  records(): ListedSymbol[] {
    return [...this.eachRecord()];
  }

  /** Like `records`, but yields one at a time, for a table too large to hold as a list. */
  *eachRecord(): Generator<ListedSymbol> {
    if (!this.#listed) return;
    const { table, rows, letters, isDefined, valueHigh, valueLow } = this.#listed;
    const names = table.names();
    for (const index of rows) {
      const symbol = table.at(index, names);
      const renamed = this.#renamer?.text(symbol.name) ?? symbol.name;
      yield {
        ...symbol,
        address: isDefined[index] ? joinWords(valueHigh[index], valueLow[index]) : null,
        letter: String.fromCharCode(letters[index]),
        demangled: renamed === symbol.name ? null : renamed,
      };
    }
  }

  /** The listing as nm prints it. Control characters in names are escaped. */
  text(): string {
    const output = new ByteWriter();
    this.#write(output, () => {
      checkLimit("textFileBytes", output.length, "the size of the listing", { path: this.elf.path });
      checkInterrupt();
    });
    return decodeText(output.written());
  }

  /**
   * Writes the lines of `text()` piece by piece, which is faster and has no limit on their size.
   *
   * @example
   * listSymbols("/bin/ls", { dynamic: true }).write(Deno.stdout)
   */
  write(output: ByteSink): void {
    writeInPieces(output, (writer, drain) => this.#write(writer, drain));
  }

  #write(output: ByteWriter, drain: () => void): void {
    if (this.#listed) writeSymbolLines(this.#listed, this.#options, this.#renamer, output, drain);
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `SymbolListing ${this.elf.path}: ${this.count} symbols`;
  }

  /** @internal */
  toJSON(): unknown {
    return this.records();
  }
}
