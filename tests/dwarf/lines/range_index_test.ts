import assert from "node:assert/strict";
import fc from "fast-check";
import { CodeMap } from "../../../lib/dwarf/read/code_map.ts";
import { RangeList } from "../../../lib/dwarf/lines/range_index.ts";

const OPTIONS = { seed: 4, numRuns: 300 };

Deno.test("of overlapping ranges, the one that starts last holds a key", () => {
  const ranges = fc.array(fc.tuple(fc.nat(30), fc.integer({ min: 1, max: 20 })), { maxLength: 12 });
  fc.assert(
    fc.property(ranges, fc.constantFrom("first", "last"), (pairs, tie) => {
      const list = new RangeList();
      pairs.forEach(([start, size], value) => list.add(start, start + size, value));
      const keys = Int32Array.from({ length: 55 }, (_, index) => index * 7 % 55);
      const found = new Int32Array(keys.length);
      list.index(tie).findAll(keys, keys.length, found);
      assert.deepEqual(
        found,
        keys.map((key) => {
          const holders = [...pairs.keys()].filter((value) =>
            pairs[value][0] <= key && key < pairs[value][0] + pairs[value][1]
          );
          if (tie === "last") holders.reverse();
          return holders.sort((a, b) => pairs[b][0] - pairs[a][0])[0] ?? -1;
        }),
      );
    }),
    OPTIONS,
  );
});

Deno.test("an address has a key just when it is in the code, even across a multiple of 4 GiB", () => {
  const start = fc.tuple(fc.bigInt(1n, 0xfffffff0n), fc.constantFrom(0n, 1n << 31n), fc.bigInt(-300n, 300n))
    .map(([high, middle, low]) => (high << 32n) + middle + low);
  const distance = fc.tuple(fc.bigInt(-1n, 1n), fc.bigInt(-400n, 400n)).map(([high, low]) =>
    (high << 32n) + low
  );
  fc.assert(
    fc.property(start, distance, (address, offset) => {
      const map = new CodeMap(
        [{ start: 0x1000n, end: 0x1010n }, { start: address, end: address + 256n }],
        {},
      );
      const sought = BigInt.asUintN(64, address + offset);
      const key = map.key(Number(sought >> 32n) | 0, Number(sought & 0xffffffffn) | 0);
      assert.equal(key < 0 ? null : map.address(key), offset >= 0n && offset <= 256n ? sought : null);
    }),
    OPTIONS,
  );
});
