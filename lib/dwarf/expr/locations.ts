// The expression that an attribute has at an address: its only one, or one from its location list.
import { Cursor } from "../../bytes/cursor.ts";
import { checkLimit, LIMITS } from "../../bytes/limits.ts";
import { DW_AT } from "../die/codes.ts";
import type { Die } from "../die/die.ts";
import type { DieUnit } from "../die/unit.ts";
import { FORM } from "../read/forms.ts";
import type { StackType } from "./arithmetic.ts";
import type { ExpressionContext } from "./expression.ts";

/** Addresses are those of the debug sections. A default entry has no range. */
interface Entry {
  readonly start?: bigint;
  readonly end?: bigint;
  readonly expression: Uint8Array;
}

/** DW_LLE_* (DWARF 5, section 7.7.3). The split DWARF of version 4 has the first four. */
const enum Kind {
  EndOfList,
  BaseAddressx,
  StartxEndx,
  StartxLength,
  OffsetPair,
  DefaultLocation,
  BaseAddress,
  StartEnd,
  StartLength,
  GnuViewPair,
}

/** By DW_ATE_*. All others are unsigned. */
const TYPE_KINDS: Readonly<Record<number, StackType["kind"] | undefined>> = {
  4: "float",
  5: "signed",
  6: "signed",
};
const WIDEST_TYPE_BYTES = 64;

const lists = new WeakMap<DieUnit, Map<number, Entry[]>>();

export function cursorIn({ base }: DieUnit, bytes: Uint8Array): Cursor {
  return new Cursor(bytes, base.file.isLittle ? "little" : "big", { path: base.info.path });
}

/** The part of an expression's context that comes from its unit. */
export function unitContext(
  unit: DieUnit,
): Pick<ExpressionContext, "addressBytes" | "referenceBytes" | "indexedAddress" | "baseType"> {
  const { addressSize, offsetSize, version } = unit.base.header;
  return {
    addressBytes: addressSize,
    referenceBytes: version === 2 ? addressSize : offsetSize,
    indexedAddress: (index) => unit.indexedAddress(index),
    baseType(position) {
      const die = unit.at(position);
      const size = die.number(DW_AT.byte_size) ?? -1;
      if (!(size >= 0 && size <= WIDEST_TYPE_BYTES)) die.fail("an expression uses a type of a bad size");
      // clang gives a one-bit integer no bytes.
      return { size: size || 1, kind: TYPE_KINDS[die.number(DW_AT.encoding) ?? 0] ?? "unsigned" };
    },
  };
}

/**
 * Undefined where the attribute has no expression. `address` is one of the debug sections. At a function's first
 * instruction an empty range counts too, since gcc describes the arguments so.
 */
export function expressionAt(die: Die, code: number, address: bigint, isEntry = false): Cursor | undefined {
  const covers = ({ start, end }: Entry) =>
    start !== undefined && start <= address && (address < end! || (isEntry && address === start));
  let bytes = die.block(code);
  if (!bytes) {
    const entries = listOf(die, code);
    bytes = (entries.find(covers) ?? entries.find(({ start }) => start === undefined))?.expression;
  }
  return bytes?.length ? cursorIn(die.unit, bytes) : undefined;
}

function listOf(die: Die, code: number): Entry[] {
  const { unit } = die;
  let offset = die.number(code);
  if (offset === undefined) return [];
  const { offsetSize } = unit.base.header;
  if (die.form(code) === FORM.loclistx) {
    // A split unit states no base: its table starts right after the header.
    const base = unit.root.number(DW_AT.loclists_base) ?? (offsetSize === 8 ? 20 : 12);
    offset = base +
      unit.base.tableEntry("loclists", base + offset * offsetSize, offsetSize).unsigned(offsetSize);
  }
  return lists.getOrInsertComputed(unit, () => new Map()).getOrInsertComputed(
    offset,
    () => readList(unit, offset),
  );
}

/** A list does not state its length, so ever more of the section is tried. */
function readList(unit: DieUnit, offset: number): Entry[] {
  const { file, header, list } = unit.base;
  const section = file.section(header.version < 5 ? "loc" : "loclists");
  section.need(offset, 1, "location list");
  const read = header.version < 5 && !list.skeleton ? readPairs : readEntries;
  for (let length = 4096;; length *= 16) {
    const bytes = section.keep(offset, Math.min(length, section.size - offset));
    const place = { path: section.path, section: section.name, offset };
    const cursor = new Cursor(bytes, file.isLittle ? "little" : "big", place);
    try {
      return read(cursor, unit, unit.skeleton.root.address(DW_AT.low_pc) ?? 0n);
    } catch (error) {
      if (offset + length >= section.size || !String(error).includes("truncated")) throw error;
      if (length >= LIMITS.locationListBytes) {
        checkLimit("locationListBytes", length + 1, "the size of a location list", place);
      }
    }
  }
}

/** .debug_loc: pairs of offsets from a base. */
function readPairs(cursor: Cursor, unit: DieUnit, base: bigint): Entry[] {
  const size = unit.base.header.addressSize;
  const entries: Entry[] = [];
  for (;;) {
    const [start, end] = [cursor.address(size), cursor.address(size)];
    if (start === 0n && end === 0n) return entries;
    if (start === BigInt.asUintN(8 * size, -1n)) base = end;
    else entries.push({ start: base + start, end: base + end, expression: cursor.bytes(cursor.u16()) });
  }
}

/** .debug_loclists, and .debug_loc.dwo, in which lengths have a fixed size. */
function readEntries(cursor: Cursor, unit: DieUnit, base: bigint): Entry[] {
  const { addressSize, version } = unit.base.header;
  const entries: Entry[] = [];
  const add = (start?: bigint, end?: bigint) =>
    entries.push({ start, end, expression: cursor.bytes(version < 5 ? cursor.u16() : cursor.uleb()) });
  const amount = () => BigInt(cursor.uleb());
  for (let kind; (kind = cursor.u8()) !== Kind.EndOfList;) {
    const isIndexed = kind < Kind.OffsetPair;
    const address = () => isIndexed ? unit.indexedAddress(cursor.uleb()) : cursor.address(addressSize);
    if (kind === Kind.BaseAddress || kind === Kind.BaseAddressx) base = address();
    else if (kind === Kind.OffsetPair) add(base + amount(), base + amount());
    else if (kind === Kind.StartEnd || kind === Kind.StartxEndx) add(address(), address());
    else if (kind === Kind.StartLength || kind === Kind.StartxLength) {
      const start = address();
      add(start, start + (version < 5 ? BigInt(cursor.u32()) : amount()));
    } else if (kind === Kind.DefaultLocation) add();
    else if (kind === Kind.GnuViewPair) [amount(), amount()];
    else cursor.fail(`unknown kind of location ${kind}`);
  }
  return entries;
}
