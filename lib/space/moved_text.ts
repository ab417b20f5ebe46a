/**
 * Finds a binary's code in anonymous memory. To put their code on huge pages, programs such as MySQL, HHVM and
 * Node copy it to an anonymous mapping at the same address. That looks like a JIT's memory, but lies where the
 * binary's other mappings, or the mapping that it replaced, say that the binary's code is.
 */
import { internalsOf } from "../dso/dso.ts";
import { holdsCode } from "../dso/tables/file_layout.ts";
import type { Area, Areas, MapRequest, Origin, Region } from "./areas.ts";

const HUGE_PAGE = 2n << 20n;
/** How many anonymous mappings may lie between moved code and the binary's next mapping. */
const MOST_PIECES = 8;

export function isBinaryMapping({ image, bias, place }: MapRequest): boolean {
  return image !== undefined && bias === undefined && place === undefined;
}

/** The mapping of a binary's code that a new anonymous mapping is about to replace, if there is one. */
export function replacedCode(areas: Areas, request: MapRequest): Origin | undefined {
  const position = isBinaryMapping(request) ? -1 : areas.positionOf(request.end - 1n);
  for (let at = position; at >= 0 && at > position - MOST_PIECES && areas.at(at).end > request.start; at--) {
    const { origin, mayExecute } = areas.at(at);
    const code = isBinaryMapping(origin.request) && mayExecute ? origin : origin.replaced;
    if (code) return code;
  }
}

/** The position of the binary's mapping that follows an anonymous area, if that area may be a part of the binary. */
export function followingBinary(areas: Areas, position: number): number | undefined {
  const { end } = areas.at(position);
  for (let at = position + 1; at < Math.min(areas.length, position + MOST_PIECES); at++) {
    const next = areas.at(at);
    if (!isBinaryMapping(next.origin.request)) continue;
    // Data follows code in the file, and linkers may place it up to two huge pages further on in memory.
    const reach = next.fileOffset ? next.fileOffset + (next.mayExecute ? 0n : 2n * HUGE_PAGE) : 0n;
    return end > next.start - reach ? at : undefined;
  }
}

/** The parts of an anonymous area that hold the code of the binary that is loaded as `loaded` says. */
export function movedCode({ origin: { request } }: Area, loaded: Region | undefined): Region[] {
  if (!loaded || loaded.isInert) return [];
  const { elf } = loaded.image.dso;
  // A recording does not show that a library was unloaded, and a JIT may then get its addresses. A program
  // stays loaded, and a JIT's memory is unlikely to consist of whole huge pages just there.
  const isProgram = elf?.header.type === "EXEC" || Boolean(elf?.interpreter);
  const isOnHugePages = request.start % HUGE_PAGE === 0n && request.end % HUGE_PAGE === 0n;
  if (request.isReported && !isProgram && !isOnHugePages) return [];
  return internalsOf(loaded.image.dso).spans.filter(holdsCode)
    .map(({ address, memorySize }) => {
      const start = address + loaded.bias;
      return { ...loaded, start, end: start + BigInt(memorySize) };
    })
    .filter(({ start, end }) => start < request.end && request.start < end);
}
