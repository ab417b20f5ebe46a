import { LIMITS } from "../../bytes/limits.ts";
import { HashTable } from "../../bytes/tables/hash_table.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import { decodeText } from "../../bytes/text.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { FlatTypes } from "../table/flat_types.ts";

const UNDERSCORE = 0x5f;

/** The bytes that may stand in an identifier: Rust's names, or a hostile file's, hold others. */
const IS_PLAIN = new Uint8Array(256);
for (const [first, last] of ["az", "AZ", "09", "$$", "__"]) {
  IS_PLAIN.fill(1, first.charCodeAt(0), last.charCodeAt(0) + 1);
}

/** For each pair of bytes, read as a little-endian number, how many leading ones may be in an identifier. */
let plainCounts: Uint8Array | undefined;

function countPlainPairs(): Uint8Array {
  const counts = new Uint8Array(1 << 16);
  const twice = IS_PLAIN.map((isPlain) => isPlain * 2);
  for (let second = 0; second < 256; second++) counts.set(IS_PLAIN[second] ? twice : IS_PLAIN, second << 8);
  return counts;
}

const KEYWORDS = new Set(
  `asm auto break case char const continue default do double else enum extern float for goto if inline int long
  register restrict return short signed sizeof static struct switch typedef typeof union unsigned void volatile while`
    .split(/\s+/),
);

/** A filter that rules out most names as keywords from their bytes, before any string is made. */
const KEYWORD_SKETCHES = new Uint8Array(1 << 16);
for (const word of KEYWORDS) {
  KEYWORD_SKETCHES[
    sketch(word.charCodeAt(0), word.charCodeAt(1), word.charCodeAt(word.length - 1), word.length)
  ] = 1;
}

function sketch(first: number, second: number, last: number, length: number): number {
  return (((first * 31 + second) * 31 + last) * 9 + length) & 0xffff;
}

/** Writes the string at `offset` as a C identifier, and leaves room for a few bytes more. */
export function writeIdentifier(out: ByteWriter, types: FlatTypes, offset: number): void {
  const { strings, stringView } = types;
  if (!(offset >= 0 && offset < strings.length)) {
    types.table.fail(`string offset ${offset >>> 0} is out of range`);
  }
  out.reserve(LIMITS.identifierBytes + 32);
  const counts = plainCounts ??= countPlainPairs();
  const { buffer, view, length: start } = out;
  let at = start;
  let from = offset;
  if (strings[offset] <= 0x39 && (strings[offset] >= 0x30 || strings[offset] === 0)) {
    buffer[at++] = UNDERSCORE;
  }
  // Four bytes at a time while they are plain, which they nearly always are to the end.
  for (const last = Math.min(offset + LIMITS.identifierBytes, strings.length) - 4; from <= last;) {
    const four = stringView.getInt32(from, true);
    view.setInt32(at, four, true);
    let count = counts[four & 0xffff];
    if (count === 2) count += counts[(four >> 16) & 0xffff];
    from += count;
    at += count;
    if (count < 4) break;
  }
  for (; strings[from] !== 0 && from < offset + LIMITS.identifierBytes; from++) {
    buffer[at++] = IS_PLAIN[strings[from]] ? strings[from] : UNDERSCORE;
  }
  out.length = at;
  if (
    at - start <= 8 && KEYWORD_SKETCHES[sketch(buffer[start], buffer[start + 1], buffer[at - 1], at - start)]
  ) {
    avoidKeyword(out, start);
  }
}

function avoidKeyword(out: ByteWriter, start: number): void {
  if (KEYWORDS.has(decodeText(out.buffer.subarray(start, out.length)))) out.byte(UNDERSCORE);
}

/** A name's use is one word: the last copy number given, above the name's keyword and IS_DEFINED. */
const [IS_DEFINED, KEYWORD_SHIFT, COPY_SHIFT] = [1, 1, 3];

/**
 * One of C's name spaces. A kernel has unlike types of one name, from different source files; the later ones
 * get `___2`, `___3` and so on, which CO-RE takes as flavours. Only 64 bits of hash are kept of each name: were
 * two ever to share them, one would get a number that it does not need.
 */
export class NameSpace {
  /** Two words for each name: its second hash, and its use. */
  readonly #names: IntList;
  /** Where each name's use is in `#names`, by its first hash. */
  readonly #uses: HashTable;

  constructor(expectedCount: number) {
    this.#names = new IntList(2 * expectedCount);
    this.#uses = new HashTable(expectedCount);
  }

  /**
   * Makes the name that `writeIdentifier` has put at `start` unique, and returns its copy number: 1 if it is unchanged.
   * Forward declarations share a name with each other and with one definition, if their `keyword` is the same.
   */
  claim(out: ByteWriter, start: number, keyword: number, isForward: boolean): number {
    const useAt = this.#findUse(out, start);
    const use = this.#names.data[useAt];
    if (use !== 0 && (((use >> KEYWORD_SHIFT) & 3) !== keyword || (!isForward && use & IS_DEFINED))) {
      return this.#number(out, start, useAt);
    }
    this.#names.data[useAt] = (use || (1 << COPY_SHIFT) | (keyword << KEYWORD_SHIFT)) |
      (isForward ? 0 : IS_DEFINED);
    return 1;
  }

  #number(out: ByteWriter, start: number, taken: number): number {
    const names = this.#names;
    for (const end = out.length;; out.length = end) {
      const copy = (names.data[taken] += 1 << COPY_SHIFT) >> COPY_SHIFT;
      writeCopyNumber(out, copy);
      out.reserve(4);
      const useAt = this.#findUse(out, start);
      if (names.data[useAt] !== 0) continue;
      // No keyword is number 3, so nothing comes to share this name.
      names.data[useAt] = (1 << COPY_SHIFT) | (3 << KEYWORD_SHIFT) | IS_DEFINED;
      return copy;
    }
  }

  /** Where the use of the name at `start` is in `#names`. A new name is added, with a use of 0. */
  #findUse({ view, length }: ByteWriter, start: number): number {
    let first = 0;
    let second = 0;
    view.setInt32(length, 0);
    for (let at = start; at < length; at += 4) {
      const four = view.getInt32(at, true);
      first = Math.imul(first ^ (first >> 15) ^ four, 0x2c1b3c6d);
      second = Math.imul(second ^ (second >> 13) ^ four, 0x5bd1e995);
    }
    const uses = this.#uses;
    const names = this.#names;
    let slot = uses.find(first);
    for (; uses.valueAt(slot) !== 0; slot = uses.findNext(slot)) {
      if (names.data[uses.valueAt(slot) - 1] === second) return uses.valueAt(slot);
    }
    names.pushPair(second, 0);
    uses.insertAt(slot, first, names.length - 1);
    return names.length - 1;
  }
}

export function writeCopyNumber(out: ByteWriter, copy: number): void {
  if (copy > 1) out.text(`___${copy}`);
}
