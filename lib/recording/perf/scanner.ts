import { Cursor } from "../../bytes/cursor.ts";
import { addWarning, isDamage, ObjscopeError, tolerate } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { BlockReader } from "../stream/block_reader.ts";
import { readRange, type RecordingInput } from "../stream/input.ts";
import type { Block, Scanner, TimeOrder } from "../stream/time_order.ts";
import { FEATURE, type PerfMetadata, USER_RECORD } from "./metadata.ts";
import { ZstdStream } from "./zstd_stream.ts";

/** One file of a recording. */
export interface PerfPart {
  readonly input: RecordingInput;
  readonly start: number;
  readonly end: number;
  /**
   * The offset up to which an earlier pass has read perf's own records. Later passes skip them, so that their
   * metadata is not added twice.
   */
  learnedUpTo: number;
}

/** Splits one file into records, decompresses the compressed ones, and reads the metadata in perf's own. */
export class PerfScanner implements Scanner {
  readonly #reader: BlockReader;
  readonly #littleEndian: boolean;
  #zstd?: ZstdStream;
  #inflated?: Block;
  #inflatedAt = 0;

  constructor(readonly order: TimeOrder, readonly metadata: PerfMetadata, readonly part: PerfPart) {
    this.#reader = new BlockReader(order, part.input, part.start, part.end);
    this.#littleEndian = metadata.byteOrder === "little";
  }

  get offset(): number {
    return this.#reader.offset;
  }

  scan(): boolean {
    try {
      return this.#zstd?.hasOutput ? this.#scanCompressed(this.#zstd) : this.#scanPlain();
    } catch (error) {
      if (!isDamage(error) || error.code === "limit") throw error;
      addWarning(this.metadata.facts.warnings, `${error.message}; the rest is not read`);
      return false;
    }
  }

  #scanPlain(): boolean {
    const reader = this.#reader;
    const littleEndian = this.#littleEndian;
    if (!reader.fill(8) || !reader.fill(reader.block.view.getUint16(reader.at + 6, littleEndian))) {
      if (reader.endedCleanly() && this.#inflatedAt === (this.#inflated?.length ?? 0)) return false;
      throw this.#damage("cut off in the record");
    }
    const { block } = reader;
    const at = reader.at = this.#addKernelRecords(block, reader.at);
    if (at + 8 > block.length) return true;
    const size = block.view.getUint16(at + 6, littleEndian);
    if (size < 8) throw this.#damage("a record is shorter than its header");
    if (at + size > block.length) return true;
    reader.at += size;
    const place = { path: this.part.input.name, offset: block.offset + at };
    const record = new Cursor(block.bytes.subarray(at, at + size), this.metadata.byteOrder, place);
    this.#takeUserRecord(block.view.getUint32(at, littleEndian), record);
    return true;
  }

  /** Returns the place of the first record that is perf's own, damaged, or not whole in the block. */
  #addKernelRecords(block: Block, at: number): number {
    const { view, length } = block;
    while (at + 8 <= length && view.getUint32(at, this.#littleEndian) < USER_RECORD.attribute) {
      const size = view.getUint16(at + 6, this.#littleEndian);
      if (size < 8 || at + size > length) break;
      this.order.add(block, at, size);
      at += size;
    }
    return at;
  }

  #takeUserRecord(type: number, record: Cursor): void {
    const { warnings } = this.metadata.facts;
    const path = this.part.input.name;
    switch (type) {
      case USER_RECORD.finishedRound:
        return this.order.finishRound();
      case USER_RECORD.compressed:
      case USER_RECORD.compressed2: {
        record.skip(8);
        const length = type === USER_RECORD.compressed ? record.remaining : record.amount(8);
        return (this.#zstd ??= new ZstdStream({ path })).feed(record.bytes(length, "compressed record"));
      }
      // These two are followed by bytes that their headers do not count.
      case USER_RECORD.tracingData: {
        const size = record.seek(8).u32();
        if (this.offset > this.part.learnedUpTo) {
          this.part.learnedUpTo = this.offset;
          tolerate(warnings, () => this.#readTracingData(size));
        }
        this.#reader.at += size;
        return;
      }
      case USER_RECORD.auxTrace:
        addWarning(warnings, `${path}: its hardware trace (such as Intel PT) is not decoded into samples`);
        this.#reader.at += record.seek(8).amount(8);
        return;
    }
    if (this.offset <= this.part.learnedUpTo) return;
    this.part.learnedUpTo = this.offset;
    tolerate(warnings, () => this.metadata.readRecord(type, record));
  }

  #readTracingData(size: number): void {
    const place = { path: this.part.input.name, offset: this.offset };
    checkLimit("textFileBytes", size, "size of tracing data", place);
    const bytes = readRange(this.part.input, this.offset, size);
    this.metadata.readFeature(FEATURE.tracingData, new Cursor(bytes, this.metadata.byteOrder, place));
  }

  #scanCompressed(zstd: ZstdStream): boolean {
    let block = this.#inflated ??= this.order.takeBlock();
    if (block.length === block.bytes.length) {
      const full = block;
      block = this.#inflated = this.order.takeBlock();
      block.bytes.set(full.bytes.subarray(this.#inflatedAt));
      block.length = full.length - this.#inflatedAt;
      this.#inflatedAt = 0;
      this.order.release(full);
    }
    block.length += zstd.read(block.bytes.subarray(block.length));
    for (;;) {
      const at = this.#inflatedAt = this.#addKernelRecords(block, this.#inflatedAt);
      if (at + 8 > block.length) return true;
      const size = block.view.getUint16(at + 6, this.#littleEndian);
      if (size < 8) throw this.#damage("a compressed record is shorter than its header");
      if (at + size > block.length) return true;
      this.#inflatedAt += size;
      if (block.view.getUint32(at, this.#littleEndian) === USER_RECORD.finishedRound) {
        this.order.finishRound();
      }
    }
  }

  #damage(cause: string): ObjscopeError {
    return new ObjscopeError("malformed", cause, { path: this.part.input.name, offset: this.offset });
  }
}
