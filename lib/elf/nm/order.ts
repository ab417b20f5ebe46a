import { viewOf } from "../../bytes/source.ts";

export interface SortKeys {
  /** Unsigned words by row, compared first. */
  readonly columns: readonly Int32Array[];
  /** A string table that ends in four NULs, and each row's place in it. Names compare as in the C locale. */
  readonly names: Uint8Array;
  readonly nameOffsets: Int32Array;
  readonly reverse: boolean;
  /** Orders rows that are equal in all of these. It is not reversed. */
  breakTie(left: number, right: number): number;
}

const SIGN = 1 << 31;
/** Below this many rows, a call to the built-in sort costs more than sorting by insertion. */
const FEW = 20;

/**
 * Sorts by one word at a time: rows that are equal in it go on to the next column, and then to the next four
 * bytes of their names. C++ names share long prefixes, which a comparison sort would read again and again.
 */
export function sortRows(
  rows: Int32Array,
  { columns, names, nameOffsets, reverse, breakTie }: SortKeys,
): void {
  const view = viewOf(names);
  // With this, signed order is the order wanted.
  const flip = reverse ? ~SIGN : SIGN;
  // A row and then its word, which together are a 64-bit integer for the built-in sort.
  const pairs = new Int32Array(2 * rows.length);
  spread(rows, pairs);
  // Ranges of `pairs`, each with the number of its next word.
  const pending = [0, pairs.length, 0];
  while (pending.length > 0) {
    const depth = pending.pop()!;
    const end = pending.pop()!;
    const start = pending.pop()!;
    const skip = 4 * (depth - columns.length);
    if (skip > 0 && ((pairs[start + 1] ^ flip) & 0xff) === 0) {
      const equal = gather(pairs, start, rows.subarray(start / 2, end / 2));
      spread(equal.sort(breakTie), pairs.subarray(start, end));
      continue;
    }
    if (skip >= 0) loadNames(pairs, start, end, view, nameOffsets, skip, flip);
    else loadColumn(pairs, start, end, columns[depth], flip);
    if (end - start < 2 * FEW) sortByInsertion(pairs, start, end);
    else sortMany(pairs, start, end);
    pushTies(pairs, start, end, depth + 1, pending);
  }
  gather(pairs, 0, rows);
}

function spread(rows: Int32Array, pairs: Int32Array): void {
  for (let at = 0; at < rows.length; at++) pairs[2 * at] = rows[at];
}

function gather(pairs: Int32Array, start: number, rows: Int32Array): Int32Array {
  for (let at = 0; at < rows.length; at++) rows[at] = pairs[start + 2 * at];
  return rows;
}

function loadColumn(pairs: Int32Array, start: number, end: number, column: Int32Array, flip: number): void {
  for (let at = start; at < end; at += 2) pairs[at + 1] = column[pairs[at]] ^ flip;
}

function loadNames(
  pairs: Int32Array,
  start: number,
  end: number,
  names: DataView,
  offsets: Int32Array,
  skip: number,
  flip: number,
): void {
  for (let at = start; at < end; at += 2) {
    const word = names.getInt32(offsets[pairs[at]] + skip);
    // What follows a NUL is another name.
    const nuls = ~((word & 0x7f7f7f7f) + 0x7f7f7f7f | word | 0x7f7f7f7f);
    pairs[at + 1] = (nuls === 0 ? word : word & ~(-1 >>> Math.clz32(nuls))) ^ flip;
  }
}

function pushTies(pairs: Int32Array, start: number, end: number, depth: number, pending: number[]): void {
  for (let at = start + 2; at <= end; at += 2) {
    if (at < end && pairs[at + 1] === pairs[start + 1]) continue;
    if (at - start > 2) pending.push(start, at, depth);
    start = at;
  }
}

function sortByInsertion(pairs: Int32Array, start: number, end: number): void {
  for (let next = start + 2; next < end; next += 2) {
    const row = pairs[next];
    const word = pairs[next + 1];
    let at = next;
    for (; at > start && pairs[at - 1] > word; at -= 2) {
      pairs[at] = pairs[at - 2];
      pairs[at + 1] = pairs[at - 1];
    }
    pairs[at] = row;
    pairs[at + 1] = word;
  }
}

/** Often most words are the same, as the upper half of an address is, so those are set aside first. */
function sortMany(pairs: Int32Array, start: number, end: number): void {
  const common = pairs[(start + end) >> 1 | 1];
  const lessEnd = moveToFront(pairs, start, end, common, 0);
  const commonEnd = moveToFront(pairs, lessEnd, end, common, 1);
  new BigInt64Array(pairs.buffer, 4 * start, (lessEnd - start) / 2).sort();
  new BigInt64Array(pairs.buffer, 4 * commonEnd, (end - commonEnd) / 2).sort();
}

/** Moves the pairs with a word below `bound` or, if `orEqual` is 1, up to it. Returns where they end. */
function moveToFront(pairs: Int32Array, start: number, end: number, bound: number, orEqual: number): number {
  for (let at = start; at < end; at += 2) {
    const word = pairs[at + 1];
    if (word > bound || (word === bound && orEqual === 0)) continue;
    const row = pairs[at];
    pairs[at] = pairs[start];
    pairs[at + 1] = pairs[start + 1];
    pairs[start++] = row;
    pairs[start++] = word;
  }
  return start;
}
