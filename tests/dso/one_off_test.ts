import assert from "node:assert/strict";
import { openDso } from "objscope";
import { DEBUG_LIBSTDCXX, functionAddresses } from "../support/addresses.ts";
import { testWith } from "../support/needs.ts";

testWith([DEBUG_LIBSTDCXX], "oneOff changes no answer, also for a miss or when more lookups follow", () => {
  const [usual, oneOff] = [0, 1].map(() => openDso(DEBUG_LIBSTDCXX, { index: false }));
  const plt = usual.findSymbol("malloc@plt").address;
  for (const address of [...functionAddresses(DEBUG_LIBSTDCXX, 40), plt, 0n]) {
    const expected = usual.symbolize(address, { symbolsOnly: true });
    assert.deepEqual(oneOff.symbolize(address, { symbolsOnly: true, oneOff: true }), expected);
  }
});
