import assert from "node:assert/strict";
import { openDso } from "../../../lib/dso/mod.ts";
import { refusal } from "../../support/errors.ts";
import { fixture } from "../../support/run.ts";

const shapes = openDso(fixture("elf/shapes"));
const nameAt = (offset) => shapes.symbolize(0x1000 + offset).symbol?.name;

// Offsets and names are those of testdata/elf/shapes.s.
const CASES = {
  "a symbol covers its first byte to its last": { 0x0: "sized", 0xf: "sized" },
  "the gap after a sized symbol has no name, whatever absolute or TLS value lies there": {
    0x10: undefined,
    0x18: undefined,
  },
  "a nested symbol wins, and the outer one resumes": {
    0x2f: "outer",
    0x30: "inner",
    0x40: "outer",
    0x60: undefined,
  },
  "a local label within a function does not name it": { 0x48: "outer" },
  "a global label within a function names the rest of it": {
    0x12f: "hosting",
    0x13f: "entry_point",
    0x140: undefined,
  },
  "of two overlapping symbols the later wins": {
    0x8f: "first",
    0x90: "second",
    0xaf: "second",
    0xb0: undefined,
  },
  "an unsized symbol reaches the next one, or its section's end": {
    0xff: "unsized",
    0x16f: "last",
    0x170: undefined,
  },
  "the known name wins among aliases": { 0x100: "release", 0x110: "put" },
};
for (const [title, expected] of Object.entries(CASES)) {
  Deno.test(
    title,
    () => assert.deepEqual(Object.keys(expected).map((offset) => nameAt(+offset)), Object.values(expected)),
  );
}

Deno.test("the other aliases are kept, and found by name", () => {
  assert.deepEqual(shapes.symbolize(0x1100).symbol.aliases, [
    "crelease",
    "__libc_release",
    "__GI_release",
    "alias_label",
  ]);
  const { name, address, end } = shapes.findSymbol("__GI_release");
  assert.deepEqual({ name, address, end }, { name: "__GI_release", address: 0x1100n, end: 0x1110n });
});

Deno.test("a miss has a reason", () => {
  assert.equal(shapes.symbolize(0x1010).reason, "between-symbols");
  assert.equal(shapes.symbolize("dead0000").reason, "outside-file");
  assert.equal(shapes.symbolize(0x1000).reason, undefined);
});

Deno.test("a return address is looked up one byte earlier", () => {
  const { symbol, offset } = shapes.symbolize(0x1010, { returnAddress: true });
  assert.deepEqual([symbol.name, offset], ["sized", 0x10]);
});

Deno.test("a batch gives what single lookups give", () => {
  const addresses = Array.from({ length: 0x200 }, (_, at) => 0xff0 + (at * 37) % 0x200);
  assert.deepEqual(
    [...shapes.symbolizeMany(addresses)],
    addresses.map((address) => shapes.symbolize(address)),
  );
});

Deno.test("an address that may have been rounded is refused", () => {
  assert.throws(() => shapes.symbolize(2 ** 63), refusal("usage", /inexact/));
  assert.throws(() => shapes.symbolizeMany(["1" + "0".repeat(16)]), refusal("usage", /16 hex digits/));
  assert.throws(() => shapes.symbolizeMany("1000"), refusal("usage", /expected an array/));
  assert.throws(() => shapes.symbolize(-1), refusal("usage", /as an address/));
});

Deno.test("each version of a name is a match, the current one first", () => {
  const dso = openDso(fixture("elf/library-arm64.so"));
  assert.deepEqual(dso.findSymbols("api").map(({ version }) => version), ["V2", "V1"]);
  assert.equal(dso.findSymbol("api@V1").address, dso.findSymbol("old_api").address);
});

for (const cpu of ["arm", "arm64", "riscv64", "i386", "s390x", "freebsd"]) {
  Deno.test(`${cpu}: functions and PLT stubs are named, and mapping symbols are not`, () => {
    const dso = openDso(fixture(`elf/library-${cpu}.so`));
    const listing = Deno.readTextFileSync(`${dso.path}.readelf`);
    const [, value, size] = listing.match(/: (\w+) +(\d+) FUNC .* api@@V2/);
    const start = parseInt(value, 16) & ~1;
    for (let offset = 0; offset < size; offset++) {
      const location = dso.symbolize(start + offset);
      assert.deepEqual([location.symbol.name, location.offset], ["api", offset]);
    }
    const imports = [...listing.matchAll(/_(?:JUMP|JMP)_SLOT +\w+ +(\w+)/g)].map(([, name]) => `${name}@plt`);
    assert.deepEqual(dso.findSymbols("*@plt").map(({ name }) => name), imports);
    assert.deepEqual(dso.findSymbols(/^(\$|\.L)/), []);
  });
}

Deno.test("a relocatable object's sections do not share addresses", () => {
  const dso = openDso(fixture("dso/demo-fs.ko"));
  assert.equal(dso.symbolize(0).symbol.name, "demo_read");
  assert.equal(dso.symbolize(dso.addressInSection(".init.text", 1)).symbol.name, "init_module");
  assert.equal(dso.findSymbol("init_module").fileOffset, dso.elf.section(".init.text").fileOffset);
});
