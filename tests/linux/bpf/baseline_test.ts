import assert from "node:assert/strict";
import { compareBpfCosts } from "../../../lib/mod.ts";
import { fixture } from "../../support/run.ts";

// Users commit such a file for their CI, so the sample is never rebuilt.
Deno.test("a baseline that an earlier `bpf verify --json` saved is still read", () => {
  const programs = [
    { program: "longer", verdict: "accepted", instructionsProcessed: 6 },
    { program: "costlier", verdict: "accepted", instructionsProcessed: 33 },
  ];
  const comparison = compareBpfCosts(fixture("bpf/review-baseline.json"), [{
    path: "review.bpf.o",
    programs,
  }]);
  const [longer, costlier, ...others] = comparison.programs;
  assert.deepEqual([longer.change, costlier.before, costlier.growth], ["same", 22, 50]);
  assert.ok(others.length > 0 && others.every(({ change }) => change === "removed"));
  assert.equal(comparison.ok, false);
});
