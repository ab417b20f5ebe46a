import type { Scanner } from "./scanner.ts";

/** DW_FORM_* (DWARF 5, section 7.5.6), and the GNU forms for split DWARF and dwz. */
export const FORM = {
  addr: 0x01,
  block2: 0x03,
  block4: 0x04,
  string: 0x08,
  block: 0x09,
  block1: 0x0a,
  sdata: 0x0d,
  strp: 0x0e,
  udata: 0x0f,
  refAddr: 0x10,
  ref1: 0x11,
  refUdata: 0x15,
  indirect: 0x16,
  exprloc: 0x18,
  strx: 0x1a,
  addrx: 0x1b,
  refSup4: 0x1c,
  strpSup: 0x1d,
  lineStrp: 0x1f,
  implicitConst: 0x21,
  loclistx: 0x22,
  rnglistx: 0x23,
  refSup8: 0x24,
  strx1: 0x25,
  strx4: 0x28,
  addrx1: 0x29,
  addrx4: 0x2c,
  /** The GNU forms get the free numbers after the standard's, so that small tables cover every form. */
  gnuAddrIndex: 0x2d,
  gnuStrIndex: 0x2e,
  gnuRefAlt: 0x2f,
  gnuStrpAlt: 0x30,
  unknown: 0x31,
} as const;

const GNU_FORMS: Record<number, number> = {
  0x1f01: FORM.gnuAddrIndex,
  0x1f02: FORM.gnuStrIndex,
  0x1f20: FORM.gnuRefAlt,
  0x1f21: FORM.gnuStrpAlt,
};

/** Converts a form code from a file to its `FORM` value. Only GNU forms and unknown ones change. */
export function formOf(code: number): number {
  return code <= FORM.addrx4 ? code : GNU_FORMS[code] ?? FORM.unknown;
}

export const VARIABLE = -1;

// For each form from 0: its bytes, or a(ddress), o(ffset), r(eference to another unit), g (16) or - (variable).
const SIZES = "-a---248---11-o-r1248--o-0--4ogo80--812341234--oo-";
const sizeTables = new Map<number, Int8Array>();

/** The size of each form in a unit of this kind, or `VARIABLE`. */
export function formSizes(version: number, addressSize: number, offsetSize: number): Int8Array {
  const referenceSize = version === 2 ? addressSize : offsetSize;
  const kind = addressSize << 16 | offsetSize << 8 | referenceSize;
  let sizes = sizeTables.get(kind);
  if (!sizes) {
    const named: Record<string, number> = { a: addressSize, o: offsetSize, r: referenceSize, g: 16 };
    sizes = Int8Array.from(SIZES, (size) => size === "-" ? VARIABLE : named[size] ?? Number(size));
    sizeTables.set(kind, sizes);
  }
  return sizes;
}

/**
 * Reads a value of variable size: a number, or the position of a string or block. Returns NaN for a form
 * that is not known, whose size is not known either.
 */
export function readVariable(scanner: Scanner, form: number): number {
  let length: number;
  switch (form) {
    case FORM.string: {
      const start = scanner.at;
      scanner.skipString();
      return start;
    }
    case FORM.exprloc:
    case FORM.block:
      length = scanner.uleb();
      break;
    case FORM.sdata:
      return scanner.sleb();
    case FORM.udata:
    case FORM.refUdata:
    case FORM.strx:
    case FORM.addrx:
    case FORM.loclistx:
    case FORM.rnglistx:
    case FORM.gnuAddrIndex:
    case FORM.gnuStrIndex:
      return scanner.uleb();
    case FORM.block1:
      length = scanner.u8();
      break;
    case FORM.block2:
      length = scanner.u16();
      break;
    case FORM.block4:
      length = scanner.unsigned(4);
      break;
    default:
      return NaN;
  }
  const start = scanner.at;
  scanner.at = Math.min(start + length, scanner.bytes.length + 1);
  return start;
}

export function isAddressIndex(form: number): boolean {
  return form === FORM.addrx || (form >= FORM.addrx1 && form <= FORM.gnuAddrIndex);
}

export function isStringIndex(form: number): boolean {
  return form === FORM.strx || (form >= FORM.strx1 && form <= FORM.strx4) || form === FORM.gnuStrIndex;
}
