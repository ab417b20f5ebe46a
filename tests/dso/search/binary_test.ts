import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { openDso } from "../../../lib/dso/mod.ts";
import { openElf } from "../../../lib/open/elf.ts";
import { refusal } from "../../support/errors.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, output } from "../../support/run.ts";
import { APP_ID, appAddress, splitId, STALE_ID, tree, verdicts } from "../tree.ts";

const APP = "/usr/lib/app";
const HIDDEN = appAddress("hidden");
const BY_ID = `/usr/lib/debug/.build-id/${splitId(APP_ID)}.debug`;

const PLACES = [
  ["debuglink", "/usr/lib/app.debug"],
  ["debuglink", "/usr/lib/.debug/app.debug"],
  ["debuglink", "/usr/lib/debug/usr/lib/app.debug"],
  ["build-id-cache", `/.debug/.build-id/${splitId(APP_ID)}/elf`, "app-full"],
  ["build-id-cache-debuginfo", `/.debug/.build-id/${splitId(APP_ID)}/debug`],
  ["fedora-debuginfo", "/usr/lib/debug/usr/lib/renamed.debug", "app.debug", "/usr/lib/renamed"],
  ["ubuntu-debuginfo", "/usr/lib/debug/usr/lib/app"],
  ["buildid-debuginfo", BY_ID],
  ["openembedded-debuginfo", "/usr/lib/.debug/app"],
  ["mixedup-ubuntu-debuginfo", "/usr/lib/debug/lib/app"],
];
for (const [type, path, file = "app.debug", binary = APP] of PLACES) {
  Deno.test(`${type}: ${path} is found`, () => {
    using root = tree({ [binary]: "app", [path]: file });
    const dso = openDso(binary, { root: root.path });
    const { symbol, trust } = dso.symbolize(HIDDEN);
    assert.deepEqual([dso.type, dso.debugSearch().dwarfFile, symbol.name, trust], [
      type,
      root.path + path,
      "hidden",
      "verified",
    ]);
    assert.deepEqual([dso.machine, dso.byteOrder, dso.buildId], ["EM_X86_64", "little", APP_ID]);
    // lld puts .text a page above its offset, and the debug file's own offsets say nothing of that.
    assert.equal(dso.findSymbol("hidden").fileOffset, HIDDEN - 0x1000n);
    assert.equal(dso.addressOfOffset(HIDDEN - 0x1000n), HIDDEN);
  });
}

Deno.test("the paths are tried in perf's order, each once", () => {
  using root = tree({ [APP]: "app" });
  const paths = openDso(APP, { root: root.path }).debugSearch().attempts.map(({ path }) =>
    path.replace(root.path, "")
  );
  const expected = PLACES.filter(([type]) => type !== "fedora-debuginfo").map(([, path]) => path);
  assert.deepEqual(paths, expected.toSpliced(-2, 0, APP));
});

Deno.test("system-path-dso: a file with its own debug data needs no search", () => {
  const dso = openDso(fixture("dso/app-full"));
  assert.deepEqual(dso.debugSearch().attempts, [{
    rule: "system-path-dso",
    path: dso.path,
    outcome: "found",
  }]);
});

Deno.test("gnu-debugdata: its symbols are merged with .dynsym, and a full debug file replaces it", () => {
  using root = tree({
    [APP]: "app-mini",
    "/usr/lib/other": "app-mini",
    "/usr/lib/.debug/other": "app.debug",
  });
  const dso = openDso(APP, { root: root.path });
  assert.equal(dso.type, "gnu-debugdata");
  assert.deepEqual([HIDDEN, appAddress("exported")].map((address) => dso.symbolize(address).symbol.name), [
    "hidden",
    "exported",
  ]);
  assert.equal(openDso("/usr/lib/other", { root: root.path }).type, "openembedded-debuginfo");
});

Deno.test("a stale debug file is refused with both ids, and hides no good one", () => {
  using root = tree({ [APP]: "app", "/usr/lib/app.debug": "stale.debug" });
  const stale = openDso(APP, { root: root.path });
  const [{ outcome, expected, actual }] = stale.debugSearch().attempts;
  assert.deepEqual([outcome, expected, actual], ["wrong-build-id", APP_ID, STALE_ID]);
  const { symbol, reason, frames } = stale.symbolize(HIDDEN);
  assert.deepEqual([symbol, reason, frames], [null, "stale-debug-file", []]);
  Deno.mkdirSync(`${root.path}/usr/lib/.debug`);
  Deno.copyFileSync(fixture("dso/app.debug"), `${root.path}/usr/lib/.debug/app.debug`);
  assert.equal(openDso(APP, { root: root.path }).symbolize(HIDDEN).symbol.name, "hidden");
});

Deno.test("without a build id, the debuglink's CRC decides", () => {
  using root = tree({
    [APP]: "no-id",
    "/usr/lib/app.debug": "no-id-stale.debug",
    "/usr/lib/.debug/app.debug": "no-id.debug",
  });
  const dso = openDso(APP, { root: root.path });
  assert.deepEqual(verdicts(dso, root), [["/usr/lib/app.debug", "wrong-crc"], [
    "/usr/lib/.debug/app.debug",
    "found",
  ]]);
  assert.equal(dso.trust, "verified");
});

Deno.test("with nothing to check a debug file is unverified, and one of another shape is refused", () => {
  const bytes = Deno.readFileSync(fixture("dso/no-id"));
  bytes[Buffer.from(bytes).indexOf(".gnu_debuglink") + 1] = 0x78;
  using root = tree({
    [APP]: bytes,
    "/usr/lib/debug/usr/lib/app": "vmlinux",
    "/usr/lib/.debug/app": "no-id.debug",
  });
  const dso = openDso(APP, { root: root.path });
  assert.deepEqual(verdicts(dso, root).map(([, outcome]) => outcome), [
    "wrong-layout",
    "no-debug-info",
    "found",
  ]);
  assert.equal(dso.trust, "unverified");
});

Deno.test("stripped code is named by its unwind table, and has no symbol", () => {
  using root = tree({ [APP]: "app" });
  const { symbol, bounds, offset, reason } = openDso(APP, { root: root.path }).symbolize(HIDDEN + 2n);
  assert.deepEqual([symbol, offset, reason], [null, 2, "no-debug-file"]);
  assert.deepEqual(bounds, { name: `fn@0x${HIDDEN.toString(16)}`, address: HIDDEN, end: HIDDEN + 6n });
});

Deno.test("a binary with another build id than the one wanted gives no names", () => {
  using root = tree({ [APP]: "app-full" });
  const dso = openDso(APP, { root: root.path, buildId: STALE_ID });
  const { symbol, trust, reason } = dso.symbolize(HIDDEN);
  assert.deepEqual([symbol, trust, reason], [null, "mismatch", "binary-changed"]);
  assert.deepEqual([dso.type, dso.machine, dso.byteOrder], ["not-found", "EM_NONE", null]);
});

Deno.test("a replaced binary is served from the build-id cache, or by its debug file alone", () => {
  using cached = tree({ [APP]: "stale", [`/.debug/.build-id/${splitId(APP_ID)}/elf`]: "app-full" });
  using debugOnly = tree({ [BY_ID]: "app.debug" });
  for (const [root, trust] of [[cached, "verified"], [debugOnly, "unverified"]]) {
    const dso = openDso(APP, { root: root.path, buildId: APP_ID.toUpperCase() });
    const location = dso.symbolize(dso.addressOfOffset(HIDDEN - 0x1000n));
    assert.deepEqual([location.symbol.name, location.offset, location.trust], ["hidden", 0, trust]);
  }
});

Deno.test("absolute links resolve inside the root, and none leads out", () => {
  using root = tree({
    "/opt/app": "app",
    "/bin": { link: "/opt" },
    "/opt/app.debug": { link: fixture("dso/app.debug") },
    "/opt/.debug": { link: `../../../../../../..${fixture("dso")}` },
    "/usr/lib/debug/opt/app.debug": { link: "app.debug" },
    [BY_ID]: { link: "/store/real" },
    "/store/real": "app.debug",
  });
  assert.deepEqual(verdicts(openDso("/bin/app", { root: root.path }), root), [
    ["/usr/lib/debug/opt/app.debug", "unreadable"],
    [BY_ID, "found"],
  ]);
  assert.equal(openDso(`${root.path}/opt/app`, { root: root.path }).path, "/opt/app");
  assert.throws(() => openDso(fixture("dso/app"), { root: root.path }), refusal("not-found", /no such file/));
});

Deno.test("a debuglink that climbs stays inside the root", () => {
  const bytes = Deno.readFileSync(fixture("dso/app"));
  bytes.set(
    new TextEncoder().encode("../../x.d"),
    Number(openElf(bytes).section(".gnu_debuglink").fileOffset),
  );
  using outer = tree({ "/root/app": bytes, "/x.d": "app.debug" });
  const { attempts, dwarfFile } = openDso("/app", { root: `${outer.path}/root` }).debugSearch();
  assert.deepEqual([attempts[0].path, dwarfFile], [`${outer.path}/root/x.d`, null]);
});

testWith(["mkfifo"], "a FIFO or a device as the debug file is refused without being opened", async () => {
  using root = tree({ "/app": "app", "/.debug/app.debug": { link: "/dev/zero" } });
  await output(["mkfifo", `${root.path}/app.debug`]);
  const [fifo, device] = openDso(`${root.path}/app`).debugSearch().attempts;
  for (const { detail } of [fifo, device]) assert.match(detail, /not a regular file/);
});

Deno.test("debug folders and patterns add to the search", () => {
  using root = tree({
    [APP]: "app",
    "/a/app.debug": "app.debug",
    [`/b/.build-id/${splitId(APP_ID)}.debug`]: "app.debug",
    [`/c/${APP_ID}/app`]: "app.debug",
  });
  const found = (options) =>
    openDso(APP, { root: root.path, ...options }).debugSearch().dwarfFile?.slice(
      root.path.length,
      root.path.length + 2,
    );
  assert.deepEqual(
    [{}, { debugDirs: ["/a"] }, { debugDirs: ["/b"] }, { patterns: { debug: ["/c/{buildId}/{base}"] } }].map(
      found,
    ),
    [undefined, "/a", "/b", "/c"],
  );
  assert.throws(() => found({ debugDirs: "/a" }), refusal("usage", /arrays/));
  assert.throws(() => found({ patterns: { debug: ["{typo}"] } }), refusal("usage", /\{typo\}/));
});

Deno.test("the machine comes from the header alone, in the file's byte order", () => {
  const header = Deno.readFileSync(fixture("elf/library-s390x.so")).slice(0, 64);
  assert.deepEqual([openDso(header).machine, openDso(header).byteOrder], ["EM_S390", "big"]);
  assert.throws(() => openDso(header.with(5, 7)), refusal("malformed", /unknown ELF data encoding 7/));
});

Deno.test("bytes are read by address and by offset", () => {
  const dso = openDso(fixture("dso/app"));
  assert.deepEqual([...dso.readAddress(appAddress("counter"), 4)], [3, 0, 0, 0]);
  assert.deepEqual([...dso.readOffset(1, 3)], [0x45, 0x4c, 0x46]);
  assert.throws(() => dso.readAddress(0x900000, 1), refusal("not-found", /no segment holds/));
  const library = openDso(fixture("elf/library-arm64.so"));
  assert.deepEqual(library.readAddress(library.findSymbol("table").address, 16), new Uint8Array(16));
});

Deno.test("5,000 DSOs work at once with 64 descriptors", async () => {
  const code = `const all = Array.from({ length: 5000 }, () => openDso(${
    JSON.stringify(fixture("dso/app-full"))
  }));
    console.log(all.filter((dso) => dso.symbolize(${HIDDEN}, { symbolsOnly: true }).symbol.name === "hidden").length)`;
  const printed = await output(["sh", "-c", 'ulimit -n 64 && exec "$@"', "sh", ...OBJSCOPE, "eval", code]);
  assert.equal(printed.trim(), "5000");
});

Deno.test("an old perf's cache links straight to the binary", () => {
  using root = tree({
    [`/.debug/usr/bin/app/${APP_ID}`]: "app-full",
    [`/.debug/.build-id/${splitId(APP_ID)}`]: { link: `../../usr/bin/app/${APP_ID}` },
  });
  const dso = openDso("/usr/bin/app", { root: root.path, buildId: APP_ID });
  assert.deepEqual([dso.type, dso.trust], ["build-id-cache", "verified"]);
});
