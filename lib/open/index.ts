import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { type Dso, internalsOf } from "../dso/dso.ts";
import { indexContent } from "../dso/index_content.ts";
import { type DsoOptions, openDso } from "../dso/open_dso.ts";
import { startsLikeElf } from "../elf/header.ts";
import { writeFileAtomically } from "../host/output/atomic_file.ts";
import { statOutput } from "../host/output/target.ts";
import { fileSource, onFile } from "../host/file.ts";
import { hostAt } from "../host/host.ts";
import { indexCache, isDirectory, makeIndexCache } from "../host/index_cache.ts";
import { withoutNotingInputs } from "../host/output/inputs.ts";
import { IndexFile } from "../index/file.ts";

/** Options of `writeIndex`. The search options apply when it is given a path. */
export interface IndexOptions extends DsoOptions {
  /** The file to write, or a folder to write it in. The default is the user's cache. */
  readonly output?: string;
}

/** An index file. */
export interface IndexEntry {
  readonly path: string;
  readonly size: number;
  /** The binary that it was made from, and its build id. Both are null if the index cannot be read. */
  readonly dso: string | null;
  readonly buildId: string | null;
}

/** What `writeIndex` wrote. */
export interface IndexSummary extends IndexEntry {
  /** The number of symbols, where names that share an address count once. */
  readonly symbols: number;
  /** False when no source lines were found, so that the index has only symbols. */
  readonly hasLines: boolean;
  /** The damage that was met in the debug files. */
  readonly warnings: readonly string[];
}

/**
 * Writes an index of a binary's symbols, source lines and inlined calls. Later lookups read a few pages of it in
 * place of the DWARF, and give the same answers. They find it in the user's cache or, if it was written
 * elsewhere, in one of their `debugDirs`.
 *
 * @example
 * writeIndex("/lib/x86_64-linux-gnu/libc.so.6").size
 */
export function writeIndex(target: Dso | string, { output, ...options }: IndexOptions = {}): IndexSummary {
  const dso = typeof target === "string" ? openDso(target, { ...options, index: false }) : target;
  const internals = internalsOf(dso);
  const folder = output === undefined ? makeIndexCache() : isDirectory(output) && output.replace(/\/+$/, "");
  const { id, bytes, symbols, hasLines, warnings } = indexContent(internals.scope);
  const path = folder === false ? output! : `${folder}/${id}.index`;
  if (!hasLines && holdsLinesOf(path, id)) {
    const cause =
      "this index has source lines, and no DWARF was found for a new one: remove it to replace it";
    throw new ObjscopeError("not-found", cause, { path });
  }
  if (output === undefined) {
    // Writing to a FIFO would wait for a reader.
    if (statOutput(path)?.isFile === false) {
      throw new ObjscopeError("io", "is not a regular file: remove it from the cache", { path });
    }
    writeFileAtomically(path, bytes, 0o600, { replaces: "anything" });
  } else if (withoutNotingInputs(() => unlessUnreachable(() => startsLikeElf(fileSource(path).read(0, 4))))) {
    throw new ObjscopeError("usage", "refusing to write over an ELF file: give the index another name", {
      path,
    });
  } else writeFileAtomically(path, bytes);
  internals.searchAgain();
  return { path, size: bytes.length, dso: dso.path, buildId: id, symbols, hasLines, warnings };
}

/** An index may be all that is left of its DWARF. */
function holdsLinesOf(path: string, id: string): boolean {
  const origin = withoutNotingInputs(() =>
    unlessUnreachable(() => new IndexFile(hostAt().open(path)).origin)
  );
  return origin?.id === id && origin.dwarf !== "";
}

/**
 * The indexes in the user's cache.
 *
 * @example
 * listIndexes().map(({ dso, size }) => ({ dso, size }))
 */
export function listIndexes(): IndexEntry[] {
  return cachedFiles(/\.index$/).flatMap((path) => {
    const source = unlessUnreachable(() => fileSource(path));
    const origin = source && unlessUnreachable(() => new IndexFile(source).origin);
    return source
      ? [{ path, size: source.size, dso: origin?.path ?? null, buildId: origin?.id ?? null }]
      : [];
  });
}

/** Removes the indexes in the user's cache, and returns what they were. */
export function clearIndexes(): IndexEntry[] {
  const entries = listIndexes();
  // A writer that was killed leaves a partial file.
  for (const path of cachedFiles(/\.index(\.\w+\.partial)?$/)) onFile(path, () => Deno.removeSync(path));
  return entries;
}

function cachedFiles(pattern: RegExp): string[] {
  const folder = indexCache();
  if (!folder || !isDirectory(folder)) return [];
  return hostAt().list(folder).filter(({ name }) => pattern.test(name)).map(({ name }) => `${folder}/${name}`)
    .sort();
}
