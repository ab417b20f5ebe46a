import { isDamage } from "../error.ts";
import { checkInterrupt } from "../interrupt.ts";
import { type ByteSource, checkRange, readCopy } from "../source.ts";
import { zlib } from "./decompress.ts";

const CHUNK_BYTES = 1 << 20;
const INPUT_BYTES = 1 << 18;
/** Readers step back a little, as from a unit's end to its start, so a skim keeps this many of its latest chunks. */
const RECENT_CHUNKS = 16;

/** The decoder inside a node:zlib stream. Its public methods are asynchronous, or take all of the input at once. */
interface NativeStream {
  readonly _handle: {
    onerror: () => void;
    writeSync(
      flush: 0,
      input: Uint8Array,
      from: number,
      length: number,
      output: Uint8Array,
      to: number,
      room: number,
    ): void;
  };
  /** What the last write left of the output's room and of the input. */
  readonly _writeState: Uint32Array;
}

/** One pass over compressed data, which keeps its latest chunks. */
class Pass {
  readonly #stream: NativeStream;
  readonly #chunks = new Map<number, Uint8Array>();
  readonly #input = new Uint8Array(INPUT_BYTES);
  #unread: Uint8Array = new Uint8Array();
  #inputOffset = 0;
  #nextChunk = 0;
  #hasFailed = false;

  constructor(readonly content: Compressed, readonly keptChunks: number) {
    const stream = content.format === "zlib" ? zlib().createInflate() : zlib().createZstdDecompress();
    this.#stream = stream as unknown as NativeStream;
    this.#stream._handle.onerror = () => this.#hasFailed = true;
  }

  /** Whether the chunk is still kept, or lies ahead. */
  reaches(chunk: number): boolean {
    return chunk >= this.#nextChunk - this.keptChunks;
  }

  /** How many chunks must be inflated to get to this one. */
  distanceTo(chunk: number): number {
    return Math.max(0, chunk + 1 - this.#nextChunk);
  }

  /** Undefined if the data is bad or ends early. */
  chunk(chunk: number): Uint8Array | undefined {
    while (this.#nextChunk <= chunk && !this.#hasFailed) {
      checkInterrupt();
      const oldest = this.#nextChunk - this.keptChunks;
      const output = this.#chunks.get(oldest) ?? new Uint8Array(CHUNK_BYTES);
      this.#chunks.delete(oldest);
      this.#fill(output, Math.min(CHUNK_BYTES, this.content.size - this.#nextChunk * CHUNK_BYTES));
      this.#chunks.set(this.#nextChunk++, output);
    }
    return this.#hasFailed ? undefined : this.#chunks.get(chunk);
  }

  #fill(output: Uint8Array, length: number): void {
    const { source } = this.content;
    for (let room = length; room > 0 && !this.#hasFailed;) {
      if (this.#unread.length === 0) {
        this.#unread = this.#input.subarray(0, source.size - this.#inputOffset);
        source.readInto(this.#unread, this.#inputOffset);
        this.#inputOffset += this.#unread.length;
      }
      const input = this.#unread;
      this.#stream._handle.writeSync(0, input, 0, input.length, output, length - room, room);
      const [roomLeft, inputLeft] = this.#stream._writeState;
      this.#hasFailed ||= roomLeft === room && inputLeft === input.length;
      this.#unread = input.subarray(input.length - inputLeft);
      room = roomLeft;
    }
  }
}

/** Compressed data, and the size that it grows to. */
export interface Compressed {
  readonly format: "zlib" | "zstd";
  readonly source: ByteSource;
  readonly size: number;
}

/**
 * Decompresses only as far as reads reach. With `isSequential`, two passes drop what they have passed, and only
 * a reader that goes back for a second time starts one that keeps everything. If a pass fails, `whole`
 * decompresses all of the data, or says what is wrong with it.
 */
export function inflatingSource(
  content: Compressed,
  isSequential: boolean,
  whole: () => Uint8Array,
): ByteSource {
  const passes = [...isSequential ? [RECENT_CHUNKS, RECENT_CHUNKS] : [], Infinity].map((kept) =>
    new Pass(content, kept)
  );
  let everything: Uint8Array | undefined;
  let failure: unknown;
  const chunkAt = (chunk: number) => {
    if (failure) throw failure;
    const pass = passes.filter((each) => each.reaches(chunk)).reduce((a, b) =>
      b.distanceTo(chunk) < a.distanceTo(chunk) ? b : a
    );
    try {
      return (everything ? undefined : pass.chunk(chunk)) ??
        (everything ??= whole()).subarray(chunk * CHUNK_BYTES);
    } catch (error) {
      if (isDamage(error)) failure = error;
      throw error;
    }
  };
  const source: ByteSource = {
    name: content.source.name,
    size: content.size,
    read: (offset, length, what) => readCopy(source, offset, length, what),
    readInto(target, offset) {
      checkRange(source, offset, target.length);
      for (let done = 0; done < target.length;) {
        const inside = (offset + done) % CHUNK_BYTES;
        const length = Math.min(CHUNK_BYTES - inside, target.length - done);
        target.set(chunkAt((offset + done - inside) / CHUNK_BYTES).subarray(inside, inside + length), done);
        done += length;
      }
    },
  };
  return source;
}
