import { ObjscopeError } from "../../lib/bytes/error.ts";
import { encodeText } from "../../lib/bytes/text.ts";
import { tell } from "../../lib/commands/cli/output.ts";
import { readText } from "../../lib/host/file.ts";
import { fileUrl, nodeModule, onStrayError, splitSourceMap, stopAtFailedOutput } from "../runtime.ts";
import { failureText, placedMessage } from "./failure.ts";
import { isCommonJs, packageTypeOf } from "./package_type.ts";
import { TestRegistry } from "./test_registry.ts";

/** An import of anything but the library and `node:` modules. A file's own imports may lead to a package. */
const OTHER_IMPORT = /\b(from|import)\s*["'](?!objscope["']|node:)|\bimport\s*\(/;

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
  let onError: (error: unknown) => void = (error) => fail(error, url);
  onStrayError((error) => onError(error));
  const tests = new TestRegistry();
  let testsRun = 0;
  addEventListener("unload", () => {
    if (tests.definitions.length === testsRun) return;
    tell(`${path}: it ended before the test "${tests.definitions[testsRun].name}" could run`);
    Deno.exit(1);
  });
  try {
    const isRequired = isCommonJs(realPath);
    // A loader hook takes as long as Deno's own start, so it is for the scripts that need one.
    const needsHook = !isRequired &&
      (source.includes("import.meta") || !/\.m?[jt]s$/.test(url) || url.includes("/node_modules/"));
    // In a CommonJS package, Deno would pass over the hook's code and require the file itself. So the script gets
    // the URL of an ES module. No such file exists, and so Deno does not prepare its imports.
    const servedUrl = needsHook && packageTypeOf(realPath) === "commonjs" ? `${url}.mjs` : url;
    if (servedUrl !== url || OTHER_IMPORT.test(source)) new (await import("./modules.ts")).Modules();
    if (needsHook) serveAsMain(servedUrl, realPath, source);
    await (isRequired ? nodeModule().createRequire(realPath)(realPath) : import(servedUrl));
    // Tests that were declared and never run would look as if they had passed.
    if (tests.definitions.length > 0) {
      const { TestRun } = await import("./test_run.ts");
      const run = new TestRun({ report: (line) => console.error("%s", line) });
      const usually = onError;
      onError = (error) => run.strayError(path, error);
      await run.runFile(path, tests);
      onError = usually;
      testsRun = tests.definitions.length;
      if (!run.finish()) Deno.exitCode = 1;
    }
  } catch (error) {
    fail(error, url);
  }
}

/** Makes the next import of `servedUrl` give the script, as a module whose `import.meta.main` is true. */
function serveAsMain(servedUrl: string, path: string, source: string): void {
  const url = fileUrl(path);
  const code = mainModuleCode(url, source, { main: true, url, filename: path });
  const hooks = nodeModule().registerHooks({
    load(requested, context, next) {
      if (requested !== servedUrl) return next(requested, context);
      hooks.deregister();
      return { format: "module", source: code, shortCircuit: true };
    },
  });
}

/** The compiled runtime does not transpile what a hook returns, so this does, and keeps the line numbers. */
function mainModuleCode(url: string, source: string, meta: Partial<ImportMeta>): string {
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
  const { code, map } = splitSourceMap(output);
  const movedMap = encodeText(JSON.stringify({ ...map, sources: [url], mappings: `;${map.mappings}` }));
  const opening = `Object.assign(import.meta, ${JSON.stringify(meta)});`;
  return `${opening}\n${code}//# sourceMappingURL=data:application/json;base64,${movedMap.toBase64()}`;
}

function fail(error: unknown, scriptUrl: string): never {
  if (error instanceof ObjscopeError) tell(placedMessage(error, scriptUrl));
  else console.error("%s", failureText(error));
  Deno.exit(1);
}
