import assert from "node:assert/strict";
import fc from "fast-check";
import { orderOfKeys } from "../../../lib/bytes/tables/sort.ts";

Deno.test("keys come in a stable order, however many of the first are sorted already", () => {
  const keys = fc.array(fc.constantFrom(0n, 1n, 0x800n, 0xffffffffn, 1n << 32n, 1n << 63n, 2n ** 64n - 1n));
  const compare = (a, b) => a < b ? -1 : +(a > b);
  fc.assert(
    fc.property(keys, keys, fc.nat(5), (head, tail, copies) => {
      const all = [...Array(copies).fill(head).flat().sort(compare), ...tail];
      const order = orderOfKeys(new Uint32Array(BigUint64Array.from(all).buffer));
      assert.deepEqual([...order], [...all.keys()].sort((a, b) => compare(all[a], all[b])));
    }),
    { seed: 1 },
  );
});
