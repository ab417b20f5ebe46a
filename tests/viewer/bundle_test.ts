import assert from "node:assert/strict";
import { BUNDLE_PATH, bundleText } from "../../scripts/bundle_viewer.ts";

Deno.test("the page's bundle is what its sources give", () => {
  assert.ok(bundleText() === Deno.readTextFileSync(BUNDLE_PATH), "run: bin/deno task bundle");
});
