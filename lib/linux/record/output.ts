import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { startsLikeElf } from "../../elf/header.ts";
import { AtomicFile } from "../../host/output/atomic_file.ts";
import { fileSource, onFile } from "../../host/file.ts";
import { renameTarget } from "../../host/output/target.ts";
import { isPerfData } from "../../recording/perf/header.ts";
import { statIfThere } from "./cache.ts";

/**
 * Creates the output before sampling starts, so that a bad path fails at once. Samples can hold stack memory
 * and kernel addresses, so only the owner may read the file.
 */
export function createOutput(path: string, command: readonly string[] = []): AtomicFile {
  if (path === "" || renameTarget(path) === undefined) {
    throw new ObjscopeError("io", "is not a regular file", { path });
  }
  if (isProgramOrScript(path, command)) {
    throw new ObjscopeError(
      "usage",
      "refusing to write over a program or its input: give the recording another name",
      { path },
    );
  }
  return new AtomicFile(path, 0o600, { replaces: "anything", survivesKill: true });
}

/** Whether the file is a binary, or one that the command names. An earlier recording is neither. */
function isProgramOrScript(path: string, command: readonly string[]): boolean {
  const info = statIfThere(path);
  const start = info?.size && unlessUnreachable(() => fileSource(path).read(0, Math.min(info.size, 8)));
  if (!start || isPerfData(start)) return false;
  const isNamed = (word: string) => {
    const other = unlessUnreachable(() => onFile(word, () => Deno.statSync(word)));
    return other?.dev === info.dev && other.ino === info.ino;
  };
  return startsLikeElf(start) || command.some(isNamed);
}

/**
 * Gives the new recording its name. As with perf, an earlier recording becomes PATH.old, and that path is
 * returned. perf would delete an earlier PATH.old; here it moves to the first free name of PATH.old.1,
 * PATH.old.2 and so on.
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
