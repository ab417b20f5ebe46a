import { withRoom } from "../../bytes/tables/with_room.ts";
import { demangle } from "../../demangle/demangle.ts";
import type { Dso } from "../../dso/dso.ts";
import type { Frame, Location } from "../../dso/location.ts";
import type { JitCode } from "../../recording/jitdump.ts";
import type { NamedLocation } from "../../recording/stream/events.ts";
import type { Binary } from "../replay/binary.ts";
import type { JitSource } from "../replay/jit_code.ts";
import { type Miss, MISSES } from "./misses.ts";
import type { ProfileFrame } from "./stack.ts";

/** A function or, where there is no telling, all of a binary's code that lacks a name for one reason. */
export interface Routine {
  readonly frame: ProfileFrame;
  readonly binary: Binary | undefined;
  readonly symbol: Location["symbol"];
  readonly bounds: Location["bounds"];
  readonly miss: Miss | undefined;
  readonly jit?: { readonly source: JitSource; readonly code: JitCode };
}

const UNKNOWN = "[unknown]";

/** Numbers every sampled instruction, by binary and link address, and the routines that they are in. */
export class Sites {
  readonly routines: Routine[] = [];
  /** For each site. A call's address is its last byte. Null where the site stands for many addresses. */
  readonly addresses: (bigint | null)[] = [];
  routineIds = new Int32Array(1 << 10);
  /** The source lines of the sites that came with their names. */
  readonly givenSource = new Map<number, readonly Frame[]>();
  readonly #sites = new Map<object, Map<bigint, number>>();
  readonly #routines = new Map<object, Map<unknown, number>>();
  readonly #misses = new Map<Binary | string, Map<Miss, number>>();
  readonly #outsides = new Map<Binary, number>();

  readonly #named = new Map<NamedLocation, number>();
  readonly #alike = new Map<Binary, Binary>();
  readonly #binariesByDso = new Map<Dso, Binary[]>();

  routineOf(site: number): Routine {
    return this.routines[this.routineIds[site]];
  }

  inBinary(own: Binary, address: bigint): number {
    const binary = this.#alike.get(own) ?? this.#alike.getOrInsert(own, this.#firstAlike(own));
    const sites = this.#sites.getOrInsertComputed(binary, () => new Map());
    let site = sites.get(address);
    if (site !== undefined) return site;
    const { symbol, bounds, reason, explanation } = binary.dso.symbolize(address, { symbolsOnly: true });
    const routine = this.#routine(binary, (symbol ?? bounds)?.address ?? reason, () => {
      // A pack has only the files that were good, so it is the packer's search that explains a miss.
      const search = binary.packed && reason === binary.dso.debugSearch().reason
        ? binary.search()
        : undefined;
      const miss = reason &&
        { reason: search?.reason ?? reason, explanation: search?.explanation ?? explanation! };
      return { frame: frameOf(binary, symbol, bounds), binary, symbol, bounds, miss };
    });
    sites.set(address, site = this.#add(routine, address));
    return site;
  }

  inJitCode(source: JitSource, code: JitCode, address: bigint): number {
    return this.#sites.getOrInsertComputed(code, () => new Map()).getOrInsertComputed(address, () => {
      const { binary } = source;
      const routine = this.#routine(source, code, () => {
        const symbol = madeUpSymbol(code.name, code.name, code.start, code.size);
        return {
          frame: frameOf(binary, symbol),
          binary,
          symbol,
          bounds: undefined,
          miss: undefined,
          jit: { source, code },
        };
      });
      return this.#add(routine, address);
    });
  }

  /** A location of folded stacks or of a pprof profile. */
  named(location: NamedLocation): number {
    return this.#named.getOrInsertComputed(location, () => {
      const { name: rawName, hasSymbol, dso, buildId, kind, isInlined, source } = location;
      const routine = this.#routine(this, JSON.stringify([rawName, dso, buildId, kind, isInlined]), () => {
        const name = demangle(rawName);
        const symbol = hasSymbol ? madeUpSymbol(name, rawName, 0n, 0) : null;
        const frame = { ...frameOf(undefined, symbol), name, dso, buildId, address: null, kind, isInlined };
        return {
          frame,
          binary: undefined,
          symbol,
          bounds: undefined,
          miss: symbol ? undefined : MISSES.unnamedByWriter,
        };
      });
      const site = this.#add(routine, location.address);
      this.givenSource.set(
        site,
        source.map((each) => ({ ...each, function: each.function && demangle(each.function) })),
      );
      return site;
    });
  }

  /** The one site of all that has no link address in `place`: a binary, or the name of what is there instead. */
  missing(place: Binary | string, miss: Miss, kind: ProfileFrame["kind"]): number {
    return this.#misses.getOrInsertComputed(place, () => new Map()).getOrInsertComputed(miss, () => {
      const binary = typeof place === "string" ? undefined : place;
      const frame = binary
        ? frameOf(binary, null)
        : { ...frameOf(undefined, null), dso: place as string, kind };
      return this.#add(
        this.routines.push({ frame, binary, symbol: null, bounds: undefined, miss }) - 1,
        null,
      );
    });
  }

  /** A mapped address that the binary's files, if there are any, do not load. */
  outside(binary: Binary): number {
    return this.#outsides.getOrInsertComputed(binary, () => {
      const { reason, explanation } = binary.search();
      const isAbsent = reason !== null && (binary.dso.elf === null || binary.key.kind === "kernel");
      return this.missing(
        binary,
        isAbsent ? { reason, explanation: explanation! } : MISSES.outsideFile,
        "user",
      );
    });
  }

  /** Merged recordings have a binary each for one DSO. They share its sites if they trust it alike. */
  #firstAlike(binary: Binary): Binary {
    const known = this.#binariesByDso.getOrInsert(binary.dso, []);
    const { trust, isKernelCode } = binary;
    return known.find((other) => other.trust === trust && other.isKernelCode === isKernelCode) ??
      known[known.push(binary) - 1];
  }

  #routine(owner: object, key: unknown, make: () => Routine): number {
    return this.#routines.getOrInsertComputed(owner, () => new Map())
      .getOrInsertComputed(key, () => this.routines.push(make()) - 1);
  }

  #add(routine: number, address: bigint | null): number {
    const site = this.addresses.push(address) - 1;
    this.routineIds = withRoom(this.routineIds, site + 1);
    this.routineIds[site] = routine;
    return site;
  }
}

function madeUpSymbol(name: string, rawName: string, address: bigint, size: number): Location["symbol"] {
  const extent = { address, end: address + BigInt(size), size, isSizeInferred: false };
  return {
    name,
    rawName,
    ...extent,
    type: "function",
    binding: "global",
    version: null,
    module: null,
    aliases: [],
  };
}

function frameOf(
  binary: Binary | undefined,
  symbol: Location["symbol"],
  bounds?: Location["bounds"],
): ProfileFrame {
  return {
    name: (symbol ?? bounds)?.name ?? UNKNOWN,
    symbol: symbol?.name ?? null,
    dso: symbol?.module ? `[${symbol.module}]` : binary?.key.path ?? UNKNOWN,
    buildId: binary?.dso.buildId ?? null,
    address: (symbol ?? bounds)?.address ?? null,
    file: null,
    line: null,
    isInlined: false,
    kind: binary?.key.kind === "jit" ? "jit" : binary?.isKernelCode ? "kernel" : "user",
    trust: binary?.trust ?? "unverified",
  };
}
