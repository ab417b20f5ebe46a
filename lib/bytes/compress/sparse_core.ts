import { type ErrorPlace, ObjscopeError } from "../error.ts";
import { checkInterrupt } from "../interrupt.ts";
import { checkLimit, LIMITS } from "../limits.ts";
import { type ByteSource, checkRange } from "../source.ts";
import { bytesToHex } from "../text.ts";
import { decompressionBomb, decompressionCap, zlib, zstdFrames } from "./decompress.ts";
import { StreamDecoder } from "./stream_decoder.ts";
import { xzBlocks } from "./xz.ts";

const PAGE_BYTES = 1 << 16;

/** The ELF magic, then ET_CORE in either byte order. */
export function isCoreHeader(start: Uint8Array): boolean {
  return /^7f454c46(..01.{20}0400|..02.{20}0004)/.test(bytesToHex(start.subarray(0, 18)));
}

/** A core's bytes without its pages of zeros, which therefore do not count against the decompression ratio. */
class SparseCore implements ByteSource {
  size = 0;
  readonly #pages = new Map<number, Uint8Array>();
  readonly #zeros = new Uint8Array(PAGE_BYTES);
  readonly #compare = process.getBuiltinModule("node:buffer").Buffer.compare;

  constructor(readonly name: string, readonly compressedBytes: number) {}

  append(bytes: Uint8Array): void {
    checkInterrupt();
    const place = { path: this.name };
    if (this.size === 0 && bytes.length > 0 && !isCoreHeader(bytes)) {
      throw decompressionBomb(this.compressedBytes, place);
    }
    checkLimit("sparseCoreBytes", this.size + bytes.length, "the size of the core", place);
    for (let at = 0; at < bytes.length;) {
      const [index, start] = [Math.floor(this.size / PAGE_BYTES), this.size % PAGE_BYTES];
      const part = bytes.subarray(at, at + PAGE_BYTES - start);
      if (this.#compare(part, this.#zeros.subarray(0, part.length)) !== 0) {
        if (!this.#pages.has(index)) this.#pages.set(index, new Uint8Array(PAGE_BYTES));
        this.#checkHeld(this.#pages.size * PAGE_BYTES);
        this.#pages.get(index)!.set(part, start);
      }
      at += part.length;
      this.size += part.length;
    }
  }

  read(offset: number, length: number, what?: string): Uint8Array {
    checkRange(this, offset, length, what);
    this.#checkHeld(length);
    const bytes = new Uint8Array(length);
    this.readInto(bytes, offset);
    return bytes;
  }

  readInto(target: Uint8Array, offset: number): void {
    checkRange(this, offset, target.length);
    for (let done = 0; done < target.length;) {
      const page = this.#pages.get(Math.floor((offset + done) / PAGE_BYTES)) ?? this.#zeros;
      const start = (offset + done) % PAGE_BYTES;
      const part = page.subarray(start, start + target.length - done);
      target.set(part, done);
      done += part.length;
    }
  }

  #checkHeld(bytes: number): void {
    if (bytes <= decompressionCap(this.compressedBytes)) return;
    const { message } = decompressionBomb(this.compressedBytes, { path: this.name });
    throw new ObjscopeError("limit", `${message.slice(this.name.length + 2)}: unpack the core first`, {
      path: this.name,
    });
  }
}

/**
 * Unpacks a core that grows past the decompression ratio. Real ones do: each thread adds 8 MiB of stack that is
 * nearly all zeros. Any other content is refused.
 */
export function sparseCore(format: "gzip" | "xz" | "zstd", input: Uint8Array, name: string): ByteSource {
  const core = new SparseCore(name, input.length);
  const place: ErrorPlace = { path: name };
  if (format === "xz") {
    for (const _ of xzBlocks(input, place, LIMITS.sparseCoreBytes, (bytes) => core.append(bytes)));
    return core;
  }
  const buffer = new Uint8Array(16 * PAGE_BYTES);
  for (const piece of format === "zstd" ? zstdFrames(input, place) : [input]) {
    const engine = format === "zstd" ? zlib().createZstdDecompress() : zlib().createGunzip();
    const decoder = new StreamDecoder(format, engine, place);
    for (decoder.feed(piece); decoder.hasOutput;) core.append(buffer.subarray(0, decoder.read(buffer)));
  }
  return core;
}
