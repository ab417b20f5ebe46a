/** Frames `first` to `last` only repeat the `period` frames before them. */
export interface Repeat {
  readonly first: number;
  readonly last: number;
  readonly period: number;
}

/** Fewer frames than this are not worth folding. */
const SHORTEST_FOLD = 16;
/** Recursion that takes different ways is folded once it has been this many frames without a new call. */
const SHORTEST_IRREGULAR_FOLD = 200;
const LONGEST_PERIOD = 64;

/**
 * The stretches of a stack that recursion repeats. The first round and the last are left out of each, since
 * they show where it ended and how it began. `period` is 0 where earlier frames recur in no fixed order.
 */
export function findRepeats(stack: readonly { readonly address: bigint }[]): Repeat[] {
  const repeats: Repeat[] = [];
  const seen = new Set<bigint>();
  for (let start = 0; start < stack.length; start++) {
    let end = start;
    while (end < stack.length && seen.has(stack[end].address)) end++;
    if (end < stack.length) seen.add(stack[end].address);
    if (end - start >= SHORTEST_FOLD) repeats.push(...foldOf(stack, start, end));
    start = end;
  }
  return repeats;
}

/** Each frame from `start` up to `end` has been seen before. */
function foldOf(stack: readonly { readonly address: bigint }[], start: number, end: number): Repeat[] {
  for (let period = 1; period <= Math.min(LONGEST_PERIOD, start); period++) {
    let next = start;
    while (next < end && stack[next].address === stack[next - period].address) next++;
    if (end - next >= period) continue;
    const last = start + (Math.floor((next - start) / period) - 1) * period - 1;
    return last - start + 1 >= SHORTEST_FOLD ? [{ first: start, last, period }] : [];
  }
  const shown = SHORTEST_FOLD / 2;
  return end - start >= SHORTEST_IRREGULAR_FOLD
    ? [{ first: start + shown, last: end - 1 - shown, period: 0 }]
    : [];
}

/** The numbers of the frames that no repeat covers. */
export function unfoldedFrames(count: number, repeats: readonly Repeat[]): number[] {
  const starts = [0, ...repeats.map(({ last }) => last + 1)];
  return starts.flatMap((start, index) =>
    Array.from({ length: (repeats[index]?.first ?? count) - start }, (_, each) => start + each)
  );
}
