import assert from "node:assert/strict";
import { CodeHistory } from "../../../lib/profile/replay/code_history.ts";
import { seededRandom } from "../../support/random.ts";

/** The rule, without the tree: the last function that had surely arrived, and each later one that may have. */
function expected(arrivals, address, time) {
  const covering = arrivals.filter(({ code }) =>
    code.start <= address && address < code.start + BigInt(code.size)
  );
  const candidates = covering.slice(Math.max(0, covering.findLastIndex(({ latest }) => latest <= time)))
    .filter(({ earliest }) => earliest <= time);
  return new Set(candidates.map(({ code }) => code.name)).size > 1 ? "ambiguous" : candidates.at(-1)?.code;
}

Deno.test("a JIT's history gives what a scan of all its functions gives", () => {
  const random = seededRandom(3);
  for (let round = 0; round < 200; round++) {
    let time = 0;
    const spread = [0, 1, 5][round % 3];
    const arrivals = Array.from({ length: random(14) }, () => ({
      code: { name: "abc"[random(3)], start: BigInt(random(30)), size: random(12) },
      earliest: time += random(3),
      latest: time + spread,
    }));
    const history = new CodeHistory(arrivals);
    for (let address = 0n; address < 44n; address++) {
      const when = random(32) - 1;
      assert.equal(history.find(address, when), expected(arrivals, address, when));
    }
  }
});
