import { ROOT } from "./run.ts";

/** The TypeScript files in a folder of the project and its subfolders, as paths from the project's root. */
export function* sourcesUnder(folder) {
  for (const { name, isDirectory } of Deno.readDirSync(`${ROOT}/${folder}`)) {
    if (isDirectory) yield* sourcesUnder(`${folder}/${name}`);
    else if (/\.tsx?$/.test(name)) yield `${folder}/${name}`;
  }
}
