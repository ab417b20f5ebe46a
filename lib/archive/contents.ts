import { ObjscopeError } from "../bytes/error.ts";
import type { ByteSource } from "../bytes/source.ts";
import { decodeText } from "../bytes/text.ts";
import { arFormat, type OpenBeside, readAr } from "./ar.ts";
import { byDistinctName, type Entry } from "./member.ts";
import { isZip, readZip } from "./zip.ts";

/** The layout of an archive: a static library (`ar`), one that holds only its members' paths, or a zip file. */
export type ArchiveFormat = "ar" | "thin" | "zip";

export interface Contents {
  readonly format: ArchiveFormat;
  /** The members in the archive's order, under the names that `byDistinctName` gives them. */
  readonly entries: ReadonlyMap<string, Entry>;
  readonly warnings: string[];
}

export function archiveFormat(start: Uint8Array): ArchiveFormat | undefined {
  return isZip(start) ? "zip" : arFormat(start);
}

/**
 * Whether the file is a linker script. Some files that are named like libraries are, such as glibc's libm.a
 * and libc.so.
 */
export function isLinkerScript(start: Uint8Array): boolean {
  return !start.includes(0) && /^[ \t]*(GROUP|INPUT|OUTPUT_FORMAT) *\(/m.test(decodeText(start));
}

export function readContents(archive: ByteSource, openBeside: OpenBeside): Contents {
  const start = archive.read(0, Math.min(archive.size, 1024));
  const format = archiveFormat(start);
  if (!format) {
    const cause = archive.size === 0
      ? "the file is empty"
      : `not a static library or zip file${isLinkerScript(start) ? " but a linker script" : ""}`;
    throw new ObjscopeError("malformed", cause, { path: archive.name });
  }
  const warnings: string[] = [];
  const entries = format === "zip" ? readZip(archive, warnings) : readAr(archive, openBeside, warnings);
  return { format, entries: byDistinctName(entries), warnings };
}

/** The path of a member, in the notation of linkers for a static library, and of Android for a zip file. */
export function memberPath(archive: string, format: ArchiveFormat, name: string): string {
  return format === "zip" ? `${archive}!/${name}` : `${archive}(${name})`;
}
