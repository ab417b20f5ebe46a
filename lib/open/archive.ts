import { Archive } from "../archive/archive.ts";
import { readContents } from "../archive/contents.ts";
import { uncompressed } from "../bytes/compress/compressed_file.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { fileSource, sourceOf } from "../host/file.ts";
import { contentsAt } from "../host/member_path.ts";

/**
 * Opens a static library (GNU, BSD or thin) or a zip file, such as an APK, from a path or from bytes. There
 * is nothing to close.
 *
 * @example
 * openArchive("/usr/lib/x86_64-linux-gnu/libc.a").members().toSorted((a, b) => b.size - a.size).slice(0, 5)
 */
export function openArchive(file: string | Uint8Array): Archive {
  const source = uncompressed(sourceOf(file));
  if (typeof file === "string") return new Archive(file, contentsAt(file, source, fileSource));
  const refuse = (path: string) => {
    throw new ObjscopeError("not-found", "a thin archive's member needs the archive's path", { path });
  };
  return new Archive(source.name, readContents(source, refuse));
}
