import assert from "node:assert/strict";
import { fuzz, TARGET_NAMES } from "./fuzz.ts";

for (const name of TARGET_NAMES) {
  Deno.test(`damaged ${name} input gives an answer or an ObjscopeError`, async () => {
    const faults = await fuzz(name, 0, 300);
    assert.deepEqual(faults.map(({ caseNumber, error }) => `case ${caseNumber}: ${error.stack}`), []);
  });
}

Deno.test("a virtual function whose entry points to a type unit is still compared as a function", async () => {
  assert.deepEqual(await fuzz("size_and_abi", 73469, 1), []);
});
