import { viewOf } from "../../bytes/source.ts";
import { decodeText, encodeText, printable, stringAt } from "../../bytes/text.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import { wordBytesOf } from "../internals.ts";
import type { SymbolListOptions, SymbolRows } from "./rows.ts";
import type { Version } from "../versions.ts";

/** A demangler, which this folder may not import. */
export interface Renamer {
  text(name: string): string;
  /** The printable text of the name at `offset`, if that can be had quickly. */
  bytes(names: Uint8Array, offset: number): Uint8Array | undefined;
}

const CHUNK_BYTES = 1 << 18;
/** The longest name that is copied without asking for room. */
const STEP_BYTES = 2048;
const HEX_DIGITS = encodeText("0123456789abcdef");
const HEX_PAIRS = new Uint16Array(256).map((_, byte) => HEX_DIGITS[byte >> 4] << 8 | HEX_DIGITS[byte & 15]);
const LINE_END = encodeText("\n");
const [NEWLINE, SPACE, DOT, UNDERSCORE] = encodeText("\n ._");

/** Writes nm's lines as bytes: strings would cost several times as much as nm's whole run. */
export function writeSymbolLines(
  listed: SymbolRows,
  { sizes = false, sort, dynamic = false }: SymbolListOptions,
  renamer: Renamer | undefined,
  output: ByteWriter,
  drain: () => void,
): void {
  const { table, rows, names, nameOffsets, letters, isDefined, valueHigh, valueLow } = listed;
  const isWide = wordBytesOf(table.elf) === 8;
  // A 32-bit MIPS address is a 64-bit one cut short, and nm prints the upper half if it is not zero.
  const isSigned = !isWide && table.elf.machine === "EM_MIPS";
  const showsValue = sizes || sort !== "size";
  const showsSize = sizes || sort === "size";
  const suffixOf = dynamic ? versionSuffixes(listed) : undefined;
  const source = viewOf(names);
  let target = viewOf(output.buffer);
  const writeLine = (index: number) => {
    if (output.length + 2 * STEP_BYTES > target.byteLength) {
      output.reserve(2 * STEP_BYTES);
      target = viewOf(output.buffer);
    }
    const buffer = output.buffer;
    let at = output.length;
    if (!isDefined[index]) buffer.fill(SPACE, at, at += isWide ? 17 : 9);
    else if (showsValue && isSigned && valueLow[index] < 0) {
      at = putNumber(target, at, -1, valueLow[index], true);
    } else if (showsValue) at = putNumber(target, at, valueHigh[index], valueLow[index], isWide);
    if (showsSize && isDefined[index] && table.size(index) > 0) {
      at = putNumber(target, at, table.sizeHigh(index), table.sizeLow(index), isWide);
    }
    buffer[at++] = letters[index];
    buffer[at++] = SPACE;
    const offset = nameOffsets[index];
    const mayRename = renamer !== undefined && (names[offset] === UNDERSCORE || names[offset] === DOT);
    const end = mayRename ? -1 : putPlainName(target, at, source, offset);
    if (end >= 0 && !suffixOf) {
      buffer[end] = NEWLINE;
      output.length = end + 1;
      return;
    }
    output.length = Math.max(at, end);
    if (end < 0) writeName(output, names, offset, renamer);
    output.bytes(suffixOf ? suffixOf(index) : LINE_END);
    if (output.buffer !== buffer) target = viewOf(output.buffer);
  };
  const writeChunk = (first: number) => {
    const limit = output.length + CHUNK_BYTES;
    let row = first;
    while (row < rows.length && output.length < limit) writeLine(rows[row++]);
    return row;
  };
  for (let row = 0; row < rows.length; drain()) row = writeChunk(row);
}

/** Hex and a space. Returns the end. */
function putNumber(target: DataView, at: number, high: number, low: number, isWide: boolean): number {
  if (isWide) {
    target.setInt32(at, fourHexDigits(high >>> 16));
    target.setInt32(at + 4, fourHexDigits(high & 0xffff));
    at += 8;
  }
  target.setInt32(at, fourHexDigits(low >>> 16));
  target.setInt32(at + 4, fourHexDigits(low & 0xffff));
  target.setUint8(at + 8, SPACE);
  return at + 9;
}

function fourHexDigits(value: number): number {
  return HEX_PAIRS[value >> 8] << 16 | HEX_PAIRS[value & 0xff];
}

/** Copies four bytes at a time. Returns the end, or -1 for a name that is long or needs escapes. */
function putPlainName(target: DataView, at: number, names: DataView, offset: number): number {
  for (const limit = at + STEP_BYTES; at < limit; at += 4, offset += 4) {
    const word = names.getInt32(offset, true);
    target.setInt32(at, word, true);
    // The top bit of the first byte that is below 0x20 or above 0x7e, and perhaps of later ones.
    const stops = (word - 0x20202020 | word + 0x01010101 | word) & 0x80808080;
    if (stops === 0) continue;
    const shift = 24 - Math.clz32(stops & -stops);
    return (word >> shift & 0xff) === 0 ? at + (shift >> 3) : -1;
  }
  return -1;
}

function writeName(
  output: ByteWriter,
  names: Uint8Array,
  offset: number,
  renamer: Renamer | undefined,
): void {
  const renamed = renamer?.bytes(names, offset);
  if (renamed) return output.bytes(renamed);
  const name = decodeText(names.subarray(offset, names.indexOf(0, offset)));
  output.text(printable(renamer?.text(name) ?? name));
}

/** The end of a dynamic symbol's line, such as `@@GLIBC_2.2.5` and the newline. */
function versionSuffixes({ table, names, nameOffsets }: SymbolRows): (index: number) => Uint8Array {
  const known = new Map<Version, { single: Uint8Array; double: Uint8Array; first: number }>();
  return (index) => {
    const version = table.version(index);
    if (!version?.name) return LINE_END;
    let suffix = known.get(version);
    if (!suffix) {
      const double = encodeText(`@@${printable(version.name)}\n`);
      known.set(version, suffix = { single: double.subarray(1), double, first: double[2] });
    }
    // Each version that a file defines has a symbol of its own name.
    const offset = nameOffsets[index];
    if (names[offset] === suffix.first && !version.isNeeded && stringAt(names, offset) === version.name) {
      return LINE_END;
    }
    return table.isDefaultVersion(index) ? suffix.double : suffix.single;
  };
}
