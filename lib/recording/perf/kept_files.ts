/**
 * objscope's own feature section of perf.data, which perf skips. docs/record.md has its layout. A later version
 * may add fields at the end; a reader that meets another version number ignores the section.
 */
import type { Cursor } from "../../bytes/cursor.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import type { KeptFiles, KeptIdentity, KeptJitMap } from "../stream/events.ts";

export const KEPT_FILES_MAGIC = "objscope";
export const KEPT_FILES_VERSION = 1;

/** Null if another program uses the feature's bit. */
export function readKeptFiles(cursor: Cursor): KeptFiles | null {
  if (decodeText(cursor.bytes(8)) !== KEPT_FILES_MAGIC) return null;
  const version = cursor.u32();
  if (version !== KEPT_FILES_VERSION) {
    throw new ObjscopeError(
      "unsupported",
      `the files kept in the recording are of version ${version}: upgrade objscope to use them`,
    );
  }
  const list = <T>(leastBytes: number, read: () => T): T[] => {
    const count = cursor.u32();
    cursor.need(count * leastBytes, "list of kept files");
    return Array.from({ length: count }, read);
  };
  const bytes = () => cursor.bytes(cursor.u32(), "kept file");
  const seconds = () => cursor.amount(8) / 1e9;
  const identities = list(48, (): KeptIdentity => ({
    major: cursor.u32(),
    minor: cursor.u32(),
    inode: cursor.amount(8),
    generation: cursor.amount(8),
    contentId: cursor.bytes(20).toHex(),
    path: decodeText(bytes()),
  }));
  const jitMaps = list(20, (): KeptJitMap => ({
    pid: cursor.i32(),
    since: seconds(),
    growth: list(20, () => ({ after: seconds(), by: seconds(), size: cursor.u32() })),
    text: bytes(),
  }));
  const readDump = () => ({ pid: cursor.i32(), path: decodeText(bytes()), bytes: bytes() });
  return { identities, jitMaps, jitDumps: cursor.remaining > 0 ? list(12, readDump) : [] };
}
