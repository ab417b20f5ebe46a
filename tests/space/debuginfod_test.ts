import assert from "node:assert/strict";
import { openElf } from "../../lib/mod.ts";
import { fixture, objscopeOutput, temporaryDirectory } from "../support/run.ts";

Deno.test("--debuginfod fetches a core's or a report's missing program by its build id", async () => {
  const program = fixture("space/bin/crash-x86_64");
  const { buildId } = openElf(program);
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    ({ url }) =>
      url.includes(buildId) ? new Response(Deno.readFileSync(program)) : new Response("", { status: 404 }),
  );
  const withServer = async (args, input) => {
    using home = temporaryDirectory();
    const env = {
      DEBUGINFOD_URLS: `http://127.0.0.1:${server.addr.port}`,
      DEBUGINFOD_CACHE_PATH: `${home.path}/cache`,
    };
    return await objscopeOutput([...args, "--debuginfod", "--root", home.path], { env, input });
  };
  assert.match(
    await withServer(["stack", fixture("space/crash-x86_64.threads.core.gz")]),
    /#4 .* main\+\w+ +\/src\/crash.c/,
  );
  assert.match(
    await withServer(["decode"], `#0 0x1 (/srv/app+0x1560) (BuildId: ${buildId})\n`),
    /-> first_instruction at/,
  );
});
