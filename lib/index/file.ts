import { type ErrorCode, ObjscopeError } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { type ByteSource, checkRange, viewOf } from "../bytes/source.ts";
import { decodeText } from "../bytes/text.ts";
import {
  aligned,
  checksum,
  HEADER_BYTES,
  MAGIC,
  type Origin,
  PAGE_BYTES,
  type PartName,
  PARTS,
  VERSION,
} from "./format.ts";

const WINDOW_BYTES = 16 * PAGE_BYTES;

export function startsLikeIndex(source: ByteSource): boolean {
  return source.size >= MAGIC.length && decodeText(source.read(0, MAGIC.length)) === MAGIC;
}

/** The bytes of an index. Each page is read when it is first wanted, and is used only if its checksum holds. */
export class IndexFile {
  readonly origin: Origin;
  /** The whole body, valid only where `load` has been called. Untouched pages take no memory. */
  readonly bytes: Uint8Array;
  readonly #source: ByteSource;
  readonly #checksums: Int32Array;
  readonly #isLoaded: Uint8Array;
  readonly #parts = new Map<PartName, Part>();

  constructor(source: ByteSource) {
    this.#source = source;
    if (!startsLikeIndex(source)) this.fail("not an objscope index");
    const header = viewOf(source.read(0, HEADER_BYTES, "the header"));
    const version = header.getUint32(8, true);
    if (version !== VERSION) this.fail(`index version ${version} is unknown to this release`, "unsupported");
    const bodyBytes = Number(header.getBigUint64(16, true));
    const pages = Math.ceil(bodyBytes / PAGE_BYTES);
    if (bodyBytes % 8 !== 0 || bodyBytes + 4 * pages !== source.size) {
      this.fail(`cut or damaged: it has ${source.size} bytes, but its header says ${bodyBytes + 4 * pages}`);
    }
    checkLimit("indexBytes", bodyBytes, "the size of an index", { path: source.name });
    this.bytes = new Uint8Array(bodyBytes);
    this.#isLoaded = new Uint8Array(pages);
    this.#checksums = new Int32Array(pages);
    source.readInto(new Uint8Array(this.#checksums.buffer), bodyBytes);
    this.origin = this.#readManifest(header.getUint32(12, true));
  }

  get path(): string {
    return this.#source.name;
  }

  part(name: PartName): Part {
    return this.#parts.get(name)!;
  }

  fail(cause: string, code: ErrorCode = "malformed"): never {
    throw new ObjscopeError(code, cause, { path: this.path });
  }

  /** Makes `bytes` valid from `start` up to `end`. */
  load(start: number, end: number): void {
    const isLoaded = this.#isLoaded;
    for (let page = start / PAGE_BYTES | 0; page * PAGE_BYTES < end; page++) {
      if (isLoaded[page] === 1) continue;
      let after = page + 1;
      while (after * PAGE_BYTES < end && isLoaded[after] === 0) after++;
      this.readPages(this.bytes.subarray(page * PAGE_BYTES, after * PAGE_BYTES), page);
      isLoaded.fill(1, page, after);
    }
  }

  /** Fills `target` with checked pages from `first` on, as far as the body goes. */
  readPages(target: Uint8Array, first: number): void {
    const length = Math.min(target.length, this.bytes.length - first * PAGE_BYTES);
    this.#source.readInto(target.subarray(0, length), first * PAGE_BYTES);
    const words = new Int32Array(target.buffer, target.byteOffset, length / 4);
    for (let page = first, at = 0; at < words.length; page++, at += PAGE_BYTES / 4) {
      if (checksum(words, at, Math.min(words.length, at + PAGE_BYTES / 4), page) !== this.#checksums[page]) {
        this.fail(`damaged: the page at offset 0x${(page * PAGE_BYTES).toString(16)} fails its checksum`);
      }
    }
  }

  /** Checks every page. */
  verify(): void {
    const window = new Uint8Array(WINDOW_BYTES);
    for (let at = 0; at < this.bytes.length; at += WINDOW_BYTES) this.readPages(window, at / PAGE_BYTES);
  }

  #readManifest(length: number): Origin {
    const end = HEADER_BYTES + length;
    if (end > this.bytes.length) this.fail("damaged: its manifest is longer than the file");
    this.load(0, end);
    const manifest = parseManifest(decodeText(this.bytes.subarray(HEADER_BYTES, end)));
    if (!manifest) this.fail("damaged: its manifest cannot be read");
    let start = aligned(end);
    PARTS.forEach((name, position) => {
      const size = manifest.sizes[position];
      if (!(Number.isInteger(size) && size >= 0 && start + size <= this.bytes.length)) {
        this.fail(`damaged: its table ${name} lies outside the file`);
      }
      this.#parts.set(name, new Part(this, start, size));
      start = aligned(start + size);
    });
    return manifest;
  }
}

function parseManifest(text: string): (Origin & { sizes: number[] }) | undefined {
  const areTexts = (list: unknown) => Array.isArray(list) && list.every((each) => typeof each === "string");
  try {
    const manifest = JSON.parse(text);
    const { id, path, layout, symbols, dwarf, missing, warnings, sizes } = manifest;
    const isWhole = areTexts([id, path, layout, symbols, dwarf]) && areTexts(warnings) &&
      missing.every(areTexts);
    return isWhole && Array.isArray(sizes) ? manifest : undefined;
  } catch {
    return undefined;
  }
}

/** One table of an index. `bytes` and `words` are valid only where `load` has been called. */
export class Part implements ByteSource {
  readonly bytes: Uint8Array;
  readonly words: Int32Array;

  constructor(readonly file: IndexFile, readonly start: number, readonly size: number) {
    this.bytes = file.bytes.subarray(start, start + size);
    this.words = new Int32Array(file.bytes.buffer, start, size >>> 2);
  }

  get name(): string {
    return this.file.path;
  }

  /** Throws unless the range lies in this table. */
  need(offset: number, length: number): void {
    if (!(offset >= 0 && length >= 0 && offset + length <= this.size)) {
      this.file.fail("damaged: a reference leads outside its table");
    }
  }

  load(offset = 0, length = this.size): this {
    this.need(offset, length);
    this.file.load(this.start + offset, this.start + offset + length);
    return this;
  }

  read(offset: number, length: number, what?: string): Uint8Array {
    checkRange(this, offset, length, what);
    return this.load(offset, length).bytes.subarray(offset, offset + length);
  }

  readInto(target: Uint8Array, offset: number): void {
    target.set(this.read(offset, target.length));
  }
}

/** Reads a table from front to back through one small buffer, so that a large batch keeps none of it. */
export class Window {
  bytes: Uint8Array = new Uint8Array(WINDOW_BYTES);
  /** The range of the file that `bytes` holds. */
  #start = 0;
  #end = 0;

  constructor(readonly part: Part) {}

  /** Brings a range of the table into `bytes`, and returns where it is there. */
  show(offset: number, length: number): number {
    this.part.need(offset, length);
    const start = this.part.start + offset;
    if (start < this.#start || start + length > this.#end) this.#move(start, length);
    return start - this.#start;
  }

  #move(start: number, length: number): void {
    const needed = (Math.ceil(length / PAGE_BYTES) + 1) * PAGE_BYTES;
    if (needed > this.bytes.length) this.bytes = new Uint8Array(needed);
    const page = Math.floor(start / PAGE_BYTES);
    this.#end = 0;
    this.part.file.readPages(this.bytes, page);
    this.#start = page * PAGE_BYTES;
    this.#end = this.#start + this.bytes.length;
  }
}

/** An index in use. Once a read of it fails, that is reported, and it is not read again. */
export class OpenIndex {
  #isUsable = true;
  #isVerified = false;

  constructor(readonly file: IndexFile, readonly onFailure: (error: ObjscopeError) => void) {}

  get isUsable(): boolean {
    return this.#isUsable;
  }

  /** Checks every page now, rather than when a lookup comes to it. */
  verify(): void {
    if (!this.#isVerified) this.attempt(() => this.file.verify());
    this.#isVerified = true;
  }

  /** The result of `read`, or undefined if the caller must ask the original files. */
  attempt<T>(read: () => T): T | undefined {
    if (!this.#isUsable) return undefined;
    try {
      return read();
    } catch (error) {
      if (!(error instanceof ObjscopeError)) throw error;
      this.#isUsable = false;
      this.onFailure(error);
      return undefined;
    }
  }
}
