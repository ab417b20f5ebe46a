import assert from "node:assert/strict";
import { openDso, openElf, writeIndex } from "objscope";
import { symbolFileOf } from "../../lib/elf/symbol_file.ts";
import { built, framesLikeLlvm, RECORDED, recordedFrames } from "../dwarf/expected.ts";
import { fixture, objscopeOutput, temporaryDirectory } from "../support/run.ts";

function assertLlvmFrames(dso, name) {
  const expected = recordedFrames(name);
  // Repeating the addresses makes the batch long enough to read the index through a window.
  const addresses = Array(16).fill(expected.map(({ address }) => address)).flat().reverse();
  const singles = expected.map(({ address }) => dso.symbolize(address));
  assert.deepEqual(singles.map(framesLikeLlvm), expected.map(({ frames }) => frames));
  assert.deepEqual([...dso.symbolizeMany(addresses)].reverse().slice(0, expected.length), singles);
  assert.deepEqual(dso.warnings, []);
}

for (const name of RECORDED.filter((each) => openElf(built(each)).buildId)) {
  Deno.test(`${name}: its index alone gives llvm-symbolizer's frames for each byte`, () => {
    using folder = temporaryDirectory();
    const { buildId } = writeIndex(built(name), { output: folder.path });
    const dso = openDso("/absent", { buildId, debugDirs: [folder.path], demangle: false });
    assert.equal(dso.type, "index");
    assertLlvmFrames(dso, name);
  });
}

Deno.test("an index of version 1 still opens", () => {
  const { buildId } = openElf(built("gcc-cxx"));
  assertLlvmFrames(
    openDso("/absent", { buildId, debugDirs: [fixture("index")], demangle: false }),
    "gcc-cxx",
  );
});

Deno.test("symbols, aliases, PLT stubs and misses are those that the ELF files give", () => {
  for (const path of [fixture("dso/app"), fixture("dso/demo-fs.ko.debug"), built("clang-cxx")]) {
    using folder = temporaryDirectory();
    writeIndex(path, { output: `${folder.path}/any name` });
    const [indexed, direct] = [true, false].map((index) =>
      openDso(path, { debugDirs: [folder.path], index })
    );
    assert.equal(indexed.debugSearch().indexFile, `${folder.path}/any name`);
    assert.equal(direct.debugSearch().indexFile, null);
    assert.deepEqual(indexed.symbols(), direct.symbols());
    assert.deepEqual(indexed.findSymbols("*"), direct.findSymbols("*"));
    const edges = direct.symbols().flatMap(({ address, end }) => [address, end - 1n, end]).filter((at) =>
      at >= 0n
    );
    assert.deepEqual(edges.map((at) => indexed.symbolize(at)), edges.map((at) => direct.symbolize(at)));
  }
});

Deno.test("the front ends print the same with an index, also what it does not hold", async () => {
  using folder = temporaryDirectory();
  const path = built("clang-cxx");
  writeIndex(path, { output: folder.path });
  const input = recordedFrames("clang-cxx").map(({ address }) => `0x${address.toString(16)}\n`).join("");
  for (
    const command of [
      ["llvm-symbolizer", "--verbose", "--relativenames", "--debug-file-directory"],
      ["addr2line", "-afi", "--debug-dir"],
      ["symbolize", "--json", "--debug-dir"],
    ]
  ) {
    const [indexed, direct] = await Promise.all(
      [[], ["--no-index"]].map((flags) =>
        objscopeOutput([...command, folder.path, "-e", path, ...flags], { input })
      ),
    );
    assert.match(direct, /shapes\.cc/);
    assert.equal(indexed, direct);
  }
});

Deno.test("the copy of a symbol table keeps the symbols and the build id, in each class and byte order", () => {
  for (const name of ["gcc-5", "gcc-i386", "clang-powerpc", "clang-s390x"]) {
    const whole = openElf(built(name));
    const copy = openElf(symbolFileOf(whole));
    assert.deepEqual(copy.symbols(), whole.symbols());
    assert.equal(copy.buildId, whole.buildId);
    assert.equal(copy.section(".debug_info").type, "NOBITS");
  }
});

Deno.test("an index alone finds the code of each line that the DWARF finds", () => {
  using folder = temporaryDirectory();
  const { buildId } = writeIndex(built("gcc-5"), { output: folder.path });
  const [alone, direct] = [
    openDso("/absent", { buildId, debugDirs: [folder.path] }),
    openDso(built("gcc-5")),
  ];
  const ranges = (dso) =>
    ["main.c", "steps.h"].flatMap((file) =>
      Array.from(
        { length: 60 },
        (_, line) => dso.findLine(file, line + 1).map(({ address, end }) => [address, end]),
      )
    );
  assert(ranges(direct).flat().length > 20);
  assert.deepEqual(ranges(alone), ranges(direct));
});

Deno.test("an index can be opened in place of its binary", () => {
  assertLlvmFrames(openDso(fixture("index/version-1.index"), { demangle: false }), "gcc-cxx");
});

for (const name of ["calls-go1.16.xz", "calls-go1.26.xz"]) {
  Deno.test(`${name}: the index of a stripped Go program alone gives what its table does`, () => {
    using folder = temporaryDirectory();
    const { path, hasLines } = writeIndex(fixture(`go/${name}`), { output: `${folder.path}/go.index` });
    const [direct, indexed] = [openDso(fixture(`go/${name}`), { index: false }), openDso(path)];
    const addresses = direct.findSymbols(/^main\.|^runtime\.(gc|map|print)/).flatMap(({ address, size }) =>
      Array.from({ length: Math.min(size, 300) + 1 }, (_, offset) => address + BigInt(offset))
    );
    const answers = (dso) =>
      [...dso.symbolizeMany(addresses)].map(({ symbol, frames }) => JSON.stringify([symbol?.name, frames]));
    assert.ok(hasLines && addresses.length > 1000);
    const expected = answers(direct);
    answers(indexed).forEach((answer, at) => assert.equal(answer, expected[at]));
    assert.equal(indexed.findSymbol("main.main").address, direct.findSymbol("main.main").address);
  });
}
