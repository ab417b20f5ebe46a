/** How many of `count` rising keys are at most `key`, by binary search. */
export function countAtMost<Key extends bigint | number>(
  count: number,
  keyAt: (position: number) => Key,
  key: Key,
): number {
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >>> 1;
    if (keyAt(middle) <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}
