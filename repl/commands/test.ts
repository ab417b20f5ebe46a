import { ObjscopeError } from "../../lib/bytes/error.ts";
import { defineCommand, JSON_FLAG } from "../../lib/commands/cli/command.ts";
import { flush, printJson } from "../../lib/commands/cli/output.ts";
import { onFile } from "../../lib/host/file.ts";
import { filesUnder, isFolder } from "../../lib/host/folder.ts";
import { fileUrl, nodeModule, onStrayError, stopAtFailedOutput } from "../runtime.ts";
import { Modules } from "../script/modules.ts";
import { keepHooksToTheirFiles } from "../script/node_hooks.ts";
import { isCommonJs } from "../script/package_type.ts";
import { TestRegistry } from "../script/test_registry.ts";
import { TestRun } from "../script/test_run.ts";

/** The names that `deno test` looks for. */
const TEST_FILE = /(^|[._])test\.(m?[jt]s|cjs)$/;
const NOT_SEARCHED = /^(node_modules$|\.)/;

export const command = defineCommand({
  summary: "Run the Deno.test and node:test tests of your scripts",
  operands: ["[FILE...]"],
  flags: { filter: { help: "Run only the tests whose names hold this text", value: "TEXT" }, ...JSON_FLAG },
  details: "A folder, by default the current one, is searched for files named like x_test.ts or x.test.js. " +
    "The status is 1 if a test fails, if a file cannot be loaded, or if there is no test to run.",
  examples: ["objscope test", "objscope test checks/size_test.ts --filter libfoo"],
  async run({ filter, json }, operands) {
    const files = (operands.length > 0 ? operands : ["."]).flatMap((path) =>
      isFolder(path)
        ? filesUnder(path, TEST_FILE, NOT_SEARCHED).map((file) => file.replace(/^\.\//, ""))
        : [path]
    );
    Object.defineProperty(Deno, "args", { value: [] });
    stopAtFailedOutput();
    // What the tests print must not break the JSON document.
    if (json) console.log = console.info = console.error;
    Error.stackTraceLimit = 50;
    let tests: TestRegistry;
    new Modules(new Map([["node:test", keepHooksToTheirFiles(() => tests)]]));
    const run = new TestRun({ filter, report: (line) => json || console.log("%s", line) });
    let current = "";
    onStrayError((error) => run.strayError(current, error));
    for (const file of files) {
      current = file;
      tests = new TestRegistry();
      await run.loadFile(file, () => load(onFile(file, () => Deno.realPathSync(file))));
      tests.hasStarted = true;
      await run.runFile(file, tests);
    }
    if (run.results.length === 0) {
      const cause = files.length === 0
        ? "no file is named like x_test.ts"
        : filter === undefined
        ? "the files declare no test"
        : `no test's name holds "${filter}"`;
      throw new ObjscopeError("not-found", `nothing to run: ${cause}`);
    }
    const isWell = run.finish();
    if (json) printJson({ ...run.counts, tests: run.results });
    flush();
    // A timer or a server that a test left behind would keep the process alive.
    Deno.exit(isWell ? Deno.exitCode : 1);
  },
});

async function load(path: string): Promise<unknown> {
  return await (isCommonJs(path) ? nodeModule().createRequire(path)(path) : import(fileUrl(path)));
}
