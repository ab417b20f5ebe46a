/** Loading any node: module takes longer than Deno's own start, so each waits for its first use. */
export function nodeModule(): typeof import("node:module") {
  return process.getBuiltinModule("node:module");
}

/** `path` must be absolute. */
export function fileUrl(path: string): string {
  const url = new URL("file:///");
  url.pathname = path.replace(/[%\\\t\n\r]/g, encodeURIComponent);
  return url.href;
}
