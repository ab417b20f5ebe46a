import assert from "node:assert/strict";
import { has, testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, objscope, output } from "../../support/run.ts";
import { HANG_SECONDS, waitUntil } from "../../support/wait.ts";
import { APP_ID, appAddress, tree } from "../tree.ts";

const DEBUG = Deno.readFileSync(fixture("dso/app.debug"));
const HIDDEN = appAddress("hidden").toString(16);

const partly = (end) =>
  new Response(
    new ReadableStream({
      start(controller) {
        controller.enqueue(DEBUG.slice(0, 1000));
        if (end) controller.close();
      },
    }),
  );
const BEHAVIOURS = {
  good: () => new Response(DEBUG),
  missing: () => new Response("", { status: 404 }),
  broken: () => new Response("", { status: 500 }),
  silent: (stopped) => new Promise((resolve) => stopped.onabort = () => resolve(new Response())),
  stalled: () => partly(false),
  cut: () => partly(true),
  stale: () => new Response(Deno.readFileSync(fixture("dso/stale.debug"))),
  stripped: () => new Response(Deno.readFileSync(fixture("dso/app"))),
  flaky: (_, count) => count <= 2 ? new Response("", { status: 503 }) : new Response(DEBUG),
  html: () => new Response("<html>Please log in</html>"),
};

/** A loopback server whose first path part picks a behaviour, with an empty cache and a stripped app. */
function setUp() {
  const root = tree({ "/app": "app" });
  const requests = [];
  const authorizations = [];
  const stop = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, signal: stop.signal, onListen() {} },
    (request) => {
      requests.push(new URL(request.url).pathname);
      authorizations.push(request.headers.get("authorization"));
      return BEHAVIOURS[requests.at(-1).split("/")[1]](stop.signal, requests.length);
    },
  );
  const env = (names, extra) => ({
    HOME: root.path,
    DEBUGINFOD_CACHE_PATH: `${root.path}/cache`,
    DEBUGINFOD_URLS: names.map((name) => `http://127.0.0.1:${server.addr.port}/${name}/`).join(" "),
    ...extra,
  });
  const args = ["symbolize", "-e", `${root.path}/app`, HIDDEN];
  return {
    requests,
    authorizations,
    folder: root.path,
    env,
    args,
    symbolize: (names, flags, extra) => objscope([...args, ...flags], { env: env(names, extra) }),
    async cached() {
      const listing = await output(["find", root.path, "-path", "*/cache/*", "-type", "f"]);
      return listing.split("\n").filter(Boolean).map((path) => path.replace(`${root.path}/cache/`, ""));
    },
    async [Symbol.asyncDispose]() {
      stop.abort();
      await server.finished;
      root[Symbol.dispose]();
    },
  };
}

Deno.test("a download happens only on request, after the failing servers, and only once", async () => {
  await using mock = setUp();
  assert.match((await mock.symbolize(["good"], [])).stdout, /no-debug-file/);
  assert.deepEqual(mock.requests, []);
  const servers = ["missing", "broken", "stale", "good"];
  for (const flags of [["--debuginfod"], ["--debuginfod"], []]) {
    assert.match((await mock.symbolize(servers, flags)).stdout, /hidden\+0x0/);
  }
  assert.deepEqual(mock.requests, servers.map((name) => `/${name}/buildid/${APP_ID}/debuginfo`));
  assert.deepEqual(await mock.cached(), [`${APP_ID}/debuginfo`]);
});

Deno.test("each failure is named, and leaves nothing in the cache", async () => {
  await using mock = setUp();
  const causes = {
    missing: "not found",
    broken: "HTTP 500",
    cut: "truncated",
    stale: "wrong content: its build id is bb11",
    stripped: "wrong content: it is stripped",
    html: "not an ELF file",
  };
  const { code, stdout, stderr } = await mock.symbolize(Object.keys(causes), ["--debuginfod"]);
  for (const [name, cause] of Object.entries(causes)) {
    assert.match(stderr, new RegExp(`/${name}/\\S+: ${cause}`));
  }
  assert.match(stdout, /no-debug-file/);
  assert.deepEqual([code, await mock.cached()], [0, []]);
});

Deno.test("a server that falls silent, before its answer or within it, is given up", async () => {
  await using mock = setUp();
  const { stderr } = await mock.symbolize(["silent", "stalled"], ["--debuginfod"], {
    DEBUGINFOD_TIMEOUT: "1",
    DEBUGINFOD_RETRY_LIMIT: "0",
  });
  assert.match(stderr, /\/silent\/\S+: timed out.*\/stalled\/\S+: timed out/);
  assert.deepEqual(await mock.cached(), []);
});

Deno.test("a server's error is retried as often as the limit says, and a download has a time limit", async () => {
  await using mock = setUp();
  const limits = { DEBUGINFOD_RETRY_LIMIT: "0" };
  assert.match((await mock.symbolize(["flaky"], ["--debuginfod"], limits)).stderr, /HTTP 503/);
  const slow = await mock.symbolize(["stalled"], ["--debuginfod"], {
    DEBUGINFOD_MAXTIME: "1",
    DEBUGINFOD_TIMEOUT: "0",
  });
  assert.match(slow.stderr, /not finished within DEBUGINFOD_MAXTIME/);
  mock.requests.length = 0;
  assert.match((await mock.symbolize(["flaky"], ["--debuginfod"])).stdout, /hidden\+0x0/);
  assert.equal(mock.requests.length, 3);
});

Deno.test("a miss is remembered for as long as the cache says", async () => {
  await using mock = setUp();
  await mock.symbolize(["missing"], ["--debuginfod"]);
  assert.match((await mock.symbolize(["good"], ["--debuginfod"])).stderr, /a short while ago: delete /);
  assert.equal(mock.requests.length, 1);
  Deno.writeTextFileSync(`${mock.folder}/cache/cache_miss_s`, "0\n");
  assert.match((await mock.symbolize(["good"], ["--debuginfod"])).stdout, /hidden\+0x0/);
});

Deno.test("credentials are sent and never printed, and ima:enforcing is not ignored", async () => {
  await using mock = setUp();
  const url = (name) => mock.env([name]).DEBUGINFOD_URLS;
  const urls = `ima:enforcing ${url("good")} ima:ignore ${
    url("missing").replace("//", "//Aladdin:open%20sesame@")
  }`;
  const { stderr } = await mock.symbolize([], ["--debuginfod"], { DEBUGINFOD_URLS: urls });
  assert.match(stderr, /good\S+: not asked: ima:enforcing.*HTTP 404/);
  assert.doesNotMatch(stderr, /sesame/);
  Deno.writeTextFileSync(`${mock.folder}/headers`, "\ufeffAuthorization: Bearer example\r\n \r\n");
  await mock.symbolize(["good"], ["--debuginfod"], { DEBUGINFOD_HEADERS_FILE: `${mock.folder}/headers` });
  // The first is the example of RFC 7617.
  assert.deepEqual(mock.authorizations, ["Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==", "Bearer example"]);
});

Deno.test("the size cap holds whether or not the server states a size", async () => {
  await using mock = setUp();
  const { stderr } = await mock.symbolize(["good", "stalled"], ["--debuginfod"], {
    DEBUGINFOD_MAXSIZE: "500",
  });
  assert.equal(stderr.match(/larger than the cap of 500 bytes/g).length, 2);
});

Deno.test("a killed download leaves nothing in the cache", async () => {
  await using mock = setUp();
  const args = [...OBJSCOPE.slice(1), ...mock.args, "--debuginfod"];
  const env = mock.env(["stalled"]);
  const child = new Deno.Command(OBJSCOPE[0], { args, env }).spawn();
  await waitUntil("the download to begin", () => has(`${env.DEBUGINFOD_CACHE_PATH}/${APP_ID}`));
  child.kill("SIGKILL");
  await child.status;
  await waitUntil("the draft to go", async () => (await mock.cached()).length === 0);
  assert.match((await mock.symbolize(["good"], ["--debuginfod"])).stdout, /hidden\+0x0/);
});

// This debuginfod cannot be told an address, so a network namespace leaves it only the loopback one.
const REAL_SERVER = `
  ip link set lo up
  DEBUGINFOD_URLS= debuginfod -d :memory: -p 8002 -F served 2>/dev/null &
  trap "kill $!" EXIT
  for try in $(seq ${HANG_SECONDS * 10}); do
    curl -fs -o /dev/null "$DEBUGINFOD_URLS/buildid/$ID/debuginfo" && break
    sleep 0.1
  done
  "$@"`;

testWith(
  ["root", "debuginfod", "debuginfod-find", "unshare", "ip", "curl"],
  "the real server's file lands where elfutils finds it",
  async () => {
    using root = tree({ "/app": "app", "/served/app.debug": "app.debug" });
    const env = { HOME: root.path, XDG_CACHE_HOME: "", DEBUGINFOD_URLS: "http://127.0.0.1:8002", ID: APP_ID };
    const command = [...OBJSCOPE, "symbolize", "-e", "app", "--debuginfod", HIDDEN];
    assert.match(
      await output(["unshare", "-n", "sh", "-c", REAL_SERVER, "sh", ...command], { cwd: root.path, env }),
      /hidden\+0x0/,
    );
    // With no server in reach, only the shared cache can answer.
    const path = await output([
      "unshare",
      "-n",
      "env",
      "-u",
      "XDG_CACHE_HOME",
      "debuginfod-find",
      "debuginfo",
      APP_ID,
    ], { env });
    assert.deepEqual(Deno.readFileSync(path.trim()), DEBUG);
  },
);
