import { countAtMost } from "../bytes/tables/search.ts";
import type { Dso } from "../dso/dso.ts";
import type { Evidence } from "../dso/trust.ts";
import type { Image } from "./dso_cache.ts";

/** Addresses that belong to an image, and how to reach its link addresses: subtract `bias`. */
export interface Region {
  readonly start: bigint;
  readonly end: bigint;
  readonly image: Image;
  readonly bias: bigint;
  /** The file is mapped as plain data, or was not found, so its symbols are not here. */
  readonly isInert?: boolean;
  /** Shown in place of the image's path, as when kallsyms names a module's code. */
  readonly name?: string;
  /** What is known about how the image was placed here. It is weighed with the image's own evidence. */
  readonly evidence?: Evidence;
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
  /** Run-time address minus link address. Without this or `place`, it comes from the file's segments. */
  readonly bias?: bigint;
  /** It comes from perf_event, which does not report what is unmapped. */
  readonly isReported?: boolean;
  /** Where the image starts in the mapped file, if it is a member of a zip file. */
  readonly imageOffset?: bigint;
  /** Called once, when the mapping is first used. Where regions overlap, the first counts. */
  readonly place?: () => readonly Region[];
}

/** One call of mmap. Its pieces share it after a split or a fork, so that none can lose its bias. */
export interface Origin {
  readonly request: MapRequest;
  /** For anonymous memory, the mapping of a binary's code that was here before. */
  readonly replaced?: Origin;
  regions?: readonly Region[];
}

/** The part of one mmap call's range that is still mapped. */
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

const CHUNK_AREAS = 256;

/** Areas in address order, kept in chunks: shifting all of them for each new one would take quadratic time. */
export class Areas {
  /** There is always at least one chunk. A chunk is empty only when there are no areas at all. */
  #chunks: Area[][] = [[]];
  /** The position of each chunk's first area. */
  #firsts = [0];
  length = 0;

  /** `position` must be below `length`. */
  at(position: number): Area {
    const chunk = this.#chunkOf(position);
    return this.#chunks[chunk][position - this.#firsts[chunk]];
  }

  slice(from = 0, to = Infinity): Area[] {
    return Array.from({ length: Math.min(to, this.length) - from }, (_, index) => this.at(from + index));
  }

  copy(): Areas {
    const copy = new Areas();
    copy.#chunks = this.#chunks.map((chunk) => [...chunk]);
    copy.#firsts = [...this.#firsts];
    copy.length = this.length;
    return copy;
  }

  /** The position of the last area that starts at or before the address, or -1. */
  positionOf(address: bigint): number {
    return countAtMost(this.length, (position) => this.at(position).start, address) - 1;
  }

  /** Takes a range out, trimming and splitting, and puts `replacement` in its place. */
  replaceRange(start: bigint, end: bigint, replacement?: Area): void {
    let first = this.positionOf(start);
    if (first < 0 || this.at(first).end <= start) first++;
    const after = this.positionOf(end - 1n) + 1;
    const pieces = replacement ? [replacement] : [];
    if (first < after) {
      const [head, tail] = [this.at(first), this.at(after - 1)];
      if (head.start < start) pieces.unshift(new Area(head.start, start, head.origin));
      if (tail.end > end) pieces.push(new Area(end, tail.end, tail.origin));
    }
    this.#splice(first, after, pieces);
  }

  #chunkOf(position: number): number {
    const firsts = this.#firsts;
    let chunk = 0;
    for (let after = firsts.length; after - chunk > 1;) {
      const middle = (chunk + after) >>> 1;
      if (firsts[middle] <= position) chunk = middle;
      else after = middle;
    }
    return chunk;
  }

  #splice(first: number, after: number, pieces: Area[]): void {
    const chunks = this.#chunks;
    // Most processes have one chunk, and a build maps files tens of thousands of times.
    if (chunks.length === 1 && this.length + pieces.length <= CHUNK_AREAS) {
      chunks[0].splice(first, after - first, ...pieces);
      this.length = chunks[0].length;
      return;
    }
    const [from, to] = [this.#chunkOf(first), this.#chunkOf(after)];
    const joined = from === to ? chunks[from] : chunks.slice(from, to + 1).flat();
    joined.splice(first - this.#firsts[from], after - first, ...pieces);
    const parts = joined.length > CHUNK_AREAS ? [joined, joined.splice(joined.length >> 1)] : [joined];
    chunks.splice(from, to + 1 - from, ...joined.length > 0 || from === 0 ? parts : []);
    this.length = this.#firsts[from];
    for (let chunk = from; chunk < chunks.length; chunk++) {
      this.#firsts[chunk] = this.length;
      this.length += chunks[chunk].length;
    }
    this.#firsts.length = chunks.length;
  }
}
