import { decodeText } from "../bytes/text.ts";
import { ByteWriter } from "../bytes/writer.ts";
import type { TypeTable } from "./table.ts";

const UNDERSCORE = 0x5f;

/** Each byte as it may stand in an identifier: Rust's names, or a hostile file's, hold others. */
const IDENTIFIER_BYTES = new Uint8Array(256).fill(UNDERSCORE);
for (const [first, last] of ["az", "AZ", "09", "$$"]) {
  for (let code = first.charCodeAt(0); code <= last.charCodeAt(0); code++) IDENTIFIER_BYTES[code] = code;
}

const KEYWORDS = new Set(
  `asm auto break case char const continue default do double else enum extern float for goto if inline int long
  register restrict return short signed sizeof static struct switch typedef typeof union unsigned void volatile while`
    .split(/\s+/),
);

/** Tells nearly every other name from a keyword without making a string of it. */
const KEYWORD_SKETCHES = new Uint8Array(1 << 16);
for (const word of KEYWORDS) {
  KEYWORD_SKETCHES[
    sketch(word.charCodeAt(0), word.charCodeAt(1), word.charCodeAt(word.length - 1), word.length)
  ] = 1;
}

function sketch(first: number, second: number, last: number, length: number): number {
  return (((first * 31 + second) * 31 + last) * 9 + length) & 0xffff;
}

/** Writes the string at `offset` as a C identifier. */
export function writeIdentifier(out: ByteWriter, table: TypeTable, offset: number): void {
  const { strings, firstString } = table.ownerOfString(offset);
  let from = offset - firstString;
  if (from >= strings.length) table.fail(`string offset ${offset} is out of range`);
  const end = Math.min(strings.length, from + LONGEST_IDENTIFIER);
  out.reserve(LONGEST_IDENTIFIER + 2);
  const { buffer, length: start } = out;
  let at = start;
  if (strings[from] <= 0x39 && (strings[from] >= 0x30 || strings[from] === 0)) buffer[at++] = UNDERSCORE;
  for (let byte; from < end && (byte = strings[from]) !== 0; from++) buffer[at++] = IDENTIFIER_BYTES[byte];
  const length = at - start;
  const mayBeKeyword = length <= 8 &&
    KEYWORD_SKETCHES[sketch(buffer[start], buffer[start + 1], buffer[at - 1], length)];
  if (mayBeKeyword && KEYWORDS.has(decodeText(buffer.subarray(start, at)))) buffer[at++] = UNDERSCORE;
  out.length = at;
}

/** Longer names are cut, and then kept distinct like any others. The kernel allows 512. */
const LONGEST_IDENTIFIER = 4096;

/** A slot: the name's hash, its position plus one, the last copy number given, and its keyword with IS_DEFINED. */
const [HASH, POSITION, COPIES, HOLDER, SLOT_WORDS] = [0, 1, 2, 3, 4];
const IS_DEFINED = 1;

/**
 * One of C's name spaces. A kernel has unlike types of one name, from different source files; the later ones
 * get `___2`, `___3` and so on, which CO-RE takes as flavours.
 */
export class NameSpace {
  /** The names, each ended by a NUL. */
  readonly #names = new ByteWriter();
  /** An open hash table, of SLOT_WORDS for each name. */
  #slots = new Int32Array(SLOT_WORDS << 14);
  #count = 0;

  /**
   * Makes the name at the end of `out`, from `start`, unique, and returns its copy number: 1 if it is unchanged.
   * Forward declarations share a name with each other and with one definition, if their `keyword` is the same.
   */
  claim(out: ByteWriter, start: number, keyword = 0, isForward = false): number {
    if (++this.#count * 2 * SLOT_WORDS > this.#slots.length) this.#grow();
    const slots = this.#slots;
    const end = out.length;
    const first = this.#slotOf(out, start);
    const holder = slots[first + HOLDER];
    if (slots[first + COPIES] === 0 || (holder >> 1 === keyword && (isForward || !(holder & IS_DEFINED)))) {
      slots[first + COPIES] ||= 1;
      slots[first + HOLDER] |= (keyword << 1) | (isForward ? 0 : IS_DEFINED);
      return 1;
    }
    while (true) {
      out.length = end;
      writeCopyNumber(out, ++slots[first + COPIES]);
      const slot = this.#slotOf(out, start);
      if (slots[slot + COPIES] > 0) continue;
      slots[slot + COPIES] = 1;
      slots[slot + HOLDER] = (keyword << 1) | IS_DEFINED;
      return slots[first + COPIES];
    }
  }

  /** Finds the name's slot, or adds one. */
  #slotOf({ buffer, length: end }: ByteWriter, start: number): number {
    const names = this.#names;
    const slots = this.#slots;
    names.reserve(end - start + 1);
    const stored = names.buffer;
    const position = names.length;
    let hash = 0;
    let at = position;
    for (let from = start; from < end; from++) {
      hash = Math.imul(hash ^ (stored[at++] = buffer[from]), 0x01000193);
    }
    stored[at++] = 0;
    for (let slot = slotAt(slots, hash);; slot = (slot + SLOT_WORDS) & (slots.length - 1)) {
      if (slots[slot + POSITION] === 0) {
        slots[slot + HASH] = hash;
        slots[slot + POSITION] = position + 1;
        names.length = at;
        return slot;
      }
      if (slots[slot + HASH] !== hash) continue;
      const other = slots[slot + POSITION] - 1;
      let same = 0;
      while (position + same < at && stored[position + same] === stored[other + same]) same++;
      if (position + same === at) return slot;
    }
  }

  #grow(): void {
    const old = this.#slots;
    const slots = this.#slots = new Int32Array(old.length * 8);
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      if (old[from + POSITION] === 0) continue;
      let slot = slotAt(slots, old[from + HASH]);
      while (slots[slot + POSITION] !== 0) slot = (slot + SLOT_WORDS) & (slots.length - 1);
      for (let part = 0; part < SLOT_WORDS; part++) slots[slot + part] = old[from + part];
    }
  }
}

function slotAt(slots: Int32Array, hash: number): number {
  return Math.imul(hash ^ (hash >>> 15), SLOT_WORDS) & (slots.length - 1);
}

export function writeCopyNumber(out: ByteWriter, copy: number): void {
  if (copy > 1) out.text(`___${copy}`);
}
