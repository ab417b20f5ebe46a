import { internalsOf, type SymbolMatch } from "../dso/dso.ts";
import type { Location, Trust } from "../dso/location.ts";
import type { DsoType } from "../dso/search/patterns.ts";
import type { SymbolRange } from "../symbol/symbol_index.ts";
import type { Area, Region } from "./areas.ts";
import { linkAddressIn } from "./regions.ts";

/** One range of an address space. The last five fields are null where no binary is mapped. */
export interface Mapping {
  readonly start: bigint;
  readonly end: bigint;
  /** Such as `r-x`; null when the source does not say. */
  readonly permissions: string | null;
  readonly fileOffset: bigint | null;
  /** A file, a label such as `[heap]`, or empty. */
  readonly path: string;
  /** What was added to the binary's link addresses. */
  readonly bias: bigint | null;
  readonly buildId: string | null;
  /** Where its symbols come from: the kind of source, and the file. */
  readonly type: DsoType | null;
  readonly symbolFile: string | null;
  readonly trust: Trust | null;
}

/** A location in an address space. Its `address` and its symbol's addresses are run-time addresses. */
export interface SpaceLocation extends Location {
  /** The same place as `nm` and `objdump` show it. Null without the binary. */
  readonly linkAddress: bigint | null;
  /** The same place in the mapped file. */
  readonly fileOffset: bigint | null;
}

/** A symbol at its run-time addresses. */
export interface SpaceSymbol extends SymbolMatch {
  readonly linkAddress: bigint;
  readonly trust: Trust;
  /** Only for an IFUNC, whose own address is that of a resolver: the function chosen, if it can be read. */
  readonly implementation?: SpaceSymbol | null;
}

export function mappingRecord(area: Area, region: Region | undefined): Mapping {
  const { start, end, permissions, fileOffset, path } = area;
  const dso = region?.image.dso ?? area.dso;
  // kallsyms names modules and BPF programs too, but the kernel's build id is not theirs.
  const owner = area.dso ?? dso;
  const isBorrowed = region?.name !== undefined && owner !== undefined &&
    internalsOf(owner).request.kind === "kernel";
  return {
    start,
    end,
    permissions,
    fileOffset,
    path,
    bias: region && !region.isInert ? region.bias : null,
    buildId: isBorrowed ? null : owner?.buildId ?? null,
    type: dso?.type ?? null,
    symbolFile: (dso && internalsOf(dso).namesPath) ?? null,
    trust: region?.image.trust(region.evidence) ?? dso?.trust ?? null,
  };
}

export function moved<T extends { address: bigint; end: bigint }>(range: T, { bias }: Region): T {
  const address = BigInt.asUintN(64, range.address + bias);
  return { ...range, address, end: address + (range.end - range.address) };
}

/** Null when the binary was not found, since only its segments can turn a file offset into a link address. */
export function knownLinkAddress(region: Region, address: bigint): bigint | null {
  const isPlaced = !region.isInert || internalsOf(region.image.dso).spans.length > 0;
  return isPlaced ? linkAddressIn(region, address) : null;
}

export function fileOffsetAt({ fileOffset, start }: Area, address: bigint): bigint | null {
  return fileOffset === null ? null : fileOffset + (address - start);
}

/** Turns an image's answer into the space's. */
export function placedLocation(inner: Location, address: bigint, area: Area, region: Region): SpaceLocation {
  return {
    ...inner,
    address,
    dso: region.name ?? inner.dso,
    symbol: inner.symbol && moved(inner.symbol, region),
    trust: region.image.trust(region.evidence),
    ...inner.bounds && { bounds: moved(inner.bounds, region) },
    linkAddress: knownLinkAddress(region, address),
    fileOffset: fileOffsetAt(area, address),
  };
}

export function missedLocation(
  address: bigint,
  area: Area | undefined,
  why: Required<Pick<Location, "reason" | "explanation">>,
): SpaceLocation {
  const fileOffset = area ? fileOffsetAt(area, address) : null;
  const dso = area?.path || null;
  return {
    address,
    dso,
    symbol: null,
    offset: null,
    frames: [],
    trust: "unverified",
    ...why,
    linkAddress: null,
    fileOffset,
  };
}

export function placedSymbol(symbol: SymbolRange, region: Region): SpaceSymbol {
  const { dso } = region.image;
  return {
    ...moved(symbol, region),
    dso: region.name ?? dso.path,
    fileOffset: dso.elf && dso.offsetOfAddress(symbol.address),
    linkAddress: symbol.address,
    trust: region.image.trust(region.evidence),
  };
}
