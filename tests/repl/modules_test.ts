// Each form of import is tried by scripts/smoke_test.sh, which also runs on the released executables.
import assert from "node:assert/strict";
import { folderWith } from "../support/folder.ts";
import { objscope } from "../support/run.ts";

Deno.test("importing again runs the new code, also when the edit is in a file that it imports", async () => {
  using folder = folderWith({
    "outer.ts": 'export { word } from "./inner.ts"; console.log("loaded");',
    "inner.ts": 'export const word: string = "old";',
  });
  const load = 'import { word } from "./outer.ts"\nword';
  const edit = `Deno.writeTextFileSync("inner.ts", 'export const word: string = "new";')`;
  const { stdout } = await objscope([], { input: [load, load, edit, load].join("\n"), cwd: folder.path });
  assert.equal(stdout, "loaded\nold\nold\nloaded\nnew\n");
});

Deno.test("an error in a loaded or imported file has its file and line", async () => {
  using folder = folderWith({
    "plain.ts":
      'import {\n  sep,\n} from "node:path";\nconst sum = 1 +\n  2;\nfunction late(x: any) {\n  return 1 +\n    x.y;\n}\nnull.x;',
    "enum.ts": 'import { sep } from "node:path";\nenum E { A, B }\n\n\nopenElf("/missing");',
    "module.ts": "interface A {\n  a: 1;\n}\nexport function fail() {\n  for (;;) throw new Error('no');\n}",
  });
  const input =
    '.load plain.ts\nlate(null)\n.load enum.ts\nimport { fail } from "./module.ts"\nfail()\nnull.z';
  const { stderr } = await objscope([], { input, cwd: folder.path });
  const places = stderr.trim().split("\n").map((line) => /(\w+\.ts:\d+): /.exec(line)?.[1]);
  assert.deepEqual(places, ["plain.ts:10", "plain.ts:8", "enum.ts:5", "module.ts:5", undefined], stderr);
});

Deno.test("a script finds a package from its own folder, and a missing one says what to do", async () => {
  using folder = folderWith({
    "tools/node_modules/acorn/package.json": '{ "type": "module", "exports": "./own.js" }',
    "tools/node_modules/acorn/own.js":
      'export { hex } from "objscope"; export const version = "the user\'s";',
    "tools/deep/main.ts": 'import "./helper.ts"; await import("absent");',
    "tools/deep/helper.ts": 'import { hex, version } from "acorn"; console.log(version, hex(255));',
  });
  const { code, stdout, stderr } = await objscope(["run", "tools/deep/main.ts"], { cwd: folder.path });
  assert.deepEqual([code, stdout], [1, "the user's 0xff\n"], stderr);
  assert.match(
    stderr,
    /cannot import "absent": it is not installed: run "npm install" for it in \S+tools\/deep /,
  );
});

Deno.test("CommonJS may require JSON, be named without its extension, and be the script itself", async () => {
  using folder = folderWith({
    "node_modules/old/package.json": '{ "version": "1.2.3" }',
    "node_modules/old/part.js": 'exports.version = require("./package.json").version;',
    "main.ts": 'import { version } from "old/part"; console.log(version);',
    "main.cjs": 'console.log(require("old/part").version);',
  });
  for (const script of ["main.ts", "main.cjs"]) {
    const { stdout, stderr } = await objscope(["run", script], { cwd: folder.path });
    assert.equal(stdout, "1.2.3\n", stderr);
  }
});

Deno.test("importing again runs edited CommonJS too", async () => {
  using folder = folderWith({
    "outer.cjs": 'exports.word = require("./inner.cjs");',
    "inner.cjs": 'module.exports = "old";',
  });
  const load = 'import { word } from "./outer.cjs"\nword';
  const edit = `Deno.writeTextFileSync("inner.cjs", 'module.exports = "new";')`;
  const { stdout } = await objscope([], { input: [load, edit, load].join("\n"), cwd: folder.path });
  assert.equal(stdout, "old\nnew\n");
});
