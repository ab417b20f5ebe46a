import { uncompressed } from "../bytes/compress/compressed_file.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { sourceOf } from "../host/file.ts";
import { compareSizes, type SizeDiff } from "../size/diff.ts";
import { measure } from "../size/measure.ts";
import type { SizeOptions, SizeReport } from "../size/report.ts";
import { openArchive } from "./archive.ts";
import { fileKind } from "./file_kind.ts";

/**
 * Says where the bytes of an ELF file or a static library go, in the file and in memory. Every byte is in one
 * row, so the rows add up to the file's size. A stripped file's symbols and units come from its debug file.
 *
 * @example
 * measureSize("/bin/ls", { by: ["section", "symbol"] }).rows[0]
 */
export function measureSize(file: string | Uint8Array, options: SizeOptions = {}): SizeReport {
  const source = sourceOf(file);
  const kind = fileKind(file);
  if (kind === "zip") {
    const cause = `is a zip file: name one of its members, as in '${source.name}!/lib/x.so'`;
    throw new ObjscopeError("usage", cause, { path: source.name });
  }
  if (kind === "index") {
    throw new ObjscopeError("usage", "is an index: give the binary itself", { path: source.name });
  }
  const archive = kind === "archive" ? openArchive(file) : undefined;
  return measure(
    { file, path: source.name, size: (archive ? uncompressed(source) : source).size, archive },
    options,
  );
}

/**
 * Says what grew and what shrank from one build to another. Rows pair by name, leaving out the suffixes and
 * hashes that compilers change in every build.
 *
 * @example
 * diffSize("old/server", "new/server", { by: "symbol" }).rows.slice(0, 10)
 */
export function diffSize(
  old: string | Uint8Array,
  file: string | Uint8Array,
  options: SizeOptions = {},
): SizeDiff {
  return compareSizes(measureSize(old, options), measureSize(file, options));
}
