import assert from "node:assert/strict";
import fc from "fast-check";
import { PrefixTree } from "../../../lib/bytes/tables/prefix_tree.ts";

const PATHS = fc.array(fc.array(fc.nat(3), { maxLength: 8 }), { maxLength: 200, size: "max" });
const RANKS = [2, 0, 1, 1];

Deno.test("a prefix tree has one node for each distinct beginning, and gives its paths back in order", () => {
  fc.assert(
    fc.property(PATHS, (paths) => {
      const tree = new PrefixTree();
      const nodes = paths.map((path) => tree.intern(Int32Array.from(path.toReversed()), path.length));
      const beginnings = new Set(paths.flatMap((path) => path.map((_, at) => `${path.slice(0, at + 1)}`)));
      assert.equal(tree.size, beginnings.size + 1);
      const steps = new Int32Array(8);
      const pathOf = (node) => [...steps.subarray(0, tree.read(node, steps))].reverse();
      assert.deepEqual(nodes.map(pathOf), paths);
      const word = (path) => path.map((step) => RANKS[step]).join("");
      const words = [];
      tree.walkInOrder(RANKS, (node, place) => (words[place] ??= new Set()).add(word(pathOf(node))));
      const expected = new Set([...beginnings].map((text) => word(text.split(","))));
      assert.deepEqual(words.map((alike) => [...alike].join("|")), ["", ...expected].sort());
    }),
    { seed: 1, numRuns: 100 },
  );
});
