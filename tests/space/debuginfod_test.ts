import assert from "node:assert/strict";
import { openElf } from "../../lib/mod.ts";
import { KERNEL_ID, STALE_ID, tree } from "../dso/tree.ts";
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

Deno.test("--kernel uses what --debuginfod fetched, also under --root", async () => {
  const vmlinux = Deno.readFileSync(fixture("dso/vmlinux"));
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(vmlinux),
  );
  const elf = openElf(vmlinux);
  using root = tree({
    "/sys/kernel/notes": elf.sectionData(elf.sections().find(({ type }) => type === "NOTE")),
  });
  using cache = temporaryDirectory();
  const env = { DEBUGINFOD_URLS: `http://127.0.0.1:${server.addr.port}`, DEBUGINFOD_CACHE_PATH: cache.path };
  const maps = await objscopeOutput(["maps", "--kernel", "--root", root.path, "--debuginfod"], { env });
  assert.ok(maps.includes(`${cache.path}/${KERNEL_ID}/debuginfo`), maps);
});

Deno.test("elfutils' note of a failed download is no damaged file", async () => {
  using cache = tree({ [`/${STALE_ID}/debuginfo`]: { text: "" } });
  const env = { DEBUGINFOD_CACHE_PATH: cache.path };
  const { attempts } = JSON.parse(await objscopeOutput(["dso", "--json", fixture("dso/stale")], { env }));
  assert.equal(attempts.find(({ path }) => path.endsWith("/debuginfo")).outcome, "missing");
});
