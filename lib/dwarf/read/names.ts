import { LIMITS } from "../../bytes/limits.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import { AT } from "./constants.ts";
import type { EntryReader } from "./entry.ts";
import { FORM } from "./forms.ts";

/**
 * Follows the entry's DW_AT_abstract_origin or DW_AT_specification. The result is valid until the next call.
 */
export function readOrigin(entry: EntryReader): EntryReader | undefined {
  if (!entry.has(AT.origin)) return undefined;
  const form = entry.forms[AT.origin];
  let at = entry.get(AT.origin);
  let { unit, bytes } = entry;
  if (form < FORM.ref1 || form > FORM.refUdata) {
    const isShared = form === FORM.gnuRefAlt || form === FORM.refSup4 || form === FORM.refSup8;
    const list = form === FORM.refAddr ? unit.list : isShared ? unit.list.supplementary() : undefined;
    if (!list) return undefined;
    if (isShared || at < unit.header.offset || at >= unit.header.offset + unit.header.size) {
      unit = list.containing(at);
      bytes = unit.info.keep(unit.header.offset, unit.header.size);
    }
    at -= unit.header.offset;
  }
  if (!(at >= unit.header.rootAt && at < bytes.length)) entry.fail("a reference leads outside its unit");
  const origin = unit.file.context.scratch.originReader;
  origin.open(unit, bytes).readAt(at | 0);
  return origin;
}

/** The first entry along the chain of origins, from the one just read, that has the attribute. */
export function entryWith(entry: EntryReader, slot: number): EntryReader | undefined {
  let link: EntryReader | undefined = entry;
  for (let count = 0; link && count < LIMITS.dwarfOriginLinks; count++, link = readOrigin(link)) {
    if (link.has(slot)) return link;
  }
  return undefined;
}

export function stringOf(entry: EntryReader, slot: number): number {
  return entry.unit.string(entry.forms[slot], entry.get(slot), entry.bytes);
}

/** The id of the linkage name of the function just read or, if it has none, of its plain name. */
export function functionName(entry: EntryReader): number {
  let name = NO_STRING;
  let link: EntryReader | undefined = entry;
  for (let count = 0; link && count < LIMITS.dwarfOriginLinks; count++, link = readOrigin(link)) {
    if (link.has(AT.linkageName)) return stringOf(link, AT.linkageName) || name;
    if (name === NO_STRING && link.has(AT.name)) name = stringOf(link, AT.name);
  }
  return name;
}
