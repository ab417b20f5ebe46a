import { tolerate } from "../../bytes/error.ts";
import type { DeclaredFunction } from "../../symbol/lookup.ts";
import { DW_AT } from "../die/codes.ts";
import { treeOf } from "../die/tree.ts";
import type { Dwarf } from "../dwarf.ts";

/** `entryAt` is the `FrameTable.entry` of one of the frames of `address`. */
export function declarationOf(dwarf: Dwarf, address: bigint, entryAt: number): DeclaredFunction | undefined {
  const decoded = entryAt === 0 ? undefined : dwarf.unitAt(address);
  if (!decoded) return undefined;
  const tree = treeOf(dwarf);
  return tolerate(tree.warnings, () => {
    const die = tree.unit(tree.bodyOf(decoded.unit)).at(entryAt);
    const fileHolder = die.holderOf(DW_AT.decl_file);
    return {
      shortName: die.name,
      file: (fileHolder && tree.fileOf(fileHolder, DW_AT.decl_file)) ?? "",
      line: die.holderOf(DW_AT.decl_line)?.number(DW_AT.decl_line) ?? 0,
      address: tree.linkAddress(die.address(DW_AT.low_pc)) ?? null,
    };
  });
}
