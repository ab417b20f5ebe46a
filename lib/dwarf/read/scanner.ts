import type { CodeMap } from "./code_map.ts";

/**
 * Unchecked reads for the hot loops, where `Cursor`'s check of each byte would double the time. Bytes past
 * the end read as zero, so a caller compares `at` with the end once for each record.
 */
export class Scanner {
  at = 0;

  constructor(public bytes: Uint8Array, public isLittle: boolean) {}

  u8(): number {
    return this.bytes[this.at++] | 0;
  }

  u16(): number {
    const { bytes, at } = this;
    this.at = at + 2;
    return this.isLittle ? bytes[at] | bytes[at + 1] << 8 : bytes[at] << 8 | bytes[at + 1];
  }

  i32(): number {
    const { bytes, at } = this;
    this.at = at + 4;
    return this.isLittle
      ? bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24
      : bytes[at] << 24 | bytes[at + 1] << 16 | bytes[at + 2] << 8 | bytes[at + 3];
  }

  /** A number of 1, 2, 3, 4 or 8 bytes, rounded past 2^53. */
  unsigned(size: number): number {
    if (size === 1) return this.u8();
    if (size === 4) return this.u32();
    if (size === 2) return this.u16();
    if (size === 3) return this.isLittle ? this.u16() | this.u8() << 16 : this.u16() << 8 | this.u8();
    const first = this.u32();
    const second = this.u32();
    const high = this.isLittle ? second : first;
    const low = this.isLittle ? first : second;
    return high === 0 ? low : high * 2 ** 32 + low;
  }

  /** Stays a small integer where it can: `>>>` alone makes the engine treat every offset as a float. */
  u32(): number {
    const value = this.i32();
    return value >= 0 ? value : value + 2 ** 32;
  }

  /** An address of 2, 4 or 8 bytes, as a key. */
  key(size: number, code: CodeMap): number {
    if (size !== 8) return code.key(0, size === 4 ? this.i32() : this.u16());
    const first = this.i32();
    const second = this.i32();
    return this.isLittle ? code.key(second, first) : code.key(first, second);
  }

  uleb(): number {
    const byte = this.u8();
    return byte < 0x80 ? byte : this.#longUleb(byte & 0x7f);
  }

  #longUleb(value: number): number {
    for (let shift = 7; shift < 28; shift += 7) {
      const byte = this.u8();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    for (let scale = 2 ** 28; scale < 2 ** 128; scale *= 128) {
      const byte = this.u8();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) break;
    }
    return value;
  }

  /** The low 32 bits of a signed LEB128 number. */
  sleb(): number {
    let value = 0;
    for (let shift = 0; shift < 128; shift += 7) {
      const byte = this.u8();
      if (shift < 32) value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return shift < 25 && byte & 0x40 ? value | -1 << (shift + 7) : value;
    }
    return value;
  }

  skipString(): void {
    const bytes = this.bytes;
    let at = this.at;
    while (at < bytes.length && bytes[at] !== 0) at++;
    this.at = at + 1;
  }
}
