import assert from "node:assert/strict";
import fc from "fast-check";
import { openBtf } from "../../lib/open/btf.ts";
import { openElf } from "../../lib/open/elf.ts";
import { fixture } from "../support/run.ts";

/** The initialisers in types.c. */
const GLOBALS = {
  record: {
    ...{ initial: 65, total: 0x1122334455667788n, ready: 1, delta: -3, shade: "BLUE" },
    ...{ word: 0x01010101, first: 1, second: 1, corners: [{ x: 1, y: -2 }, { x: 3, y: 4 }] },
    ...{ name: "sda", address: new Uint8Array([10, 0, 255]), is_set: true, ratio: 2.5, scale: -0.75 },
  },
  tight: { tag: 116, value: 7n, straddles: 0x2aaaaaab, rest: 513 },
  negative: -(2n ** 100n),
  huge: 2n ** 128n - 1n,
  wide: "FARTHEST",
  signed_wide: "LEAST",
  small: "LARGEST",
  unnamed: 77,
  binary: new Uint8Array([1, 2, 0, 3]),
  private: -1,
};

for (const path of [fixture("btf/types.o"), fixture("btf/types-big.o")]) {
  const btf = openBtf(path);

  Deno.test(`${btf.byteOrder}-endian values decode to their initialisers, and encode to clang's bytes`, () => {
    const elf = openElf(path);
    for (const [name, value] of Object.entries(GLOBALS)) {
      const { section, address, size } = elf.symbols().find((symbol) => symbol.name === name);
      const bytes = elf.sectionData(section).slice(Number(address), Number(address) + size);
      const type = btf.type(`var ${name}`);
      assert.deepEqual(type.decode(bytes), value, name);
      assert.deepEqual(type.encode(value), bytes, name);
    }
  });

  Deno.test(`any ${btf.byteOrder}-endian bytes of a packed struct survive a round trip`, () => {
    const type = btf.type("struct tight");
    const bytes = fc.uint8Array({ minLength: 14, maxLength: 14 });
    fc.assert(fc.property(bytes, (given) => assert.deepEqual(type.encode(type.decode(given)), given)), {
      seed: 1,
    });
  });
}

const btf = openBtf(fixture("btf/types.o"));

Deno.test("a flexible array takes the bytes that are left", () => {
  const bytes = new Uint8Array([2, 0, 0, 0, 7, 0, 0, 0, 8, 0, 0, 0, 9]);
  assert.deepEqual(btf.type("struct packet").decode(bytes), { length: 2, items: [7, 8] });
});

Deno.test("numbers may be text, and what is left out is zero", () => {
  const type = btf.type("struct record");
  const value = type.decode(
    type.encode({ total: " 0XFF ", delta: "-16", is_set: "true", shade: "GREEN", scale: "1.5" }),
  );
  assert.deepEqual([value.total, value.delta, value.is_set, value.shade, value.scale], [
    255n,
    -16,
    true,
    "GREEN",
    1.5,
  ]);
  assert.deepEqual([value.name, value.word], ["", 0]);
});

Deno.test("a value that does not fit is refused by name", () => {
  const type = btf.type("struct record");
  const refusals = [
    [{ delta: 16 }, /record.delta: 16 is not within -16 to 15/],
    [{ total: -1 }, /not within 0 to/],
    [{ total: 2 ** 60 }, /inexact/],
    [{ name: "123456789" }, /over 8 bytes/],
    [{ corners: [{}, { x: "many" }] }, /record.corners\[1\].x: expected an integer/],
    [{ corners: [{}, {}, {}] }, /up to 2 values/],
    [{ shade: "PINK" }, /a value of enum color/],
    [{ nmae: "" }, /no member "nmae"/],
    [7, /expected an object/],
  ];
  for (const [value, message] of refusals) {
    assert.throws(() => type.encode(value), { code: "usage", message });
  }
  assert.throws(() => type.decode(new Uint8Array(63)), { code: "usage", message: /64 bytes/ });
});
