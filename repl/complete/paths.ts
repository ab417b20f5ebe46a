/** The files whose path starts with `prefix`. A folder ends in a slash, and hidden ones need the dot typed. */
export function pathsStartingWith(prefix: string): string[] {
  const folder = prefix.slice(0, prefix.lastIndexOf("/") + 1);
  const start = prefix.slice(folder.length);
  const entries = attempt(() => [...Deno.readDirSync(folder || ".")]) ?? [];
  return entries.filter(({ name }) => name.startsWith(start) && (start !== "" || name[0] !== ".")).map(
    ({ name, isDirectory, isSymlink }) => {
      const isFolder = isDirectory || isSymlink && attempt(() => Deno.statSync(folder + name).isDirectory);
      return `${folder}${name}${isFolder ? "/" : ""}`;
    },
  );
}

/** What cannot be read has no completions. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
