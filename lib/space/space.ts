import { type AddressLike, hex, toAddress, toAddresses } from "../bytes/address.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { toLength } from "../bytes/limits.ts";
import { concatBytes } from "../bytes/source.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import type { Dso, LineMatch } from "../dso/dso.ts";
import type { SymbolizeOptions } from "../dso/location.ts";
import { listInstructions } from "../disasm/decode.ts";
import type { CallSite } from "../dso/code/callers.ts";
import type { DisassembleOptions, ListedInstruction } from "../dso/code/listing.ts";
import type { CodeSelection } from "../dso/code/selection.ts";
import { spaceCallers, spaceListing } from "./disassembly.ts";
import { elfSource } from "../elf/internals.ts";
import { EXACT, symbolAsTyped, symbolsAsTyped, type SymbolSearchOptions } from "../symbol/symbol_names.ts";
import { matcherOf } from "../symbol/typed_name.ts";
import type { Type } from "../ctype/type.ts";
import type { Types } from "../ctype/types.ts";
import type { VariableOptions } from "../value/scope.ts";
import { evaluateIn, makeValue, typeIn, type Value, variableIn } from "../value/value.ts";
import { scopeOf, stateOfSpace } from "./values/scope.ts";
import type { Area, Region } from "./areas.ts";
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
import { constantLength } from "./stored_bytes.ts";
import type { SpaceState } from "./state.ts";

/** Options of a space's `findSymbol` and `findSymbols`. */
export interface FindOptions extends SymbolSearchOptions {
  /** Only in this binary, given by path, base name or soname. */
  readonly dso?: string;
}

function splitPattern(
  pattern: string | RegExp,
  { dso }: FindOptions,
): { dso?: string; name: string | RegExp } {
  return typeof pattern === "string" ? splitImageName(pattern, dso) : { dso, name: pattern };
}

/** For the library's own use: lib/mod.ts does not export it. */
export let stateOf: (space: Space) => SpaceState;

/**
 * An address space: the binaries of a process, a core file, a kernel or a recording, at their run-time
 * addresses. Each binary is opened on first use.
 *
 * @example
 * openProcess(Deno.pid).findSymbol("malloc", { dso: "libc.so.6" })
 */
export class Space {
  /** A description of the space, such as `process 4121`. */
  readonly name: string;
  readonly #state: SpaceState;

  /** @internal */
  constructor(state: SpaceState) {
    this.name = state.name;
    this.#state = state;
  }

  /**
   * Problems found so far in the space and in its opened binaries: damaged parts, and reasons to doubt a
   * name.
   */
  get warnings(): string[] {
    return [
      ...new Set([...this.#state.warnings, ...this.#state.cache.opened().flatMap((dso) => dso.warnings)]),
    ];
  }

  /**
   * Every mapping in address order, with its build id, source of symbols and trust.
   *
   * @example
   * openProcess(Deno.pid).mappings().filter((mapping) => mapping.permissions === "r-x")
   */
  mappings(): Mapping[] {
    return this.#state.areas.slice().map((area, position) =>
      mappingRecord(area, this.#state.regionIn(position, area.start))
    );
  }

  /** The mapped binaries. With `name`, only those that have this path, base name or soname. */
  dsos(name?: string): Dso[] {
    const { areas } = this.#state;
    // A file's bias is not worked out here: it would be cached, and a download may yet supply the file.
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
   * Looks up the binary, symbol, source line and inlined calls at a run-time address. If the address has no
   * name, the result has a `reason`.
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

  /**
   * Symbolizes a batch of run-time addresses, and returns the results in the same order. This is faster than
   * calling `symbolize` for each one.
   */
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
   * Every mapped symbol that matches a name, a glob or a regular expression. Exported symbols come first. To
   * search one binary, pass the `dso` option or write `"libc.so.6!malloc"`. If no symbol has the name, those that
   * it abbreviates are given: `walk` finds `app::walk`, `walk<long>` and `walk.isra.0`.
   *
   * @example
   * openProcess(Deno.pid).findSymbols("libc.so.6!mem*")
   */
  findSymbols(pattern: string | RegExp, options: FindOptions = {}): SpaceSymbol[] {
    const { dso, name } = splitPattern(pattern, options);
    const search = (each: string | RegExp) => this.#symbolsIn(dso, each);
    return options.exact ? search(name) : symbolsAsTyped(name, search);
  }

  #symbolsIn(dso: string | undefined, pattern: string | RegExp): SpaceSymbol[] {
    return this.#mapped(dso, (binary) => binary.findSymbols(pattern, EXACT)).map(([symbol, region]) => {
      const placed = placedSymbol(symbol, region);
      return symbol.type === "ifunc"
        ? { ...placed, implementation: this.#implementationOf(placed, region) }
        : placed;
    }).sort((a, b) => Number(a.binding === "local") - Number(b.binding === "local"));
  }

  /**
   * The first symbol that `findSymbols` would give. It is undefined if there is none, or if the name abbreviates
   * symbols of several scopes.
   */
  findSymbol(
    pattern: string | RegExp,
    options: FindOptions = {},
  ): SpaceSymbol | undefined {
    const { dso, name } = splitPattern(pattern, options);
    const search = (each: string | RegExp) => this.#symbolsIn(dso, each);
    return options.exact ? search(name)[0] : symbolAsTyped(name, search);
  }

  /**
   * The run-time address ranges of the code for a source line. Every source file whose path ends in `path` is
   * searched.
   */
  findLine(path: string, line: number, options: FindOptions = {}): LineMatch[] {
    const { dso, name } = splitImageName(path, options.dso);
    return this.#mapped(dso, (binary) => binary.findLine(name, line)).map(([match, region]) =>
      moved(match, region)
    );
  }

  /** The types of all the mapped binaries, to find by name, by pattern or by enumerator. The program's come first. */
  get types(): Types {
    return scopeOf(this).types;
  }

  /**
   * The type with this name, such as `struct request` or `app::Node`. Throws `not-found`, with the near matches,
   * if no mapped binary has one.
   *
   * @example
   * openCore("core.4121").type("app::Node").layout()
   */
  type(name: string): Type {
    return this.types.type(name);
  }

  /** The type with this name, as `type` finds it, or undefined if there is none. */
  findType(name: string): Type | undefined {
    return this.types.findType(name);
  }

  /**
   * A global, static or thread-local variable. Namespaces may be left out if only one variable fits. Write
   * `"libc.so.6!errno"` for one binary's, `"'parse.c'::depth"` for one file's, and `"next_id::last"` for a
   * function's. Throws `not-found`, with the near matches, if there is none.
   *
   * @example
   * openCore("core.4121").variable("app::g_head").get("next.name").toJs()
   */
  variable(name: string, options: VariableOptions = {}): Value {
    return variableIn(scopeOf(this), name, options);
  }

  /** The names of the global, static and thread-local variables that match a name, a glob or a regular expression. */
  variableNames(pattern: string | RegExp = "*"): string[] {
    return scopeOf(this).variableNames(matcherOf(pattern));
  }

  /** The variable with this name, as `variable` finds it, or undefined if there is none. */
  findVariable(name: string, options: VariableOptions = {}): Value | undefined {
    return scopeOf(this).findVariable(name, options);
  }

  /**
   * The value that a path in C's syntax leads to: a variable or an address, with members, indexes, `*`, `&` and
   * casts. Nothing is called or changed.
   *
   * @example
   * openCore("core.4121").evaluate("((struct job *)g_context)->owner->name")
   */
  evaluate(path: string, options: VariableOptions = {}): Value {
    return evaluateIn(scopeOf(this), path, options);
  }

  /**
   * The value at a run-time address, as a type.
   *
   * @example
   * openCore("core.4121").valueAt(0x55e0c4a012a0n, "struct job")
   */
  valueAt(address: AddressLike, type: Type | string): Value {
    const scope = scopeOf(this);
    return makeValue(typeIn(scope, type), { address: toAddress(address) }, scope);
  }

  /**
   * Reads bytes of memory at a run-time address. If read-only bytes are missing, as code is from a core file,
   * they are read from the mapped file. Missing data that the program can write to throws `not-found`.
   *
   * @example
   * const space = openProcess(Deno.pid); space.readAddress(space.mappings()[0].start, 4)
   */
  readAddress(address: AddressLike, byteCount: number | bigint): Uint8Array {
    const length = toLength(byteCount);
    const parts: Uint8Array[] = [];
    for (let next = toAddress(address), left = length; left > 0;) {
      const held = this.#state.memory?.readSome(next, left);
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

  /**
   * The instructions of a function, of the function at an address, or of a range, at their run-time addresses.
   * The code is read from memory. Where that is missing, as in a core file, it comes from the mapped file,
   * unless the file is known not to match.
   *
   * @example
   * openProcess(Deno.pid).disassemble("libc.so.6!getpid")
   */
  disassemble(what: CodeSelection, options: DisassembleOptions = {}): ListedInstruction[] {
    return listInstructions(spaceListing(this, this.#state, what, options), this.name);
  }

  /** Yields the instructions of `disassemble` one at a time, so that memory does not grow with the code. */
  *eachInstruction(what: CodeSelection, options: DisassembleOptions = {}): Generator<ListedInstruction> {
    for (const batch of spaceListing(this, this.#state, what, options)) yield* batch;
  }

  /**
   * The direct calls and tail calls of a function, as a DSO's `callers` gives them, from the file of each mapped
   * binary that defines or imports the name. Their addresses are run-time addresses.
   */
  callers(name: string): CallSite[] {
    return spaceCallers(this, this.#regions(), name);
  }

  static {
    printsAsSummary(this);
    stateOfSpace.get = stateOf = (space) => space.#state;
  }

  /** A one-line summary. */
  toString(): string {
    return `Space ${this.name}: ${this.#state.areas.length} mappings`;
  }

  /** @internal */
  toJSON(): unknown {
    return { name: this.name, mappings: this.mappings() };
  }

  #find(address: bigint, { returnAddress }: SymbolizeOptions = {}): { area?: Area; region?: Region } {
    return this.#state.find(returnAddress && address > 0n ? address - 1n : address);
  }

  /** The positions of the areas that map a binary or, given a name, the binary with that name. */
  #positionsOf(name: string | undefined): number[] {
    const areas = this.#state.areas.slice();
    const isWanted = name === undefined
      ? (area: Area) => area.image
      : areasNamed(areas, name, this.#state.cache.host);
    return areas.flatMap((area, position) => isWanted(area) ? position : []);
  }

  #regions(name?: string): Region[] {
    return this.#positionsOf(name).flatMap((position) => regionsOf(this.#state.areas, position));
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
    if (!area) return missedLocation(address, area, this.#state.unmapped);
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

  /** Writable memory has changed since it was loaded, so the file's bytes would be a wrong answer. */
  #readFile(address: bigint, length: number): Uint8Array | undefined {
    const { area, region } = this.#find(address);
    if (!area || !region || area.permissions?.includes("w")) return undefined;
    const { dso } = region.image;
    // A zip member's offsets, and those of code that was moved to huge pages, are not the mapped file's.
    const offset = area.fileOffset === null || area.origin.request.imageOffset || area.image !== region.image
      ? dso.offsetOfAddress(linkAddressIn(region, address))
      : area.fileOffset + (address - area.start);
    if (offset === null || !dso.elf) return undefined;
    const held = Math.min(length, Number(area.end - address), elfSource(dso.elf).size - Number(offset));
    const count = constantLength(dso, offset, held);
    return count > 0 ? dso.readOffset(offset, count) : undefined;
  }

  #implementationOf(ifunc: SpaceSymbol, own: Region): SpaceSymbol | null {
    if (!this.#state.memory) return null;
    return implementationOf(ifunc, own, {
      read: (address, length) => this.#state.readMemory(address, length),
      regionAt: (address) => this.#find(address).region,
      regions: () => this.#regions(),
    });
  }
}
