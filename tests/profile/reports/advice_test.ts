import assert from "node:assert/strict";
import { Adviser } from "../../../lib/profile/reports/advice.ts";

Deno.test("java is not told to add a flag that it was run with", () => {
  const adviceFor = (...flags) =>
    new Adviser({
      recording: { format: "perf.data", facts: { commandLine: ["perf", "java", ...flags], counters: [] } },
      source: {},
    }).forFault("guessed-callers", { key: { kind: "jit" }, runtime: "java" });
  assert.match(adviceFor(), /^Run java with -XX:\+PreserveFramePointer/);
  assert.match(adviceFor("-XX:+PreserveFramePointer"), /^None is needed/);
});
