import type { Cursor } from "../cursor.ts";
import { checkInterrupt } from "../interrupt.ts";

// Where each group of adaptive bit probabilities starts in one array.
const IS_MATCH = 0;
const IS_REPEAT = IS_MATCH + 12 * 16;
const IS_NOT_FIRST_REPEAT = IS_REPEAT + 12;
const IS_NOT_SECOND_REPEAT = IS_NOT_FIRST_REPEAT + 12;
const IS_NOT_THIRD_REPEAT = IS_NOT_SECOND_REPEAT + 12;
const IS_LONG_REPEAT = IS_NOT_THIRD_REPEAT + 12;
const DISTANCE_SLOTS = IS_LONG_REPEAT + 12 * 16;
const NEAR_DISTANCES = DISTANCE_SLOTS + 4 * 64;
const DISTANCE_LOW_BITS = NEAR_DISTANCES + 128;
const MATCH_LENGTHS = DISTANCE_LOW_BITS + 16;
const LENGTH_MODEL_SIZE = 2 + 2 * 16 * 8 + 256;
const REPEAT_LENGTHS = MATCH_LENGTHS + LENGTH_MODEL_SIZE;
const LITERALS = REPEAT_LENGTHS + LENGTH_MODEL_SIZE;

/** States below this follow a literal. */
const FIRST_MATCH_STATE = 7;

/** The size that an LZMA2 stream decodes to, from its chunk headers alone. The cursor passes the stream. */
export function lzma2Size(cursor: Cursor): number {
  let total = 0;
  for (let control; (control = cursor.u8()) !== 0;) total += readChunk(cursor, control).size;
  return total;
}

/** Decodes a stream into `output`, which is all zeros, has the size that `lzma2Size` gave and serves as the dictionary. */
export function decodeLzma2(cursor: Cursor, output: Uint8Array, onChunk?: (bytes: Uint8Array) => void): void {
  const decoder = new LzmaDecoder(cursor);
  let window = output;
  let position = 0;
  for (let control; (control = cursor.u8()) !== 0;) {
    checkInterrupt();
    const { size, properties, data } = readChunk(cursor, control);
    if (control === 1 || control >= 0xe0) [window, position] = [window.subarray(position), 0];
    if (control >= 0xa0) decoder.reset(properties);
    if (control < 0x80) window.set(data, position);
    else decoder.decode(data, window, position, position + size);
    onChunk?.(window.subarray(position, position + size));
    position += size;
  }
}

function readChunk(cursor: Cursor, control: number): { size: number; properties?: number; data: Uint8Array } {
  const length = () => (cursor.u8() << 8 | cursor.u8()) + 1;
  if (control < 0x80) {
    if (control > 2) cursor.fail("bad xz data: unknown LZMA2 chunk");
    const size = length();
    return { size, data: cursor.bytes(size, "xz data") };
  }
  const size = ((control & 0x1f) << 16) + length();
  const packedSize = length();
  return {
    size,
    properties: control >= 0xc0 ? cursor.u8() : undefined,
    data: cursor.bytes(packedSize, "xz data"),
  };
}

class LzmaDecoder {
  readonly #probabilities = new Uint16Array(LITERALS + (0x300 << 4));
  /** The four latest match distances, less one. */
  readonly #distances = new Int32Array(4);
  /** The range decoder's range and code. In a typed array they stay unboxed at 32 bits. */
  readonly #coder = new Uint32Array(2);
  #state = 0;
  #contextBits = -1;
  #literalPositionMask = 0;
  #positionMask = 0;
  #input: Uint8Array = new Uint8Array();
  #consumed = 0;

  constructor(readonly cursor: Cursor) {}

  reset(properties: number | undefined): void {
    if (properties !== undefined) {
      const positionBits = Math.floor(properties / 9) % 5;
      this.#contextBits = properties % 9;
      if (properties >= 225 || this.#contextBits + positionBits > 4) {
        this.cursor.fail("bad xz data: LZMA properties");
      }
      this.#literalPositionMask = (1 << positionBits) - 1;
      this.#positionMask = (1 << Math.floor(properties / 45)) - 1;
    }
    this.#probabilities.fill(1024);
    this.#distances.fill(0);
    this.#state = 0;
  }

  decode(input: Uint8Array, window: Uint8Array, position: number, end: number): void {
    if (this.#contextBits < 0) this.cursor.fail("bad xz data: no LZMA properties");
    this.#input = input;
    this.#consumed = 5;
    this.#coder[0] = 0xffffffff;
    this.#coder[1] = input[1] << 24 | input[2] << 16 | input[3] << 8 | input[4];
    while (position < end) {
      const phase = position & this.#positionMask;
      if (!this.#bit(IS_MATCH + this.#state * 16 + phase)) {
        window[position] = this.#literal(window, position);
        position++;
        continue;
      }
      const stop = position + (this.#bit(IS_REPEAT + this.#state) ? this.#repeat(phase) : this.#match(phase));
      const back = (this.#distances[0] >>> 0) + 1;
      if (back > position || stop > end) this.cursor.fail("bad xz data: a match leaves the data");
      for (; position < stop; position++) {
        // A page of zeros that is never written to takes no memory.
        const byte = window[position - back];
        if (byte !== 0) window[position] = byte;
      }
    }
    if (this.#consumed !== input.length) this.cursor.fail("bad xz data: a chunk has the wrong length");
  }

  #literal(window: Uint8Array, position: number): number {
    const previous = position > 0 ? window[position - 1] : 0;
    const context = ((position & this.#literalPositionMask) << this.#contextBits) +
      (previous >> (8 - this.#contextBits));
    const model = LITERALS + 0x300 * context;
    const state = this.#state;
    this.#state = state < 4 ? 0 : state < 10 ? state - 3 : state - 6;
    let symbol = 1;
    if (state >= FIRST_MATCH_STATE) {
      // After a match, the byte that would have continued it predicts this one until they differ.
      const predicted = window[position - this.#distances[0] - 1];
      for (let shift = 7; shift >= 0; shift--) {
        const expected = (predicted >> shift) & 1;
        symbol = symbol << 1 | this.#bit(model + ((1 + expected) << 8) + symbol);
        if ((symbol & 1) !== expected) break;
      }
    }
    while (symbol < 0x100) symbol = symbol << 1 | this.#bit(model + symbol);
    return symbol;
  }

  /** Reads a match with a new distance, and returns its length. */
  #match(phase: number): number {
    this.#state = this.#state < FIRST_MATCH_STATE ? 7 : 10;
    const length = this.#length(MATCH_LENGTHS, phase);
    const slot = this.#tree(DISTANCE_SLOTS + Math.min(length - 2, 3) * 64, 6);
    const extraBits = (slot >> 1) - 1;
    let distance = slot < 4 ? slot : (2 | (slot & 1)) << extraBits;
    if (slot >= 14) {
      distance |= this.#plainBits(extraBits - 4) << 4 | this.#reversedTree(DISTANCE_LOW_BITS, 4);
    } else if (slot >= 4) distance |= this.#reversedTree(NEAR_DISTANCES + distance - slot, extraBits);
    this.#promote(distance, 3);
    return length;
  }

  /** Reads a match at one of the latest distances, and returns its length. */
  #repeat(phase: number): number {
    const state = this.#state;
    if (this.#bit(IS_NOT_FIRST_REPEAT + state)) {
      const age = this.#bit(IS_NOT_SECOND_REPEAT + state) ? 2 + this.#bit(IS_NOT_THIRD_REPEAT + state) : 1;
      this.#promote(this.#distances[age], age);
    } else if (!this.#bit(IS_LONG_REPEAT + state * 16 + phase)) {
      this.#state = state < FIRST_MATCH_STATE ? 9 : 11;
      return 1;
    }
    this.#state = state < FIRST_MATCH_STATE ? 8 : 11;
    return this.#length(REPEAT_LENGTHS, phase);
  }

  #promote(distance: number, age: number): void {
    for (; age > 0; age--) this.#distances[age] = this.#distances[age - 1];
    this.#distances[0] = distance;
  }

  #length(model: number, phase: number): number {
    if (!this.#bit(model)) return 2 + this.#tree(model + 2 + phase * 8, 3);
    if (!this.#bit(model + 1)) return 10 + this.#tree(model + 130 + phase * 8, 3);
    return 18 + this.#tree(model + 258, 8);
  }

  #tree(model: number, bits: number): number {
    let node = 1;
    while (node < 1 << bits) node = node << 1 | this.#bit(model + node);
    return node - (1 << bits);
  }

  #reversedTree(model: number, bits: number): number {
    let value = 0;
    for (let shift = 0, node = 1; shift < bits; shift++) {
      node = node << 1 | this.#bit(model + node);
      value |= (node & 1) << shift;
    }
    return value;
  }

  #bit(index: number): number {
    const coder = this.#coder;
    const probability = this.#probabilities[index];
    const bound = Math.imul(coder[0] >>> 11, probability) >>> 0;
    const bit = coder[1] < bound ? 0 : 1;
    if (bit) {
      coder[0] -= bound;
      coder[1] -= bound;
    } else coder[0] = bound;
    this.#probabilities[index] = bit
      ? probability - (probability >> 5)
      : probability + ((2048 - probability) >> 5);
    if (coder[0] < 1 << 24) this.#refill();
    return bit;
  }

  #plainBits(count: number): number {
    const coder = this.#coder;
    let value = 0;
    for (; count > 0; count--) {
      coder[0] >>>= 1;
      value = value << 1 | +(coder[1] >= coder[0]);
      if (value & 1) coder[1] -= coder[0];
      if (coder[0] < 1 << 24) this.#refill();
    }
    return value;
  }

  #refill(): void {
    this.#coder[0] <<= 8;
    this.#coder[1] = this.#coder[1] << 8 | this.#input[this.#consumed++];
  }
}
