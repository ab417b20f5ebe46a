import { LIMITS } from "../bytes/limits.ts";
import { internalsOf } from "../dso/dso.ts";
import { holdsCode, type Span, spanWithAddress } from "../dso/tables/file_layout.ts";
import { Area, Areas, type MapRequest, type Origin, type Region } from "./areas.ts";
import { followingBinary, movedCode } from "./moved_text.ts";

/** How many mappings to look at on each side, to find the other mappings of the same loaded file. */
const NEIGHBORS = 16;

export function linkAddressIn({ bias }: Region, address: bigint): bigint {
  return BigInt.asUintN(64, address - bias);
}

/** Which parts of an image the area at `position` maps, and at what bias. */
export function regionsOf(areas: Areas, position: number): readonly Region[] {
  const { origin } = areas.at(position);
  if (origin.regions) return origin.regions;
  const { start, end, image, bias, place } = origin.request;
  if (place) return origin.regions = place();
  if (!image) return zeroFilledRegions(areas, position);
  if (bias !== undefined) {
    const moved = origin.request.permissions?.includes("x") ? movedCodeIn(areas, position) : [];
    return origin.regions = [...moved, { start, end, image, bias }];
  }
  const loadBias = loadBiasOf(areas, position);
  // A later mapping may yet show that the file is being loaded, so plain data is not remembered.
  if (loadBias === undefined && internalsOf(image.dso).spans.length > 0) return plainRegions(origin.request);
  return origin.regions = loadBias === undefined
    ? plainRegions(origin.request)
    : [{ start, end, image, bias: loadBias }];
}

function movedCodeIn(areas: Areas, position: number): Region[] {
  const area = areas.at(position);
  const { replaced } = area.origin;
  if (replaced) return movedCode(area, regionOfReplaced(replaced));
  const following = followingBinary(areas, position);
  return following === undefined ? [] : movedCode(area, regionsOf(areas, following)[0]);
}

function regionOfReplaced(origin: Origin): Region | undefined {
  const { start, end } = origin.request;
  const alone = new Areas();
  alone.replaceRange(start, end, new Area(start, end, origin));
  return regionsOf(alone, 0)[0];
}

/** Where a mapping starts in its image's own file. */
function offsetInImage({ fileOffset = 0n, imageOffset = 0n }: MapRequest): bigint {
  return fileOffset - imageOffset;
}

function spansMappedBy(request: MapRequest): Span[] {
  const { start, end, image } = request;
  const fileOffset = offsetInImage(request);
  return internalsOf(image!.dso).spans.filter((span) =>
    span.fileOffset < fileOffset + (end - start) && fileOffset < span.fileOffset + BigInt(span.fileSize)
  ).slice(0, LIMITS.mappingSegments);
}

function biasOf(request: MapRequest, span: Span): bigint {
  return request.start - offsetInImage(request) + span.fileOffset - span.address;
}

/**
 * Segments may share a page of the file (lld puts four in one), so an offset alone does not say which one a
 * mapping is for. Its permissions do for code; the rest follows the bias that the file's mappings agree on.
 */
function loadBiasOf(areas: Areas, position: number): bigint | undefined {
  const { request } = areas.at(position).origin;
  const spans = spansMappedBy(request);
  const isCode = request.permissions?.includes("x");
  const likely = isCode && spans.some(holdsCode) ? spans.filter(holdsCode) : spans;
  const candidates = [...new Set(likely.map((span) => biasOf(request, span)))];
  if (isCode && candidates.length === 1) return candidates[0];
  const votes = candidates.map(() => 0);
  const nearby = areas.slice(Math.max(0, position - NEIGHBORS), position + NEIGHBORS);
  for (const origin of new Set(nearby.map((area) => area.origin))) {
    if (origin.request.image !== request.image) continue;
    const biases = spansMappedBy(origin.request).map((span) => biasOf(origin.request, span));
    candidates.forEach((bias, index) => votes[index] += Number(biases.includes(bias)));
  }
  const most = Math.max(0, ...votes);
  const isLoaded = most > 1 || (areas.at(position).mayExecute && most > 0);
  return isLoaded ? candidates[votes.indexOf(most)] : undefined;
}

/** The regions of a file that is mapped as data, or was not found. Only file offsets can place these. */
function plainRegions(request: MapRequest): Region[] {
  const { start, end } = request;
  const fileOffset = offsetInImage(request);
  const image = request.image!;
  if (internalsOf(image.dso).spans.length === 0) {
    return [{ start, end, image, bias: start - fileOffset, isInert: true }];
  }
  return spansMappedBy(request).map((span) => {
    const first = start - fileOffset + span.fileOffset;
    return {
      start: first,
      end: first + BigInt(span.fileSize),
      image,
      bias: biasOf(request, span),
      isInert: true,
    };
  });
}

/** Past its last page in the file, .bss continues in anonymous memory. */
function zeroFilledRegions(areas: Areas, position: number): Region[] {
  const { start } = areas.at(position);
  for (let before = position - 1; before >= Math.max(0, position - NEIGHBORS); before--) {
    const owner = areas.at(before).image?.dso;
    if (!owner || internalsOf(owner).request.kind !== "user") continue;
    const [region] = regionsOf(areas, before);
    if (!region || region.isInert) break;
    const span = spanWithAddress(internalsOf(region.image.dso).spans, linkAddressIn(region, start));
    if (!span || span.memorySize <= span.fileSize) break;
    return [{ ...region, start, end: span.address + BigInt(span.memorySize) + region.bias }];
  }
  return [];
}
