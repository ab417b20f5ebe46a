import { orderOfKeys } from "../bytes/tables/sort.ts";
import { BINDING, type SymbolList, TYPE } from "./symbol_list.ts";

/** Ranges in address order. Each is one symbol with its aliases: rows `order[firsts[i]]` up to the next's. */
export interface Extents {
  readonly count: number;
  readonly order: Uint32Array;
  readonly firsts: Uint32Array;
  /** Two words each, low first. */
  readonly starts: Uint32Array;
  /** Each extent's stated size or, if it has none, the distance to whatever ends it. */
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
  const count = groupAliases(list, { order, firsts, starts, sizes });
  const extents = { count, order, firsts, starts, sizes };
  sizeTheUnsized(list, extents);
  return extents;
}

function groupAliases(list: SymbolList, { order, firsts, starts, sizes }: Omit<Extents, "count">): number {
  // Signed words, since the engine boxes an unsigned one of 2^31 or more.
  const from = new Int32Array(list.starts.buffer);
  const to = new Int32Array(starts.buffer);
  const rowSizes = list.sizes;
  let count = 0;
  for (let first = 0, last = 1; first < order.length; first = last++) {
    const low = from[2 * order[first]];
    const high = from[2 * order[first] + 1];
    while (last < order.length && from[2 * order[last]] === low && from[2 * order[last] + 1] === high) last++;
    if (last - first > 1) putWiderFirst(order, first, last, rowSizes);
    for (let position = first; position < last; position++) {
      const size = rowSizes[order[position]];
      // An unsized symbol is another name for whatever starts with it.
      if (position > first && (size <= 0 || size === sizes[count - 1])) continue;
      firsts[count] = position;
      to[2 * count] = low;
      to[2 * count + 1] = high;
      sizes[count++] = size;
    }
  }
  firsts[count] = order.length;
  return count;
}

function putWiderFirst(order: Uint32Array, first: number, last: number, sizes: Float64Array): void {
  let differing = first + 1;
  while (differing < last && sizes[order[differing]] === sizes[order[first]]) differing++;
  if (differing === last) return;
  order.subarray(first, last).sort((a, b) =>
    sizes[a] > 0 || sizes[b] > 0 ? sizes[b] - sizes[a] : sizes[a] - sizes[b]
  );
}

/** An unsized symbol reaches to the next symbol, and no further than its section or the symbol around it. */
function sizeTheUnsized(list: SymbolList, extents: Extents): void {
  const { count, starts, sizes } = extents;
  const around: number[] = [];
  let open = -1;
  for (let extent = 0; extent < count; extent++) {
    const isSized = sizes[extent] > 0;
    if (!isSized) {
      // Enclosing symbols that have ended are dropped only here, so the usual symbol, which has a size, costs
      // nothing.
      let room = 0;
      for (let outer; room <= 0 && (outer = around.pop()) !== undefined;) {
        room = sizes[outer] - distance(starts, outer, starts, extent);
        if (room > 0) around.push(outer);
      }
      // A jump target within a function does not take the function's addresses.
      const isJumpTarget = room > 0 && isLocalLabel(list, extents, extent);
      sizes[extent] = isJumpTarget ? 0 : Math.min(Math.abs(sizes[extent]), room > 0 ? room : Infinity);
      if (isJumpTarget) continue;
    } else around.push(extent);
    if (open >= 0) sizes[open] = Math.min(sizes[open], distance(starts, open, starts, extent));
    open = isSized ? -1 : extent;
  }
}

function isLocalLabel(list: SymbolList, { order, firsts }: Extents, extent: number): boolean {
  return order.subarray(firsts[extent], firsts[extent + 1])
    .every((row) => list.type(row) === TYPE.label && list.binding(row) === BINDING.local);
}
