import assert from "node:assert/strict";
import { tree } from "../dso/tree.ts";
import { built, recordedFrames } from "../dwarf/expected.ts";
import { recordedRuns } from "../elf/nm/nm.ts";
import { fixture, objscope, objscopeOutput } from "../support/run.ts";
import { example, rowsOf } from "./support.ts";

// For the programs in this folder, the expected values come from their sources and compiler flags.
const options = { cwd: fixture("examples") };

Deno.test("size_diff.ts lists the symbols that grew and appeared, largest change first", async () => {
  const rows = rowsOf(await objscopeOutput(example("size_diff", "bin/hardened", "bin/weak"), options));
  assert.equal(rows[rows.indexOf("Symbols:") + 2], "1024 64 1088 table");
  assert(rows.includes("48 0 48 extra"));
  assert.match(rows[2], / \.data$/);
});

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

Deno.test("template_bloat.ts adds up the code of each function's instances", async () => {
  const report = await objscopeOutput(example("template_bloat", fixture("symbols/kinds-x86_64.o")));
  const runs = recordedRuns(Deno.readTextFileSync(fixture("symbols/expected.txt")));
  const { expected } = runs.find(({ file }) => file.includes("x86_64"));
  const size = parseInt(/(\w+) T _ZN5shape/.exec(expected)[1], 16);
  assert.match(report, new RegExp(`^ *${size} bytes in +1  "shape::area"$`, "m"));
});

Deno.test("inline_cost.ts counts the bytes of each inlined function", async () => {
  const report = await objscopeOutput(example("inline_cost", built("gcc-5")));
  const bytes = recordedFrames("gcc-5").filter(({ frames }) => frames[0].function === "innermost").length;
  assert.match(report, new RegExp(`\\b${bytes} +3 +innermost`));
});
