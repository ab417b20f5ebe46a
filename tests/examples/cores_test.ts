import assert from "node:assert/strict";
import { ROOT_OF_CORES as root } from "../space/support.ts";
import { objscopeOutput } from "../support/run.ts";
import { example } from "./support.ts";

Deno.test("crash_groups.ts groups cores by where they crashed", async () => {
  const cores = ["crash-x86_64.threads", "crash-arm64.threads", "crash-x86_64.null"].map((name) =>
    `${root}/${name}.core.gz`
  );
  const text = await objscopeOutput(example("crash_groups", root, ...cores));
  assert.match(
    text,
    /^2 x SIGSEGV in leaf < variable < fatal\n.*\n.*\n1 x SIGSEGV in \?\? < call_nothing < main\n/,
  );
});
