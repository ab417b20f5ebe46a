import { tolerate } from "../bytes/error.ts";
import type { Type } from "../ctype/type.ts";
import { demangle } from "../demangle/mod.ts";
import { internalsOf } from "../dso/dso.ts";
import { fixedPlaceOf } from "../dwarf/data/variables.ts";
import { DW_AT, DW_TAG, languageName } from "../dwarf/die/codes.ts";
import type { Die } from "../dwarf/die/die.ts";
import type { Build } from "./read.ts";
import type { AbiExport } from "./records.ts";

/** Gives the prototype of each exported function and the type of each variable. Undefined without DWARF. */
export function exportTypesOf(
  { dso, elf, symbols }: Build,
): ((of: AbiExport) => Type | undefined) | undefined {
  const { data, debugInfo } = internalsOf(dso);
  // A type that the library only declares is not the library's, and both builds would find the same one.
  data.neighbours = () => [];
  const { tree, dwarfTypes } = data;
  if (!tree || !dwarfTypes || !debugInfo) return undefined;
  const byPlace = new Map<string, Die[]>();
  const byName = new Map<string, Die>();
  const nameOf = (die: Die) => die.linkageName ?? die.name;
  const file = (die: Die, places: string[]) => {
    for (const place of places) byPlace.set(place, [...byPlace.get(place)?.slice(-8) ?? [], die]);
    if (die.holderOf(DW_AT.external) && (places.length > 0 || !byName.has(nameOf(die)))) {
      byName.set(nameOf(die), die);
    }
  };
  for (const base of tree.compileUnits()) {
    tolerate(tree.warnings, () => {
      const unit = tree.unit(base);
      // An assembler describes a function without its parameters.
      if (languageName(base.language) === "assembly") return;
      for (const die of unit.withTag(DW_TAG.subprogram)) {
        if (!die.has(DW_AT.declaration)) file(die, die.ranges().map(({ start }) => `function ${start}`));
      }
      for (const die of unit.withTag(DW_TAG.variable)) {
        const place = fixedPlaceOf(die);
        if (!place) continue;
        file(die, [
          place.isThreadLocal
            ? `thread-local ${place.address}`
            : `variable ${place.address - debugInfo.bias}`,
        ]);
      }
    });
  }
  const versionCounts = Map.groupBy(symbols.keys(), ({ rawName }) => rawName);
  return (exported) => {
    const { kind, rawName } = exported;
    const { address, type } = symbols.get(exported)!;
    const start = kind === "function" && elf.machine === "EM_ARM" ? address & ~1n : address;
    // An ifunc's address is that of its resolver.
    const there = type === "IFUNC" ? [] : byPlace.get(`${kind} ${start}`) ?? [];
    // Equal functions may have been folded into one, so the name counts for more than the address. Only an alias,
    // or one of several versions of a name, is described under another name.
    const named = versionCounts.get(rawName)!.length === 1 && type !== "IFUNC"
      ? byName.get(rawName)
      : undefined;
    // clang makes a destructor an alias of its base's, so a C++ alias must be a variant of the same function.
    const mayBeAlias = (die: Die) => !rawName.startsWith("_Z") || demangle(nameOf(die)) === demangle(rawName);
    const die = there.find((each) => nameOf(each) === rawName) ?? named ?? there.find(mayBeAlias);
    if (!die || (die.tag === DW_TAG.subprogram) !== (kind === "function")) return undefined;
    return kind === "function" ? dwarfTypes.typeAt(die) : dwarfTypes.typeOf(die);
  };
}
