// The time that lookups spend in each binary's DWARF, so that a command can suggest an index.

const SLOW_MS = 500;

let spentMs: Map<string, number> | undefined;

/** Until this is called, nothing is timed. */
export function startTimingLookups(): void {
  spentMs ??= new Map();
}

/**
 * Runs a lookup, and adds its time to that of the binary at `path`. A binary without a path cannot be
 * indexed, so it is not timed.
 */
export function timeLookup<T>(path: string | undefined, lookUp: () => T): T {
  if (!spentMs || !path) return lookUp();
  const start = performance.now();
  const result = lookUp();
  spentMs.set(path, (spentMs.get(path) ?? 0) + performance.now() - start);
  return result;
}

/** The binary whose lookups took longest, if they were slow. */
export function slowestBinary(): string | undefined {
  const [path, ms] = [...spentMs ?? []].sort((a, b) => b[1] - a[1])[0] ?? [];
  return ms >= SLOW_MS ? path : undefined;
}
