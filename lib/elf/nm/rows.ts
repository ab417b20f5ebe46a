import { ObjscopeError } from "../../bytes/error.ts";
import { checkLimit, LIMITS } from "../../bytes/limits.ts";
import { concatBytes } from "../../bytes/source.ts";
import { encodeText, stringAt } from "../../bytes/text.ts";
import { sectionAt } from "../internals.ts";
import { markerPattern, type SymbolColumns, symbolColumns } from "./letters.ts";
import { sortRows } from "./order.ts";
import { SHN, STB, STT, type SymbolTable } from "../symbols.ts";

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

export interface SymbolRows extends SymbolColumns {
  readonly table: SymbolTable;
  /** The symbol indexes to list, in order. */
  readonly rows: Int32Array;
  /** The string table, which ends in four NULs. */
  readonly names: Uint8Array;
}

const SHORT_NAME_BYTES = 2048;

/** Chooses and orders a table's symbols as nm does. */
export function symbolRows(table: SymbolTable, options: SymbolListOptions): SymbolRows {
  const columns = symbolColumns(table);
  checkNameReuse(table);
  const names = namesOf(table, columns, options.debugSymbols ?? false);
  const listed = { ...columns, table, names, rows: select(table, columns, options) };
  sort(listed, options);
  return listed;
}

/** Only long names can overlap to excess, and a glance at each block of the table rules them out. */
function checkNameReuse(table: SymbolTable): void {
  for (let start = 0; start + SHORT_NAME_BYTES < table.strings.length; start += SHORT_NAME_BYTES) {
    if (table.strings.subarray(start, start + SHORT_NAME_BYTES).includes(0)) continue;
    const names = table.names();
    for (let index = 1; index < table.count; index++) {
      const offset = table.nameOffset(index);
      if (table.strings[names.end(offset)] > 0) {
        checkLimit("nameBytes", LIMITS.nameBytes + 1, "a name's length", names.place);
      }
    }
    return;
  }
}

/** A section's symbol has no name of its own, so `withSections` adds the section's to the string table. */
function namesOf(table: SymbolTable, { nameOffsets }: SymbolColumns, withSections: boolean): Uint8Array {
  const parts = [table.strings, new Uint8Array(1)];
  const offsets = new Map<number, number>();
  for (let index = 1, size = table.strings.length + 1; withSections && index < table.count; index++) {
    if (table.type(index) !== STT.SECTION || nameOffsets[index] !== 0) continue;
    const section = table.sectionIndex(index);
    if (!offsets.has(section)) {
      offsets.set(section, size);
      parts.push(encodeText(`${sectionAt(table.elf, section)?.name.slice(0, 2 * SHORT_NAME_BYTES) ?? ""}\0`));
      size += parts.at(-1)!.length;
    }
    nameOffsets[index] = offsets.get(section)!;
  }
  return concatBytes([...parts, new Uint8Array(4)]);
}

function select(table: SymbolTable, { isDefined }: SymbolColumns, options: SymbolListOptions): Int32Array {
  const hiddenTypes = options.debugSymbols ? 0 : 1 << STT.FILE | 1 << STT.SECTION;
  let rows = rowsWithout(table, hiddenTypes);
  const keep = (test: (index: number) => unknown) => rows = rows.filter(test);
  if (options.undefinedOnly) keep((index) => !isDefined[index]);
  if (options.definedOnly) keep((index) => isDefined[index]);
  if (options.externalOnly) keep((index) => !isDefined[index] || table.binding(index) !== STB.LOCAL);
  if (options.sort === "size") {
    keep((index) => isDefined[index] && table.sectionIndex(index) !== SHN.ABS && table.size(index) > 0);
  }
  const markers = options.specialSymbols ? undefined : markerPattern(table.elf.header);
  if (markers) {
    // The start of a name tells.
    const startOf = (offset: number) => stringAt(table.strings.subarray(offset, offset + 4), 0);
    keep((index) => table.type(index) === STT.SECTION || !markers.test(startOf(table.nameOffset(index))));
  }
  return rows;
}

/** `types` has a bit for each symbol type to leave out. */
function rowsWithout(table: SymbolTable, types: number): Int32Array {
  const rows = new Int32Array(table.count);
  let count = 0;
  for (let index = 1; index < rows.length; index++) {
    rows[count] = index;
    count += ~types >> table.type(index) & 1;
  }
  return rows.subarray(0, count);
}

function sort(listed: SymbolRows, { sort = "name", reverse = false }: SymbolListOptions): void {
  const { table, rows, names, nameOffsets, isDefined, valueHigh, valueLow } = listed;
  const by = (columns: Int32Array[], breakTie = (a: number, b: number) => a - b) =>
    sortRows(rows, { columns, names, nameOffsets, reverse, breakTie });
  switch (sort) {
    case "none":
      return;
    case "name":
      return by([]);
    case "address":
      return by([isDefined, valueHigh, valueLow]);
    case "size":
      return by(
        [valueLow.map((_, index) => table.sizeHigh(index)), valueLow.map((_, index) => table.sizeLow(index))],
        (a, b) =>
          (valueHigh[a] >>> 0) - (valueHigh[b] >>> 0) || (valueLow[a] >>> 0) - (valueLow[b] >>> 0) || a - b,
      );
  }
  throw new ObjscopeError("usage", `Cannot sort by ${sort}: use name, address, size or none`);
}
