/** A seeded generator: each call gives a whole number below `bound` (at most 2^32). */
export function seededRandom(seed) {
  let counter = seed >>> 0;
  return (bound) => {
    let mixed = counter = (counter + 0x9e3779b9) >>> 0;
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return Math.floor(((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32 * bound);
  };
}
