import { BLOCK_HEADER_BYTES, RowFlag } from "./format.ts";

/** A signed 32-bit word at any offset. */
export function wordAt(bytes: Uint8Array, at: number): number {
  return bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24;
}

/** The size of the block whose header is at `at`. */
export function blockBytes(bytes: Uint8Array, at: number): number {
  return BLOCK_HEADER_BYTES + (wordAt(bytes, at + 4) >>> 0) + (wordAt(bytes, at + 8) >>> 0);
}

/**
 * Reads one block of `lineBlocks`: a few dozen rows, each of which holds from its address to the next row's, and
 * the scopes that they are in. A scope is a function or an inlined call.
 */
export class BlockReader {
  bytes: Uint8Array = new Uint8Array();
  /** The low word of the block's address. */
  low = 0;
  /** Where the block's scopes start and end in `bytes`. */
  scopesAt = 0;
  scopesEnd = 0;
  /** The position of the next number. */
  at = 0;
  #nextRowAt = 0;
  #end = 0;
  // The current row. `offset` counts from the block's address, and `scope` from `scopesAt`.
  offset = 0;
  hasFrame = false;
  scope = 0;
  file = 0;
  line = 0;
  column = 0;
  discriminator = 0;

  open(bytes: Uint8Array, at: number): void {
    this.bytes = bytes;
    this.low = wordAt(bytes, at);
    this.scopesAt = at + BLOCK_HEADER_BYTES;
    this.scopesEnd = this.scopesAt + wordAt(bytes, at + 4);
    this.#end = this.scopesEnd + wordAt(bytes, at + 8);
    this.#nextRowAt = this.scopesEnd;
    this.offset =
      this.scope =
      this.file =
      this.line =
        0;
    this.hasFrame = false;
  }

  get size(): number {
    return this.#end - this.scopesAt + BLOCK_HEADER_BYTES;
  }

  /** Moves to the next row if it starts at or before the offset `most`, and says whether it did. */
  next(most: number): boolean {
    if (this.#nextRowAt >= this.#end) return false;
    const flags = this.bytes[this.#nextRowAt];
    this.at = this.#nextRowAt + 1;
    const step = flags >> RowFlag.StepShift;
    const offset = this.offset + (step === RowFlag.LongStep ? this.number() : step) | 0;
    if (offset > most) return false;
    this.offset = offset;
    this.hasFrame = (flags & RowFlag.NoFrame) === 0;
    if (this.hasFrame) {
      if (flags & RowFlag.NewScope) this.scope = this.number();
      if (flags & RowFlag.NewFile) this.file = this.number();
      const change = this.number();
      this.line = this.line + (change >>> 1 ^ -(change & 1)) | 0;
      this.column = this.number();
      this.discriminator = flags & RowFlag.HasDiscriminator ? this.number() : 0;
    }
    this.#nextRowAt = this.at;
    return true;
  }

  /** An unsigned LEB128 number, as 32 bits. */
  number(): number {
    const byte = this.bytes[this.at++];
    return byte < 0x80 ? byte : this.#longNumber(byte);
  }

  #longNumber(first: number): number {
    let value = first & 0x7f;
    for (let shift = 7, byte = 0x80; byte >= 0x80 && shift < 35; shift += 7) {
      value |= ((byte = this.bytes[this.at++]) & 0x7f) << shift;
    }
    return value;
  }
}
