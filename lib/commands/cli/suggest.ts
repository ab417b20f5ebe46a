/** `; did you mean "x"?` for the nearest of `known`, or nothing when none is near. */
export function didYouMean(typed: string, known: readonly string[]): string {
  const word = typed.toLowerCase();
  const ranked = known.map((name) => {
    const spellings = [name, ...name.split(/[ .]/).slice(1)].map((each) => each.toLowerCase());
    const cost = (each: string) => word.length > 2 && each.startsWith(word) ? 1 : editDistance(word, each);
    return { name, distance: Math.min(...spellings.map(cost)) };
  }).sort((a, b) => a.distance - b.distance);
  const isNear = ranked[0]?.distance <= Math.max(1, Math.floor(word.length / 3));
  return isNear ? `; did you mean "${ranked[0].name}"?` : "";
}

/** Insertions, deletions, changes and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  if (Math.abs(a.length - b.length) > 8) return Infinity;
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = rows[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(
        rows[i - 1][j] + 1,
        row[j - 1] + 1,
        rows[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]),
      );
      const isSwap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      if (isSwap) row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
    }
  }
  return rows[a.length][b.length];
}
