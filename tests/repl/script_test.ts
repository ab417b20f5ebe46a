import assert from "node:assert/strict";
import { folderWith } from "../support/folder.ts";
import { testWith } from "../support/needs.ts";
import { fixture, OBJSCOPE, objscope, run } from "../support/run.ts";

Deno.test("a script gets its arguments, imports, main guard and exit code, beside its own deno.json", async () => {
  using folder = folderWith({
    "deno.json": '{ "imports": { "objscope": "./missing.ts" } }',
    "my tools #1/helper.ts": "export const helperIsMain: boolean = import.meta.main;",
    "my tools #1/main.ts": `\ufeffimport { Elf, openElf } from "objscope";\r
      import { helperIsMain } from "./helper.ts";\r
      enum Status { Odd = 7 }\r
      const elf: Elf = openElf(Deno.args[0]);\r
      console.log(JSON.stringify([elf.machine, Deno.args.slice(1), process.argv.slice(3), import.meta.main, helperIsMain]));
      setTimeout(() => Deno.exit(Status.Odd), 1);`,
  });
  const rest = ["--help", "--", "-x"];
  const args = ["run", "my tools #1/main.ts", fixture("examples/bin/weak"), ...rest];
  const { code, stdout, stderr } = await objscope(args, { cwd: folder.path });
  assert.deepEqual([code, stderr, JSON.parse(stdout)], [7, "", ["EM_X86_64", rest, rest, true, false]]);
});

Deno.test("a script with a #! line and no extension runs through a link", async () => {
  using folder = folderWith({
    "bin/objscope": `#!/bin/sh\nexec ${OBJSCOPE.map((word) => `'${word}'`).join(" ")} "$@"`,
    "tools/value.ts": "export default 255;",
    "tools/tool": `#!/usr/bin/env -S objscope run
      import { hex } from "objscope";
      import value from "./value.ts";
      console.log(hex(value as number), Deno.args[0]);
      Deno.exitCode = 3;`,
  });
  Deno.symlinkSync("../tools/tool", `${folder.path}/bin/tool`);
  const env = { PATH: `${folder.path}/bin:${Deno.env.get("PATH")}` };
  const { code, stdout } = await run([`${folder.path}/bin/tool`, "a b"], { env });
  assert.deepEqual([code, stdout], [3, "0xff a b\n"]);
});

Deno.test("a script's errors give its own file and line, and none of ours", async () => {
  const start = 'import { openElf } from "objscope";\ninterface Gone {\n  x: number;\n}\n';
  const cases = {
    "thrown.ts": ['throw new Error("boom");', /^Error: boom\n {4}at \S+\/thrown.ts:5:7\n$/],
    "guarded.ts": [
      'if (import.meta.main) throw new Error("boom");',
      /^Error: boom\n {4}at \S+\/guarded.ts:5:29\n$/,
    ],
    "late.ts": [
      'setTimeout(() => openElf("/missing"));',
      /^objscope: \S+\/late.ts:5:18: \/missing: no such file.*\n$/,
    ],
    "syntax.ts": ["let x: = import.meta;", /^SyntaxError: [^]*\/syntax.ts:5:8\n$/],
  };
  using folder = folderWith(
    Object.fromEntries(Object.entries(cases).map(([name, [line]]) => [name, start + line])),
  );
  for (
    const [name, [, expected]] of Object.entries({ ...cases, "absent.ts": ["", /absent.ts: no such file/] })
  ) {
    const { code, stderr } = await objscope(["run", name], { cwd: folder.path });
    assert.equal(code, 1);
    assert.match(stderr, expected);
  }
});

const COUNT_FOR_EVER = 'console.error("%d%", 5); for (let n = 0;; n++) console.log("n", n);';
const shell = (line, cwd) => run(["bash", "-o", "pipefail", "-c", line, "-", ...OBJSCOPE], { cwd });

Deno.test("console.log into a closed pipe ends the run quietly", async () => {
  using folder = folderWith({ "count.ts": COUNT_FOR_EVER });
  for (const command of ["run count.ts", 'eval "$(cat count.ts)"']) {
    const { code, stdout, stderr } = await shell(`"$@" ${command} | head -n 1`, folder.path);
    assert.deepEqual([code, stdout, stderr], [0, "n 0\n", "5%\n"]);
  }
});

testWith(["/dev/full"], "console.log into a full disk fails the run", async () => {
  using folder = folderWith({ "count.ts": COUNT_FOR_EVER });
  const { code, stderr } = await shell('"$@" run count.ts >/dev/full', folder.path);
  assert.equal(code, 1);
  assert.match(stderr, /standard output: no space left/);
});

Deno.test("console.log prints a handle as its summary", async () => {
  const code =
    "const elf = openElf(Deno.args[0]), dso = openDso(Deno.args[0]); console.log(elf); console.log([dso])";
  const { stdout } = await objscope(["eval", code, "bin/weak"], { cwd: fixture("examples") });
  assert.match(stdout, /^Elf bin\/weak: .*\n\[ Dso weak: .* \]\n$/);
});
