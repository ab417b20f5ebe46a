import { printable } from "../../lib/bytes/text.ts";
import { defineCommand, JSON_FLAG } from "../../lib/commands/cli/command.ts";
import { printJson, tell } from "../../lib/commands/cli/output.ts";
import { ObjscopeError, show } from "../../lib/mod.ts";
import { Prompt } from "../prompt.ts";
import { onStrayError } from "../runtime.ts";

export const command = defineCommand({
  summary: "Run TypeScript as the prompt does, and print its value",
  operands: ["CODE", "[ARGUMENT...]"],
  flags: JSON_FLAG,
  details: "The whole API is in scope, and the arguments are in Deno.args. Nothing is cut from the value.",
  examples: [
    `objscope eval 'openElf("/bin/ls").section(".text").size'`,
    "objscope eval --json 'Deno.args.map((path) => openElf(path).buildId)' /bin/ls /bin/sh",
  ],
  async run({ json }, [code, ...args]) {
    Object.defineProperty(Deno, "args", { value: args });
    const { session } = new Prompt();
    const fail = (error: unknown) => {
      tell(error instanceof ObjscopeError ? error.message : printable(session.describe(error)));
      Deno.exit(1);
    };
    onStrayError(fail);
    try {
      const value = await (await session.evaluate(code))[0];
      if (json) printJson(value instanceof Iterator ? value.toArray() : value);
      else if (value !== undefined) show(value, { columns: Infinity });
    } catch (error) {
      fail(error);
    }
  },
});
