import { HashTable } from "../../bytes/tables/hash_table.ts";
import type { Elf } from "../../elf/elf.ts";
import { STB, STT, type SymbolTable, symbolTableOf } from "../../elf/symbols.ts";
import type { Neighbourhood } from "./neighbourhood.ts";

const NAMING_TYPES = 1 << STT.NOTYPE | 1 << STT.OBJECT | 1 << STT.FUNC | 1 << STT.IFUNC;

const UNNAMED = [0, 0x24, 0x2e];

/**
 * A file's symbol table in its own order, which decides the alias and the file name that addr2line and
 * llvm-symbolizer print.
 */
export class ListedSymbols {
  /** Symbol indexes, by the low word of their address. */
  readonly #indexes: HashTable;
  readonly #addressMask: number;
  #files?: Int32Array;

  private constructor(readonly table: SymbolTable, readonly isFull: boolean, near?: Neighbourhood) {
    this.#indexes = new HashTable(near ? 0 : table.count);
    this.#addressMask = table.elf.machine === "EM_ARM" || table.elf.machine === "EM_MIPS" ? ~1 : ~0;
    if (near) { for (const index of near.select(table)) this.#add(index); }
    else for (let index = 1; index < table.count; index++) this.#add(index);
  }

  static of(elf: Elf, near?: Neighbourhood): ListedSymbols | undefined {
    const full = symbolTableOf(elf, "SYMTAB");
    const table = full ?? symbolTableOf(elf, "DYNSYM");
    return table && new ListedSymbols(table, full !== undefined, near);
  }

  /**
   * The index of the largest symbol that starts at an address, and the last one on a tie; 0 if there is none.
   */
  at(high: number, low: number): number {
    const index = this.#indexes.get(low & this.#addressMask);
    return index > 0 && this.table.valueHigh(index) === high ? index : 0;
  }

  /** The STT_FILE symbol that a local symbol comes under, or 0. */
  fileOf(index: number): number {
    const { table } = this;
    if (!this.#files) {
      const files = this.#files = new Int32Array(table.count);
      for (let each = 1; each < table.count; each++) {
        files[each] = table.type(each) === STT.FILE ? each : files[each - 1];
      }
    }
    return table.binding(index) === STB.LOCAL ? this.#files[index] : 0;
  }

  #add(index: number): void {
    const { table } = this;
    if (!(NAMING_TYPES & 1 << table.type(index)) || table.sectionIndex(index) <= 0) return;
    const size = table.sizeLow(index);
    // Mapping symbols and local labels start with $ or a dot.
    if (size === 0 && UNNAMED.includes(table.strings[table.nameOffset(index)])) return;
    const address = table.valueLow(index) & this.#addressMask;
    const other = this.#indexes.get(address);
    if (other === 0 || size >= table.sizeLow(other)) this.#indexes.set(address, index);
  }
}
