import { countAtMost } from "../bytes/search.ts";
import type { Dso } from "../dso/dso.ts";
import type { Trust } from "../dso/location.ts";
import type { Image } from "./dso_cache.ts";

/** Addresses that belong to an image, and how to reach its link addresses: subtract `bias`. */
export interface Region {
  readonly start: bigint;
  readonly end: bigint;
  readonly image: Image;
  readonly bias: bigint;
  /** The file is mapped as plain data, or was not found, so its symbols are not here. */
  readonly isInert?: boolean;
  /** These stand for the image's own, as when kallsyms names a module's code. */
  readonly name?: string;
  readonly trust?: Trust;
}

export interface MapRequest {
  readonly start: bigint;
  readonly end: bigint;
  /** Empty, or a label such as `[heap]`, for anonymous memory. */
  readonly path: string;
  readonly fileOffset?: bigint;
  /** Such as `r-x`. */
  readonly permissions?: string;
  readonly image?: Image;
  /** Without this or `place`, the file offset and the file's segments give it. */
  readonly bias?: bigint;
  /** Called once, when the mapping is first used. Where regions overlap, the first counts. */
  readonly place?: () => readonly Region[];
}

/** One call of mmap. Its pieces share it after a split or a fork, so that none can lose its bias. */
export interface Origin {
  readonly request: MapRequest;
  regions?: readonly Region[];
}

/** What is left of an origin. */
export class Area {
  /** `start` and `end` as numbers, for the unwinder. */
  readonly low: number;
  readonly high: number;
  /** True also when the permissions are not known. */
  readonly mayExecute: boolean;

  constructor(readonly start: bigint, readonly end: bigint, readonly origin: Origin) {
    this.low = Number(start);
    this.high = Number(end);
    this.mayExecute = origin.request.permissions?.includes("x") ?? true;
  }

  get path(): string {
    return this.origin.request.path;
  }

  get permissions(): string | null {
    return this.origin.request.permissions ?? null;
  }

  get fileOffset(): bigint | null {
    const { fileOffset, start } = this.origin.request;
    return fileOffset === undefined ? null : fileOffset + (this.start - start);
  }

  get image(): Image | undefined {
    return this.origin.request.image;
  }

  get dso(): Dso | undefined {
    return this.image?.dso;
  }
}

/** The position of the last area that starts at or before the address, or -1. */
export function positionOf(areas: readonly Area[], address: bigint): number {
  return countAtMost(areas.length, (position) => areas[position].start, address) - 1;
}

/** Takes a range out of a sorted list, trimming and splitting, and puts `replacement` in its place. */
export function replaceRange(areas: Area[], start: bigint, end: bigint, replacement?: Area): void {
  let first = positionOf(areas, start);
  if (first < 0 || areas[first].end <= start) first++;
  const after = positionOf(areas, end - 1n) + 1;
  const pieces = replacement ? [replacement] : [];
  if (first < after) {
    const [head, tail] = [areas[first], areas[after - 1]];
    if (head.start < start) pieces.unshift(new Area(head.start, start, head.origin));
    if (tail.end > end) pieces.push(new Area(end, tail.end, tail.origin));
  }
  areas.splice(first, after - first, ...pieces);
}
