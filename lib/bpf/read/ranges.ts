import { countAtMost } from "../../bytes/tables/search.ts";

type KeyOf<T> = (item: T) => number;

/** Of a list sorted by whole-number keys, the items from `start` up to, but not including, `end`. */
export function itemsBetween<T>(sorted: readonly T[], keyOf: KeyOf<T>, start: number, end: number): T[] {
  const countBelow = (key: number) =>
    countAtMost(sorted.length, (position) => keyOf(sorted[position]), key - 1);
  return sorted.slice(countBelow(start), countBelow(end));
}

/** The last item whose key is at most `key`. */
export function itemAtOrBefore<T>(sorted: readonly T[], keyOf: KeyOf<T>, key: number): T | undefined {
  return sorted[countAtMost(sorted.length, (position) => keyOf(sorted[position]), key) - 1];
}
