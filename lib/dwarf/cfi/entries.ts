import { type ByteOrder, Cursor } from "../../bytes/cursor.ts";
import { LIMITS } from "../../bytes/limits.ts";

/** Bytes of a section, and the link address of the first. */
export interface PlacedBytes {
  readonly data: Uint8Array;
  readonly address: bigint;
}

export interface FrameSection extends PlacedBytes {
  readonly name: ".eh_frame" | ".debug_frame";
  readonly byteOrder: ByteOrder;
  readonly addressBytes: number;
  readonly path: string;
}

/** A CIE: what many functions' entries share. */
export interface CommonEntry {
  readonly addressBytes: number;
  readonly segmentBytes: number;
  readonly codeAlignment: number;
  readonly dataAlignment: number;
  readonly returnRegister: number;
  readonly pointerEncoding: number;
  readonly hasAugmentationData: boolean;
  readonly isSignalFrame: boolean;
  /** Where its instructions start and end in the section. */
  readonly instructions: readonly [number, number];
}

/** An FDE: how to unwind the code from `start` up to `end`. */
export interface FunctionEntry {
  readonly start: bigint;
  readonly end: bigint;
  readonly common: CommonEntry;
  readonly instructions: readonly [number, number];
}

// DW_EH_PE_*: the low four bits give the size, the next three what the value is relative to.
const ABSOLUTE = 0x00;
const PC_RELATIVE = 0x10;
const DATA_RELATIVE = 0x30;
const ALIGNED = 0x50;

/** An encoded pointer. The cursor's offset 0 is at the address `origin`. */
export function readPointer(cursor: Cursor, encoding: number, origin: bigint, addressBytes: number): bigint {
  const relation = encoding & 0x70;
  if (relation === ALIGNED) cursor.align(addressBytes);
  else if (relation !== ABSOLUTE && relation !== PC_RELATIVE && relation !== DATA_RELATIVE) {
    cursor.fail(`pointer encoding 0x${encoding.toString(16)} is not supported`, "unsupported");
  }
  const base = relation === PC_RELATIVE
    ? origin + BigInt(cursor.offset)
    : relation === DATA_RELATIVE
    ? origin
    : 0n;
  return BigInt.asUintN(addressBytes * 8, base + readEncodedValue(cursor, encoding, addressBytes));
}

function readEncodedValue(cursor: Cursor, encoding: number, addressBytes: number): bigint {
  switch (encoding & 0x0f) {
    case 0x0:
    case 0x8:
      return cursor.address(addressBytes);
    case 0x1:
      return BigInt(cursor.uleb());
    case 0x2:
      return BigInt(cursor.u16());
    case 0x3:
      return BigInt(cursor.u32());
    case 0x4:
    case 0xc:
      return cursor.u64();
    case 0x9:
      return BigInt(cursor.sleb());
    case 0xa:
      return BigInt(cursor.i16());
    case 0xb:
      return BigInt(cursor.i32());
    default:
      return cursor.fail(`unknown pointer encoding 0x${encoding.toString(16)}`);
  }
}

/** Reads the entries of one section by their offsets. */
export class EntryReader {
  readonly #commons = new Map<number, CommonEntry>();
  readonly #whole: Cursor;

  constructor(readonly section: FrameSection) {
    this.#whole = this.cursor(0, section.data.length);
  }

  /** A cursor that stops at `end`, and whose offsets are the section's. */
  cursor(start: number, end: number): Cursor {
    const { data, byteOrder, path, name } = this.section;
    return new Cursor(data.subarray(0, end), byteOrder, { path, section: name }).seek(start);
  }

  /** The offset of every FDE. */
  *functionOffsets(): Generator<number> {
    for (let offset = 0; offset + 4 <= this.section.data.length;) {
      const { end, commonOffset, isEmpty } = this.#header(offset);
      // A zero length ends .eh_frame; in .debug_frame it is padding.
      if (isEmpty && this.section.name === ".eh_frame") return;
      if (commonOffset !== undefined) yield offset;
      offset = end;
    }
  }

  functionAt(offset: number): FunctionEntry {
    const { body, end, commonOffset } = this.#header(offset);
    const cursor = this.cursor(body, end);
    const common = this.#commonAt(commonOffset ?? cursor.fail("expected a function's entry (FDE)"));
    const { pointerEncoding, addressBytes } = common;
    cursor.skip(common.segmentBytes);
    const start = readPointer(cursor, pointerEncoding, this.section.address, addressBytes);
    const size = readPointer(cursor, pointerEncoding & 0x0f, 0n, addressBytes);
    if (common.hasAugmentationData) cursor.skip(cursor.uleb(), "augmentation data");
    return { start, end: start + size, common, instructions: [cursor.offset, end] };
  }

  #header(offset: number): { body: number; end: number; isEmpty: boolean; commonOffset?: number } {
    const cursor = this.#whole.seek(offset);
    const shortLength = cursor.u32();
    const isWide = shortLength === 0xffffffff;
    const length = isWide ? cursor.amount(8) : shortLength;
    cursor.need(length, "call frame entry");
    const idOffset = cursor.offset;
    const end = idOffset + length;
    if (length === 0) return { body: end, end, isEmpty: true };
    const isEh = this.section.name === ".eh_frame";
    const id = cursor.amount(isWide && !isEh ? 8 : 4);
    const isCommon = isEh ? id === 0 : id === (isWide ? 2 ** 64 : 0xffffffff);
    const commonOffset = isCommon ? undefined : isEh ? idOffset - id : id;
    return { body: cursor.offset, end, isEmpty: false, commonOffset };
  }

  #commonAt(offset: number): CommonEntry {
    let common = this.#commons.get(offset);
    if (!common) {
      const { body, end, commonOffset } = this.#header(offset);
      const cursor = this.cursor(body, end);
      if (commonOffset !== undefined) cursor.fail("expected a common entry (CIE)");
      this.#commons.set(offset, common = readCommon(cursor, this.section));
    }
    return common;
  }
}

function readCommon(cursor: Cursor, section: FrameSection): CommonEntry {
  const version = cursor.u8();
  if (![1, 3, 4].includes(version)) cursor.fail(`unknown call frame version ${version}`, "unsupported");
  let augmentation = "";
  for (let letter; (letter = cursor.u8()) !== 0;) {
    augmentation += String.fromCharCode(letter);
    if (augmentation.length > LIMITS.augmentationLength) cursor.fail("overlong augmentation string");
  }
  // GCC 2 put the address of its exception table here.
  if (augmentation === "eh") cursor.skip(section.addressBytes);
  else if (!/^(z|S?$)/.test(augmentation)) {
    cursor.fail(`unknown augmentation "${augmentation}"`, "unsupported");
  }
  const addressBytes = version === 4 ? cursor.u8() : section.addressBytes;
  if (addressBytes !== 4 && addressBytes !== 8) {
    cursor.fail(`addresses of ${addressBytes} bytes`, "unsupported");
  }
  const segmentBytes = version === 4 ? cursor.u8() : 0;
  const codeAlignment = cursor.uleb();
  const dataAlignment = cursor.sleb();
  const returnRegister = version === 1 ? cursor.u8() : cursor.uleb();
  const hasAugmentationData = augmentation.startsWith("z");
  let pointerEncoding = ABSOLUTE;
  if (hasAugmentationData) {
    const length = cursor.uleb();
    const end = cursor.offset + length;
    for (const letter of augmentation.slice(1)) {
      if (letter === "R") pointerEncoding = cursor.u8();
      else if (letter === "L") cursor.u8();
      else if (letter === "P") readPointer(cursor, cursor.u8(), section.address, addressBytes);
      else if (!"SBG".includes(letter)) break;
    }
    cursor.seek(end);
  }
  return {
    addressBytes,
    segmentBytes,
    codeAlignment,
    dataAlignment,
    returnRegister,
    pointerEncoding,
    hasAugmentationData,
    isSignalFrame: augmentation.includes("S"),
    instructions: [cursor.offset, cursor.data.length],
  };
}
