import assert from "node:assert/strict";
import { workshop } from "../linux/record/workshop.ts";
import { testWith } from "../support/needs.ts";
import { fixture, objscopeOutput } from "../support/run.ts";
import { example } from "./support.ts";

Deno.test("profile_timeline.ts prints the hottest function of each time slice", async () => {
  const text = await objscopeOutput(example("profile_timeline", fixture("profile/version-1.tar"), "0.02"));
  const lines = text.trim().split("\n");
  assert.match(lines[0], /checksum$/);
  assert.match(lines.at(-1), /plugin_sum$/);
});

testWith(["root", "gcc"], "hot_spots.ts records a command and names its busiest function", async () => {
  using shop = await workshop();
  assert.match(
    await objscopeOutput(example("hot_spots", "./spin", "100"), shop.options),
    /^spinning\n *\d+% "burn"/,
  );
});
