import { Cursor } from "../bytes/cursor.ts";
import { unlessUnreachable } from "../dso/search_scope.ts";
import type { Elf } from "../elf/elf.ts";
import type { Relocation } from "../elf/relocations.ts";
import type { Region } from "./areas.ts";
import type { MemoryReader } from "./code.ts";
import type { SpaceSymbol } from "./records.ts";

const slotLists = new WeakMap<Elf, readonly Relocation[]>();

function slotsOf(elf: Elf): readonly Relocation[] {
  if (!slotLists.has(elf)) {
    slotLists.set(elf, elf.relocations().filter(({ type }) => /(IRELATIVE|JU?MP_SLOT|GLOB_DAT)$/.test(type)));
  }
  return slotLists.get(elf)!;
}

/**
 * What the loader has stored in the slots that an IFUNC fills: first those of its own binary, which name the
 * resolver, then those of its users. A slot that is not bound yet holds a PLT address, for the caller to skip.
 */
export function* slotValues(
  ifunc: SpaceSymbol,
  own: Region,
  all: () => Iterable<Region>,
  read: MemoryReader,
): Generator<bigint> {
  function* valuesIn({ image, bias }: Region, isSlot: (slot: Relocation, elf: Elf) => boolean) {
    const { elf } = image.dso;
    for (const slot of elf ? slotsOf(elf) : []) {
      const bytes = isSlot(slot, elf!)
        ? read(BigInt.asUintN(64, slot.address + bias), elf!.wordBytes)
        : undefined;
      if (bytes) yield wordOf(bytes, elf!);
    }
  }
  const resolverOf = ({ addend, address }: Relocation, elf: Elf) =>
    addend ?? unlessUnreachable(() => wordOf(own.image.dso.readAddress(address, elf.wordBytes), elf));
  yield* valuesIn(
    own,
    (slot, elf) => slot.type.endsWith("IRELATIVE") && resolverOf(slot, elf) === ifunc.linkAddress,
  );
  const isUse = ({ symbol, symbolIndex }: Relocation, elf: Elf) => {
    if (symbol?.replace(/@.*/, "") !== ifunc.rawName) return false;
    const version = elf.symbolTable("DYNSYM")?.version(symbolIndex)?.name;
    return !version || !ifunc.version || version === ifunc.version;
  };
  for (const region of all()) yield* valuesIn(region, isUse);
}

function wordOf(bytes: Uint8Array, elf: Elf): bigint {
  return new Cursor(bytes, elf.byteOrder).address(elf.wordBytes);
}
