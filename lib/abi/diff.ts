import { tolerate } from "../bytes/error.ts";
import type { Type } from "../ctype/type.ts";
import { exportTypesOf } from "./export_types.ts";
import { openBuild } from "./read.ts";
import type { AbiDiff, AbiDiffOptions } from "./records.ts";
import { compareSymbols } from "./symbol_changes.ts";
import { TypeComparison } from "./type_changes.ts";

const fileName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/**
 * Says whether a new build of a library breaks programs that were linked with an old one: removed or
 * re-versioned symbols and, from DWARF, changed signatures, layouts, enumerators and virtual tables.
 *
 * @example
 * diffAbi("old/libfoo.so", "new/libfoo.so").changes.filter((change) => change.breaks)
 */
export function diffAbi(
  old: string | Uint8Array,
  file: string | Uint8Array,
  options: AbiDiffOptions = {},
): AbiDiff {
  const builds = [openBuild(old, options), openBuild(file, options)] as const;
  const { changes, pairs } = compareSymbols(...builds);
  // What the search for debug files had to say is no damage. All that the readers add from here on is.
  const ofSearch = new Set(builds.flatMap(({ dso }) => dso.warnings));
  const [oldTypeOf, newTypeOf] = builds.map(exportTypesOf);
  const headers = options.headers && new Set(options.headers.map(fileName));
  const types = new TypeComparison(
    ({ declaredAt }: Type) => !!headers && !!declaredAt && !headers.has(fileName(declaredAt.file)),
    builds[0].abi.machine,
  );
  const warnings: string[] = [];
  const damage: string[] = [];
  const untyped: string[] = [];
  let typesCompared = 0;
  if (oldTypeOf && newTypeOf) {
    for (const [before, after] of pairs) {
      tolerate(damage, () => {
        const [oldType, newType] = [oldTypeOf(before), newTypeOf(after)];
        // Virtual tables, type information, thunks and guards are made by the compiler, and have no type.
        if (!oldType || !newType) return /^_Z(T|G[VR])/.test(before.rawName) || untyped.push(before.name);
        if (before.kind === after.kind) types.compareExport(before, oldType, newType);
        typesCompared++;
      });
    }
    for (let index = 0; tolerate(damage, () => types.compareNext(index)) !== false; index++);
    if (untyped.length > 0) {
      const which = untyped.length > 1 ? `${untyped.length} exports, such as ${untyped[0]}` : untyped[0];
      warnings.push(`only the symbol was compared for ${which}, which the DWARF does not describe`);
    }
    if (types.undescribed.size > 0) {
      const [first, ...others] = types.undescribed;
      warnings.push(
        `${first}${
          others.length > 0 ? ` and ${others.length} more classes were` : " was"
        } not compared, since ` +
          "the DWARF has no definition: if callers see one, build with -femit-class-debug-always (gcc) or -fstandalone-debug (clang)",
      );
    }
  } else {
    const bare = builds.filter((_, index) => ![oldTypeOf, newTypeOf][index]).map(({ abi }) => abi.path);
    warnings.push(
      `only symbols were compared, since no DWARF or debug file was found for ${bare.join(" and ")}`,
    );
  }
  damage.push(...builds.flatMap(({ dso }) => dso.warnings).filter((text) => !ofSearch.has(text)));
  const all = [...changes, ...types.changes].sort((a, b) => Number(b.breaks) - Number(a.breaks));
  return {
    path: builds[1].abi.path,
    oldPath: builds[0].abi.path,
    breaks: all.some(({ breaks }) => breaks),
    isComplete: damage.length === 0,
    changes: all,
    symbolsCompared: pairs.length,
    typesCompared,
    warnings: [...new Set([...damage, ...warnings, ...ofSearch])],
  };
}
