import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { AtomicFile } from "../../host/atomic_file.ts";
import { onFile } from "../../host/file.ts";
import { renameTarget } from "../../host/output/target.ts";
import { statIfThere } from "./cache.ts";

/** Fails now, rather than after an hour of recording. Samples tell much, so only the owner may read them. */
export function createOutput(path: string): AtomicFile {
  if (path === "" || renameTarget(path) === undefined) {
    throw new ObjscopeError("io", "is not a regular file", { path });
  }
  return new AtomicFile(path, 0o600, { replaces: "anything", survivesKill: true });
}

/**
 * Gives the new recording its name. The one before it becomes PATH.old, which is returned, as with perf.
 * perf would then drop an earlier PATH.old; here that takes the first free name of PATH.old.1, PATH.old.2, ...
 */
export function commitOutput(file: AtomicFile): string | null {
  const isLink = unlessUnreachable(() => onFile(file.path, () => Deno.lstatSync(file.path).isSymlink));
  const path = isLink ? file.target : file.path;
  const old = statIfThere(path) ? `${path}.old` : null;
  if (old) {
    let number = 1;
    while (statIfThere(`${old}.${number}`)) number++;
    onFile(old, () => {
      if (statIfThere(old)) Deno.renameSync(old, `${old}.${number}`);
      Deno.renameSync(path, old);
    });
  }
  try {
    file.commit();
  } catch (error) {
    if (old) onFile(old, () => Deno.renameSync(old, path));
    throw error;
  }
  return old;
}
