import { checkInterrupt } from "../bytes/interrupt.ts";
import { onFile } from "./file.ts";

export function isFolder(path: string): boolean {
  return onFile(path, () => Deno.statSync(path)).isDirectory;
}

/**
 * Lists the files under a folder, at any depth, whose names match `pattern`. Numbers in names sort by value,
 * so `2` comes before `10`. Links to folders are not followed, and folders whose names match `skipped` are
 * left out.
 */
export function filesUnder(folder: string, pattern: RegExp, skipped?: RegExp): string[] {
  checkInterrupt();
  const padded = (name: string) => name.replace(/\d+/g, (digits) => digits.padStart(12, "0"));
  const entries = onFile(folder, () => [...Deno.readDirSync(folder)]);
  return entries.sort((a, b) => padded(a.name) < padded(b.name) ? -1 : 1).flatMap(({ name, isDirectory }) => {
    const path = `${folder.replace(/\/+$/, "")}/${name}`;
    if (isDirectory) return skipped?.test(name) ? [] : filesUnder(path, pattern, skipped);
    return pattern.test(name) ? [path] : [];
  });
}
