import { type ErrorCode, type ErrorPlace, ObjscopeError } from "./error.ts";
import { viewOf } from "./source.ts";
import { decodeText } from "./text.ts";

export type ByteOrder = "little" | "big";

/** Checked sequential reads. Running off the end throws with file, section and offset. */
export class Cursor {
  readonly view: DataView;
  readonly littleEndian: boolean;
  offset = 0;

  /** `place.offset` is where `data` starts in its section or file, for messages. */
  constructor(readonly data: Uint8Array, readonly byteOrder: ByteOrder, readonly place: ErrorPlace = {}) {
    this.view = viewOf(data);
    this.littleEndian = byteOrder === "little";
  }

  get remaining(): number {
    return this.data.length - this.offset;
  }

  fail(cause: string, code: ErrorCode = "malformed"): never {
    throw new ObjscopeError(code, cause, { ...this.place, offset: (this.place.offset ?? 0) + this.offset });
  }

  need(length: number, what = "data"): void {
    if (!(length >= 0 && length <= this.remaining)) this.fail(`truncated ${what}`);
  }

  seek(offset: number): this {
    if (!(offset >= 0 && offset <= this.data.length)) {
      this.fail(`offset 0x${offset.toString(16)} is out of range`);
    }
    this.offset = offset;
    return this;
  }

  /** Advances the cursor, and returns the offset where it was. */
  skip(length: number, what?: string): number {
    this.need(length, what);
    const start = this.offset;
    this.offset += length;
    return start;
  }

  /** Padding may be missing after the last record, so this stops at the end. */
  align(multiple: number): void {
    this.offset = Math.min(Math.ceil(this.offset / multiple) * multiple, this.data.length);
  }

  u8(): number {
    return this.data[this.skip(1)];
  }
  u16(): number {
    return this.view.getUint16(this.skip(2), this.littleEndian);
  }
  u32(): number {
    return this.view.getUint32(this.skip(4), this.littleEndian);
  }
  u64(): bigint {
    return this.view.getBigUint64(this.skip(8), this.littleEndian);
  }
  i8(): number {
    return this.view.getInt8(this.skip(1));
  }
  i16(): number {
    return this.view.getInt16(this.skip(2), this.littleEndian);
  }
  i32(): number {
    return this.view.getInt32(this.skip(4), this.littleEndian);
  }
  i64(): bigint {
    return this.view.getBigInt64(this.skip(8), this.littleEndian);
  }

  /** An address of 4 or 8 bytes. */
  address(bytes: number): bigint {
    return bytes === 8 ? this.u64() : BigInt(this.u32());
  }

  /** A size, count or file offset of 4 or 8 bytes. Past 2^53 it is rounded, and fails any range check. */
  amount(bytes: number): number {
    const first = this.u32();
    if (bytes !== 8) return first;
    const second = this.u32();
    return this.littleEndian ? second * 2 ** 32 + first : first * 2 ** 32 + second;
  }

  /** An unsigned LEB128 amount, rounded past 2^53. */
  uleb(): number {
    return this.#leb(false);
  }

  sleb(): number {
    return this.#leb(true);
  }

  #leb(signed: boolean): number {
    for (let value = 0, scale = 1; scale < 2 ** 128; scale *= 128) {
      const byte = this.u8();
      if (byte < 0x80) return value + (signed && byte & 0x40 ? byte - 0x80 : byte) * scale;
      value += (byte & 0x7f) * scale;
    }
    this.fail("overlong LEB128 number");
  }

  bytes(length: number, what?: string): Uint8Array {
    return this.data.subarray(this.skip(length, what), this.offset);
  }

  /** A cursor over the next `length` bytes, which this cursor skips. */
  sub(length: number, what?: string): Cursor {
    const offset = (this.place.offset ?? 0) + this.offset;
    return new Cursor(this.bytes(length, what), this.byteOrder, { ...this.place, offset });
  }

  /** A NUL-terminated string. */
  string(): string {
    const end = this.data.indexOf(0, this.offset);
    if (end < 0) this.fail("unterminated string");
    return decodeText(this.data.subarray(this.skip(end + 1 - this.offset), end));
  }

  /** A field of `length` bytes that holds a string, up to the first NUL if there is one. */
  paddedString(length: number): string {
    const field = this.bytes(length, "string");
    const end = field.indexOf(0);
    return decodeText(end < 0 ? field : field.subarray(0, end));
  }
}
