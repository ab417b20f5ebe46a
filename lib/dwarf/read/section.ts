import { type ErrorCode, ObjscopeError } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { type ByteSource, sliceSource } from "../../bytes/source.ts";
import { HashTable } from "../../bytes/tables/hash_table.ts";

const PAGE_BYTES = 1 << 16;
const READ_AHEAD_BYTES = 1 << 19;
const NO_BYTES = new Uint8Array();

/** A reused buffer over a part of a source, which reads ahead when reads follow one another. */
class Window {
  #bytes: Uint8Array = NO_BYTES;
  #start = 0;
  #end = 0;

  constructor(readonly readAhead: number) {}

  has(offset: number, length: number): boolean {
    return offset >= this.#start && offset + length <= this.#end;
  }

  read(source: ByteSource, offset: number, length: number): Uint8Array {
    if (!this.has(offset, length)) {
      const isSequential = offset >= this.#start && offset < this.#end + this.readAhead / 4;
      const size = Math.min(length + (isSequential ? this.readAhead : 8192), source.size - offset);
      if (size > this.#bytes.length) this.#bytes = new Uint8Array(size + this.readAhead);
      this.#end = 0;
      source.readInto(this.#bytes.subarray(0, size), offset);
      this.#start = offset;
      this.#end = offset + size;
    }
    return this.#bytes.subarray(offset - this.#start, offset - this.#start + length);
  }
}

/** One debug section, read from its file only where it is needed. */
export class DebugSection {
  readonly size: number;
  /** The whole section, valid only where `load` has been called. Untouched pages take no memory. */
  bytes: Uint8Array = NO_BYTES;
  /** Bytes that `load` has brought into memory. */
  loadedBytes = 0;
  /** The ids of the strings already read from here, by offset. */
  readonly stringIds: HashTable = new HashTable();
  readonly #source?: ByteSource;
  #isLoaded: Uint8Array = NO_BYTES;
  readonly #window = new Window(READ_AHEAD_BYTES);
  readonly #sideWindow = new Window(PAGE_BYTES);

  constructor(readonly path: string, readonly name: string, content: ByteSource | Uint8Array = NO_BYTES) {
    if (content instanceof Uint8Array) this.bytes = content;
    else this.#source = content;
    this.size = content instanceof Uint8Array ? content.length : content.size;
  }

  fail(offset: number, cause: string, code: ErrorCode = "malformed"): never {
    throw new ObjscopeError(code, cause, { path: this.path, section: this.name, offset });
  }

  need(offset: number, length: number, what: string): void {
    if (offset >= 0 && length >= 0 && offset + length <= this.size) return;
    this.fail(offset, this.size === 0 ? `the section is missing, but has a ${what}` : `truncated ${what}`);
  }

  /** Makes `bytes` valid for the range, cut to the section's size. Returns where the valid bytes end. */
  load(offset: number, length: number): number {
    if (!this.#source) return this.size;
    if (this.bytes.length < this.size) this.#allocate();
    const end = Math.min(offset + length, this.size);
    let page = Math.floor(offset / PAGE_BYTES);
    for (; page * PAGE_BYTES < end; page++) if (!this.#isLoaded[page]) this.#readPages(page, end);
    return Math.min(page * PAGE_BYTES, this.size);
  }

  /** The bytes of a range, which stay in memory. Check the range with `need` first. */
  keep(offset: number, length: number): Uint8Array {
    this.load(offset, length);
    return this.bytes.subarray(offset, offset + length);
  }

  /**
   * Like `keep`, but valid only until the next call, so that a pass over a large section needs one small
   * buffer.
   */
  borrow(offset: number, length: number): Uint8Array {
    if (!this.#source || this.size <= READ_AHEAD_BYTES) return this.keep(offset, length);
    return this.#window.read(this.#source, offset, length);
  }

  /** Like `borrow`, for a few bytes. It does not invalidate the bytes that `borrow` last returned. */
  peek(offset: number, length: number): Uint8Array {
    if (!this.#source || this.size <= READ_AHEAD_BYTES) return this.keep(offset, length);
    return (this.#window.has(offset, length) ? this.#window : this.#sideWindow).read(
      this.#source,
      offset,
      length,
    );
  }

  /** A range as a section of its own. */
  part(offset: number, size: number): DebugSection {
    this.need(offset, size, "contribution");
    const content = this.#source ? sliceSource(this.#source, offset, size) : this.keep(offset, size);
    return new DebugSection(this.path, this.name, content);
  }

  /** Frees the pages that `load` has read. */
  unload(): void {
    if (this.#source) this.bytes = NO_BYTES;
    this.loadedBytes = 0;
  }

  #allocate(): void {
    checkLimit("bufferBytes", this.size, "the section's size", { path: this.path, section: this.name });
    this.bytes = new Uint8Array(this.size);
    this.#isLoaded = new Uint8Array(Math.ceil(this.size / PAGE_BYTES));
  }

  #readPages(first: number, end: number): void {
    // If the previous page is loaded, the access is probably sequential, so read ahead.
    const wanted = Math.min(this.size, first > 0 && this.#isLoaded[first - 1] ? end + 2 * PAGE_BYTES : end);
    let after = first;
    while (after * PAGE_BYTES < wanted && !this.#isLoaded[after]) after++;
    const target = this.bytes.subarray(first * PAGE_BYTES, after * PAGE_BYTES);
    this.#source!.readInto(target, first * PAGE_BYTES);
    this.#isLoaded.fill(1, first, after);
    this.loadedBytes += target.length;
  }
}
