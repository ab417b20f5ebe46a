import { hex } from "../../bytes/address.ts";
import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { Types } from "../../ctype/types.ts";
import type { DsoData } from "../../dso/data/data.ts";
import { symbolIn } from "../../dso/data/file_scope.ts";
import {
  abbreviatedVariable,
  describedVariable,
  nearVariables,
  type StaticVariable,
  symbolVariable,
  variableNamesIn,
  whyNoVariable,
} from "../../dso/data/variables.ts";
import { type Dso, internalsOf } from "../../dso/dso.ts";
import { baseName } from "../../host/host.ts";
import type { Storage, ValueMemory, ValueScope, VariableOptions } from "../../value/scope.ts";
import { makeValue } from "../../value/value.ts";
import type { Region } from "../areas.ts";
import { splitImageName } from "../image_names.ts";
import { linkAddressIn, regionsOf } from "../regions.ts";
import type { Space } from "../space.ts";
import type { SpaceState } from "../state.ts";
import { memoryOf } from "./memory.ts";
import { ThreadLocals } from "./thread_locals.ts";

const scopes = new WeakMap<Space, SpaceScope>();

/** An address space as the scope of its values. Its members are own properties, so that it can be spread. */
export function scopeOf(space: Space): ValueScope {
  return spaceScopeOf(space);
}

function spaceScopeOf(space: Space): SpaceScope {
  if (!scopes.has(space)) scopes.set(space, new SpaceScope(space, stateOfSpace.get(space)));
  return scopes.get(space)!;
}

/** Where a variable of one of a space's binaries lies. */
export function storageIn(
  space: Space,
  dso: Dso,
  variable: StaticVariable,
  options: VariableOptions,
): Storage {
  return spaceScopeOf(space).storageOf(dso, variable, options);
}

/** Set by `Space`, which imports this file. */
export const stateOfSpace = { get: (_space: Space): SpaceState => undefined as never };

/** A binary where it is loaded. */
export interface Loaded {
  readonly dso: Dso;
  readonly regions: readonly Region[];
}

class SpaceScope implements ValueScope {
  readonly path: string;
  readonly memory: ValueMemory;
  readonly types: Types;
  readonly machine: string;
  readonly #space: Space;
  readonly #state: SpaceState;
  readonly #loaded: Loaded[];
  #threadLocals?: ThreadLocals;

  constructor(space: Space, state: SpaceState) {
    this.#space = space;
    this.#state = state;
    this.path = space.name;
    this.memory = memoryOf(state);
    this.#loaded = loadedBinaries(state);
    const [program] = this.#loaded;
    this.machine = program?.dso.machine ?? "EM_NONE";
    const all = () => this.#loaded.map(({ dso }) => internalsOf(dso).data);
    for (const data of all()) data.neighbours = all;
    this.types = new Types({
      path: space.name,
      sources: () => all().values().flatMap((data) => data.sources()),
      origin: () =>
        all()[0]?.origin ?? { format: "dwarf", path: space.name, byteOrder: "little", pointerSize: 8 },
      whyIncomplete: () => this.#whyIncomplete(this.#loaded),
    });
  }

  symbolAt = (address: bigint) => {
    const { region } = this.#state.find(address);
    return region && !region.isInert ? symbolIn(region.image.dso, linkAddressIn(region, address)) : undefined;
  };

  classNamed = (name: string, vtable: bigint) => {
    const home = this.#state.find(vtable).region?.image.dso;
    return unlessUnreachable(() => home?.findType(name) ?? this.types.findType(name));
  };

  functionTypeAt = (address: bigint) => this.#askOwner(address, (data, link) => data.functionTypeAt(link));

  implementorAt = (vtable: bigint) => this.#askOwner(vtable, (data, link) => data.implementorAt(link));

  #askOwner<T>(address: bigint, ask: (data: DsoData, linkAddress: bigint) => T): T | undefined {
    const { region } = this.#state.find(address);
    return region && !region.isInert
      ? ask(internalsOf(region.image.dso).data, linkAddressIn(region, address))
      : undefined;
  }

  findVariable = (text: string, options: VariableOptions) => {
    const { name, candidates } = this.#candidates(text, options);
    const search = (among: readonly Loaded[], find: typeof describedVariable) =>
      among.values().map((loaded) => ({ loaded, found: find(loaded.dso, name) })).find(({ found }) => found);
    const isProgramsOwn = () =>
      candidates[0] && !internalsOf(candidates[0].dso).data.tree && symbolVariable(candidates[0].dso, name);
    // libc's functions have statics with everyday names, such as `msg` and `buffer`.
    const described = search(candidates, (dso) => describedVariable(dso, name, dso !== candidates[0].dso));
    // A library's static must not pass for the variable of a program that has no DWARF.
    const isShadowed = described && !described.found!.exportedAs && described.loaded !== candidates[0] &&
      isProgramsOwn();
    const { loaded, found } = (isShadowed ? undefined : described) ?? search(candidates, symbolVariable) ??
      search(candidates.slice(0, 1), abbreviatedVariable) ??
      {};
    return found && makeValue(found.type, this.storageOf(loaded!.dso, found, options), this);
  };

  variableNames = (
    test: (name: string) => boolean,
  ) => [...new Set(this.#loaded.flatMap(({ dso }) => variableNamesIn(dso, test)))];

  whyNoVariable = (text: string, options: VariableOptions) => {
    const { name, candidates } = this.#candidates(text, options);
    const near = candidates.flatMap(({ dso }) => nearVariables(dso, name));
    return whyNoVariable(name, near, this.#whyIncomplete(candidates));
  };

  #candidates(text: string, options: VariableOptions): { name: string; candidates: Loaded[] } {
    if (typeof text !== "string") {
      throw new ObjscopeError("usage", "Cannot find that variable: expected a name");
    }
    const { dso, name } = splitImageName(text, options.dso);
    if (dso === undefined) return { name, candidates: this.#loaded };
    const named = this.#space.dsos(dso);
    if (named.length === 0) {
      throw new ObjscopeError("not-found", `no binary named ${dso} is mapped`, { path: this.path });
    }
    return { name, candidates: this.#loaded.filter((each) => named.includes(each.dso)) };
  }

  #whyIncomplete(among: readonly Loaded[]): string | undefined {
    const bare = this.#space.dsos().filter((dso) =>
      internalsOf(dso).request.kind !== "jit" && internalsOf(dso).request.kind !== "vdso" &&
      (among === this.#loaded || among.some((each) => each.dso === dso)) &&
      internalsOf(dso).data.whyIncomplete()
    ).map(({ path }) => baseName(path));
    const more = bare.length > 4 ? ` and ${bare.length - 4} more` : "";
    return bare.length === 0
      ? undefined
      : `no debug information was found for ${bare.slice(0, 4).join(", ")}${more}`;
  }

  storageOf(dso: Dso, { place, exportedAs }: StaticVariable, options: VariableOptions): Storage {
    const loaded = this.#loaded.find((each) => each.dso === dso);
    if (!loaded) return { reason: "unreadable: the place of its binary is not known" };
    if ("threadOffset" in place) {
      this.#threadLocals ??= new ThreadLocals(this.#space, this.#state, this, this.#loaded[0]);
      return this.#threadLocals.storageOf(loaded, place.threadOffset, options.thread);
    }
    if ("compute" in place) {
      const [{ bias }, ...others] = loaded.regions;
      const isMovedAsOne = others.every((region) => region.bias === bias);
      return isMovedAsOne ? place.compute(this.memory, bias) : { reason: "optimized out" };
    }
    if (!("address" in place)) return place;
    // The program's copy of a library's variable, such as `environ`, is the one that all code uses.
    const [program] = this.#loaded;
    const copy = exportedAs && loaded !== program &&
      program.dso.elf?.dynamicSymbols().find(({ name, section, type }) =>
        name === exportedAs && section !== "UND" && type === "OBJECT"
      );
    const isShared = copy && loaded.dso.elf?.dynamicSymbols().some(({ name }) => name === exportedAs);
    return isShared ? placed(program, copy.address) : placed(loaded, place.address);
  }
}

function placed({ dso, regions }: Loaded, linkAddress: bigint): Storage {
  const addressIn = ({ bias }: Region) => BigInt.asUintN(64, linkAddress + bias);
  if (internalsOf(dso).request.kind === "kernel" && dso.debugElf?.section(".data..percpu")?.address === 0n) {
    if (linkAddress < dso.debugElf.section(".data..percpu")!.size) {
      return { reason: `per-CPU: add ${hex(linkAddress)} to a CPU's __per_cpu_offset` };
    }
  }
  // Only a kernel module's sections are moved each by its own amount.
  const region = regions.find((each) => each.start <= addressIn(each) && addressIn(each) < each.end) ??
    ((dso.elf ?? dso.debugElf)?.header.type === "REL" ? undefined : regions[0]);
  return region
    ? { address: addressIn(region) }
    : { reason: "unreadable: the place of this module's data is not known" };
}

/** The binaries whose files are known to be loaded, with the program first. */
function loadedBinaries(state: SpaceState): Loaded[] {
  const regions = state.areas.slice().flatMap((area, position) =>
    area.image ? regionsOf(state.areas, position) : []
  )
    .filter(({ isInert, image }) => !isInert && internalsOf(image.dso).request.kind !== "jit");
  const isProgram = ({ dso }: Loaded) => {
    const elf = dso.elf ?? dso.debugElf;
    return internalsOf(dso).request.kind === "kernel" || elf?.header.type === "EXEC" ||
      (elf?.header.type === "DYN" && elf.dynamic().some(({ tag }) => tag === "DEBUG"));
  };
  const loaded = [...Map.groupBy(regions, ({ image }) => image.dso)].map(([dso, regions]) => ({
    dso,
    regions,
  }));
  const program = loaded.find(isProgram);
  return program ? [program, ...loaded.filter((each) => each !== program)] : loaded;
}
