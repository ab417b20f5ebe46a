import assert from "node:assert/strict";
import { findRepeats, unfoldedFrames } from "../../../lib/render/locations/repeats.ts";
import { seededRandom } from "../../support/random.ts";

const stackOf = (...addresses) => addresses.flat().map((address) => ({ address: BigInt(address) }));
const times = (count, round) => Array(count).fill(round).flat();

Deno.test("recursion is folded between its first and last round", () => {
  const stack = stackOf(1, times(100, [2, 3]), 4, times(30, 5), 6);
  const repeats = findRepeats(stack);
  assert.deepEqual(repeats, [{ first: 3, last: 198, period: 2 }, { first: 203, last: 230, period: 1 }]);
  assert.deepEqual(unfoldedFrames(stack.length, repeats).map((number) => Number(stack[number].address)), [
    1,
    2,
    3,
    2,
    3,
    4,
    5,
    5,
    6,
  ]);
  assert.deepEqual(findRepeats(stackOf(1, times(10, 2), 3)), []);
});

Deno.test("recursion in no fixed order is folded too, and no distinct call is ever hidden", () => {
  const random = seededRandom(1);
  const stack = stackOf(
    Array.from({ length: 5000 }, (_, index) => index === 2500 ? 99 : random() * 1e6 % 3 | 0),
    100,
  );
  const shown = unfoldedFrames(stack.length, findRepeats(stack)).map((number) => stack[number].address);
  assert.ok(shown.length < 60);
  assert.deepEqual(new Set(shown), new Set(stack.map(({ address }) => address)));
});
