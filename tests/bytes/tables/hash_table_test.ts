import assert from "node:assert/strict";
import fc from "fast-check";
import { HashTable } from "../../../lib/bytes/tables/hash_table.ts";

function valuesOf(table, key) {
  const values = [];
  for (let slot = table.find(key); table.valueAt(slot) !== 0; slot = table.findNext(slot)) {
    values.push(table.valueAt(slot));
  }
  return values.sort((a, b) => a - b);
}

Deno.test("a hash table answers as a Map does, for signed and unsigned keys", () => {
  const key = fc.oneof(fc.integer({ min: -9, max: 9 }), fc.integer({ min: -(2 ** 31), max: 2 ** 32 - 1 }));
  const pairs = fc.array(fc.tuple(key, fc.integer({ min: 1 })), { maxLength: 300, size: "max" });
  const property = fc.property(pairs, (pairs) => {
    const [table, map] = [new HashTable(), new Map()];
    for (const [key, value] of pairs) {
      assert.equal(table.get(key), map.get(key | 0) ?? 0);
      table.set(key, value);
      map.set(key | 0, value);
    }
    for (const [key, value] of map) assert.equal(table.get(key), value);
  });
  fc.assert(property, { seed: 1 });
});

Deno.test("a hash table keeps every entry that shares a hash as it grows", () => {
  const table = new HashTable();
  const keys = 30_000;
  for (let value = 1; value <= 3 * keys; value++) {
    let slot = table.find(value % keys);
    while (table.valueAt(slot) !== 0) slot = table.findNext(slot);
    table.insertAt(slot, value % keys, value);
  }
  for (let key = 1; key < keys; key++) {
    assert.deepEqual(valuesOf(table, key), [key, key + keys, key + 2 * keys]);
  }
});

Deno.test("a hash table's slots stay valid up to its capacity, so it can be cleared by them", () => {
  const table = new HashTable(64);
  for (let round = 0; round < 3; round++) {
    const slots = Array.from({ length: 64 }, (_, key) => {
      const slot = table.find(key);
      assert.equal(table.valueAt(slot), 0);
      table.insertAt(slot, key, key + 1);
      return slot;
    });
    slots.forEach((slot, key) => {
      assert.equal(table.valueAt(slot), key + 1);
      table.clearAt(slot);
    });
  }
});
