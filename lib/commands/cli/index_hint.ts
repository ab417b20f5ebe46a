import type { Dso, Location } from "../../dso/mod.ts";
import type { Space } from "../../space/mod.ts";
import { tell } from "./output.ts";

const SLOW_MS = 500;

/** Suggests `objscope index` once, to a person at a terminal whose lookups were slow. */
export class IndexHint {
  #spentMs = 0;
  #isDue: boolean;

  constructor(isWanted: boolean) {
    this.#isDue = isWanted && Deno.stderr.isTerminal();
  }

  /** Runs a lookup, and counts its time. The wait for input is not counted. */
  timed<T>(lookUp: () => T): T {
    if (!this.#isDue) return lookUp();
    const start = performance.now();
    const result = lookUp();
    this.#spentMs += performance.now() - start;
    return result;
  }

  /** `asked` gives the binaries of the latest lookup. The one with the most DWARF is named. */
  offer(asked: () => readonly Dso[]): void {
    if (!this.#isDue || this.#spentMs < SLOW_MS) return;
    this.#isDue = false;
    const dwarfBytes = (dso: Dso) => dso.debugElf?.section(".debug_info")?.size ?? 0;
    const [slowest] = asked().filter((dso) =>
      dwarfBytes(dso) > 0 && dso.buildId && !dso.debugSearch().indexFile
    )
      .sort((a, b) => dwarfBytes(b) - dwarfBytes(a));
    if (slowest) tell(`hint: "objscope index ${slowest.path}" makes later lookups in it instant`);
  }
}

/** The binaries of a space that gave source lines to some of these locations. */
export function dsosAmong(space: Space, locations: Iterable<Location>): Dso[] {
  const paths = new Set([...locations].filter(({ frames }) => frames.length > 0).map(({ dso }) => dso));
  return space.dsos().filter(({ path }) => paths.has(path));
}
