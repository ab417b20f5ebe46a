// The expected values are those that testdata/values/namesakes.cc assigns.
import assert from "node:assert/strict";
import { openDso } from "../../lib/mod.ts";
import { testWith } from "../support/needs.ts";
import { output, temporaryDirectory } from "../support/run.ts";
import { crash, source } from "./support.ts";

const BUILDS = [
  ["g++", "-gsplit-dwarf", "-DTLS_BYTES=8"],
  // A thread-local's address in the file is then also a possible offset.
  ["g++", "-gsplit-dwarf", "-DTLS_BYTES=100000"],
  ["g++", "-flto", "-DTLS_BYTES=8"],
  ["clang++-19", "-stdlib=libc++", "-DTLS_BYTES=8"],
];

for (const build of BUILDS) {
  testWith([build[0], "gdb"], `things of one name are told apart: ${build.join(" ")}`, async () => {
    using directory = temporaryDirectory();
    const run = (...flags) => output([...build, "-g", ...flags], { cwd: directory.path });
    await run("-c", "-DFIRST", "-o", "first.o", source("namesakes.cc"));
    await run("-c", "-o", "second.o", source("namesakes.cc"));
    await run("-o", "program", "first.o", "second.o");
    const { core } = await crash(`${directory.path}/program`);
    const valuesIn = (place, ...paths) => paths.map((path) => place.evaluate(path).toJs());

    assert.deepEqual(valuesIn(core, "*g_first", "*g_second", "*g_local", "*g_tuned"), [
      { base: 1, first: 11 },
      { base: 1, second: 2.5 },
      { base: 1, third: 3 },
      { base: 1, gain: 5 },
    ]);
    assert.deepEqual(
      valuesIn(core, "g_none", "g_member", "g_no_member", "g_method", "t_large"),
      [[], "&Pair::high", null, "&Pair::sum()", "large"],
    );
    assert.equal(openDso(`${directory.path}/program`).variable("t_large").toText(), "large");

    const frameOf = (name) => core.threads()[0].stack().find(({ symbol }) => symbol?.name.startsWith(name));
    assert.deepEqual(valuesIn(frameOf("shop::Till::close"), "count", "cents", "calls"), [300, 7, 41]);
    assert.deepEqual(valuesIn(frameOf("descend"), "count", "depth"), [201, 21]);
    assert.deepEqual(valuesIn(frameOf("main"), "count", "depth"), [100, 2]);
  });
}

testWith(["gcc"], "a thread-local that the linker dropped does not take the first one's value", async () => {
  using directory = temporaryDirectory();
  const program = `${directory.path}/program`;
  const input = "__thread int kept = 5, dropped = 9; int main(void) { return kept; }";
  await output(["gcc", "-g", "-fdata-sections", "-Wl,--gc-sections", "-xc", "-o", program, "-"], { input });
  assert.equal(openDso(program).variable("kept").toJs(), 5);
  assert.equal(openDso(program).variable("dropped").reason, "optimized out");
});

testWith(
  ["g++", "gdb"],
  "a library function's static does not pass for a global; a template has its type",
  async () => {
    using directory = temporaryDirectory();
    const program = `${directory.path}/program`;
    const library = 'extern "C" int tick() { static int ticks = 3; return ++ticks; }';
    await output(["g++", "-g", "-shared", "-fPIC", "-xc++", "-o", `${program}.so`, "-"], { input: library });
    const input = `extern "C" int tick();
    template <class T> T limit = T(7);
    int main() { limit<long> += tick(); limit<float> /= 2; __builtin_abort(); }`;
    await output(["g++", "-g", "-o", program, "-xc++", "-", "-xnone", `${program}.so`], { input });
    const { core } = await crash(program);
    assert.throws(() => core.evaluate("ticks"), /no variable named "ticks"; near matches: tick::ticks/);
    assert.deepEqual(
      ["tick::ticks", "limit<long>", "limit<float>"].map((path) => core.evaluate(path).toJs()),
      [4, 11n, 3.5],
    );
  },
);
