import { ObjscopeError } from "../lib/bytes/error.ts";
import { decodeText, encodeText, printable } from "../lib/bytes/text.ts";
import { tell } from "../lib/commands/cli/output.ts";
import { readText } from "../lib/host/file.ts";
import { fileUrl, isOwnModule, nodeModule, onStrayError, pathOfUrl, stopAtFailedOutput } from "./runtime.ts";

/** Runs a file as if Deno had started with it. A failure ends the process, as it would there. */
export async function runScript(path: string, args: string[]): Promise<void> {
  const source = readText(path);
  if (source.includes("\0")) {
    throw new ObjscopeError("malformed", 'is not a script ("objscope repl FILE" opens a binary)', { path });
  }
  // The real path, so that a script linked into ~/bin finds its relative imports.
  const realPath = Deno.realPathSync(path);
  const url = fileUrl(realPath);
  process.argv = [process.argv[0], realPath, ...args];
  Object.defineProperties(Deno, { args: { value: args }, mainModule: { value: url } });
  stopAtFailedOutput();
  // The script's own frame may lie under many of the library's.
  Error.stackTraceLimit = 50;
  onStrayError((error) => fail(error, url));
  try {
    // A loader hook takes as long as Deno's own start, so it is for the scripts that need one.
    const needsHook = source.includes("import.meta") || !/\.m?[jt]s$/.test(url) ||
      url.includes("/node_modules/");
    if (needsHook) serveAsMain(url, source);
    await import(url);
  } catch (error) {
    fail(error, url);
  }
}

/** Makes the next import of `url` a module whose `import.meta.main` is true. */
function serveAsMain(url: string, source: string): void {
  const code = mainModuleCode(url, source);
  const hooks = nodeModule().registerHooks({
    load(requested, context, next) {
      if (requested !== url) return next(requested, context);
      hooks.deregister();
      return { format: "module", source: code, shortCircuit: true };
    },
  });
}

/** The compiled runtime does not transpile what a hook returns, so this does, and keeps the line numbers. */
function mainModuleCode(url: string, source: string): string {
  let output: string;
  try {
    output = nodeModule().stripTypeScriptTypes(source.replace(/^#!/, "//"), {
      mode: "transform",
      sourceMap: true,
    });
  } catch (error) {
    const cause = (error as Error).message.replace(/^SyntaxError: /, "");
    throw Object.assign(new SyntaxError(), {
      stack: `SyntaxError: ${cause.replace("file:///stripTypeScriptTypes.ts", () => url)}`,
    });
  }
  const mapStart = output.lastIndexOf(",") + 1;
  const map = JSON.parse(decodeText(Uint8Array.fromBase64(output.slice(mapStart))));
  const movedMap = JSON.stringify({ ...map, sources: [url], mappings: `;${map.mappings}` });
  return `import.meta.main = true;\n${output.slice(0, mapStart)}${encodeText(movedMap).toBase64()}`;
}

function fail(error: unknown, scriptUrl: string): never {
  const isUsers = (frame: string) => frame.includes("file://") && !isOwnModule(frame);
  const asPaths = (text: string) => text.replace(/file:\/\/\/[^\s"')?#]+/g, pathOfUrl);
  const lines = (error instanceof Error && error.stack || `Uncaught ${Deno.inspect(error)}`).split("\n");
  const isFrame = (line: string) => line.startsWith("    at ");
  const frames = lines.filter(isFrame);
  if (error instanceof ObjscopeError) {
    const place = frames.find(isUsers)?.match(/file:\/\/\S+:\d+:\d+/)?.[0] ?? scriptUrl;
    tell(`${asPaths(place)}: ${error.message}`);
  } else {
    // Our frames below the script's only say how it was started; those above may show a bug of ours.
    const shown = [
      ...lines.filter((line) => !isFrame(line)),
      ...frames.slice(0, frames.findLastIndex(isUsers) + 1),
    ];
    // deno-lint-ignore no-control-regex
    const plain = (line: string) => printable(asPaths(line.replace(/\x1b\[[\d;]*m/g, "")));
    console.error("%s", shown.map(plain).join("\n").replace(/^TypeError: (?=SyntaxError)/, ""));
  }
  Deno.exit(1);
}
