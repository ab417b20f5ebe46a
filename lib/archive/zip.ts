// Zip files, such as APKs and JARs, by PKWARE's APPNOTE. A library that is stored uncompressed on a page
// boundary can be mapped straight from the archive, so a member's offset matters as much as its content.
import { decompress } from "../bytes/compress/decompress.ts";
import { Cursor } from "../bytes/cursor.ts";
import { ObjscopeError, tolerate } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { type ByteSource, memorySource, sliceSource } from "../bytes/source.ts";
import { decodeText } from "../bytes/text.ts";
import type { Entry } from "./member.ts";

const SIGNATURE = { local: 0x04034b50, central: 0x02014b50, end: 0x06054b50, locator64: 0x07064b50 };
const LOCAL_HEADER_BYTES = 30;
const END_BYTES = 22;
const LOCATOR_BYTES = 20;
const LONGEST_COMMENT = 0xffff;
const METHOD = { stored: 0, deflated: 8 };
const IS_ENCRYPTED = 1;
/** A field that holds this value has overflowed, and its real value is in the ZIP64 extra field. */
const IN_ZIP64 = 0xffffffff;
const ZIP64_EXTRA = 1;

export function isZip(start: Uint8Array): boolean {
  const signature = start.length >= 4 && new Cursor(start, "little").u32();
  return signature === SIGNATURE.local || signature === SIGNATURE.end;
}

/** The files that the central directory lists, without folders. */
export function readZip(archive: ByteSource, warnings: string[]): Entry[] {
  const directory = centralDirectory(archive);
  const entries: Entry[] = [];
  tolerate(warnings, () => {
    while (directory.remaining > 0) {
      const entry = readEntry(archive, directory);
      if (!entry.name.endsWith("/")) entries.push(entry);
      checkLimit("archiveMembers", entries.length, "the number of members", { path: archive.name });
    }
  });
  return entries;
}

function cursorAt(archive: ByteSource, offset: number, length: number, what: string): Cursor {
  return new Cursor(archive.read(offset, length, what), "little", { path: archive.name, offset });
}

function centralDirectory(archive: ByteSource): Cursor {
  const length = Math.min(archive.size, LOCATOR_BYTES + END_BYTES + LONGEST_COMMENT);
  const tail = cursorAt(archive, archive.size - length, length, "the end of the zip file");
  // The archive's comment follows the end record and may contain the signature too, so a candidate counts
  // only if its comment fits in the file.
  const isEnd = (at: number) =>
    tail.seek(at).u32() === SIGNATURE.end && at + END_BYTES + tail.seek(at + 20).u16() <= length;
  let end = length - END_BYTES;
  while (end >= 0 && !isEnd(end)) end--;
  if (end < 0) {
    throw new ObjscopeError("malformed", "truncated: the zip file has no directory", { path: archive.name });
  }
  const isZip64 = end >= LOCATOR_BYTES && tail.seek(end - LOCATOR_BYTES).u32() === SIGNATURE.locator64;
  const fields = isZip64
    ? cursorAt(archive, tail.seek(end - 12).amount(8), 56, "the ZIP64 end record").seek(40)
    : tail.seek(end + 12);
  const [size, offset] = [fields.amount(isZip64 ? 8 : 4), fields.amount(isZip64 ? 8 : 4)];
  return cursorAt(archive, offset, size, "the zip file's directory");
}

function readEntry(archive: ByteSource, directory: Cursor): Entry {
  const fixed = directory.sub(46, "directory entry");
  if (fixed.u32() !== SIGNATURE.central) fixed.fail("damaged directory entry");
  const [flags, method] = [fixed.seek(8).u16(), fixed.u16()];
  const name = decodeText(directory.bytes(fixed.seek(28).u16(), "name"));
  const extras = directory.sub(fixed.u16(), "extra field");
  directory.skip(fixed.u16(), "comment");
  let wide: Cursor | undefined;
  const [size, storedSize, headerOffset] = [24, 20, 42].map((field) => {
    const value = fixed.seek(field).u32();
    return value === IN_ZIP64 ? (wide ??= zip64Field(extras)).amount(8) : value;
  });
  const isReadable = !(flags & IS_ENCRYPTED) && (method === METHOD.stored || method === METHOD.deflated);
  // zipalign pads the extra field of the member's own header, so the length in the central directory cannot
  // be used to find the content.
  const contentOffset = () => {
    const header = cursorAt(archive, headerOffset, LOCAL_HEADER_BYTES, `the header of ${name}`);
    if (header.u32() !== SIGNATURE.local) header.fail(`damaged header of ${name}`);
    return headerOffset + LOCAL_HEADER_BYTES + header.seek(26).u16() + header.u16();
  };
  return {
    name,
    size,
    headerOffset,
    get offset() {
      return isReadable && method === METHOD.stored ? contentOffset() : null;
    },
    open(path) {
      if (!isReadable) {
        const cause = flags & IS_ENCRYPTED ? "is encrypted" : `has the unsupported zip method ${method}`;
        throw new ObjscopeError("unsupported", cause, { path });
      }
      if (method === METHOD.stored) return sliceSource(archive, contentOffset(), size, path);
      const packed = archive.read(contentOffset(), storedSize, name);
      return memorySource(decompress("deflate", packed, { path }, size), path);
    },
  };
}

function zip64Field(extras: Cursor): Cursor {
  for (;;) {
    const id = extras.u16();
    const field = extras.sub(extras.u16(), "extra field");
    if (id === ZIP64_EXTRA) return field;
  }
}
