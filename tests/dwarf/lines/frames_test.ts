import assert from "node:assert/strict";
import { openDso, openElf } from "objscope";
import { addressIn, built, framesLikeLlvm, RECORDED, recordedFrames } from "../expected.ts";

for (const name of RECORDED) {
  Deno.test(`${name}: each byte has llvm-symbolizer's frames, alone and in a batch`, () => {
    const expected = recordedFrames(name);
    assert(expected.some(({ frames }) => frames.length > 1), "the fixture has inlined calls");
    const [single, batched] = [0, 1].map(() => openDso(built(name), { demangle: false }));
    // Repeating the addresses makes the batch long enough to take the streaming path.
    const addresses = Array(8).fill(expected.map(({ address }) => address)).flat().reverse();
    const batch = [...batched.symbolizeMany(addresses)].reverse();
    expected.forEach(({ address, frames }, index) => {
      const location = single.symbolize(address);
      assert.deepEqual(framesLikeLlvm(location), frames, `at 0x${address.toString(16)}`);
      assert.deepEqual(batch[index], location);
    });
    assert.deepEqual([...single.warnings, ...batched.warnings], []);
  });
}

Deno.test("a .cold part has its own symbol, and its function's name from DWARF", () => {
  const dso = openDso(built("gcc-5"));
  const { symbol, frames } = dso.symbolize(dso.findSymbol("outer.cold").address);
  assert.equal(symbol.name, "outer.cold");
  assert.deepEqual(frames, [{ function: "outer", file: "/src/main.c", line: 13, column: 5 }]);
});

Deno.test("the dropped function's ranges, as the linker left them, do cover live code", () => {
  const elf = openElf(built("dropped-bfd-5"));
  const { address, size } = elf.section(".text");
  assert(address + BigInt(size) < 0x2000n);
  assert.match(new TextDecoder().decode(elf.sectionData(".debug_str")), /dropped/);
  const everyByte = Array.from({ length: 0x2100 }, (_, byte) => byte);
  const frames = [...openDso(elf.path).symbolizeMany(everyByte)].flatMap((location) => location.frames);
  assert(frames.length > 100);
  assert.deepEqual(frames.filter((frame) => frame.function === "dropped"), []);
});

Deno.test("names from DWARF are demangled, also those of functions that are defined inside others", () => {
  for (const name of ["gcc-cxx", "clang-cxx"]) {
    const dso = openDso(built(name));
    const { frames } = dso.symbolize(addressIn(name, "_ZNK8geometry6SquareIiE4areaEv"));
    assert.equal(frames[0].function, "geometry::Square<int>::area() const");
    assert.match(frames[1].function, /operator\(\)/);
    assert.deepEqual(frames.map(({ line }) => line), [7, 18]);
  }
});

Deno.test("a return address is looked up in the call before it", () => {
  const dso = openDso(built("gcc-5"));
  const first = addressIn("gcc-5", "middle");
  assert.equal(dso.symbolize(first).frames[0].function, "middle");
  assert.equal(dso.symbolize(first, { returnAddress: true }).frames[0].function, "innermost");
  assert.equal(dso.symbolizeMany([first], { returnAddress: true }).at(0).frames[0].function, "innermost");
  assert.deepEqual(dso.symbolize(first, { symbolsOnly: true }).frames, []);
});

Deno.test("in a relocatable object, each section and each unit has its own lines", () => {
  const dso = openDso(built("module.ko"));
  const placeAt = (address) =>
    dso.symbolize(address).frames.map(({ file, line }) => `${file}:${line}`).at(-1);
  assert.equal(placeAt(dso.addressInSection(".text.unlikely", 0)), "/src/main.c:7");
  assert.equal(placeAt(dso.addressInSection(".text", 0)), "/src/main.c:11");
  assert.equal(placeAt(dso.findSymbol("other").address), "/src/other.c:13");
  assert.deepEqual(dso.warnings, []);
});

Deno.test("findLine() gives exactly the bytes that llvm-symbolizer puts on that line", () => {
  for (const name of ["gcc-4", "clang-5", "dropped-bfd-5", "split-gcc-5", "object-riscv64.o", "clang-high"]) {
    const dso = openDso(built(name));
    const bytes = dso.findLine("steps.h", 6).flatMap(({ address, size }) =>
      Array.from({ length: size }, (_, offset) => address + BigInt(offset))
    );
    const expected = recordedFrames(name).filter(({ frames: [{ file, line }] }) =>
      file?.endsWith("steps.h") && line === 6
    );
    assert.deepEqual(bytes, expected.map(({ address }) => address), name);
  }
});

Deno.test("findLine() matches whole path components, and falls back on a line's inlined calls", () => {
  const dso = openDso(built("gcc-5"));
  const counts = ["main.c", "src/main.c", "/src/main.c", "./main.c", "ain.c", "/main.c", "x/main.c"]
    .map((path) => dso.findLine(path, 7).length);
  assert.deepEqual(counts, [1, 1, 1, 1, 0, 0, 0]);
  const calls = recordedFrames("gcc-5").filter(({ frames }) => frames.at(-1).line === 11);
  const matches = dso.findLine("main.c", 11);
  assert.equal(matches.reduce((sum, { size }) => sum + size, 0), calls.length);
  assert.deepEqual([matches[0].address, matches[0].name], [calls[0].address, "outer"]);
  assert.throws(() => dso.findLine("main.c", 0), { code: "usage" });
});
