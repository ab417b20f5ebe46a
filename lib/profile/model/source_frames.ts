import type { Frame } from "../../dso/location.ts";
import type { Sites } from "./sites.ts";
import type { ProfileFrame } from "./stack.ts";

/**
 * How a site with inlined calls is shown: as a frame for each, or as its function alone, with the line of
 * that function or with the line of the innermost inlined code.
 */
export type InlineStyle = "frames" | "outer-line" | "inner-line";

/** The source lines and inlined calls of sites, innermost first. One batch for each binary is far faster. */
export function sourceFramesOf(sites: Sites, wanted: Iterable<number>): Map<number, readonly Frame[]> {
  const found = new Map<number, readonly Frame[]>();
  const inBinaries = [];
  for (const site of wanted) {
    const { jit, binary } = sites.routineOf(site);
    const address = sites.addresses[site];
    if (sites.givenSource.has(site)) {
      found.set(site, sites.givenSource.get(site)!);
    } else if (jit) {
      const place = jit.source.dump?.lineAt(jit.code, Number(address! - jit.code.start));
      if (place) found.set(site, [{ function: jit.code.name, ...place, column: null }]);
    } else if (binary && address !== null) {
      inBinaries.push(site);
    }
  }
  for (const [binary, own] of Map.groupBy(inBinaries, (site) => sites.routineOf(site).binary!)) {
    const addresses = own.map((site) => sites.addresses[site]!);
    const locations = own.length === 1
      ? [binary.dso.symbolize(addresses[0])]
      : binary.dso.symbolizeMany(addresses);
    own.forEach((site, index) => found.set(site, locations.at(index)!.frames));
  }
  return found;
}

export function profileFramesOf(
  sites: Sites,
  site: number,
  source: readonly Frame[],
  style: InlineStyle,
): ProfileFrame[] {
  const { frame } = sites.routineOf(site);
  const address = sites.addresses[site];
  const { file = null, line = null } = source.at(style === "inner-line" ? 0 : -1) ?? {};
  const inlined = (style === "frames" ? source.slice(0, -1) : []).map((each) => ({
    ...frame,
    name: each.function ?? frame.name,
    symbol: each.function ?? frame.symbol,
    address,
    file: each.file,
    line: each.line,
    isInlined: true,
  }));
  return [...inlined, { ...frame, address, file, line }];
}
