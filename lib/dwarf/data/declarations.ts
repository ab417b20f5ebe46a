import { tolerate } from "../../bytes/error.ts";
import type { DeclaredFunction } from "../../symbol/lookup.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import type { Dwarf } from "../dwarf.ts";
import { AT } from "../read/constants.ts";
import type { EntryReader } from "../read/entry.ts";
import { LineHeader } from "../lines/header.ts";
import { entryWith, stringOf } from "../read/names.ts";

/** `entryAt` is the `FrameTable.entry` of one of the frames of `address`. */
export function declarationOf(dwarf: Dwarf, address: bigint, entryAt: number): DeclaredFunction | undefined {
  const decoded = entryAt === 0 ? undefined : dwarf.unitAt(address);
  if (!decoded) return undefined;
  const { strings, warnings } = dwarf.context;
  const entries = decoded.entries();
  const reread = () => {
    entries.readAt(entryAt);
    return entries;
  };
  const find = (slot: number, read: (entry: EntryReader) => number) => {
    const entry = entryWith(reread(), slot);
    return entry ? read(entry) : 0;
  };
  const pathOf = (entry: EntryReader) => {
    const { unit } = entry;
    const file = entry.get(AT.declFile);
    const header = unit === decoded.body
      ? decoded.lineHeader
      : unit.lineOffset < 0
      ? undefined
      : new LineHeader(unit);
    return header?.path(file) ?? NO_STRING;
  };
  return tolerate(warnings, () => {
    const key = reread().has(AT.lowPc)
      ? entries.unit.key(entries.forms[AT.lowPc], entries.get(AT.lowPc))
      : -1;
    return {
      shortName: strings.text(find(AT.name, (entry) => stringOf(entry, AT.name))),
      file: strings.text(find(AT.declFile, pathOf)),
      line: find(AT.declLine, (entry) => entry.get(AT.declLine)),
      address: key < 0 ? null : dwarf.addressOf(key),
    };
  });
}
