import { type AddressRange, compareBigints } from "../../bytes/address.ts";
import { type ErrorPlace, ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";

/**
 * The key of any address outside the code, such as those that a linker writes for functions that it dropped.
 */
export const DEAD = -1;
/** The key of address 0 when no code is there. It is dead too, except as the base of a range list. */
export const ZERO = -2;
export const MAX_KEY = 0x7fffffff;

/** Sections closer than this share a span, so that a key plus an offset can cross from one to the other. */
const SPAN_GAP = 1n << 26n;

/**
 * Maps each address in a file's code to a 31-bit number, its key, in the same order. The decoders work on keys
 * rather than addresses: they need no bigints, and a negative key marks code that the linker dropped.
 */
export class CodeMap {
  /** For each span: the high and low words of its address, its size and its first key. */
  readonly #spans: Int32Array;

  constructor(code: readonly AddressRange[], place: ErrorPlace) {
    const spans: { start: bigint; end: bigint }[] = [];
    for (const { start, end } of code.toSorted((a, b) => compareBigints(a.start, b.start))) {
      const last = spans.at(-1);
      if (!last || start > last.end + SPAN_GAP) spans.push({ start, end });
      else if (end > last.end) last.end = end;
    }
    let nextKey = 0;
    this.#spans = Int32Array.from(spans.flatMap(({ start, end }) => {
      const key = nextKey;
      nextKey += Number(end - start) + 1;
      return [Number(start >> 32n), Number(start & 0xffffffffn), Number(end - start), key];
    }));
    if (nextKey >= LIMITS.dwarfCodeBytes || spans.length > LIMITS.dwarfCodeSpans) {
      const cause =
        `source lines are read for at most 2 GiB of code, in ${LIMITS.dwarfCodeSpans} distant parts`;
      throw new ObjscopeError("limit", cause, place);
    }
  }

  /**
   * The key of an address given as two signed words. The end of the code has a key too, since ranges end
   * there.
   */
  key(high: number, low: number): number {
    const spans = this.#spans;
    for (let at = 0; at < spans.length; at += 4) {
      const offset = (low - spans[at + 1]) | 0;
      if (offset < 0 || offset > spans[at + 2]) continue;
      const carry = low >= 0 && spans[at + 1] < 0 ? 1 : 0;
      if (high === ((spans[at] + carry) | 0)) return spans[at + 3] + offset;
    }
    return (high | low) === 0 ? ZERO : DEAD;
  }

  /** Writes the index and the key of each address that is in the code, and returns how many are. */
  pairWithKeys(halves: Uint32Array, pairs: Int32Array): number {
    const words = new Int32Array(halves.buffer, halves.byteOffset, halves.length);
    let length = 0;
    for (let at = 0; at < words.length; at += 2) {
      pairs[length] = at >> 1;
      if ((pairs[length + 1] = this.key(words[at + 1], words[at])) >= 0) length += 2;
    }
    return length >> 1;
  }

  /** The first key of each span, and then the key after the last span. */
  spanKeys(): Int32Array {
    const spans = this.#spans;
    const end = spans.length === 0 ? 0 : spans.at(-1)! + spans.at(-2)! + 1;
    return Int32Array.of(...spans.filter((_, at) => at % 4 === 3), end);
  }

  address(key: number): bigint {
    const spans = this.#spans;
    let at = spans.length - 4;
    while (at > 0 && spans[at + 3] > key) at -= 4;
    return (BigInt(spans[at] >>> 0) << 32n) + BigInt(spans[at + 1] >>> 0) + BigInt(key - spans[at + 3]);
  }
}
