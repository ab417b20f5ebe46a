import { orderOfKeys } from "../bytes/sort.ts";
import { BINDING, type SymbolList, TYPE } from "./symbol_list.ts";

/** Ranges in address order. Each is one symbol with its aliases: rows `order[firsts[i]]` up to the next's. */
export interface Extents {
  readonly count: number;
  readonly order: Uint32Array;
  readonly firsts: Uint32Array;
  /** Two words each, low first. */
  readonly starts: Uint32Array;
  /** Stated or, for a symbol without one, the distance to whatever ends it. */
  readonly sizes: Float64Array;
}

/** How far address `to` of one word list lies past address `from` of another. Exact below 2^53. */
export function distance(fromWords: Uint32Array, from: number, toWords: Uint32Array, to: number): number {
  return (toWords[2 * to + 1] - fromWords[2 * from + 1]) * 2 ** 32 + (toWords[2 * to] - fromWords[2 * from]);
}

/** Groups aliases, with the wider range first where several start together, and sizes the unsized. */
export function extentsOf(list: SymbolList): Extents {
  const order = orderOfKeys(list.starts.subarray(0, 2 * list.count));
  const firsts = new Uint32Array(list.count + 1);
  const starts = new Uint32Array(2 * list.count);
  const sizes = new Float64Array(list.count);
  const count = groupAliases(list, order, firsts, starts, sizes);
  const extents = { count, order, firsts, starts, sizes };
  sizeTheUnsized(list, extents);
  return extents;
}

function groupAliases(
  list: SymbolList,
  order: Uint32Array,
  firsts: Uint32Array,
  starts: Uint32Array,
  sizes: Float64Array,
): number {
  const { starts: rowStarts, sizes: rowSizes } = list;
  const widerFirst = (a: number, b: number) =>
    rowSizes[a] > 0 || rowSizes[b] > 0 ? rowSizes[b] - rowSizes[a] : rowSizes[a] - rowSizes[b];
  let count = 0;
  for (let first = 0, last = 1; first < order.length; first = last++) {
    const low = rowStarts[2 * order[first]];
    const high = rowStarts[2 * order[first] + 1];
    let isSorted = true;
    for (
      ;
      last < order.length && rowStarts[2 * order[last]] === low && rowStarts[2 * order[last] + 1] === high;
      last++
    ) {
      isSorted &&= widerFirst(order[last - 1], order[last]) <= 0;
    }
    if (!isSorted) order.subarray(first, last).sort(widerFirst);
    for (let position = first; position < last; position++) {
      const size = rowSizes[order[position]];
      // An unsized symbol is another name for whatever starts with it.
      if (position > first && (size <= 0 || size === sizes[count - 1])) continue;
      firsts[count] = position;
      starts[2 * count] = low;
      starts[2 * count + 1] = high;
      sizes[count++] = size;
    }
  }
  firsts[count] = order.length;
  return count;
}

/** An unsized symbol reaches to the next symbol, and no further than its section or the symbol around it. */
function sizeTheUnsized(list: SymbolList, extents: Extents): void {
  const { count, starts, sizes } = extents;
  const around: number[] = [];
  const roomIn = (outer: number, inner: number) => sizes[outer] - distance(starts, outer, starts, inner);
  let open = -1;
  for (let extent = 0; extent < count; extent++) {
    while (around.length > 0 && roomIn(around[around.length - 1], extent) <= 0) around.pop();
    const isSized = sizes[extent] > 0;
    if (!isSized && around.length > 0 && isLocalLabel(list, extents, extent)) {
      // A jump target within a function does not take the function's addresses.
      sizes[extent] = 0;
      continue;
    }
    if (open >= 0) sizes[open] = Math.min(sizes[open], distance(starts, open, starts, extent));
    open = isSized ? -1 : extent;
    if (isSized) around.push(extent);
    else {sizes[extent] = Math.min(
        Math.abs(sizes[extent]),
        around.length > 0 ? roomIn(around.at(-1)!, extent) : Infinity,
      );}
  }
}

function isLocalLabel(list: SymbolList, { order, firsts }: Extents, extent: number): boolean {
  return order.subarray(firsts[extent], firsts[extent + 1])
    .every((row) => list.type(row) === TYPE.label && list.binding(row) === BINDING.local);
}
