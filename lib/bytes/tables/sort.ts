/**
 * The indexes that put 64-bit keys in rising order; equal keys keep their order. `keys` holds each key as
 * two words, low first. A radix sort, since a comparison callback costs ten times as much.
 */
export function orderOfKeys(keys: Uint32Array): Uint32Array {
  const count = keys.length >>> 1;
  let order = new Uint32Array(count);
  const sorted = numberWhileSorted(keys, order);
  if (sorted === count) return order;
  if (sorted > 0.75 * count) return mergeRest(keys, order, sorted);
  let spare = new Uint32Array(count);
  const differing = startOrder(keys, order);
  const starts = new Uint32Array(1 << DIGIT_BITS);
  for (let word = 0; word < 2; word++) {
    for (let shift = 0; shift < 32; shift += DIGIT_BITS) {
      if (((differing[word] >>> shift) & DIGIT_MASK) === 0) continue;
      countDigits(keys, word, shift, starts.fill(0));
      distribute(keys, word, shift, starts, order, spare);
      [order, spare] = [spare, order];
    }
  }
  return order;
}

const DIGIT_BITS = 11;
const DIGIT_MASK = (1 << DIGIT_BITS) - 1;

function isBelow(keys: Uint32Array, a: number, b: number): boolean {
  return keys[2 * a + 1] === keys[2 * b + 1] ? keys[2 * a] < keys[2 * b] : keys[2 * a + 1] < keys[2 * b + 1];
}

/**
 * Numbers the leading keys that are already in order, and returns their count. Many tables come nearly
 * sorted.
 */
function numberWhileSorted(keys: Uint32Array, order: Uint32Array): number {
  let index = Math.min(1, order.length);
  for (; index < order.length && !isBelow(keys, index, index - 1); index++) order[index] = index;
  return index;
}

/** Sorts the keys after the first `sorted`, and merges them in from the end. */
function mergeRest(keys: Uint32Array, order: Uint32Array, sorted: number): Uint32Array {
  const rest = orderOfKeys(keys.subarray(2 * sorted));
  for (let left = sorted - 1, right = rest.length - 1; right >= 0;) {
    const at = left + right + 1;
    order[at] = left >= 0 && isBelow(keys, sorted + rest[right], left) ? left-- : sorted + rest[right--];
  }
  return order;
}

/** Numbers the keys, and returns the bits of each word that are not the same in all. */
function startOrder(keys: Uint32Array, order: Uint32Array): [number, number] {
  let low = 0;
  let high = 0;
  for (let index = 0; index < order.length; index++) {
    order[index] = index;
    low |= keys[2 * index] ^ keys[0];
    high |= keys[2 * index + 1] ^ keys[1];
  }
  return [low, high];
}

function countDigits(keys: Uint32Array, word: number, shift: number, starts: Uint32Array): void {
  for (let at = word; at < keys.length; at += 2) starts[(keys[at] >>> shift) & DIGIT_MASK]++;
  for (let digit = 0, total = 0; digit < starts.length; digit++) {
    const count = starts[digit];
    starts[digit] = total;
    total += count;
  }
}

function distribute(
  keys: Uint32Array,
  word: number,
  shift: number,
  starts: Uint32Array,
  from: Uint32Array,
  to: Uint32Array,
): void {
  for (let position = 0; position < from.length; position++) {
    const index = from[position];
    to[starts[(keys[2 * index + word] >>> shift) & DIGIT_MASK]++] = index;
  }
}
