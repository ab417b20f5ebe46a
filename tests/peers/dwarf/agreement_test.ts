import assert from "node:assert/strict";
import { openDso } from "objscope";
import { addressLines, DEBUG_LIBSTDCXX, functionAddresses, LIBC } from "../../support/addresses.ts";
import { testWith, VMLINUX } from "../../support/needs.ts";
import { fixture, objscopeOutput, output, temporaryDirectory } from "../../support/run.ts";

const LLVM = "llvm-symbolizer-19";
const COUNT = 100_000;

/** LLVM names the outermost frame by a symbol if it can, so any name that we give for that function passes. */
function agrees({ symbol, frames }, answer) {
  const lines = answer.split("\n");
  const outerNames = [frames.at(-1)?.function, symbol?.rawName, ...symbol?.aliases ?? []];
  if (!outerNames.includes(lines.at(-2).replace(/@.*/, ""))) return false;
  // Without a line, LLVM gives the name of a local symbol's object file, and line 0.
  if (frames.length <= 1 && !frames[0]?.file) return lines.length === 2 && lines[1].endsWith(":0:0");
  const ours = frames.flatMap((frame) => [
    frame.function ?? "??",
    `${frame.file ?? "??"}:${frame.line ?? 0}:${frame.column ?? 0}`,
  ]);
  return ours.with(-2, lines.at(-2)).join("\n") === answer;
}

/** Compares the library's frames, and the front end's whole text, on seeded addresses. */
async function assertAgreement(path, count = COUNT) {
  const addresses = functionAddresses(path, count);
  const args = ["--no-demangle", "-e", path];
  const input = addressLines(addresses);
  const expected = (await output([LLVM, ...args], { input })).trimEnd().split("\n\n");
  const printed = (await objscopeOutput(["llvm-symbolizer", ...args], { input })).trimEnd().split("\n\n");
  const dso = openDso(path, { demangle: false });
  const locations = dso.symbolizeMany(addresses);
  // In a stripped file LLVM reads only .dynsym, although the debug file's .symtab names these addresses.
  const named = [...expected.keys()].filter((index) => expected[index] !== "??\n??:0:0");
  const differing = named.filter((index) => !agrees(locations.at(index), expected[index]));
  const misprinted = named.filter((index) => expected[index] !== printed[index]);
  const inlined = expected.filter((answer) => answer.split("\n").length > 2).length;
  console.log(
    `of ${count}: ${inlined} inlined, ${
      count - named.length
    } unknown to LLVM, ${differing.length} differ, ${misprinted.length} print differently`,
  );
  for (const index of [...differing, ...misprinted].slice(0, 10)) {
    console.log(`0x${addresses[index].toString(16)}`, JSON.stringify([expected[index], printed[index]]));
  }
  assert.equal(expected.length, count);
  assert.ok(inlined > 0 && named.length > count * 0.98, "LLVM read the DWARF");
  assert.ok(Math.max(differing.length, misprinted.length) <= count / 10_000);
  assert.deepEqual(dso.warnings, []);
}

const OTHERS = Deno.env.get("OBJSCOPE_AGREEMENT_FILES")?.split(":") ?? [];
for (const path of [VMLINUX, LIBC, DEBUG_LIBSTDCXX, ...OTHERS]) {
  testWith(
    [LLVM, path],
    `agreement with llvm-symbolizer: ${path.split("/").at(-1)}`,
    () => assertAgreement(path),
  );
}

const BUILDS = {
  "clang": ["clang++-19", "-O2", "-g", "-ffunction-sections", "-Wl,--gc-sections", fixture("dwarf/words.cc")],
  "Rust": ["rustc", "-O", "-g", fixture("dwarf/words.rs")],
};
for (const [name, command] of Object.entries(BUILDS)) {
  testWith([LLVM, command[0]], `agreement with llvm-symbolizer: a ${name} program`, async () => {
    using directory = temporaryDirectory();
    await output([...command, "-o", `${directory.path}/words`]);
    await assertAgreement(`${directory.path}/words`, COUNT / 5);
  });
}

testWith(
  [VMLINUX, DEBUG_LIBSTDCXX],
  "a first question, and later ones, get the answers that a batch does",
  () => {
    for (const path of [VMLINUX, DEBUG_LIBSTDCXX]) {
      const addresses = functionAddresses(path, 300, 2);
      const batch = openDso(path).symbolizeMany(addresses);
      const asked = openDso(path);
      addresses.forEach((address, index) => {
        assert.deepEqual((index < 25 ? openDso(path) : asked).symbolize(address), batch.at(index));
      });
    }
  },
);

testWith(["dwz", DEBUG_LIBSTDCXX], "dwz changes no frame of a large library", async () => {
  using directory = temporaryDirectory();
  const copies = ["one", "other"].map((name) => `${directory.path}/${name}`);
  for (const copy of copies) Deno.copyFileSync(DEBUG_LIBSTDCXX, copy);
  await output(["dwz", "-r", "-m", `${directory.path}/shared`, ...copies]);
  const addresses = functionAddresses(DEBUG_LIBSTDCXX, 20_000);
  const [original, shrunk] = [DEBUG_LIBSTDCXX, copies[0]].map((path) => openDso(path, { demangle: false }));
  const framesOf = (dso) => Array.from(dso.symbolizeMany(addresses), ({ frames }) => frames);
  assert.deepEqual(framesOf(shrunk), framesOf(original));
  assert.ok(
    shrunk.debugSearch().attempts.some(({ rule, outcome }) =>
      rule === "supplementary" && outcome === "found"
    ),
  );
});
