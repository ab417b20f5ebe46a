import { Cursor } from "../bytes/cursor.ts";
import { unlessUnreachable } from "../bytes/error.ts";
import { internalsOf } from "../dso/dso.ts";
import type { FunctionBounds } from "../dso/location.ts";
import type { Elf } from "../elf/elf.ts";
import { wordBytesOf } from "../elf/internals.ts";
import type { Relocation } from "../elf/relocations.ts";
import { symbolTableOf } from "../elf/symbols.ts";
import type { SymbolRange } from "../symbol/symbol_index.ts";
import type { Region } from "./areas.ts";
import type { MemoryReader } from "./code.ts";
import { placedSymbol, type SpaceSymbol } from "./records.ts";
import { linkAddressIn } from "./regions.ts";

const slotLists = new WeakMap<Elf, readonly Relocation[]>();

function slotsOf(elf: Elf): readonly Relocation[] {
  if (!slotLists.has(elf)) {
    slotLists.set(elf, elf.relocations().filter(({ type }) => /(IRELATIVE|JU?MP_SLOT|GLOB_DAT)$/.test(type)));
  }
  return slotLists.get(elf)!;
}

interface LoadedProgram {
  readonly read: MemoryReader;
  regionAt(address: bigint): Region | undefined;
  regions(): readonly Region[];
}

/** The function that an IFUNC's resolver chose; null until the loader has stored it somewhere. */
export function implementationOf(
  ifunc: SpaceSymbol,
  own: Region,
  program: LoadedProgram,
): SpaceSymbol | null {
  for (const value of slotValues(ifunc, own, program)) {
    const region = program.regionAt(value);
    // The C library hands some calls to the vdso.
    if (!region || (region.image !== own.image && internalsOf(region.image.dso).request.kind !== "vdso")) {
      continue;
    }
    const address = linkAddressIn(region, value);
    const { symbol, bounds } = region.image.dso.symbolize(address, { symbolsOnly: true });
    const range = symbol ?? (bounds && unnamedFunction(bounds));
    // A slot that is not bound yet leads into the PLT.
    if (range?.address === address && range.type !== "plt") return placedSymbol(range, region);
  }
  return null;
}

/** In a stripped library the implementations have no symbols, but a uprobe needs only the place. */
function unnamedFunction(bounds: FunctionBounds): SymbolRange {
  const size = Number(bounds.end - bounds.address);
  const unknown = { version: null, module: null, aliases: [] };
  return {
    ...bounds,
    rawName: bounds.name,
    size,
    isSizeInferred: false,
    type: "function",
    binding: "local",
    ...unknown,
  };
}

/** What the slots that an IFUNC fills hold: first those of its own binary, which name the resolver, then its users'. */
function* slotValues(ifunc: SpaceSymbol, own: Region, { read, regions }: LoadedProgram): Generator<bigint> {
  function* valuesIn({ image, bias }: Region, isSlot: (slot: Relocation, elf: Elf) => boolean) {
    const { elf } = image.dso;
    for (const slot of elf ? slotsOf(elf) : []) {
      const bytes = isSlot(slot, elf!)
        ? read(BigInt.asUintN(64, slot.address + bias), wordBytesOf(elf!))
        : undefined;
      if (bytes) yield wordOf(bytes, elf!);
    }
  }
  const resolverOf = ({ addend, address }: Relocation, elf: Elf) =>
    addend ?? unlessUnreachable(() => wordOf(own.image.dso.readAddress(address, wordBytesOf(elf)), elf));
  yield* valuesIn(
    own,
    (slot, elf) => slot.type.endsWith("IRELATIVE") && resolverOf(slot, elf) === ifunc.linkAddress,
  );
  const isUse = ({ symbol, symbolIndex }: Relocation, elf: Elf) => {
    if (symbol?.replace(/@.*/, "") !== ifunc.rawName) return false;
    const version = symbolTableOf(elf, "DYNSYM")?.version(symbolIndex)?.name;
    return !version || !ifunc.version || version === ifunc.version;
  };
  const loaded = new Map(regions().filter(({ isInert }) => !isInert).map((region) => [region.image, region]));
  for (const region of loaded.values()) yield* valuesIn(region, isUse);
}

function wordOf(bytes: Uint8Array, elf: Elf): bigint {
  return new Cursor(bytes, elf.byteOrder).address(wordBytesOf(elf));
}
