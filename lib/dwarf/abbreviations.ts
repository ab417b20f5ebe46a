import type { DwarfFile } from "./file.ts";
import { FORM, formOf, VARIABLE } from "./forms.ts";
import { IntList } from "./int_list.ts";
import { Scanner } from "./scanner.ts";

const DW_AT_SIBLING = 0x01;
const DW_AT_LOW_PC = 0x11;
const DW_AT_RANGES = 0x55;
const DW_FORM_REF4 = 0x13;

export const HAS_CHILDREN = 1;
export const HAS_CODE = 2;

/** The fields of one abbreviation in `Abbreviations.records`. */
export const ABBREVIATION = {
  /** Four times the tag, plus `HAS_CHILDREN` and `HAS_CODE`. */
  kind: 0,
  /** Bytes of all the attributes, or `VARIABLE`. */
  size: 1,
  /** Where a four-byte DW_AT_sibling is among those bytes, or `VARIABLE`. */
  sibling: 2,
  /** Where its list of attributes and forms is in `Abbreviations.bytes`. */
  attributes: 3,
  fields: 4,
} as const;

/** One table of .debug_abbrev, with what it takes to pass over an entry without reading it. */
export class Abbreviations {
  constructor(
    readonly bytes: Uint8Array,
    readonly records: Int32Array,
    /** Codes 1 to this are in order, as compilers write them. */
    readonly inOrder: number,
    readonly others: Map<number, number> | undefined,
  ) {}

  /** Where the code's record starts, or -1. */
  find(code: number): number {
    return code <= this.inOrder ? (code - 1) * ABBREVIATION.fields : this.others?.get(code) ?? -1;
  }
}

/** Room for the longest attribute, form and constant, or code, tag and children flag. */
const MARGIN = 64;
/** Attributes can take no bytes, so without a cap each one-byte entry could cost any time. */
const MAX_ATTRIBUTES = 256;
const scratch = new IntList(1024);

export function abbreviationsAt(file: DwarfFile, offset: number, sizes: Int8Array): Abbreviations {
  const key = offset * 8 + (sizes[FORM.addr] >> 2) + (sizes[FORM.strp] & 4) + sizes[FORM.refAddr] / 16;
  let table = file.abbreviations.get(key);
  if (!table) file.abbreviations.set(key, table = readTable(file, offset, sizes));
  return table;
}

function readTable(file: DwarfFile, offset: number, sizes: Int8Array): Abbreviations {
  const section = file.section("abbrev");
  section.need(offset, 1, "table of abbreviations");
  file.context.spend(0, section, offset);
  for (let length = 4096;; length *= 4) {
    const loaded = section.load(offset, length);
    const scanner = new Scanner(section.bytes.subarray(offset, loaded), file.isLittle);
    const table = readRecords(scanner, sizes) ??
      section.fail(offset, `an abbreviation has more than ${MAX_ATTRIBUTES} attributes`, "limit");
    file.context.spend(scanner.at, section, offset);
    // The last table of a section may lack its closing zero.
    if (scanner.at + MARGIN < scanner.bytes.length || loaded === section.size) return table;
    length = Math.max(length, loaded - offset);
  }
}

function readRecords(scanner: Scanner, sizes: Int8Array): Abbreviations | undefined {
  let inOrder = 0;
  let others: Map<number, number> | undefined;
  scratch.length = 0;
  for (let code = scanner.uleb(); code !== 0 && scratch.length < 1 << 24; code = scanner.uleb()) {
    const record = scratch.extend(ABBREVIATION.fields);
    if (!others && code === inOrder + 1) inOrder++;
    else (others ??= new Map()).set(code, record);
    scratch.data[record + ABBREVIATION.kind] = (scanner.uleb() & 0xffff) * 4 + (scanner.u8() & HAS_CHILDREN);
    scratch.data[record + ABBREVIATION.attributes] = scanner.at;
    if (!measure(scanner, sizes, scratch.data, record)) return undefined;
  }
  return new Abbreviations(scanner.bytes, scratch.copy(), inOrder, others);
}

function measure(scanner: Scanner, sizes: Int8Array, records: Int32Array, record: number): boolean {
  let size = 0;
  let sibling = VARIABLE;
  for (let count = 0;; count++) {
    if (count > MAX_ATTRIBUTES) return false;
    const attribute = scanner.uleb();
    const form = formOf(scanner.uleb());
    if (attribute === 0 && form === 0) break;
    if (form === FORM.implicitConst) scanner.sleb();
    if (attribute === DW_AT_SIBLING && form === DW_FORM_REF4) sibling = size;
    if (attribute === DW_AT_LOW_PC || attribute === DW_AT_RANGES) {
      records[record + ABBREVIATION.kind] |= HAS_CODE;
    }
    size = size === VARIABLE || sizes[form] === VARIABLE ? VARIABLE : size + sizes[form];
  }
  records[record + ABBREVIATION.size] = size;
  records[record + ABBREVIATION.sibling] = sibling;
  return true;
}
