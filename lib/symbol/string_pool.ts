import { type ErrorPlace, tolerate } from "../bytes/error.ts";
import { HashTable } from "../bytes/tables/hash_table.ts";
import { decodeText, NameReader } from "../bytes/text.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { IntList } from "../bytes/tables/int_list.ts";
import type { StringTable } from "./lookup.ts";

/** The id of the empty string, which stands for a name that is not known. */
export const NO_STRING = 0;
const SLASH = 0x2f;
const JOINS = 1 << 12;

/** A `StringTable` that a reader fills as it goes. Strings stay bytes until `text` asks, since decoding is slow. */
export class StringPool implements StringTable {
  readonly #text = new ByteWriter(1 << 10);
  readonly #bounds = new IntList(1024);
  readonly #decoded = new Map<number, string>();
  /** The hash is seeded at random, so that a crafted file cannot make every name collide. */
  readonly #seed = (Math.random() * 2 ** 30) | 0;
  /** Recent calls of `joinPath`, with their results: every unit names the same headers. */
  readonly #joins = new Int32Array(3 * JOINS);
  /** The ids of interned strings, by hash. */
  readonly #ids = new HashTable();

  constructor() {
    this.#bounds.pushPair(0, 0);
  }

  /** Holds string `id` from `start(id)` to `end(id)`. It is replaced as the pool grows. */
  get bytes(): Uint8Array {
    return this.#text.buffer;
  }

  get byteCount(): number {
    return this.#text.length;
  }

  start(id: number): number {
    return this.#bounds.data[id];
  }

  end(id: number): number {
    return this.#bounds.data[id + 1];
  }

  text(id: number): string {
    let text = this.#decoded.get(id);
    if (text === undefined) {
      this.#decoded.set(id, text = decodeText(this.bytes.subarray(this.start(id), this.end(id))));
    }
    return text;
  }

  /** Equal strings that come this way get one id. */
  add(bytes: Uint8Array, start: number, end: number): number {
    const first = this.#text.length;
    this.#append(bytes, start, end);
    return this.#intern(first);
  }

  /** Gives the string at each offset of a string table an id, on first use. An offset outside it gives none. */
  idsOf(table: Uint8Array, place: ErrorPlace, warnings: string[]): (offset: number) => number {
    const reader = new NameReader(table, place);
    const ids = new Map<number, number>();
    const add = (offset: number) =>
      table[offset]
        ? tolerate(warnings, () => this.add(table, offset, reader.end(offset))) ?? NO_STRING
        : NO_STRING;
    return (offset) => ids.get(offset) ?? ids.getOrInsertComputed(offset, add);
  }

  /** Adds the string that starts at `start`, which the caller knows to be new. Returns -1 if `end` cuts it. */
  addNew(bytes: Uint8Array, start: number, end: number): number {
    const text = this.#text;
    text.reserve(end - start);
    const { buffer } = text;
    let to = text.length;
    for (let at = start; at < end; at++) {
      if ((buffer[to++] = bytes[at]) !== 0) continue;
      if (at === start) return NO_STRING;
      this.#bounds.push(text.length = to - 1);
      return this.#bounds.length - 2;
    }
    return -1;
  }

  /** `name` within `directory`, unless it is absolute. Nothing is normalised: `..` may cross a link. */
  joinPath(directory: number, name: number): number {
    const joins = this.#joins;
    const slot = (Math.imul(directory, 0x2c1b3c6d) + name & JOINS - 1) * 3;
    if (joins[slot] !== directory || joins[slot + 1] !== name) {
      joins[slot + 2] = this.#join(directory, name);
      joins[slot] = directory;
      joins[slot + 1] = name;
    }
    return joins[slot + 2];
  }

  #join(directory: number, name: number): number {
    if (directory === NO_STRING || this.#isAbsolute(name)) return name;
    if (name === NO_STRING) return directory;
    const first = this.#text.length;
    this.#append(this.bytes, this.start(directory), this.end(directory));
    if (this.bytes[this.#text.length - 1] !== SLASH) this.#text.byte(SLASH);
    this.#append(this.bytes, this.start(name), this.end(name));
    return this.#intern(first);
  }

  /** Cross compilers on Windows write `C:\` and `C:/`. */
  #isAbsolute(id: number): boolean {
    const { bytes } = this;
    const start = this.start(id);
    const length = this.end(id) - start;
    if (length > 0 && bytes[start] === SLASH) return true;
    return length > 2 && bytes[start + 1] === 0x3a &&
      (bytes[start + 2] === SLASH || bytes[start + 2] === 0x5c);
  }

  #append(bytes: Uint8Array, start: number, end: number): void {
    const text = this.#text;
    text.reserve(end - start);
    const buffer = text.buffer;
    let at = text.length;
    for (let index = start; index < end; index++) buffer[at++] = bytes[index];
    text.length = at;
  }

  /**
   * Gives an id to the bytes appended from `first` on. If an equal string has an id, they are dropped and
   * that id is returned.
   */
  #intern(first: number): number {
    const { buffer, length } = this.#text;
    if (first === length) return NO_STRING;
    let hash = this.#seed;
    for (let at = first; at < length; at++) hash = Math.imul(hash ^ buffer[at], 0x01000193);
    const ids = this.#ids;
    let slot = ids.find(hash);
    for (; ids.valueAt(slot) !== 0; slot = ids.findNext(slot)) {
      if (!this.#equalsTail(ids.valueAt(slot), first)) continue;
      this.#text.length = first;
      return ids.valueAt(slot);
    }
    const id = this.#bounds.length - 1;
    this.#bounds.push(length);
    ids.insertAt(slot, hash, id);
    return id;
  }

  #equalsTail(id: number, first: number): boolean {
    const { buffer, length } = this.#text;
    let at = this.start(id);
    if (this.end(id) - at !== length - first) return false;
    while (first < length) if (buffer[at++] !== buffer[first++]) return false;
    return true;
  }
}
