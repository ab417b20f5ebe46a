import { unlessUnreachable } from "../bytes/error.ts";
import { internalsOf } from "../dso/dso.ts";
import type { MissReason } from "../dso/location.ts";
import type { Code } from "../unwind/unwind.ts";
import { Area, Areas, type MapRequest, type Region } from "./areas.ts";
import { MappedCode } from "./code.ts";
import type { DsoCache, Image } from "./dso_cache.ts";
import { replacedCode } from "./moved_text.ts";
import { linkAddressIn, regionsOf } from "./regions.ts";

/** The memory of a process, core or kernel. */
export interface SpaceMemory {
  /** Up to `length` bytes at an address; empty if the first byte cannot be read. */
  readSome(address: bigint, length: number): Uint8Array;
}

export interface SpaceThreads {
  /** The id of the thread that is meant when none is named. */
  readonly first: number | undefined;
  /** The id by which a thread knows itself, which differs in a container. Undefined if there is no such thread. */
  ownIdOf(id: number): number | undefined;
  /** The thread pointer, if the thread's registers are at hand. */
  pointerOf?(id: number): bigint | undefined;
}

/** The mappings at one moment. A fork shares its parent's layout until either of them changes it. */
interface Layout {
  readonly areas: Areas;
  isShared: boolean;
  code?: Code;
}

/**
 * The changeable inside of an address space. The library fills one in, or replays events into it, and gives
 * users a `Space`, which can only read it.
 */
export class SpaceState {
  /** Warnings about the space itself, as opposed to its binaries. */
  readonly warnings: string[] = [];
  memory?: SpaceMemory;
  /** Whether that memory may change from one read to the next. */
  isRunning = false;
  /** Without `memory`: the reason to give for a value that is not in a file. */
  whyNoMemory?: string;
  /** What thread-locals need to know of the threads. */
  threads?: SpaceThreads;
  /** The perf map. It also names anonymous memory that is not executable, since runtimes list bytecode too. */
  jit?: Image;
  /** Adds what a jitdump has to the unwinder's view. */
  withJitCode = (mapped: Code): Code => mapped;
  /** The answer for an address that is in no mapping. */
  unmapped: { reason: MissReason; explanation: string } = {
    reason: "unmapped",
    explanation: "nothing is mapped at this address",
  };
  #layout: Layout = { areas: new Areas(), isShared: false };

  constructor(readonly name: string, readonly cache: DsoCache) {}

  get areas(): Areas {
    return this.#layout.areas;
  }

  /** The unwinder's view of the mappings. It is valid until they change. */
  get code(): Code {
    return this.#layout.code ??= this.withJitCode(
      new MappedCode(
        this.areas,
        this.memory && ((address, length) => this.readMemory(address, length)),
      ),
    );
  }

  /** Adds a mapping, which replaces whatever it overlaps. */
  map(request: MapRequest): void {
    const { start, end } = request;
    if (start >= end) return;
    const origin = { request, replaced: replacedCode(this.areas, request) };
    this.#areasToChange().replaceRange(start, end, new Area(start, end, origin));
  }

  unmap(start: bigint, end: bigint): void {
    if (start < end) this.#areasToChange().replaceRange(start, end);
  }

  /** Drops every mapping, as exec does. */
  clear(): void {
    this.#layout = { areas: new Areas(), isShared: false };
  }

  fork(name: string): SpaceState {
    const child = new SpaceState(name, this.cache);
    this.#layout.isShared = true;
    child.#layout = this.#layout;
    return child;
  }

  /** The mapping that holds an address, and the part of an image that is mapped there. */
  find(address: bigint): { area?: Area; region?: Region } {
    const position = this.#positionOf(address);
    if (position < 0) return {};
    const area = this.areas.at(position);
    return { area, region: this.regionIn(position, address) ?? this.#jitRegion(area, address) };
  }

  /** Unlike `find`, this opens no binary. */
  isMapped(address: bigint): boolean {
    return this.#positionOf(address) >= 0;
  }

  /** Where an address belongs, without symbolizing it. */
  locate(address: bigint): { mapping?: Area; image?: Image; linkAddress?: bigint } {
    const { area, region } = this.find(address);
    return { mapping: area, image: region?.image, linkAddress: region && linkAddressIn(region, address) };
  }

  /** The region that holds an address, among those of the area at `position`. */
  regionIn(position: number, address: bigint): Region | undefined {
    return regionsOf(this.areas, position).find(({ start, end }) => start <= address && address < end);
  }

  /** Exactly `length` bytes of the space's own memory, or undefined. Mapped files are not read. */
  readMemory(address: bigint, length: number): Uint8Array | undefined {
    const bytes = unlessUnreachable(() => this.memory?.readSome(address, length));
    return bytes?.length === length ? bytes : undefined;
  }

  /** -1 for an address that is in no mapping. */
  #positionOf(address: bigint): number {
    const position = this.areas.positionOf(address);
    return position >= 0 && address < this.areas.at(position).end ? position : -1;
  }

  #areasToChange(): Areas {
    const { areas, isShared } = this.#layout;
    this.#layout = { areas: isShared ? areas.copy() : areas, isShared: false };
    return this.#layout.areas;
  }

  #jitRegion({ start, end, fileOffset }: Area, address: bigint): Region | undefined {
    const image = fileOffset === null ? this.jit : undefined;
    return image && internalsOf(image.dso).symbols.symbolAt(address) && { start, end, image, bias: 0n };
  }
}
