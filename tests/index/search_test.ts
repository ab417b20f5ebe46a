import assert from "node:assert/strict";
import { measureSize, openDso, writeIndex } from "objscope";
import { PAGE_BYTES } from "../../lib/index/format.ts";
import { APP_ID, appAddress, KERNEL_ID, STALE_ID, tree } from "../dso/tree.ts";
import { addressIn, built } from "../dwarf/expected.ts";
import { functionAddresses, LIBC } from "../support/addresses.ts";
import { testWith } from "../support/needs.ts";
import { fixture, output, temporaryDirectory } from "../support/run.ts";

const indexAttempts = (dso) => dso.debugSearch().attempts.filter(({ rule }) => rule === "index");

Deno.test("a shipped index names a stripped binary, and only that build", () => {
  using root = tree({ "/app": "app", "/other/app": "stale" });
  writeIndex(fixture("dso/app-full"), { output: `${root.path}/app.index` });
  const dso = openDso(`${root.path}/app`, { debugDirs: [root.path] });
  const { symbol, frames, trust } = dso.symbolize(appAddress("hidden"));
  assert.deepEqual([symbol.name, frames[0].file, trust], ["hidden", "./app.c", "verified"]);
  assert.equal(dso.findSymbol("hidden").address, appAddress("hidden"));
  const other = openDso(`${root.path}/other/app`, { debugDirs: [root.path] });
  assert.deepEqual(indexAttempts(other).map(({ outcome, expected, actual }) => [outcome, expected, actual]), [
    ["wrong-build-id", STALE_ID, APP_ID],
  ]);
  assert.deepEqual(other.symbolize(appAddress("hidden")).frames, []);
});

Deno.test("an index stands in for a vmlinux", () => {
  using root = tree({ "/indexes/.keep": { text: "" } });
  writeIndex(fixture("dso/vmlinux"), { output: `${root.path}/indexes` });
  const kernel = openDso("[kernel.kallsyms]", {
    root: root.path,
    buildId: KERNEL_ID,
    debugDirs: ["/indexes"],
  });
  assert.equal(kernel.symbolize(0xffff800008000000n).frames.at(-1).file, "./vmlinux.c");
  assert.equal(kernel.byteOrder, "big");
});

Deno.test("an index that was made before the DWARF arrived is not used", () => {
  using root = tree({ "/app": "app-mini" });
  assert.equal(writeIndex(`${root.path}/app`, { output: root.path }).hasLines, false);
  Deno.copyFileSync(fixture("dso/app.debug"), `${root.path}/app.debug`);
  const dso = openDso(`${root.path}/app`, { debugDirs: [root.path] });
  assert.deepEqual(indexAttempts(dso).map(({ outcome }) => outcome), ["changed"]);
  assert.equal(dso.symbolize(appAddress("hidden")).frames[0].file, "./app.c");
});

for (const [name, companion] of [["dwz", "dwz.shared"], ["split-gcc-5", "split-gcc-5-main.dwo"]]) {
  Deno.test(`an index that was made without ${companion} is used until that file arrives`, () => {
    using root = temporaryDirectory();
    Deno.copyFileSync(built(name), `${root.path}/${name}`);
    const open = () => openDso(`${root.path}/${name}`, { debugDirs: [root.path] });
    const { warnings } = writeIndex(open(), { output: root.path });
    assert.match(warnings.join(), /may be missing/);
    const before = open();
    assert.notEqual(before.debugSearch().indexFile, null);
    before.symbolize(addressIn(name, "outer"));
    assert.deepEqual(before.warnings, warnings);
    Deno.copyFileSync(built(companion), `${root.path}/${companion}`);
    assert.deepEqual(indexAttempts(open()).map(({ outcome }) => outcome), ["changed"]);
  });
}

Deno.test("a cut index, or one of a later version, is passed over with a warning", () => {
  using root = temporaryDirectory();
  const { path } = writeIndex(fixture("dso/app-full"), { output: root.path });
  const whole = Deno.readFileSync(path);
  const damaged = [0, 12, 100, whole.length - 1].map((length) => whole.subarray(0, length));
  for (
    const bytes of [...damaged, whole.with(8, 2), whole.with(whole.length >> 1, whole[whole.length >> 1] ^ 1)]
  ) {
    Deno.writeFileSync(path, bytes);
    const dso = openDso(fixture("dso/app-full"), { debugDirs: [root.path] });
    assert.equal(dso.symbolize(appAddress("hidden")).frames[0].file, "./app.c");
    assert.match(dso.warnings.join(), /\.index: .*; the index is not used$/);
    assert.deepEqual(indexAttempts(dso).map(({ outcome }) => outcome), ["unreadable"]);
  }
});

testWith([LIBC], "damage that a later lookup meets hands over to the DWARF, with the same answers", () => {
  using root = temporaryDirectory();
  const { path } = writeIndex(LIBC, { output: root.path });
  const whole = Deno.readFileSync(path);
  const addresses = functionAddresses(LIBC, 600).sort();
  const direct = openDso(LIBC, { index: false });
  const expected = direct.symbolizeMany(addresses).toArray();
  let met = 0;
  for (let at = 3 * PAGE_BYTES; at < whole.length; at += 13 * PAGE_BYTES) {
    Deno.writeFileSync(path, whole.with(at, whole[at] ^ 0x10));
    const dso = openDso(LIBC, { debugDirs: [root.path] });
    assert.deepEqual([dso.symbolize(addresses[0]), ...dso.symbolizeMany(addresses.subarray(1))], expected);
    met += dso.warnings.length;
    assert.equal(dso.debugSearch().indexFile, null);
    assert.match(dso.warnings.join(), /fails its checksum; the index is not used$/);
    if (met === 3) break;
  }
  assert.equal(met, 3);
});

testWith(["objcopy"], "a binary without a build id is refused, with the remedy", async () => {
  using root = temporaryDirectory();
  await output(["objcopy", "-R", ".note.gnu.build-id", built("gcc-5"), `${root.path}/app`]);
  assert.throws(() => writeIndex(`${root.path}/app`, { output: root.path }), /-Wl,--build-id/);
});

Deno.test("an index without lines neither hides nor replaces one that has them", () => {
  using root = tree({ "/app": "app-mini", "/indexes/.keep": { text: "" } });
  const [app, folder] = [`${root.path}/app`, `${root.path}/indexes`];
  assert.equal(writeIndex(app, { output: folder }).hasLines, false);
  const { path } = writeIndex(fixture("dso/app-full"), { output: `${folder}/last.index` });
  assert.throws(() => writeIndex(app, { output: path }), /this index has source lines/);
  assert.throws(() => writeIndex(path, { output: folder }), /is an index already/);
  const dso = openDso(app, { debugDirs: [folder] });
  assert.equal(dso.symbolize(appAddress("hidden")).frames[0]?.file, "./app.c");
  assert.throws(() => measureSize(path), /is an index/);
});
