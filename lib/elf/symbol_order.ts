import { orderOfKeys } from "../bytes/sort.ts";
import { viewOf } from "../bytes/source.ts";

/** Compares two rows. */
export type Comparison = (left: number, right: number) => number;

/** Byte order, as in the C locale, of the names that lie from `starts[row]` to `ends[row]`. */
export function byName(strings: Uint8Array, starts: Uint32Array, ends: Uint32Array): Comparison {
  const view = viewOf(strings);
  return (left, right) => {
    let a = starts[left];
    let b = starts[right];
    const difference = (ends[left] - a) - (ends[right] - b);
    const end = difference > 0 ? ends[left] - difference : ends[left];
    // C++ names share long prefixes.
    while (a + 4 <= end && view.getInt32(a, true) === view.getInt32(b, true)) a += 4, b += 4;
    for (; a < end; a++, b++) if (strings[a] !== strings[b]) return strings[a] - strings[b];
    return difference;
  };
}

/** Rows 0 to `count`, sorted. Equal ones keep their order. */
export function sortedRows(count: number, compare?: Comparison): Uint32Array {
  const rows: number[] = [];
  for (let row = 0; row < count; row++) rows.push(row);
  // An array's sort needs fewer comparisons than a typed array's.
  return new Uint32Array(compare ? rows.sort(compare) : rows);
}

/** Rows by their 64-bit keys (two words each, low first), and then by `breakTie`. */
export function rowsByKey(keys: Uint32Array, breakTie: Comparison): Uint32Array {
  const rows = orderOfKeys(keys);
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    const low = keys[2 * rows[start]];
    const high = keys[2 * rows[start] + 1];
    while (end < rows.length && keys[2 * rows[end]] === low && keys[2 * rows[end] + 1] === high) end++;
    if (end - start > 1) sortRange(rows, start, end, breakTie);
  }
  return rows;
}

function sortRange(rows: Uint32Array, start: number, end: number, compare: Comparison): void {
  if (end - start > 8) return void rows.subarray(start, end).sort(compare);
  // Most ties are a pair of aliases, for which a call to sort costs more than the work.
  for (let next = start + 1; next < end; next++) {
    const row = rows[next];
    let at = next;
    for (; at > start && compare(rows[at - 1], row) > 0; at--) rows[at] = rows[at - 1];
    rows[at] = row;
  }
}
