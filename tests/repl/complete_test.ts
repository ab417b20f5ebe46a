import assert from "node:assert/strict";
import { complete } from "../../repl/complete/complete.ts";
import { Session } from "../../repl/evaluate/session.ts";
import { testWith } from "../support/needs.ts";
import { fixture, objscopeOutput } from "../support/run.ts";

const FOLDER = fixture("examples");
const session = new Session();
await session.evaluate(`
  const elf = openElf("${FOLDER}/bin/weak"), dso = openDso("${FOLDER}/bin/weak");
  const bpf = openBpf("${FOLDER}/clock.bpf.o"), profile = openProfile("${
  fixture("profile/frames.data")
}", { root: "${fixture("profile/root")}" }),
    space = profile.process(profile.processes()[0].pid), point = { x: 1, nested: { deep: [1] } };`);
const words = (before) => complete(before, session.scope).words;

Deno.test("Tab completes names and members, and past a call by its declared type", () => {
  const cases = {
    "const e = openEl": ["openElf"],
    "[...poi": ["point"],
    "point.nested?.d": ["deep"],
    'point["nested"].deep.toSo': ["toSorted"],
    "elf.sec": ["section", "sectionData", "sections"],
    "elf.header.mach": ["machine", "machineId"],
    "elf.symbols()[0].bi": ["binding"],
    "elf.symbols()\n  .filter((s) => s.size > 1).at(0)!.na": ["name"],
    "elf.sections().filter((each) => each.size && each.fileO": ["fileOffset"],
    "openElf(path).buildId.toUp": ["toUpperCase"],
    "profile.samples().take(1).toArray()[0].stack[0].symbol.rawN": ["rawName"],
    "elf.rawNo": [],
    ".sa": [".save "],
  };
  for (const [before, expected] of Object.entries(cases)) assert.deepEqual(words(before), expected, before);
});

Deno.test("Tab completes variables, types and the fields of a value, and a value prints as its contents", async () => {
  await session.evaluate(
    `const data = openDso("${fixture("values/bin/plain")}"), first = data.variable("g_first")`,
  );
  const cases = {
    'data.variable("g_fi': ['g_first"'],
    'data.evaluate("g_first.next->n': ["g_first.next->name", "g_first.next->next"],
    'data.findType("struct ho': ['struct holes"'],
    'first.get("next.i': ['next.id"'],
    'data.variable("g_packet").get("o': ['octets"'],
    "first.toJ": ["toJs", "toJsonValue"],
  };
  for (const [before, expected] of Object.entries(cases)) assert.deepEqual(words(before), expected, before);
  const printed = await objscopeOutput([
    "eval",
    `openDso("${fixture("values/bin/plain")}").evaluate("g_first.next")`,
  ]);
  assert.match(printed, /<g_last> -> \{id = 2, name = "last", next = NULL\}\n$/);
});

Deno.test("Tab completes paths, and the names that a call takes", () => {
  const cases = {
    [`openElf("${FOLDER}/bi`]: [`${FOLDER}/bin/`],
    [`openDso('${FOLDER}/bin/h`]: [`${FOLDER}/bin/hardened'`],
    [`.load ${FOLDER}/gr`]: [`${FOLDER}/greet.c`],
    'elf.section(".te': ['.text"'],
    'dso.elf.sectionData(".inte': ['.interp"'],
    [`openElf("${FOLDER}/bin/weak").section(".te`]: ['.text"'],
    'f("(", dso.findSymbol("ext': ['extra"'],
    'bpf.program("': ["elapsed", "stamp"],
    'bpf.btf.type("elap': ['elapsed"'],
    'space.findSymbol("checks': ['checksum"'],
    'space.findSymbol("plugin.': ["plugin.so!"],
    'space.findSymbols("plugin.so!plugin_s': ['plugin.so!plugin_sum"'],
    'space.findSymbol("main", { dso: "wo': ['work"'],
    'profile.report({ inline: true, callers: "checks': ['checksum"'],
    'help("Elf.segm': ['Elf.segments"'],
    'console.log("ext': [],
  };
  for (const [before, expected] of Object.entries(cases)) assert.deepEqual(words(before), expected, before);
});

Deno.test("completing runs no function, getter or proxy trap of the user's", async () => {
  await session.evaluate(`
    let runs = 0;
    const run = () => (runs++, { a: 1 });
    const trap = () => (run(), undefined);
    const lazy = { get value() { return run() }, run, toString: run };
    const proxy = new Proxy({}, { get: trap, ownKeys: trap, getPrototypeOf: trap, getOwnPropertyDescriptor: trap });
    const heir = Object.create(proxy);
    class Elf { get header() { return run() } section() { return run() } }
    const fake = new Elf();
    runs = 0;`);
  const chains = ["run()", "lazy.value", "lazy.run()", "lazy[run()]", "proxy", "proxy.a", "heir", "heir.a"];
  for (const chain of [...chains, "fake.header", 'fake.section("a")', "openElf(run())"]) {
    for (const end of [".", '.section("']) words(chain + end);
  }
  assert.deepEqual(words("lazy.va"), ["value"]);
  assert.equal(session.scope.runs, 0);
});

testWith(
  ["root", "/sys/kernel/btf/vmlinux"],
  "Tab completes a loaded BPF object's names, and runs none of its programs",
  async () => {
    await session.evaluate(`const loaded = loadBpf(openBpf("${fixture("live/count.bpf.o")}"))`);
    using loaded = session.scope.loaded;
    const [{ name: program }, { name: map }] = [loaded.object.programs()[0], loaded.object.maps()[0]];
    assert(words('loaded.run("').some((word) => word.startsWith(program)));
    assert(words('loaded.map("').some((word) => word.startsWith(map)));
    let runs = 0;
    loaded.run = () => runs++;
    assert.notDeepEqual(words(`loaded.run("${program}").`), []);
    assert.equal(runs, 0);
  },
);

Deno.test("Tab completes the keys of an options object, leaving out those already given", () => {
  assert.deepEqual(words('openDso("x", { debugD'), ["debugDirs: "]);
  assert.deepEqual(words("show([1, 2], { rows: f(1, 2), "), ["columns: "]);
  assert.ok(words("profile.samples({ ").includes("inline: "));
  assert.deepEqual(words("show(1, { rows: poi"), ["point"]);
  assert.deepEqual(words("console.log({ poi"), ["point"]);
});
