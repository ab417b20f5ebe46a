/** A range of positions, and what it belongs to. */
export interface Claim {
  readonly start: number;
  readonly end: number;
  readonly name: string;
  /** The function or variable behind it. Pieces of one claim share this. */
  readonly owner?: object;
}

/**
 * The claims in order and without overlaps. Where they overlap, the one that starts last wins, so a symbol
 * inside another keeps its bytes. Of claims on the very same range, the first in the list wins.
 */
export function withoutOverlaps(claims: readonly Claim[]): Claim[] {
  const sorted = claims.filter(({ start, end }) => end > start).sort((a, b) =>
    a.start - b.start || b.end - a.end
  );
  const pieces: Claim[] = [];
  const open: Claim[] = [];
  let position = 0;
  const advanceTo = (limit: number) => {
    for (let claim; position < limit && (claim = open.at(-1));) {
      const end = Math.min(claim.end, limit);
      if (end > position) {
        pieces.push(
          position === claim.start && end === claim.end ? claim : { ...claim, start: position, end },
        );
      }
      position = Math.max(position, end);
      if (claim.end <= position) open.pop();
    }
    position = limit;
  };
  for (const claim of sorted) {
    if (claim.start === open.at(-1)?.start && claim.end === open.at(-1)?.end) continue;
    advanceTo(claim.start);
    open.push(claim);
  }
  advanceTo(Infinity);
  return pieces;
}

/** Walks claims that have no overlaps, from low positions to high. */
export class ClaimWalker {
  readonly #claims: readonly Claim[];
  #next = 0;

  constructor(claims: readonly Claim[]) {
    this.#claims = claims;
  }

  /** The claim at a position, which may not be lower than the last one asked for. */
  at(position: number): Claim | undefined {
    while (this.#claims[this.#next]?.end <= position) this.#next++;
    const claim = this.#claims[this.#next];
    return claim?.start <= position ? claim : undefined;
  }

  /** The first position after this one for which `at` gives something else. */
  nextChange(position: number): number {
    return this.at(position)?.end ?? this.#claims[this.#next]?.start ?? Infinity;
  }
}
