import { ObjscopeError } from "../../lib/bytes/error.ts";
import { encodeText, printable } from "../../lib/bytes/text.ts";
import { defineCommand } from "../../lib/commands/cli/command.ts";
import { tell } from "../../lib/commands/cli/output.ts";
import { writeFileAtomically } from "../../lib/host/output/atomic_file.ts";
import { onFile, readText } from "../../lib/host/file.ts";
import { declarationsText } from "../api/declarations.ts";
import { loadApi } from "../api/load.ts";

const CONFIGURATION = `{
  "imports": { "objscope": "./objscope.d.ts" }
}
`;

const STARTER = `#!/usr/bin/env -S objscope run
// Lists the largest symbols of a binary: objscope run main.ts [FILE]
import { type ElfSymbol, openElf, show } from "objscope";

export function largestSymbols(path: string, count: number): ElfSymbol[] {
  return openElf(path).symbols().toSorted((a, b) => b.size - a.size).slice(0, count);
}

if (import.meta.main) {
  const [path = "/bin/ls"] = Deno.args;
  show(largestSymbols(path, 10).map(({ name, address, size }) => ({ name, address, size })));
}
`;

const SAMPLE_TEST = `// Run with: objscope test
import assert from "node:assert/strict";
import { largestSymbols } from "./main.ts";

Deno.test("the largest symbols come first", () => {
  const [first, second] = largestSymbols(Deno.env.get("BINARY") ?? "/bin/ls", 2);
  assert.ok(first.size >= second.size && first.size > 0);
});
`;

export const command = defineCommand({
  summary: "Set up a folder for scripts: type declarations, a deno.json, a starter script and its test",
  operands: ["[DIR]"],
  flags: { force: { help: "Overwrite files without asking", short: "f" } },
  details: "An editor and `deno check` then know the API. Run it again after an upgrade, to renew " +
    "objscope.d.ts. It asks before overwriting a file; with no terminal it keeps the file, and exits 1.",
  examples: ["objscope init tools", "objscope run tools/main.ts /bin/ls", "objscope test tools"],
  async run({ force }, [folder = "."]) {
    const files = {
      "objscope.d.ts": declarationsText(
        loadApi(),
        'Written by "objscope init". Run it again after an upgrade.',
      ),
      "deno.json": CONFIGURATION,
      "main.ts": STARTER,
      "main_test.ts": SAMPLE_TEST,
    };
    onFile(folder, () => Deno.mkdirSync(folder, { recursive: true }));
    const canAsk = Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
    let status = 0;
    for (const [name, text] of Object.entries(files)) {
      const path = `${folder.replace(/\/+$/, "")}/${name}`;
      const present = textAt(path);
      if (present === text) {
        tell(`${path} is up to date`);
      } else if (present === undefined || force || canAsk && await agreesToOverwrite(path)) {
        writeFileAtomically(path, encodeText(text), name === "main.ts" ? 0o777 : undefined);
        tell(`wrote ${path}`);
      } else {
        const advice = name === "deno.json" && !present.includes('"objscope"')
          ? '; it needs "objscope": "./objscope.d.ts" under "imports"'
          : "";
        tell(`kept ${path}, which exists${canAsk ? "" : " (--force overwrites it)"}${advice}`);
        if (!canAsk) status = 1;
      }
    }
    return status;
  },
});

function textAt(path: string): string | undefined {
  try {
    return readText(path);
  } catch (error) {
    if (error instanceof ObjscopeError && error.code === "not-found") return undefined;
    throw error;
  }
}

async function agreesToOverwrite(path: string): Promise<boolean> {
  const { confirm, isCancel } = await import("@clack/prompts");
  const message = `Overwrite ${printable(path)}?`;
  const answer = await confirm({ message, initialValue: false, output: process.stderr });
  if (isCancel(answer)) Deno.exit(130);
  return answer;
}
