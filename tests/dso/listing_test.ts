import assert from "node:assert/strict";
import { openDso } from "../../lib/dso/mod.ts";
import { fixture } from "../support/run.ts";

const app = openDso(fixture("dso/app"));

Deno.test("symbols() lists what nm does, in address order, with those of the debug file", () => {
  const symbols = app.symbols();
  const lines = Deno.readTextFileSync(fixture("dso/app.nm")).trim().split("\n").map((line) =>
    line.split(" ")
  );
  const expected = lines.filter(([, size]) => Number(`0x${size}`) > 0)
    .map(([address, size, , name]) => [name, BigInt(`0x${address}`), Number(`0x${size}`)])
    .sort((a, b) => Number(a[1] - b[1]));
  const sized = symbols.filter(({ isSizeInferred, type }) => !isSizeInferred && type !== "plt");
  assert.deepEqual(sized.map(({ name, address, size }) => [name, address, size]), expected);
  assert.deepEqual(symbols.find(({ name }) => name === "hidden"), app.findSymbol("hidden"));
});

Deno.test("a batch of locations has map, filter and toArray", () => {
  const batch = app.symbolizeMany([0x13c0, 0, 0x13a1]);
  assert.deepEqual(batch.map(({ symbol }, index) => [index, symbol?.name]), [
    [0, "hidden"],
    [1, undefined],
    [2, "exported"],
  ]);
  assert.deepEqual(batch.filter(({ symbol }) => symbol).map(({ address }) => address), [0x13c0n, 0x13a1n]);
  assert.deepEqual(batch.toArray().map(({ offset }) => offset), [0, null, 1]);
});
