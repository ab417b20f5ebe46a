import { temporaryDirectory } from "./run.ts";

/** A temporary folder that holds these files, by their paths in it. */
export function folderWith(files) {
  const folder = temporaryDirectory();
  for (const [path, text] of Object.entries(files)) {
    Deno.mkdirSync(`${folder.path}/${path}`.replace(/[^/]*$/, ""), { recursive: true });
    Deno.writeTextFileSync(`${folder.path}/${path}`, text, { mode: 0o755 });
  }
  return folder;
}
