import { DEAD, MAX_KEY, ZERO } from "./code_map.ts";
import { AT } from "./constants.ts";
import type { EntryReader } from "./entry.ts";
import { FORM, isAddressIndex } from "./forms.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import { Scanner } from "./scanner.ts";
import type { DebugSection } from "./section.ts";
import type { Unit } from "./unit.ts";

/** DW_RLE_* (DWARF 5, section 7.25). */
const enum Kind {
  EndOfList,
  BaseAddressx,
  StartxEndx,
  StartxLength,
  OffsetPair,
  BaseAddress,
  StartEnd,
  StartLength,
}
const MAX_ENTRY_BYTES = 48;

export class RangeScratch {
  /** The result: pairs of start and end keys. */
  readonly ranges: IntList = new IntList();
  /** Reads the range list. */
  readonly list: Scanner = new Scanner(new Uint8Array(), true);
}

/** The address ranges of the entry just read, as pairs of start and end keys, valid until the next call. */
export function rangesOf(entry: EntryReader): IntList {
  const { unit, forms } = entry;
  const scratch = unit.file.context.scratch.ranges;
  const { ranges } = scratch;
  ranges.length = 0;
  if (entry.has(AT.ranges)) {
    readList(scratch, unit, forms[AT.ranges], entry.get(AT.ranges));
  } else if (entry.has(AT.lowPc) && entry.has(AT.highPc)) {
    const start = unit.key(forms[AT.lowPc], entry.get(AT.lowPc));
    const form = forms[AT.highPc];
    const isAddress = form === FORM.addr || isAddressIndex(form);
    add(ranges, start, isAddress ? unit.key(form, entry.get(AT.highPc)) : start + entry.get(AT.highPc));
  }
  return ranges;
}

/** Like `rangesOf`, for the value of a DW_AT_ranges. */
export function listedRanges(unit: Unit, form: number, value: number): IntList {
  const scratch = unit.file.context.scratch.ranges;
  scratch.ranges.length = 0;
  readList(scratch, unit, form, value);
  return scratch.ranges;
}

function add(ranges: IntList, start: number, end: number): void {
  if (start >= 0 && end > start) ranges.pushPair(start, end < MAX_KEY ? end : MAX_KEY);
}

function readList(scratch: RangeScratch, unit: Unit, form: number, value: number): void {
  const { version, offsetSize } = unit.header;
  const { list } = scratch;
  const skeleton = unit.list.skeleton;
  let offset = value;
  if (version < 5) offset += skeleton?.splitRangesBase ?? 0;
  else if (form === FORM.rnglistx) {
    const base = unit.rangeListsBase;
    offset = base + unit.tableEntry("rnglists", base + value * offsetSize, offsetSize).unsigned(offsetSize);
  }
  const section = version < 5 ? (skeleton ?? unit).file.section("ranges") : unit.file.section("rnglists");
  section.need(offset, 1, "range list");
  const loaded = section.load(offset, MAX_ENTRY_BYTES);
  list.bytes = section.bytes;
  list.isLittle = unit.file.isLittle;
  list.at = offset < 2 ** 31 ? offset | 0 : offset;
  if (version < 5) readPairs(scratch, unit, section, loaded);
  else readEntries(scratch, unit, section, loaded);
  unit.file.context.spend(list.at - offset, section, offset);
}

function loadMore(section: DebugSection, at: number): number {
  section.need(at, 1, "range list");
  return section.load(at, MAX_ENTRY_BYTES);
}

/** .debug_ranges: pairs of offsets from a base, which is often 0. */
function readPairs({ ranges, list }: RangeScratch, unit: Unit, section: DebugSection, loaded: number): void {
  const size = unit.header.addressSize;
  for (let base = unit.baseKey;;) {
    if (list.at + MAX_ENTRY_BYTES > loaded) loaded = loadMore(section, list.at);
    const at = list.at;
    if (isFilledWith(list.bytes, 0, at, 2 * size)) return;
    if (isFilledWith(list.bytes, 0xff, at, size)) {
      list.at += size;
      base = list.key(size, unit.code);
    } else if (base === ZERO) {
      add(ranges, list.key(size, unit.code), list.key(size, unit.code));
    } else if (base !== DEAD) {
      const start = list.unsigned(size);
      const end = list.unsigned(size);
      if (base + start < MAX_KEY) add(ranges, base + start, base + end);
    }
    list.at = at + 2 * size;
  }
}

function isFilledWith(bytes: Uint8Array, byte: number, at: number, length: number): boolean {
  for (const end = at + length; at < end; at++) if (bytes[at] !== byte) return false;
  return true;
}

/** .debug_rnglists. */
function readEntries(
  { ranges, list }: RangeScratch,
  unit: Unit,
  section: DebugSection,
  loaded: number,
): void {
  const size = unit.header.addressSize;
  for (let base = unit.baseKey;;) {
    if (list.at + MAX_ENTRY_BYTES > loaded) loaded = loadMore(section, list.at);
    const kind = list.u8();
    if (kind === Kind.OffsetPair) {
      const offset = list.uleb();
      const length = list.uleb() - offset;
      const start = base === ZERO ? unit.code.key(offset / 2 ** 32 | 0, offset | 0) : base + offset;
      if (base !== DEAD && start < MAX_KEY) add(ranges, start, start + length);
    } else if (kind === Kind.EndOfList) {
      return;
    } else if (kind > Kind.StartLength) {
      section.fail(list.at - 1, `unknown kind of range ${kind}`);
    } else {
      const isIndexed = kind < Kind.OffsetPair;
      const start = isIndexed ? unit.indexedKey(list.uleb()) : list.key(size, unit.code);
      // An explicit base of 0 marks a function that the linker dropped. Its offsets would land in live code.
      if (kind === Kind.BaseAddress || kind === Kind.BaseAddressx) base = start === ZERO ? DEAD : start;
      else if (kind === Kind.StartLength || kind === Kind.StartxLength) {
        add(ranges, start, start + list.uleb());
      } else add(ranges, start, isIndexed ? unit.indexedKey(list.uleb()) : list.key(size, unit.code));
    }
  }
}
