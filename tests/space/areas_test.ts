import assert from "node:assert/strict";
import { Area, Areas } from "../../lib/space/areas.ts";
import { seededRandom } from "../support/random.ts";

Deno.test("thousands of maps and unmaps leave each page with its latest owner, and a copy as it was", () => {
  const random = seededRandom(7);
  const areas = new Areas();
  const owners = Array(6000).fill(undefined);
  const ownersIn = (list) =>
    owners.map((_, page) => {
      const position = list.positionOf(BigInt(page));
      return position >= 0 && list.at(position).end > page ? list.at(position).origin : undefined;
    });
  for (let round = 0; round < 12; round++) {
    const [copy, before] = [areas.copy(), [...owners]];
    for (let change = 0; change < 1500; change++) {
      const start = random(owners.length);
      const end = Math.min(owners.length, start + 1 + random(change === 1400 ? owners.length : 3));
      const origin = random(5) && change !== 1400 ? { request: { round, change } } : undefined;
      areas.replaceRange(BigInt(start), BigInt(end), origin && new Area(BigInt(start), BigInt(end), origin));
      owners.fill(origin, start, end);
    }
    assert.deepEqual(ownersIn(areas), owners);
    assert.deepEqual(ownersIn(copy), before);
  }
  areas.replaceRange(0n, 6000n);
  assert.deepEqual(areas.slice(), []);
});
