import { Cursor } from "../bytes/cursor.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit } from "../bytes/limits.ts";
import { type ByteSource, checkRange, sliceSource, viewOf } from "../bytes/source.ts";
import { decodeText, encodeText } from "../bytes/text.ts";

// Tar files with POSIX's ustar header. The npm packages for tar either stream an archive or unpack it, while
// a pack's members must be read in place, by range.
const BLOCK = 512;
const FIELD = {
  name: 0,
  mode: 100,
  owner: 108,
  group: 116,
  size: 124,
  time: 136,
  checksum: 148,
  type: 156,
  magic: 257,
};
const COPY_BYTES = 1 << 20;

export const TAR_HEADER_BYTES = BLOCK;

export function isTar(start: Uint8Array): boolean {
  return start.length >= BLOCK && decodeText(start.subarray(FIELD.magic, FIELD.magic + 5)) === "ustar" &&
    octalAt(start, FIELD.checksum, 8) === checksumOf(start);
}

/** The regular files of an archive, by name. Links, devices and folders are passed over. */
export function readTar(archive: ByteSource): Map<string, ByteSource> {
  const members = new Map<string, ByteSource>();
  for (let offset = 0; offset < archive.size;) {
    const header = archive.read(offset, BLOCK, "a tar header");
    if (header.every((byte) => byte === 0)) break;
    const cursor = new Cursor(header, "big", { path: archive.name, offset });
    if (!isTar(header)) cursor.fail("damaged tar header");
    const name = cursor.paddedString(100).replace(/^\.\//, "");
    const size = header[FIELD.size] & 0x80
      ? cursor.seek(FIELD.size + 4).amount(8)
      : octalAt(header, FIELD.size, 12);
    checkRange(archive, offset + BLOCK + size, 0, `the end of ${name}`);
    if (header[FIELD.type] === 0x30 || header[FIELD.type] === 0) {
      members.set(name, sliceSource(archive, offset + BLOCK, size, `${archive.name}:${name}`));
    }
    checkLimit("sections", members.size, "count of members", { path: archive.name });
    offset += BLOCK + size + paddingAfter(size);
  }
  return members;
}

/**
 * Writes a tar file. Each name must be shorter than 100 bytes. Owners and times are written as zero, so that
 * the same content always gives the same archive.
 */
export function writeTar(members: Iterable<[string, ByteSource]>, write: (bytes: Uint8Array) => void): void {
  const buffer = new Uint8Array(COPY_BYTES);
  for (const [name, source] of members) {
    write(headerOf(name, source.size));
    for (let offset = 0; offset < source.size; offset += COPY_BYTES) {
      checkInterrupt();
      const piece = buffer.subarray(0, Math.min(COPY_BYTES, source.size - offset));
      source.readInto(piece, offset);
      write(piece);
    }
    write(new Uint8Array(paddingAfter(source.size)));
  }
  write(new Uint8Array(2 * BLOCK));
}

function headerOf(name: string, size: number): Uint8Array {
  const header = new Uint8Array(BLOCK);
  const text = (at: number, value: string) => header.set(encodeText(value), at);
  const octal = (at: number, digits: number, value: number) =>
    text(at, value.toString(8).padStart(digits, "0"));
  text(FIELD.name, name);
  octal(FIELD.mode, 7, 0o644);
  octal(FIELD.owner, 7, 0);
  octal(FIELD.group, 7, 0);
  if (size < 8 ** 11) {
    octal(FIELD.size, 11, size);
  } else {
    // The octal field cannot hold a size of 8 GiB or more, so GNU tar stores such a size in binary.
    header[FIELD.size] = 0x80;
    viewOf(header).setBigUint64(FIELD.size + 4, BigInt(size));
  }
  octal(FIELD.time, 11, 0);
  text(FIELD.type, "0");
  text(FIELD.magic, "ustar\x0000");
  octal(FIELD.checksum, 7, checksumOf(header));
  return header;
}

/** The sum of the header's bytes, with spaces in place of the checksum itself. */
function checksumOf(header: Uint8Array): number {
  return header.subarray(0, BLOCK).reduce(
    (sum, byte, at) => sum + (at >= FIELD.checksum && at < FIELD.type ? 32 : byte),
    0,
  );
}

/** Reads an octal field. A field without octal digits gives NaN, which fails the caller's checks. */
function octalAt(header: Uint8Array, at: number, length: number): number {
  return parseInt(/^ *([0-7]+)/.exec(decodeText(header.subarray(at, at + length)))?.[1] ?? "", 8);
}

function paddingAfter(size: number): number {
  return (BLOCK - size % BLOCK) % BLOCK;
}
