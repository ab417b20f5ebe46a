import { ObjscopeError } from "../../lib/bytes/error.ts";
import { defineCommand } from "../../lib/commands/cli/command.ts";
import { COMPLETION_SCRIPTS } from "../../lib/commands/cli/completions.ts";
import { loadCommands } from "../../lib/commands/cli/help.ts";
import { print } from "../../lib/commands/cli/output.ts";
import { ALL_ROUTES } from "../routes.ts";

export const command = defineCommand({
  summary: "Print a completion script for bash, zsh or fish",
  operands: ["SHELL"],
  flags: {},
  examples: [
    "objscope completions bash > ~/.local/share/bash-completion/completions/objscope",
    'objscope completions zsh > "${fpath[1]}/_objscope"',
    "objscope completions fish > ~/.config/fish/completions/objscope.fish",
  ],
  async run(_flags, [shell]) {
    if (!Object.hasOwn(COMPLETION_SCRIPTS, shell)) {
      throw new ObjscopeError("usage", `no completions for "${shell}": choose bash, zsh or fish`);
    }
    print(COMPLETION_SCRIPTS[shell](await loadCommands(ALL_ROUTES)));
  },
});
