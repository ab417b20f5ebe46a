import { checkInterrupt } from "../../bytes/interrupt.ts";
import { LIMITS } from "../../bytes/limits.ts";

/**
 * Pairs the items of a longest common subsequence: for each of `before`, its index in `after`, or -1. This is Myers'
 * algorithm. Past the cap on edits, only the common start and end are paired.
 */
export function align(before: readonly string[], after: readonly string[]): Int32Array {
  const partners = new Int32Array(before.length).fill(-1);
  let [width, height] = [before.length, after.length];
  while (width > 0 && height > 0 && before[width - 1] === after[height - 1]) partners[--width] = --height;
  // After `edits` edits, rows[edits][step] is the furthest index in `before` on the diagonal 2 * step - edits.
  const rows: Int32Array[] = [];
  const comesFromAbove = (edits: number, step: number) =>
    step === 0 || (step < edits && rows[edits - 1][step - 1] < rows[edits - 1][step]);
  const startOf = (edits: number, step: number) =>
    edits === 0 ? 0 : comesFromAbove(edits, step) ? rows[edits - 1][step] : rows[edits - 1][step - 1] + 1;
  const pairBackFrom = (edits: number, step: number) => {
    for (; edits >= 0; edits--) {
      for (let x = startOf(edits, step); x < rows[edits][step]; x++) partners[x] = x - (2 * step - edits);
      if (!comesFromAbove(edits, step)) step--;
    }
    return partners;
  };
  for (let edits = 0; edits <= LIMITS.bpfDiffEdits; edits++) {
    checkInterrupt();
    const row = rows[edits] = new Int32Array(edits + 1);
    for (let step = 0; step <= edits; step++) {
      const diagonal = 2 * step - edits;
      let x = startOf(edits, step);
      while (x < width && x - diagonal < height && before[x] === after[x - diagonal]) x++;
      row[step] = x;
      if (x >= width && x - diagonal >= height) return pairBackFrom(edits, step);
    }
  }
  return pairBackFrom(0, 0);
}
