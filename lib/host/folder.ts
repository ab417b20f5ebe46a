import { checkInterrupt } from "../bytes/interrupt.ts";
import { onFile } from "./file.ts";

export function isFolder(path: string): boolean {
  return onFile(path, () => Deno.statSync(path)).isDirectory;
}

/**
 * The files at any depth whose names match, with numbers in names in their order. Links to folders are not
 * followed, nor are folders whose names match `skipped`.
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
