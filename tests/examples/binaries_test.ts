import assert from "node:assert/strict";
import { tree } from "../dso/tree.ts";
import { built, recordedFrames } from "../dwarf/expected.ts";
import { fixture, objscope, objscopeOutput } from "../support/run.ts";
import { example, rowsOf } from "./support.ts";

// For the programs in this folder, the expected values come from their sources and compiler flags.
const options = { cwd: fixture("examples") };

Deno.test("hardening.ts tells each protection, and fails on a weak binary", async () => {
  const { code, stdout, stderr } = await objscope(example("hardening", "."), options);
  assert.deepEqual([code, stderr], [1, ""]);
  assert.deepEqual(rowsOf(stdout), [
    "pie relro nx canary fortify runpath path",
    "true full true true true ./bin/hardened",
    "false none false false false /opt/lib ./bin/weak",
  ]);
});

Deno.test("debug_coverage.ts tells binaries with lines, with symbols and with neither apart", async () => {
  using root = tree({
    "/app": "app",
    "/app.debug": "app.debug",
    "/module.ko": "demo-fs.ko",
    "/old": "stale",
    "/text": { text: "x" },
  });
  const report = await objscopeOutput(example("debug_coverage", root.path));
  assert.match(
    report,
    /^"app" lines\n"app.debug" lines\n"module.ko" symbols only\n"old" none: the debug file is stale.*\n$/,
  );
});

Deno.test("inline_cost.ts counts the bytes of each inlined function", async () => {
  const report = await objscopeOutput(example("inline_cost", built("gcc-5")));
  const bytes = recordedFrames("gcc-5").filter(({ frames }) => frames[0].function === "innermost").length;
  assert.match(report, new RegExp(`\\b${bytes} +3 +innermost`));
});

Deno.test("release_checks.ts passes an unchanged library, and fails another", async () => {
  const failedWith = async (name) => {
    const env = { OLD: fixture("abi/library.so"), NEW: fixture(`abi/${name}.so`) };
    const { stdout } = await objscope(["test", "--json", example("release_checks")[1]], { env });
    return JSON.parse(stdout).tests.filter(({ outcome }) => outcome !== "passed").map(({ name }) => name);
  };
  assert.deepEqual(await failedWith("library"), []);
  assert.ok((await failedWith("classes")).includes("no caller breaks"));
});
