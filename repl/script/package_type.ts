// What the nearest package.json says of a file's module format. `npm init` writes "type": "commonjs".
import { ObjscopeError, unlessUnreachable } from "../../lib/bytes/error.ts";
import { readText } from "../../lib/host/file.ts";
import { directoryName } from "../../lib/host/host.ts";

const MODULE_SYNTAX = /^\s*(import\s*[\w{*"']|export\b)|\bimport\.meta\b/m;

/** The `type` of the nearest package.json, which says whether a .js file is an ES module. */
export function packageTypeOf(path: string): string | undefined {
  for (let folder = directoryName(path); folder.length > 1; folder = directoryName(folder)) {
    const text = unlessUnreachable(() => readText(`${folder}/package.json`));
    if (text !== undefined) return typeIn(text, `${folder}/package.json`);
  }
}

function typeIn(text: string, path: string): string | undefined {
  try {
    return JSON.parse(text).type;
  } catch (error) {
    throw new ObjscopeError("malformed", `it is not JSON: ${(error as Error).message}`, { path });
  }
}

/** Whether a file of the user's is for `require`. Left to Deno, the answer would differ between the builds. */
export function isCommonJs(path: string): boolean {
  if (!path.endsWith(".js")) return path.endsWith(".cjs");
  if (packageTypeOf(path) !== "commonjs") return false;
  const text = unlessUnreachable(() => readText(path)) ?? "";
  return /\b(require\s*\(|exports\b)/.test(text) && !MODULE_SYNTAX.test(text);
}
