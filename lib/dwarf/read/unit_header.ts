import type { DwarfFile } from "./file.ts";
import { Scanner } from "./scanner.ts";

/** The header of one unit of .debug_info (DWARF 5, section 7.5.1). */
export interface UnitHeader {
  readonly offset: number;
  /** Bytes of the unit, including its header. */
  readonly size: number;
  readonly version: number;
  readonly addressSize: number;
  readonly offsetSize: number;
  readonly abbreviationOffset: number;
  /** Where the root entry is, from the unit's start. */
  readonly rootAt: number;
  readonly isTypeUnit: boolean;
  /** The id that ties a skeleton to its split unit, rounded to 53 bits. Before DWARF 5 it is an attribute. */
  readonly splitId: number | undefined;
}

export const MIN_HEADER_BYTES = 11;
const MAX_HEADER_BYTES = 40;
const UT = { compile: 1, type: 2, skeleton: 4, splitCompile: 5, splitType: 6 } as const;

/** The header at `offset`, or what is wrong with it. */
export function readUnitHeader(file: DwarfFile, offset: number): UnitHeader | string {
  const info = file.section("info");
  if (!(offset + MIN_HEADER_BYTES <= info.size)) return "truncated unit header";
  const bytes = info.peek(offset, Math.min(MAX_HEADER_BYTES, info.size - offset));
  const scanner = new Scanner(bytes, file.isLittle);
  const short = scanner.unsigned(4);
  const offsetSize = short === 0xffffffff ? 8 : 4;
  const size = offsetSize === 8 ? 12 + scanner.unsigned(8) : 4 + short;
  const version = scanner.u16();
  if (version < 2 || version > 5) return `unknown DWARF version ${version}`;
  const type = version === 5 ? scanner.u8() : info.name.includes("_types") ? UT.type : UT.compile;
  if (type < UT.compile || type > UT.splitType) return `unknown unit type ${type}`;
  let addressSize = version === 5 ? scanner.u8() : 0;
  const abbreviationOffset = scanner.unsigned(offsetSize);
  if (version < 5) addressSize = scanner.u8();
  if (addressSize !== 8 && addressSize !== 4 && addressSize !== 2) return `bad address size ${addressSize}`;
  const splitId = type === UT.skeleton || type === UT.splitCompile ? scanner.unsigned(8) : undefined;
  const isTypeUnit = type === UT.type || type === UT.splitType;
  const rootAt = scanner.at + (isTypeUnit ? 8 + offsetSize : 0);
  if (size < rootAt || size > info.size - offset || size >= 2 ** 31) return `bad unit size ${size}`;
  if (abbreviationOffset >= file.section("abbrev").size) return "the unit's abbreviations are missing";
  return { offset, size, version, addressSize, offsetSize, abbreviationOffset, rootAt, isTypeUnit, splitId };
}
