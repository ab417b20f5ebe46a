import assert from "node:assert/strict";
import { slowestBinary, startTimingLookups } from "../../lib/host/slow_lookups.ts";
import { openDso } from "../../lib/mod.ts";
import { fixture } from "../support/run.ts";

Deno.test("an index is suggested for the binary whose DWARF was slow, whoever asked", () => {
  const path = fixture("dso/app-full");
  const dso = openDso(path);
  startTimingLookups();
  dso.symbolize(dso.findSymbol("exported").address, { symbolsOnly: true });
  assert.equal(slowestBinary(), undefined);
  let now = 0;
  performance.now = () => now += 1000;
  try {
    dso.symbolize(dso.findSymbol("exported").address);
  } finally {
    delete performance.now;
  }
  assert.equal(slowestBinary(), path);
});
