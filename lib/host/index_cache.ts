import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { onFile } from "./file.ts";
import { directoryName } from "./host.ts";

/** The folder of the user's indexes. Undefined when the environment names no home. */
export function indexCache(): string | undefined {
  const home = Deno.env.get("HOME");
  const caches = Deno.env.get("XDG_CACHE_HOME") || (home && `${home}/.cache`);
  return caches ? `${caches}/objscope/index` : undefined;
}

/**
 * Throws `denied` if another user could have written this path in the index cache, or one of the two folders
 * above it. The names in an index are not checked against the binary, so whoever writes the index decides
 * what we print.
 */
export function checkOnlyOurs(path: string): void {
  const folder = indexCache()!;
  for (const each of new Set([path, folder, directoryName(folder)])) {
    const { uid, mode } = onFile(each, () => Deno.statSync(each));
    if (uid !== null && uid !== 0 && uid !== Deno.uid()) {
      throw new ObjscopeError("denied", "belongs to another user, so it is not trusted", { path: each });
    }
    if ((mode ?? 0) & 0o022) {
      throw new ObjscopeError("denied", "other users can write to it, so it is not trusted", { path: each });
    }
  }
}

/** Returns the index cache, after making it if need be. */
export function makeIndexCache(): string {
  const folder = indexCache();
  if (!folder) throw new ObjscopeError("usage", "Cannot keep an index: set HOME or XDG_CACHE_HOME");
  onFile(folder, () => Deno.mkdirSync(folder, { recursive: true, mode: 0o700 }));
  checkOnlyOurs(folder);
  return folder;
}

export function isDirectory(path: string): boolean {
  return unlessUnreachable(() => onFile(path, () => Deno.statSync(path).isDirectory)) ?? false;
}
