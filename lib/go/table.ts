import { Cursor } from "../bytes/cursor.ts";
import { checkLimit } from "../bytes/limits.ts";
import { NameReader, stringAt } from "../bytes/text.ts";
import { BINDING, type SymbolList, TYPE } from "../symbol/symbol_list.ts";
import type { GoHeader } from "./header.ts";
import type { GoImage } from "./image.ts";
import { PcValues, valueAt } from "./pc_values.ts";

/** What the table needs from runtime.moduledata. */
export interface GoModule {
  /** The address that function offsets are relative to. */
  readonly text: bigint;
  /** Where the last function ends. */
  readonly end?: bigint;
  /** The words that may be the address to which offsets of function data are relative, likeliest first. */
  readonly functionData: readonly bigint[];
}

/** Offsets in runtime._func, after its first field. That is an address before Go 1.18, and then 32 bits. */
export const FIELD = { name: 0, stack: 12, files: 16, lines: 20, tableCount: 24, unit: 28 } as const;
const FLAG = { isOutermost: 1, writesStackPointer: 2 };
const INLINE_INDEX_TABLE = 2;
const INLINE_TREE_DATA = 3;
const NO_DATA = 0xffffffff;

/** The stack frame of a function at one address. */
export interface GoFrame {
  readonly name: string;
  /** How far the stack pointer has moved since the function was entered. */
  readonly size: number;
  /** Nothing called the function: it is the start of a goroutine or a thread. */
  readonly isOutermost: boolean;
  /** The function switches stacks, so `size` does not lead to its caller. */
  readonly switchesStacks: boolean;
}

/** The functions of one Go program, numbered in address order. */
export class GoTable {
  readonly count: number;
  /** The address of the first function. */
  readonly start: bigint;
  /** Each function's distance from `start`, and then that of the last one's end. */
  readonly offsets: Uint32Array;
  readonly names: Uint8Array;
  readonly paths: Uint8Array;
  /** For each function, where the fields of its record start in the table. */
  readonly #records: Uint32Array;
  readonly #cursor: Cursor;
  readonly #values: PcValues;
  /** The bytes from `FIELD.name` to the lists that end a record. Go 1.20 added the function's first line. */
  readonly #fixedBytes: number;

  constructor(
    readonly image: GoImage,
    data: Uint8Array,
    readonly header: GoHeader,
    readonly module: GoModule,
    readonly warnings: string[],
  ) {
    const { layout, functionCount: count, functions } = header;
    const place = { path: image.elf.path, section: ".gopclntab" };
    checkLimit("symbols", count, "the number of Go functions", place);
    const cursor = this.#cursor = new Cursor(data, image.elf.byteOrder, place);
    const width = layout >= 18 ? 4 : header.wordBytes;
    const first = cursor.seek(functions).amount(width);
    this.count = count;
    this.start = BigInt(first) + (layout >= 18 ? module.text : 0n);
    this.names = data.subarray(header.names, header.unitFiles);
    this.paths = data.subarray(header.paths, header.pcValues);
    this.#values = this.openValues();
    this.#fixedBytes = layout >= 20 ? 40 : 36;
    const offsets = this.offsets = new Uint32Array(count + 1);
    this.#records = new Uint32Array(count);
    const codeBytes = Math.min(2 ** 31 - 1, image.codeBytesFrom(this.start));
    for (let index = 0; index < count; index++) {
      const record = functions + cursor.amount(width) + width;
      const end = cursor.amount(width) - first;
      if (record + this.#fixedBytes > data.length || end < offsets[index] || end > codeBytes) {
        cursor.fail("damaged list of Go functions");
      }
      this.#records[index] = record;
      offsets[index + 1] = end;
    }
    // An external linker may put stubs between the parts of a very large program, which moves the later parts.
    if (module.end !== undefined && module.end !== this.start + BigInt(offsets[count])) {
      cursor.fail("the Go code is split into sections that lie apart", "unsupported");
    }
  }

  /** The function that starts last at or before `distance` bytes from `start`, or -1 outside the Go code. */
  functionAt(distance: number): number {
    const { offsets, count } = this;
    if (!(distance >= 0 && distance < offsets[count])) return -1;
    let low = 0;
    for (let high = count; high - low > 1;) {
      const middle = (low + high) >>> 1;
      if (offsets[middle] <= distance) low = middle;
      else high = middle;
    }
    return low;
  }

  field(index: number, field: number): number {
    return this.#word(this.#records[index] + field);
  }

  /** Decodes the table at `offset` for a function. The next call overwrites the result. */
  values(index: number, offset: number): Int32Array {
    return this.#values.only(offset, this.room(index));
  }

  /** A decoder of the tables from address to value, with a list of its own. */
  openValues(): PcValues {
    const { pcValues, functions, quantum } = this.header;
    return new PcValues(this.#cursor.data.subarray(pcValues, functions), quantum);
  }

  /** The distance from a function to the next, which includes any padding. */
  room(index: number): number {
    return this.offsets[index + 1] - this.offsets[index];
  }

  /** Where the table is that gives, for each address, the innermost inlined call. 0 if there is none. */
  inlineIndexTable(index: number): number {
    return this.field(index, FIELD.tableCount) > INLINE_INDEX_TABLE
      ? this.field(index, this.#fixedBytes + 4 * INLINE_INDEX_TABLE)
      : 0;
  }

  /** Where a function's inlined calls are listed: an address before Go 1.18, then an offset in function data. */
  inlineTree(index: number): number | undefined {
    const { layout, wordBytes } = this.header;
    const lists = this.#records[index] + this.#fixedBytes;
    if (this.#cursor.data[lists - 1] <= INLINE_TREE_DATA) return undefined;
    const data = lists + 4 * this.field(index, FIELD.tableCount);
    const width = layout >= 18 ? 4 : wordBytes;
    const value = this.#cursor.seek((Math.ceil(data / width) + INLINE_TREE_DATA) * width).amount(width);
    return value === (layout >= 18 ? NO_DATA : 0) ? undefined : value;
  }

  /** The length of the list of all units' files. A function's file numbers start at its `FIELD.unit` there. */
  get fileCount(): number {
    return (this.header.paths - this.header.unitFiles) >>> 2;
  }

  /** Where the path of an entry of that list is in `paths`. It is past their end if the file is unused. */
  pathOffset(entry: number): number {
    return this.#word(this.header.unitFiles + 4 * entry);
  }

  /** Undefined outside Go's functions, and in the padding after one. */
  frameAt(address: bigint): GoFrame | undefined {
    const distance = Number(address - this.start);
    const index = this.functionAt(distance);
    if (index < 0) return undefined;
    const sizes = this.values(index, this.field(index, FIELD.stack));
    const size = valueAt(sizes, 0, sizes.length, distance - this.offsets[index]);
    const flags = this.#cursor.data[this.#records[index] + this.#fixedBytes - 3];
    return size < 0 ? undefined : {
      name: stringAt(this.names, this.field(index, FIELD.name)),
      size,
      isOutermost: Boolean(flags & FLAG.isOutermost),
      switchesStacks: Boolean(flags & FLAG.writesStackPointer),
    };
  }

  addSymbols(list: SymbolList): void {
    const names = new NameReader(this.names, this.#cursor.place);
    const nameOffset = (index: number) => this.field(index, FIELD.name);
    const read = (index: number) => ({ text: names.at(nameOffset(index)) });
    list.beginTable(this.count, read, { strings: this.names, nameOffset });
    const [high, low] = [Number(this.start >> 32n), Number(this.start & 0xffffffffn)];
    for (let index = 0; index < this.count; index++) {
      const room = this.room(index);
      if (room === 0 || !this.names[nameOffset(index)]) continue;
      // No size is stored, but the table of frame sizes ends where the function does. C functions lack it.
      this.#values.pairs.length = 0;
      const length = this.#values.append(this.field(index, FIELD.stack), room);
      const size = length > 0 ? this.#values.pairs.data[length - 1] : -room;
      const start = low + this.offsets[index];
      list.add(high + Math.floor(start / 2 ** 32), start, size, TYPE.function, BINDING.global, index);
    }
  }

  /** 0 past the end of the table. */
  #word(at: number): number {
    const { view, littleEndian, data } = this.#cursor;
    return at + 4 <= data.length ? view.getUint32(at, littleEndian) : 0;
  }
}
