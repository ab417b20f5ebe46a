import assert from "node:assert/strict";
import { testWith } from "../../support/needs.ts";
import { output, temporaryDirectory } from "../../support/run.ts";
import { buildPlain, crash, source } from "../../value/support.ts";

/** The globals as the source names them. */
const globalsOf = (file) => [...new Set(Deno.readTextFileSync(source(file)).match(/\b[gt]_\w+/g))];
const CPP_NAMES = globalsOf("classes.cc").map((name) =>
  ({ g_head: "app::g_head", g_node: "other::g_node" })[name] ?? name
);

const PROGRAMS = [
  ...["gcc", "clang-19"].map((compiler) => ({
    compiler,
    names: [...globalsOf("plain.c"), "optind", "library_local"],
    build: (folder, level) => buildPlain(folder, [compiler, `-O${level}`]),
  })),
  ...["g++", "clang++-19"].map((compiler) => ({
    compiler,
    names: CPP_NAMES,
    // Each takes seconds to compile, and the tests of containers have the other level.
    levels: Deno.env.get("ALL_LEVELS") ? undefined : [compiler === "g++" ? 0 : 2],
    build: (folder, level) =>
      output([compiler, "-g", `-O${level}`, "-std=c++17", "-o", `${folder}/a`, source("classes.cc")]).then(
        () => `${folder}/a`,
      ),
  })),
  {
    compiler: "rustc",
    names: ["kinds::STATE", "kinds::LIMIT"],
    build: (folder, level) =>
      output(["rustc", "-g", `-Copt-level=${level}`, "-o", `${folder}/a`, source("kinds.rs")]).then(() =>
        `${folder}/a`
      ),
  },
];

for (const { compiler, names, build, levels = [0, 2] } of PROGRAMS) {
  for (const level of levels) {
    testWith(
      [compiler, "gdb"],
      `every scalar that the globals lead to equals gdb's: ${compiler} -O${level}`,
      async () => {
        using directory = temporaryDirectory();
        const { core, printed } = await crash(await build(directory.path, level), [
          "set language c++",
          `python NAMES = ${JSON.stringify(names)}`,
          `source ${import.meta.dirname}/leaves.py`,
        ]);
        const all = Object.entries(JSON.parse(printed.slice(printed.indexOf("{"))));
        // Two bases may have members of one name, which one path cannot tell apart.
        const ambiguous = all.filter(([, values]) => new Set(values).size > 1).map(([path]) => path);
        const leaves = all.filter(([path, [value]]) =>
          value != null && !ambiguous.some((each) => path.includes(each))
        );
        const differing = leaves.flatMap(([path, [theirs]]) => {
          const value = core.evaluate(path);
          const ours = value.reason ??
            (typeof theirs === "number" ? value.toNumber() : String(value.toBigInt()));
          return ours === theirs ? [] : [`${path}: gdb ${theirs}, we ${ours}`];
        });
        assert.deepEqual(differing, []);
        assert.ok(leaves.length > 20);
        console.log(`${leaves.length} values`);
      },
    );
  }
}
