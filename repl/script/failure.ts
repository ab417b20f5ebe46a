import type { ObjscopeError } from "../../lib/bytes/error.ts";
import { printable } from "../../lib/bytes/text.ts";
import { isOwnModule, pathOfUrl } from "../runtime.ts";

const isFrame = (line: string) => line.startsWith("    at ");
const isUsers = (frame: string) => frame.includes("file://") && !isOwnModule(frame);
const asPaths = (text: string) => text.replace(/file:\/\/\/[^\s"')?#]+/g, pathOfUrl);

/** One of our errors, after the place in the user's code that led to it. */
export function placedMessage(error: ObjscopeError, scriptUrl: string): string {
  const frame = error.stack?.split("\n").filter(isFrame).find(isUsers);
  return `${asPaths(frame?.match(/file:\/\/\S+:\d+:\d+/)?.[0] ?? scriptUrl)}: ${error.message}`;
}

/** Any error with its stack, safe for a terminal. */
export function failureText(error: unknown): string {
  const lines = (error instanceof Error && error.stack || `Uncaught ${Deno.inspect(error)}`).split("\n");
  const frames = lines.filter(isFrame);
  // Our frames below the script's only say how it was started; those above may show a bug of ours.
  const shown = [
    ...lines.filter((line) => !isFrame(line)),
    ...frames.slice(0, frames.findLastIndex(isUsers) + 1),
  ];
  // deno-lint-ignore no-control-regex
  const plain = (line: string) => printable(asPaths(line.replace(/\x1b\[[\d;]*m/g, "")));
  return shown.map(plain).join("\n").replace(/^TypeError: (?=SyntaxError)/, "");
}
