import assert from "node:assert/strict";
import { testWith } from "../../support/needs.ts";
import { objscopeOutput, output, temporaryDirectory } from "../../support/run.ts";
import { startAtTerminal } from "../../support/terminal.ts";

const CASES = {
  "objscope symboli": "symbolize",
  "objscope bpf dis": "disasm",
  "objscope elf --sect": "--sections",
  "objscope bpf disasm --opc": "--opcodes",
  "objscope btf --format ra": "raw",
  "objscope completions zs": "zsh",
  "objscope elf --json some-f": "some-file",
  "objscope symbolize -e some-f": "some-file",
};

async function folderWithScript(shell, name) {
  const folder = temporaryDirectory();
  Deno.writeTextFileSync(`${folder.path}/${name}`, await objscopeOutput(["completions", shell]));
  Deno.writeTextFileSync(`${folder.path}/some-file`, "");
  return folder;
}

for (
  const [shell, flags, setUp] of [
    ["bash", ["--norc"], "source ./_objscope"],
    ["zsh", ["-f"], "fpath=($PWD $fpath); autoload -U compinit; compinit -u -D"],
  ]
) {
  testWith(["script", shell], `${shell} completes commands, flags, choices and files`, async () => {
    using folder = await folderWithScript(shell, "_objscope");
    const env = { HOME: folder.path };
    await using terminal = startAtTerminal(flags, { program: [shell], cwd: folder.path, env });
    await terminal.type(`${setUp}; objscope() { echo "got:\${@: -1}:"; }; echo ready$?\r`);
    await terminal.expect("ready0");
    for (const [typed, word] of Object.entries(CASES)) {
      await terminal.type(`${typed}\t\r`);
      await terminal.expect(`got:${word}:`);
    }
  });
}

testWith(["fish"], "fish completes commands, flags, choices and files", async () => {
  using folder = await folderWithScript("fish", "objscope.fish");
  const asks = Object.keys(CASES).map((typed) => `complete -C '${typed}' | head -1`);
  const command = ["fish", "--no-config", "-c", ["source objscope.fish", ...asks].join("; ")];
  const replies = await output(command, { cwd: folder.path, env: { HOME: folder.path } });
  assert.deepEqual(replies.match(/^\S+/gm), Object.values(CASES));
});
