import type { PageClock, PageDoubt, PageEvent } from "../../../viewer/schema.ts";
import { isTimed, type Rows } from "../rows.ts";

/** Above this many samples, their exact order would be most of the page, so times are coarse. */
const MANY_SAMPLES = 250_000;
const FEWEST_TICKS = 100_000;
const FEWEST_COARSE_TICKS = 500;
const MICROSECONDS = 1e6;
/** In microseconds, the most that a tick lasts unless times are coarse. */
const LONGEST_FINE_TICK = 100;

/** The longest round tick, in microseconds, of which `seconds` has at least `count`. */
function tickFor(seconds: number, count: number): number {
  const longest = Math.max(1, seconds * MICROSECONDS / count);
  const power = 10 ** Math.floor(Math.log10(longest));
  return power * ([5, 2].find((factor) => factor * power <= longest) ?? 1);
}

export function clockOf(
  rows: Rows,
  events: readonly PageEvent[],
  startTime: number | null | undefined,
): PageClock | null {
  if (!isTimed(rows)) return null;
  let [first, last] = [Infinity, -Infinity];
  for (let row = 0; row < rows.size; row++) {
    first = Math.min(first, rows.times[row]);
    last = Math.max(last, rows.times[row]);
  }
  // A range cuts through waits, so an error in their times would be one in the figures.
  const tick = events.some(({ coversTime }) => coversTime)
    ? 1
    : rows.size > MANY_SAMPLES
    ? tickFor(last - first, FEWEST_COARSE_TICKS)
    : Math.min(LONGEST_FINE_TICK, tickFor(last - first, FEWEST_TICKS));
  const isRelative = typeof startTime === "number" && startTime <= first;
  return {
    ticksPerSecond: MICROSECONDS / tick,
    origin: isRelative ? startTime : Math.floor(first * 1000) / 1000,
    isRelative,
  };
}

export function doubtOfClock(clock: PageClock | null): PageDoubt[] {
  if (!clock || MICROSECONDS / clock.ticksPerSecond <= LONGEST_FINE_TICK) return [];
  return [{
    group: "note",
    text: `To keep the page small, its timeline goes in steps of ${
      Number((1000 / clock.ticksPerSecond).toFixed(3))
    } ms. The figures for a range are still exact`,
    fix: "For finer steps, make a page of a part, with --time or --tid.",
  }];
}
