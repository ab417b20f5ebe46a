import { type ByteOrder, Cursor } from "../bytes/cursor.ts";
import { checkLimit } from "../bytes/limits.ts";
import type { ByteSource } from "../bytes/source.ts";
import { countAtMost } from "../bytes/tables/search.ts";
import { bytesToHex, NameReader } from "../bytes/text.ts";
import { BINDING, type SymbolList, TYPE } from "../symbol/symbol_list.ts";

const VERSION = 1;
const UUID_BYTES = 20;

/** The byte order that the magic number shows, if the bytes start with it. */
export function gsymByteOrder(start: Uint8Array): ByteOrder | undefined {
  const magic = String.fromCharCode(...start.subarray(0, 4));
  return magic === "GSYM" ? "big" : magic === "MYSG" ? "little" : undefined;
}

/** A GSYM file's functions, numbered in address order, and its source files. */
export class GsymFile {
  readonly path: string;
  /** The build id of the binary that it was made from, or null. */
  readonly buildId: string | null;
  readonly count: number;
  readonly strings: Uint8Array;
  readonly #cursor: Cursor;
  readonly #base: bigint;
  readonly #addressBytes: number;
  /** Where each table starts in the file. */
  readonly #addresses: number;
  readonly #infoOffsets: number;
  readonly #files: number;
  readonly #fileCount: number;

  constructor(source: ByteSource) {
    const data = source.read(0, source.size);
    const cursor = this.#cursor = new Cursor(data, gsymByteOrder(data) ?? "little", { path: source.name });
    if (!gsymByteOrder(data)) cursor.fail("not a GSYM file");
    const version = cursor.seek(4).u16();
    if (version !== VERSION) cursor.fail(`unknown GSYM version ${version}`, "unsupported");
    this.path = source.name;
    this.#addressBytes = cursor.u8();
    const uuidBytes = cursor.u8();
    if (![1, 2, 4, 8].includes(this.#addressBytes) || uuidBytes > UUID_BYTES) {
      cursor.fail("damaged GSYM header");
    }
    this.#base = cursor.u64();
    this.count = cursor.u32();
    checkLimit("symbols", this.count, "the number of functions", cursor.place);
    const [stringsAt, stringBytes] = [cursor.u32(), cursor.u32()];
    this.buildId = bytesToHex(cursor.bytes(UUID_BYTES).subarray(0, uuidBytes)) || null;
    this.#addresses = cursor.skip(this.count * this.#addressBytes, "address table");
    cursor.align(4);
    this.#infoOffsets = cursor.skip(this.count * 4, "table of functions");
    this.#fileCount = cursor.u32();
    this.#files = cursor.skip(this.#fileCount * 8, "table of files");
    this.strings = cursor.seek(stringsAt).bytes(stringBytes, "string table");
  }

  get size(): number {
    return this.#cursor.data.length;
  }

  address(index: number): bigint {
    const bytes = this.#addressBytes;
    const cursor = this.#cursor.seek(this.#addresses + index * bytes);
    const offset = bytes === 1
      ? BigInt(cursor.u8())
      : bytes === 2
      ? BigInt(cursor.u16())
      : cursor.address(bytes);
    return BigInt.asUintN(64, this.#base + offset);
  }

  /** The function that starts last at or before an address, or -1. */
  functionAt(address: bigint): number {
    return countAtMost(this.count, (index) => this.address(index), address) - 1;
  }

  /** A cursor at a function's record, which starts with its size and its name. It is valid until the next call. */
  record(index: number): Cursor {
    return this.#cursor.seek(this.#cursor.seek(this.#infoOffsets + 4 * index).u32());
  }

  /** The string offsets of a source file's folder and base name. File 0 has neither. */
  sourceFile(file: number): [folder: number, name: number] {
    if (file >= this.#fileCount) return [0, 0];
    const cursor = this.#cursor.seek(this.#files + 8 * file);
    return [cursor.u32(), cursor.u32()];
  }

  addSymbols(list: SymbolList): void {
    const names = new NameReader(this.strings, this.#cursor.place);
    list.beginTable(this.count, (offset) => ({ text: names.at(offset) }));
    for (let index = 0; index < this.count; index++) {
      const record = this.record(index);
      const [size, name] = [record.u32(), record.u32()];
      if (this.strings[name]) list.addAt(this.address(index), size, TYPE.function, BINDING.global, name);
    }
  }
}
