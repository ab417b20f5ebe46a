import assert from "node:assert/strict";
import fc from "fast-check";
import { painter } from "../../../lib/render/show/layout.ts";
import { valueLines } from "../../../lib/render/show/value.ts";

const lines = (value, room) =>
  valueLines(value, { rows: Infinity, columns: Infinity, paint: painter(false), ...room });

const SYMBOLS = [
  { name: "main", address: 0x1040n, size: 120, version: null, kind: "FUNC" },
  { name: "a_function_with_a_really_long_name", address: 0xffffn, size: 8, version: null, kind: "OBJECT" },
  { name: "x", address: 0n, size: 0, version: null, kind: "FILE" },
];

Deno.test("a list of records is an aligned table, with addresses in hex and no empty column", () => {
  assert.deepEqual(lines(SYMBOLS), [
    "name                                address  size  kind",
    "main                                 0x1040   120  FUNC",
    "a_function_with_a_really_long_name   0xffff     8  OBJECT",
    "x                                       0x0     0  FILE",
  ]);
});

Deno.test("a table is cut to its room, and says what is left out", () => {
  assert.deepEqual(lines(SYMBOLS, { rows: 2, columns: 42 }), [
    "name                         address  size",
    "main                          0x1040   120",
    "a_function_with_a_really_l…   0xffff     8",
    "... 1 more row",
    "... 1 more column: kind",
  ]);
});

Deno.test("other values have their customary forms", () => {
  const handle = new class {
    secret = 1;
    toString = () => "Handle of one line";
  }();
  const cyclic = { n: 1 };
  cyclic.self = cyclic;
  assert.deepEqual(lines(handle), ["Handle of one line"]);
  assert.deepEqual(lines({ at: 16n, text: "a" }), ['{ at: 0x10, text: "a" }']);
  assert.deepEqual(lines({ list: [1n], inner: { handle } }), [
    "list   [0x1]",
    "inner  handle  Handle of one line",
  ]);
  assert.deepEqual(lines(new Map([["a", 1]])), ["key  value", "a        1"]);
  assert.deepEqual(lines(new Uint8Array([0x41, 0x1b])), [`00000000  ${"41 1b".padEnd(49)}A.`]);
  assert.deepEqual(lines("a\nb\nc\n", { rows: 1 }), ["a", "... 2 more lines"]);
  assert.deepEqual(lines(cyclic), ["n     1", "self  {...}"]);
});

Deno.test("a location is its symbol and line, its inlined calls, and why a miss is one", () => {
  const frames = [{ function: "inner", file: "/s/a.h", line: 3 }, {
    function: "outer",
    file: "/s/http.c",
    line: 88,
  }];
  const hit = {
    address: 0x4e12n,
    dso: "/bin/server",
    symbol: { name: "outer" },
    offset: 0x32,
    frames,
    trust: "verified",
  };
  assert.deepEqual(lines(hit), ["outer+0x32  http.c:88  (server)", "  inlines inner  a.h:3"]);
  const miss = {
    ...hit,
    symbol: null,
    frames: [],
    trust: "mismatch",
    reason: "binary-changed",
    explanation: "rebuilt",
  };
  assert.deepEqual(lines(miss), ["??  (server, mismatch)", "  binary-changed: rebuilt"]);
});

Deno.test("a preview of an endless iterator ends, and takes nothing from it", () => {
  const numbers = (function* () {
    for (let n = 0;; n++) yield n;
  })().map((n) => n * 2);
  for (let look = 0; look < 2; look++) {
    assert.deepEqual(lines(numbers, { rows: 2 }), ["0", "2", "... more rows"]);
  }
  assert.deepEqual(numbers.take(5).toArray(), [0, 2, 4, 6, 8]);
});

Deno.test("no value fails to print, or prints a control character", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "\x1b", "\r", "\x9b", "\u202e", "\n") });
  const kinds = {
    withBigInt: true,
    withMap: true,
    withSet: true,
    withTypedArray: true,
    withSparseArray: true,
  };
  const values = fc.anything({
    ...kinds,
    withNullPrototype: true,
    withDate: true,
    key: text,
    values: [text, fc.double()],
  });
  const property = fc.property(values, fc.constantFrom(1, 30, Infinity), (value, room) => {
    for (const line of lines(value, { rows: room, columns: room })) {
      assert.doesNotMatch(line, /[\p{Cc}\u202e]/u);
    }
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

Deno.test("a path that does not fit keeps its file's name", () => {
  const rows = [{ path: "/usr/lib/x86_64-linux-gnu/libc.so.6" }];
  assert.deepEqual(lines(rows, { columns: 14 }), ["path", "…gnu/libc.so.6"]);
});

Deno.test("a lazy list prints its first items rather than its summary", () => {
  const list = { length: 1e9, at: (n) => ({ n }), toString: () => "Many", *[Symbol.iterator]() {} };
  assert.deepEqual(lines(list, { rows: 2 }), ["n", "0", "1", "... 999999998 more rows"]);
});

Deno.test("tables line up where characters take two cells or none", () => {
  const table = lines(
    [{ name: "日本語", size: 1 }, { name: "e\u0301", size: 2 }, { name: "🦀x", size: 3 }],
  );
  assert.deepEqual(table.slice(0, 4), ["name    size", "日本語     1", "e\u0301          2", "🦀x        3"]);
});
