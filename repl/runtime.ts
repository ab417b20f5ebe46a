import type { SourceMapPayload } from "node:module";
import { decodeText, encodeText } from "../lib/bytes/text.ts";
import { writeOutput } from "../lib/host/terminal.ts";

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

export function pathOfUrl(url: string): string {
  return process.getBuiltinModule("node:querystring").unescape(new URL(url).pathname);
}

/** Whether a URL, or a stack frame with one, is in objscope's own sources or bundle. */
export function isOwnModule(text: string): boolean {
  const ownFolder = import.meta.url.replace(/(repl\/)?[^/]*$/, "");
  return /^(lib\/|repl\/|main\.ts|[\w-]+\.js)/.test(text.split(ownFolder)[1] ?? "");
}

/** Deno's console ignores a failed write, so a loop of `console.log` would outlive `| head`, or lose lines. */
export function stopAtFailedOutput(): void {
  if (Deno.stdout.isTerminal()) return;
  // Only the runtime's own class keeps the formats, `group` and `table`.
  const { Console } = Reflect.get(Deno, Reflect.get(Deno, "internal"));
  const complain = console.error;
  globalThis.console = new Console((text: string, level: number) =>
    level > 1 ? complain("%s", text.replace(/\n$/, "")) : writeOutput(encodeText(text))
  );
}

/** Takes over the report of an error in a timer or a forgotten promise, which would end the process. */
export function onStrayError(report: (error: unknown) => void): void {
  addEventListener("error", (event) => (event.preventDefault(), report(event.error)));
  addEventListener("unhandledrejection", (event) => (event.preventDefault(), report(event.reason)));
}

/** Takes apart what `stripTypeScriptTypes` gives when it is asked for a source map. */
export function splitSourceMap(output: string): { code: string; map: SourceMapPayload } {
  const map = JSON.parse(decodeText(Uint8Array.fromBase64(output.slice(output.lastIndexOf(",") + 1))));
  return { code: output.slice(0, output.lastIndexOf("//# sourceMappingURL=")), map };
}
