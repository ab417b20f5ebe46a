import { type AddressLike, hex, toAddress, toAddresses } from "../bytes/address.ts";
import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLength } from "../bytes/limits.ts";
import { concatBytes } from "../bytes/source.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import { type Dso, internalsOf, type LineMatch } from "../dso/dso.ts";
import type { MissReason, SymbolizeOptions } from "../dso/location.ts";
import { elfSource } from "../elf/internals.ts";
import { Area, Areas, type MapRequest, type Region } from "./areas.ts";
import { MappedCode } from "./code.ts";
import type { DsoCache, Image } from "./dso_cache.ts";
import { implementationOf } from "./ifunc.ts";
import { areasNamed, splitImageName } from "./image_names.ts";
import {
  type Mapping,
  mappingRecord,
  missedLocation,
  moved,
  placedLocation,
  placedSymbol,
  type SpaceLocation,
  type SpaceSymbol,
} from "./records.ts";
import { linkAddressIn, regionsOf } from "./regions.ts";
import type { Code } from "../unwind/unwind.ts";

/** Options of a space's `findSymbol` and `findSymbols`. */
export interface FindOptions {
  /** Only in this binary, given by path, base name or soname. */
  readonly dso?: string;
}

/** The memory of a process, core or kernel. */
export interface SpaceMemory {
  /** As many as `length` of the bytes at an address; none if the first is not there. */
  readSome(address: bigint, length: number): Uint8Array;
}

/** One state of the mappings. Once anything else holds it, a change makes a copy. */
interface Layout {
  readonly areas: Areas;
  isShared: boolean;
  code?: Code;
}

/**
 * An address space: the binaries of a process, a core file, a kernel or a recording, at the addresses that
 * they had. Each binary is opened when it is first needed.
 *
 * @example
 * openProcess(Deno.pid).findSymbol("malloc", { dso: "libc.so.6" })
 */
export class Space {
  /** What it is, such as `process 4121`. */
  readonly name: string;
  /** @internal Warnings about the space itself. */
  readonly ownWarnings: string[] = [];
  /** @internal */
  memory?: SpaceMemory;
  /** @internal Also names anonymous memory that is not executable: a perf map lists bytecode too. */
  jit?: Image;
  /** @internal The answer for an address in no mapping. */
  unmapped: { reason: MissReason; explanation: string } = {
    reason: "unmapped",
    explanation: "nothing is mapped at this address",
  };
  readonly #cache: DsoCache;
  #layout: Layout = { areas: new Areas(), isShared: false };

  /** @internal */
  constructor(name: string, cache: DsoCache) {
    this.name = name;
    this.#cache = cache;
  }

  /** Local damage and doubts met so far, in the space and in the binaries opened for it. */
  get warnings(): string[] {
    return [...new Set([...this.ownWarnings, ...this.#cache.opened().flatMap((dso) => dso.warnings)])];
  }

  /**
   * Every mapping in the order of addresses, with its build id, source of symbols and trust.
   *
   * @example
   * openProcess(Deno.pid).mappings().filter((mapping) => mapping.permissions === "r-x")
   */
  mappings(): Mapping[] {
    return this.#layout.areas.slice().map((area, position) =>
      mappingRecord(area, this.#regionIn(position, area.start))
    );
  }

  /** The binaries that are mapped, or those among them with this path, base name or soname. */
  dsos(name?: string): Dso[] {
    const { areas } = this.#layout;
    // A file is not placed for this, so that one which is downloaded next still can be.
    const images = this.#positionsOf(name).flatMap((position) => {
      const { image, origin } = areas.at(position);
      return [
        image!,
        ...origin.request.place ? regionsOf(areas, position).map((region) => region.image) : [],
      ];
    });
    return [...new Set(images)].map(({ dso }) => dso);
  }

  /**
   * The binary, symbol, source line and inlined calls at a run-time address, or the reason that there are none.
   *
   * @example
   * const space = openProcess(Deno.pid); space.symbolize(space.findSymbol("libc.so.6!malloc")!.address + 4n)
   */
  symbolize(address: AddressLike, options: SymbolizeOptions = {}): SpaceLocation {
    const exact = toAddress(address);
    const { area, region } = this.#find(exact, options);
    if (!area || !region) return this.#miss(exact, area);
    return placedLocation(
      region.image.dso.symbolize(linkAddressIn(region, exact), options),
      exact,
      area,
      region,
    );
  }

  /** The same for any number of addresses, in their order, and faster than one at a time. */
  symbolizeMany(addresses: Iterable<AddressLike>, options: SymbolizeOptions = {}): SpaceLocation[] {
    const wanted = Array.from(toAddresses(addresses), (address, index) => {
      if (index % 4096 === 0) checkInterrupt();
      return { index, address, ...this.#find(address, options) };
    });
    const locations = new Array<SpaceLocation>(wanted.length);
    for (const [image, group] of Map.groupBy(wanted, ({ region }) => region?.image)) {
      const links = image && group.map(({ region, address }) => linkAddressIn(region!, address));
      const answers = image?.dso.symbolizeMany(links!, options);
      group.forEach(({ index, address, area, region }, position) => {
        locations[index] = answers
          ? placedLocation(answers.at(position)!, address, area!, region!)
          : this.#miss(address, area);
      });
    }
    return locations;
  }

  /**
   * Every mapped symbol with this name, or that matches this glob or regular expression, exported ones first.
   * `"libc.so.6!malloc"` is short for the option `dso`.
   *
   * @example
   * openProcess(Deno.pid).findSymbols("libc.so.6!mem*")
   */
  findSymbols(pattern: string | RegExp, options: FindOptions = {}): SpaceSymbol[] {
    const { dso, name } = typeof pattern === "string"
      ? splitImageName(pattern, options.dso)
      : { ...options, name: pattern };
    return this.#mapped(dso, (binary) => binary.findSymbols(name)).map(([symbol, region]) => {
      const placed = placedSymbol(symbol, region);
      return symbol.type === "ifunc" ? { ...placed, implementation: this.#chosen(placed, region) } : placed;
    }).sort((a, b) => Number(a.binding === "local") - Number(b.binding === "local"));
  }

  /** The first of `findSymbols`. */
  findSymbol(pattern: string | RegExp, options?: FindOptions): SpaceSymbol | undefined {
    return this.findSymbols(pattern, options)[0];
  }

  /** The run-time addresses of a source line's code, in each file whose path ends in `path`. */
  findLine(path: string, line: number, options: FindOptions = {}): LineMatch[] {
    const { dso, name } = splitImageName(path, options.dso);
    return this.#mapped(dso, (binary) => binary.findLine(name, line)).map(([match, region]) =>
      moved(match, region)
    );
  }

  /**
   * Bytes of memory. Read-only bytes that the source lacks, as a core lacks code, come from the mapped file.
   *
   * @example
   * const space = openProcess(Deno.pid); space.readAddress(space.mappings()[0].start, 4)
   */
  readAddress(address: AddressLike, length: number): Uint8Array {
    checkLength(length);
    const parts: Uint8Array[] = [];
    for (let next = toAddress(address), left = length; left > 0;) {
      const held = this.memory?.readSome(next, left);
      const part = held?.length ? held : this.#readFile(next, left);
      if (!part?.length) {
        throw new ObjscopeError("not-found", `the memory at ${hex(next)} is not there to read`, {
          path: this.name,
        });
      }
      parts.push(part);
      next += BigInt(part.length);
      left -= part.length;
    }
    return concatBytes(parts);
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `Space ${this.name}: ${this.#layout.areas.length} mappings`;
  }

  /** @internal */
  toJSON(): unknown {
    return { name: this.name, mappings: this.mappings() };
  }

  /** @internal Replaces whatever it overlaps. */
  map(request: MapRequest): void {
    const { start, end } = request;
    if (start < end) this.#areasToChange().replaceRange(start, end, new Area(start, end, { request }));
  }

  /** @internal */
  unmap(start: bigint, end: bigint): void {
    if (start < end) this.#areasToChange().replaceRange(start, end);
  }

  /** @internal As exec does. */
  clear(): void {
    this.#layout = { areas: new Areas(), isShared: false };
  }

  /** @internal */
  fork(name: string): Space {
    const child = new Space(name, this.#cache);
    this.#layout.isShared = true;
    child.#layout = this.#layout;
    return child;
  }

  /** @internal Another object after each change of the mappings. An unchanged fork has its parent's. */
  get version(): object {
    return this.#layout;
  }

  /** @internal For the unwinder. It holds until the mappings change. */
  get code(): Code {
    return this.#layout.code ??= new MappedCode(this.#layout.areas, this.memory && this.#readHeld);
  }

  /** @internal */
  mappingAt(address: bigint): Area | undefined {
    const position = this.#layout.areas.positionOf(address);
    const area = position < 0 ? undefined : this.#layout.areas.at(position);
    return area && address < area.end ? area : undefined;
  }

  /** @internal Where an address belongs, without symbolizing it. */
  locate(address: bigint): { mapping?: Area; image?: Image; linkAddress?: bigint } {
    const { area, region } = this.#find(address);
    return { mapping: area, image: region?.image, linkAddress: region && linkAddressIn(region, address) };
  }

  #areasToChange(): Areas {
    const { areas, isShared } = this.#layout;
    this.#layout = { areas: isShared ? areas.copy() : areas, isShared: false };
    return this.#layout.areas;
  }

  #find(address: bigint, { returnAddress }: SymbolizeOptions = {}): { area?: Area; region?: Region } {
    const sought = returnAddress && address > 0n ? address - 1n : address;
    const position = this.#layout.areas.positionOf(sought);
    const area = position < 0 ? undefined : this.#layout.areas.at(position);
    if (!area || sought >= area.end) return {};
    return { area, region: this.#regionIn(position, sought) ?? this.#jitRegion(area, sought) };
  }

  #jitRegion({ start, end, fileOffset }: Area, address: bigint): Region | undefined {
    const image = fileOffset === null ? this.jit : undefined;
    return image && internalsOf(image.dso).symbols.symbolAt(address) && { start, end, image, bias: 0n };
  }

  #regionIn(position: number, address: bigint): Region | undefined {
    return regionsOf(this.#layout.areas, position).find(({ start, end }) =>
      start <= address && address < end
    );
  }

  /** Of the areas that have an image, or the image with this name. */
  #positionsOf(name: string | undefined): number[] {
    const areas = this.#layout.areas.slice();
    const isWanted = name === undefined
      ? (area: Area) => area.image
      : areasNamed(areas, name, this.#cache.host);
    return areas.flatMap((area, position) => isWanted(area) ? position : []);
  }

  #regions(name?: string): Region[] {
    return this.#positionsOf(name).flatMap((position) => regionsOf(this.#layout.areas, position));
  }

  /** Each of the binaries' matches, once for each place where it is mapped. */
  #mapped<T extends { address: bigint }>(name: string | undefined, search: (dso: Dso) => T[]): [T, Region][] {
    const regions = this.#regions(name).filter(({ isInert }) => !isInert);
    return [...Map.groupBy(regions, ({ image }) => image)].flatMap(([image, own]) => {
      const biases = [...new Set(own.map(({ bias }) => bias))];
      const names = new Set(own.map((region) => region.name));
      return search(image.dso).flatMap((match) =>
        biases.flatMap((bias): [T, Region][] => {
          const { region } = this.#find(BigInt.asUintN(64, match.address + bias));
          return region?.image === image && region.bias === bias && names.has(region.name)
            ? [[match, region]]
            : [];
        })
      );
    });
  }

  #miss(address: bigint, area: Area | undefined): SpaceLocation {
    if (!area) return missedLocation(address, area, this.unmapped);
    const { reason, explanation } = area.dso?.debugSearch() ?? {};
    if (reason && explanation && !area.dso!.elf) {
      return missedLocation(address, area, { reason, explanation });
    }
    const place = area.image ? "no loaded part of the file" : area.path ? "no binary" : "anonymous memory";
    return missedLocation(address, area, {
      reason: "outside-file",
      explanation: `this address is in ${place}`,
    });
  }

  readonly #readHeld = (address: bigint, length: number): Uint8Array | undefined => {
    const bytes = unlessUnreachable(() => this.memory?.readSome(address, length));
    return bytes?.length === length ? bytes : undefined;
  };

  /** Writable memory has changed since it was loaded, so the file's bytes would be a wrong answer. */
  #readFile(address: bigint, length: number): Uint8Array | undefined {
    const { area, region } = this.#find(address);
    if (!area || !region || area.permissions?.includes("w")) return undefined;
    const { dso } = region.image;
    const offset = area.fileOffset === null
      ? dso.offsetOfAddress(linkAddressIn(region, address))
      : area.fileOffset + (address - area.start);
    if (offset === null || !dso.elf) return undefined;
    const count = Math.min(length, Number(area.end - address), elfSource(dso.elf).size - Number(offset));
    return count > 0 ? dso.readOffset(offset, count) : undefined;
  }

  #chosen(ifunc: SpaceSymbol, own: Region): SpaceSymbol | null {
    if (!this.memory) return null;
    return implementationOf(ifunc, own, {
      read: this.#readHeld,
      regionAt: (address) => this.#find(address).region,
      regions: () => this.#regions(),
    });
  }
}
