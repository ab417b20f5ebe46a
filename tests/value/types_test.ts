// Expected values are those of the sources in testdata/values, laid out by the x86-64 ABI.
import assert from "node:assert/strict";
import { openDso, openTypes } from "../../lib/mod.ts";
import { refusal } from "../support/errors.ts";
import { testWith } from "../support/needs.ts";
import { fixture, objscope, objscopeOutput, output, temporaryDirectory } from "../support/run.ts";
import { buildPlain, source } from "./support.ts";

const places = (type) => type.layout().members.map(({ name, type, offset }) => `${name || type} ${offset}`);

function checkClasses(types, label) {
  assert.deepEqual(places(types.type("Square")), ["app::Shape 0", "app::Named 16", "edge 32"], label);
  assert.deepEqual(places(types.type("app::Node")), ["id 0", "name 8", "next 40"], label);
  assert.equal(types.type("Square").member("tag").offset, 24);
  assert.deepEqual(types.type("Bottom").layout().virtualBases.map(String), ["app::Top"]);
  assert.deepEqual(types.type("Left").bases().map(({ offset, vtableOffset }) => [offset, vtableOffset]), [[
    null,
    -24,
  ]]);
  assert.deepEqual(
    types.type("Shape").methods().filter(({ name }) => name === "area").map(({ slot }) => slot),
    [2],
  );
  const ring = types.type("Ring<unsigned long,2>");
  assert.deepEqual(ring.templateArguments().map(({ type, value }) => value ?? type.size), [8, 2n]);
  assert.deepEqual(ring.members().map(({ name }) => name), ["slots", "state"]);
  assert.deepEqual(types.findEnumerators("Busy").map(({ value, type }) => [value, type.size]), [[200n, 1]]);
  assert.equal(types.type("std::vector<int>").size, 24);
  assert.throws(
    () => types.type("Node"),
    refusal("not-found", /ambiguous: it may be (app|other)::Node, (app|other)::Node/),
  );
}

Deno.test("C++ types are found as people type them, with bases, templates and vtable slots", () => {
  checkClasses(openTypes(source("bin/classes.debug")));
});

testWith(
  ["g++", "clang++-19", "dwz", "dwp", "llvm-dwp-19"],
  "so they are through type units, split DWARF, packages and dwz",
  async () => {
    using directory = temporaryDirectory();
    const shell = (script) => output(["sh", "-ec", script], { cwd: directory.path });
    const compile = `g++ -g -std=c++17 -DCLASSES_ONLY ${source("classes.cc")}`;
    const builds = {
      "dwz": `${compile} -o dwz; cp dwz twin; dwz -m $PWD/shared dwz twin`,
      "split-4": `${compile} -gdwarf-4 -gsplit-dwarf -fdebug-types-section -o split-4`,
      "package-4": "cp split-4 package-4; dwp -e package-4 -o package-4.dwp; rm *.dwo",
      "package-5": `clang++-19${
        compile.slice(3)
      } -fstandalone-debug -gsplit-dwarf -fdebug-types-section -o package-5; llvm-dwp-19 -e package-5 -o package-5.dwp; rm *.dwo`,
    };
    for (const [name, script] of Object.entries(builds)) {
      await shell(script);
      const dso = openDso(`${directory.path}/${name}`);
      checkClasses(dso.types, name);
      assert.deepEqual(dso.evaluate("other::g_node").toJs(), { mark: 120 });
      assert.deepEqual(dso.units().map(({ name, language }) => [name, language]), [[
        source("classes.cc"),
        "C++",
      ]]);
      const calls = dso.inlinedAt("weight");
      assert.deepEqual(calls.map(({ caller, line }) => [caller, line]), [["main", 89]], name);
      assert.equal(dso.symbolize(calls[0].address).frames.at(-1).line, 89);
      assert.deepEqual(dso.warnings, []);
    }
  },
);

testWith(
  ["gcc"],
  "a declaration resolves to its definition in another unit, or in a library that is needed",
  async () => {
    const secretOf = (path) => openDso(path).variable("g_secret_place").type.target.target;
    const declared = secretOf(source("bin/plain"));
    assert.deepEqual([declared.kind, declared.size, places(declared)], ["fwd", 16, ["code 0", "word 8"]]);
    using directory = temporaryDirectory();
    const program = await buildPlain(directory.path, ["gcc"]);
    assert.equal(secretOf(program).resolved.origin.path, `${directory.path}/liblibrary.so`);
    assert.equal(openTypes(program).type("struct secret").size, 16);
  },
);

Deno.test("a Rust enum has its cases, each with its discriminant", () => {
  const { discriminant, cases } = openTypes(source("bin/kinds.debug")).type("Shape").variants();
  assert.equal(discriminant.offset, 0);
  assert.deepEqual(
    cases.map(({ name, discriminant, type }) => [name, discriminant, type.members().map(({ name }) => name)]),
    [
      ["Point", 0n, []],
      ["Circle", 1n, ["__0"]],
      ["Box", 2n, ["width", "height"]],
      ["Pair", 3n, ["__0", "__1"]],
    ],
  );
});

Deno.test("type prints holes, padding and cache lines, and searches by pattern or enumerator", async () => {
  const type = (...args) => objscopeOutput(["type", source("bin/plain"), ...args]);
  const text = await type("holes");
  assert.match(
    text,
    /^struct holes: 96 bytes, 2 cache lines, 5 members, 1 hole of 7 bytes, 4 bytes of padding\n/,
  );
  assert.match(text, /cache line 1 began at 64, 24 bytes ago.*\n +88 +4 +int last\n/);
  const { name, size, members } = JSON.parse(await type("struct packet", "--json"));
  assert.deepEqual([name, size, members.map(({ name, bitOffset, bitSize }) => [name, bitOffset, bitSize])], [
    "packet",
    16,
    [["version", 0, 4], ["delta", 4, 5], ["wide", 9, 40], ["", 64, null], ["tail", 96, null]],
  ]);
  assert.match(await type("h*s"), /\n +96 +7 +4 +struct +holes\n$/);
  assert.match(await type("--enumerator", "/^BL/"), /\n +-2 +BLUE +enum colour\n$/);
  assert.match(await type("GREEN"), /^enum colour/);
  assert.match((await objscope(["type", source("bin/plain"), "hoels"])).stderr, /near matches: struct holes/);
});

Deno.test("raw BTF is searched in the same way, and btf falls back to DWARF", async () => {
  assert.equal(openTypes(fixture("btf/old.btf")).type("struct task_struct *").target.origin.format, "btf");
  assert.match(
    await objscopeOutput(["btf", fixture("live/local_event.bpf.o"), "struct event"]),
    /^struct event: \d+ bytes/,
  );
  assert.match(await objscopeOutput(["btf", source("bin/plain"), "node"]), /^struct node: 24 bytes/);
});

for (const compiler of ["g++", "clang++-19"]) {
  testWith([compiler], `a pointer to a method is declared without its this: ${compiler}`, async () => {
    using directory = temporaryDirectory();
    const object = `${directory.path}/methods.o`;
    const input =
      "struct Till {}; struct Hooks { void (Till::*ring)(int) const; int (Till::*open)(); } g_hooks;";
    await output([compiler, "-g", "-c", "-xc++", "-o", object, "-"], { input });
    assert.deepEqual(
      openTypes(object).type("Hooks").members().map(({ name, type }) => type.declare(name)),
      ["void (Till::*ring)(int) const", "int (Till::*open)()"],
    );
  });
}
