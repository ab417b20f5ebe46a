import { ObjscopeError } from "../../lib/bytes/error.ts";
import { defineCommand } from "../../lib/commands/cli/command.ts";
import { runScript } from "../script/run.ts";

export const command = defineCommand({
  summary: 'Run a TypeScript or JavaScript file that imports "objscope"',
  operands: ["SCRIPT", "[ARGUMENT...]"],
  flags: {},
  details: "The script gets its arguments in Deno.args, and sets the exit status. It is not sandboxed: " +
    'it can do all that you can. "objscope init" sets up a folder for writing scripts.',
  examples: ["objscope run sizes.ts old/server new/server"],
  raw: true,
  run(_flags, args) {
    const [path, ...scriptArguments] = args[0] === "--" ? args.slice(1) : args;
    if (path === undefined) throw new ObjscopeError("usage", "missing SCRIPT (see objscope run --help)");
    return runScript(path, scriptArguments);
  },
});
