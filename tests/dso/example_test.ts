import assert from "node:assert/strict";
import { objscopeOutput, ROOT } from "../support/run.ts";
import { tree } from "./tree.ts";

Deno.test("examples/debug_coverage.ts tells binaries with lines, with symbols and with neither apart", async () => {
  using root = tree({
    "/app": "app",
    "/app.debug": "app.debug",
    "/module.ko": "demo-fs.ko",
    "/old": "stale",
    "/text": { text: "x" },
  });
  const report = await objscopeOutput(["run", `${ROOT}/examples/debug_coverage.ts`, root.path]);
  assert.match(
    report,
    /^"app" lines\n"app.debug" lines\n"module.ko" symbols only\n"old" none: the debug file is stale.*\n$/,
  );
});
