import { decodeText, printable } from "./text.ts";

const encoder = new TextEncoder();

/** The four hex digits of a 16-bit value as ASCII, the first in the top byte. It needs no table or branch. */
function fourHexDigits(value: number): number {
  const pairs = (value << 8 | value) & 0x00ff00ff;
  const digits = (pairs << 4 | pairs) & 0x0f0f0f0f;
  return digits + 0x30303030 + Math.imul((digits + 0x06060606) >> 4 & 0x01010101, 39) | 0;
}

/** Stores the last `digits` of a word, and returns where they end. It may overwrite eight bytes. */
function putHex(view: DataView, at: number, value: number, digits: number): number {
  const leading = value << (32 - 4 * digits);
  view.setInt32(at, fourHexDigits(leading >>> 16));
  if (digits > 4) view.setInt32(at + 4, fourHexDigits(leading & 0xffff));
  return at + digits;
}

/** A growing byte buffer for bulk output, where strings would cost more than the work itself. */
export class ByteWriter {
  buffer: Uint8Array<ArrayBuffer>;
  /** A view of `buffer`. */
  view: DataView<ArrayBuffer>;
  length = 0;

  /** Give a small `capacity` to a writer that each of thousands of binaries has. */
  constructor(capacity = 1 << 16) {
    this.buffer = new Uint8Array(capacity);
    this.view = new DataView(this.buffer.buffer);
  }

  /** Makes room for `extra` bytes, for callers that then store into `buffer` themselves. */
  reserve(extra: number): void {
    if (this.length + extra > this.buffer.length) this.#grow(extra);
  }

  #grow(extra: number): void {
    // Pages that are never written take no memory, but each outgrown buffer does until the next collection.
    const factor = this.buffer.length < 1 << 24 ? 8 : 2;
    const larger = new Uint8Array(Math.max(this.buffer.length * factor, this.length + extra));
    larger.set(this.written());
    this.buffer = larger;
    this.view = new DataView(larger.buffer);
  }

  written(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  byte(value: number): void {
    this.reserve(1);
    this.buffer[this.length++] = value;
  }

  bytes(data: Uint8Array): void {
    this.reserve(data.length);
    this.buffer.set(data, this.length);
    this.length += data.length;
  }

  /** Writes text unescaped. Text from a file goes through `printable` first, or through `name`. */
  text(text: string): void {
    this.reserve(text.length * 3);
    const buffer = this.buffer;
    let index = 0;
    let at = this.length;
    // A call to the encoder costs as much as copying some 50 characters.
    if (text.length < 48) {
      for (let code; index < text.length && (code = text.charCodeAt(index)) < 0x80; index++) {
        buffer[at++] = code;
      }
    }
    if (index < text.length) at += encoder.encodeInto(text.slice(index), buffer.subarray(at)).written;
    this.length = at;
  }

  /** Bytes `start` to `end` of a file's string table, made safe for a terminal. */
  name(table: Uint8Array, start: number, end: number): void {
    this.reserve(end - start);
    const buffer = this.buffer;
    let at = this.length;
    for (let index = start; index < end; index++) {
      const byte = table[index];
      if (byte < 0x20 || byte > 0x7e) return this.text(printable(decodeText(table.subarray(start, end))));
      buffer[at++] = byte;
    }
    this.length = at;
  }

  /** An unsigned 32-bit value in hex, without 0x, padded with zeros to `width`. */
  hex32(value: number, width = 1): void {
    const digits = Math.max(width, (35 - Math.clz32(value)) >> 2);
    this.reserve(digits + 8);
    for (let zeros = digits - 8; zeros > 0; zeros--) this.buffer[this.length++] = 0x30;
    this.length = putHex(this.view, this.length, value, Math.min(digits, 8));
  }

  hex64(high: number, low: number, width = 1): void {
    if (high === 0) return this.hex32(low, width);
    this.hex32(high, width - 8);
    this.hex32(low, 8);
  }

  /** `0x` and an address, given as two words. */
  address(high: number, low: number): void {
    this.reserve(18);
    const { view } = this;
    view.setInt16(this.length, 0x3078);
    let at = this.length + 2;
    if (high !== 0) {
      at = putHex(view, at, high, (35 - Math.clz32(high)) >> 2);
      this.length = putHex(view, at, low, 8);
    } else this.length = putHex(view, at, low, (35 - Math.clz32(low | 1)) >> 2);
  }

  /** Writes a safe integer in decimal. */
  decimal(value: number): void {
    if (value < 0 || value > 0x7fffffff) return this.text(String(value));
    let digits = 1;
    for (let bound = 10; value >= bound; bound *= 10) digits++;
    this.reserve(digits);
    for (let at = this.length + digits - 1; at >= this.length; at--, value = (value / 10) | 0) {
      this.buffer[at] = 0x30 + value % 10;
    }
    this.length += digits;
  }
}
