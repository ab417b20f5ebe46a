import assert from "node:assert/strict";
import { dirname } from "node:path";
import { declarationsText } from "../../repl/api/declarations.ts";
import { loadApi } from "../../repl/api/load.ts";
import { ROOT, run, temporaryDirectory } from "../support/run.ts";
import { sourcesUnder } from "../support/sources.ts";

/** Commands read their input and format their output with these folders, which users do not get. */
const PLUMBING = /^lib\/(arch|bytes|host|render)\//;

/** A command that uses one internal field and one internal function, to show that the check can fail. */
const MISUSE = `import { openBtf } from "../open/btf.ts";
export { storeOf } from "../btf/store.ts";
openBtf("vmlinux").ext().lines[0].words;
`;

/** Copies lib/ with the library replaced by its declarations. Only the commands are left to be checked. */
function copyOverDeclarations(folder) {
  const write = (path, text) => {
    Deno.mkdirSync(dirname(`${folder}/${path}`), { recursive: true });
    Deno.writeTextFileSync(`${folder}/${path}`, text);
  };
  const read = (path) => Deno.readTextFileSync(`${ROOT}/${path}`);
  for (const path of sourcesUnder("lib")) {
    if (path.startsWith("lib/commands/")) write(path, read(path));
    else if (PLUMBING.test(path)) write(path, `// @ts-nocheck\n${read(path)}`);
    else write(path, 'export * from "objscope";\n');
  }
  write("lib/commands/misuse.ts", MISUSE);
  write("objscope.d.ts", declarationsText(loadApi()));
  write("deno.json", read("deno.json").replace("./lib/mod.ts", "./objscope.d.ts"));
  write("package.json", read("package.json"));
  Deno.symlinkSync(`${ROOT}/node_modules`, `${folder}/node_modules`);
}

Deno.test("the commands type-check against the declarations that init writes", async () => {
  using folder = temporaryDirectory();
  copyOverDeclarations(folder.path);
  const { stderr } = await run([Deno.execPath(), "check", "--quiet", "lib/commands"], {
    cwd: folder.path,
    env: { NO_COLOR: "1" },
  });
  const places = [...stderr.matchAll(/^ +at file:.*\/(lib\/.*:\d+):\d+$/gm)].map(([, place]) => place);
  assert.deepEqual(places, ["lib/commands/misuse.ts:2", "lib/commands/misuse.ts:3"], stderr);
});
