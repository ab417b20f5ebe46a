import assert from "node:assert/strict";
import { deferImports } from "../../scripts/program/defer_imports.ts";
import { writeProgram } from "../../scripts/program/program.ts";
import { fixture, output, temporaryDirectory } from "../support/run.ts";

/** Runs a module that imports `other`, and notes each time that it asks for it. */
function runDeferred(source, other) {
  const asked = [];
  const load = (index) => (asked.push(index), other);
  const exports = (0, eval)(deferImports(source, () => 7).code)(load, { url: "own" }, (name) => [name]);
  return { exports, asked };
}

Deno.test("an imported name is fetched once, at its first use", () => {
  const { exports, asked } = runDeferred(
    `import { a, b as c } from "./other.ts";
    function twice() { return a + a; }
    export { twice, c as passedOn };`,
    { a: 21, b: "b" },
  );
  assert.deepEqual(asked, []);
  assert.deepEqual([exports.twice(), exports.twice(), asked], [42, 42, [7]]);
  assert.equal(exports.passedOn, "b");
});

Deno.test("only variables are rewritten, in every place that one can stand", async () => {
  const { exports: { all } } = runDeferred(
    `import { a, Base } from "./other.ts";
    import * as whole from "./other.ts";
    class Child extends Base { a = a; static [a] = 1; }
    a: for (;;) break a;
    const { a: taken, missing = a } = { a: "own" };
    const all = [{ a }, { a: 1 }.a, { [a]: "a" }, \`a\${a}\`, new Base().kind, new Child().a, Child.x, taken, missing,
      whole.a, import.meta.url, import(a), import("./other.ts").then((m) => m.a)];
    export { all };`,
    {
      a: "x",
      Base: class {
        kind = "base";
      },
    },
  );
  assert.deepEqual(
    await Promise.all(all),
    [{ a: "x" }, 1, { x: "a" }, "ax", "base", "x", 1, "own", "x", "x", "own", ["x"], "x"],
  );
});

const CODE = "lib/disasm lib/dso/code lib/dso/sources";
const DATA = "lib/ctype lib/value lib/btf lib/dso/data";
const OTHER_FORMATS =
  "lib/bpf lib/linux lib/viewer lib/go/lines lib/gsym/lines lib/index/write repl/evaluate acorn";
const PROFILES = "lib/profile lib/recording";
const PROGRAM = fixture("examples/bin/weak");

/** A command line, a module that it needs, and the folders and modules that it must do without. */
const RUNS = [
  [["elf", PROGRAM], "lib/elf/elf.js", `${CODE} ${DATA} ${OTHER_FORMATS} ${PROFILES} lib/dso lib/dwarf`],
  [["symbols", PROGRAM], "lib/elf/symbols.js", `${CODE} ${DATA} ${OTHER_FORMATS} lib/dso lib/demangle`],
  [
    ["symbolize", "-e", PROGRAM, ".text+0"],
    "lib/dso/dso.js",
    `${CODE} ${DATA} ${OTHER_FORMATS} ${PROFILES} lib/space lib/demangle/itanium`,
  ],
  [
    ["lookup", "-e", PROGRAM, "*"],
    "lib/dso/dso.js",
    `${CODE} ${DATA} ${OTHER_FORMATS} ${PROFILES} lib/space`,
  ],
  ...["report", "samples"].map((command) => [
    [command, fixture("record/first-release.data")],
    "lib/profile/profile.js",
    `${CODE} ${DATA} ${OTHER_FORMATS} lib/dwarf/lines lib/render/profile/page pprof`,
  ]),
  [
    ["bpf", "check", fixture("bpf/trace.bpf.o"), "--btf", fixture("bpf/trace.bpf.o")],
    "lib/bpf/check/check.js",
    `${CODE} ${PROFILES} lib/dso lib/dwarf lib/linux lib/btf/dump`,
  ],
  [
    ["stack", "--core", fixture("space/crash-arm64.null.core.gz")],
    "lib/space/core/core.js",
    `lib/bpf lib/linux lib/profile lib/viewer lib/value/containers lib/btf/dump`,
  ],
  [["eval", "1"], "acorn.js", "lib/dwarf lib/elf lib/bpf lib/btf lib/profile lib/viewer hpcc clack"],
];

Deno.test("the program of the executables", async (test) => {
  using folder = temporaryDirectory();
  writeProgram(folder.path);
  const deno = [
    Deno.execPath(),
    "run",
    "--allow-all",
    "--no-config",
    `--import-map=${folder.path}/imports.json`,
  ];
  const script = (
    name,
    text,
  ) => (Deno.writeTextFileSync(`${folder.path}/${name}`, text), `${folder.path}/${name}`);

  // ES modules may use each other's functions in a circle while they load. These may not.
  await test.step("has no module that needs itself in order to load", async () => {
    const all = script(
      "all.js",
      `import { load, loaded } from "./loader.js";
      const count = Deno.readTextFileSync("${folder.path}/modules.txt").match(/^\\/\\/ \\S+\\n\\(/gm).length;
      for (let index = 1; index < count; index++) load(index);
      console.log([...loaded.keys()].join(" "));`,
    );
    assert.match(await output([...deno, all]), /lib\/value\/value\.js/);
  });

  const spy = script(
    "spy.js",
    `import { loaded } from "./loader.js";
    const write = () => Deno.writeTextFileSync("${folder.path}/loaded", [...loaded.keys()].join(" "));
    addEventListener("unload", write);`,
  );
  for (const [args, needed, unneeded] of RUNS) {
    await test.step(`loads only what ${args[0]} uses`, async () => {
      await new Deno.Command(deno[0], {
        args: [...deno.slice(1), "--preload", spy, `${folder.path}/main.js`, ...args],
        env: { DEBUGINFOD_URLS: "" },
      }).output();
      const loaded = Deno.readTextFileSync(`${folder.path}/loaded`).split(" ");
      Deno.removeSync(`${folder.path}/loaded`);
      assert(loaded.includes(needed), needed);
      assert.deepEqual(
        loaded.filter((name) => unneeded.split(" ").some((each) => name.startsWith(each))),
        [],
      );
    });
  }
});
