// CI tests that hold a library to its last release.
// Usage: OLD=old/libfoo.so NEW=build/libfoo.so objscope test release_checks.ts
import assert from "node:assert/strict";
import { diffAbi, diffSize, measureSize, needsNewerThan, readAbi } from "objscope";

const [old, now] = ["OLD", "NEW"].map((name) => Deno.env.get(name) ?? assert.fail(`${name} is not set`));

Deno.test("no caller breaks", () => {
  const { changes, isComplete, typesCompared, warnings } = diffAbi(old, now);
  assert.ok(isComplete && typesCompared > 0, warnings.join("\n"));
  assert.deepEqual(
    changes.filter(({ breaks }) => breaks).map(({ name, detail }) => `${name}: ${detail}`),
    [],
  );
});

Deno.test("it loads with glibc 2.28", () => {
  assert.deepEqual(needsNewerThan(readAbi(now).needs, "2.28"), []);
});

Deno.test("its memory grew by at most 5%", () => {
  const { memoryChange, oldMemoryTotal, rows } = diffSize(old, now, { by: "symbol" });
  const largest = rows.slice(0, 5).map((row) => `${row.name}: ${row.memoryChange} bytes`);
  assert.ok(memoryChange <= oldMemoryTotal * 0.05, largest.join("\n"));
});

Deno.test("no template takes over 64 KiB", () => {
  const { rows } = measureSize(now, { by: "template" });
  assert.deepEqual(rows.filter(({ count, memorySize }) => count !== null && memorySize > 64 * 1024), []);
});
