import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { concatBytes, memorySource } from "../../../lib/bytes/source.ts";
import { decodeText, encodeText } from "../../../lib/bytes/text.ts";
import { readTar, writeTar } from "../../../lib/archive/tar.ts";
import { openProfile } from "../../../lib/open/profile.ts";
import { perfBuilder } from "../../recording/builders.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, output, run, temporaryDirectory } from "../../support/run.ts";
import {
  countBy,
  perfAnswers,
  recorded,
  ROOT,
  ROOT_FLAGS,
  samplesByName,
  stacksOf,
  WORK,
} from "../support.ts";
import { SYSTEM_STACKS, writeSystem } from "../system.ts";

const KEPT = fixture("profile/version-1.tar");

function views(profile) {
  return [
    profile.report(),
    profile.report({ by: "line", inline: true }),
    profile.why(),
    profile.samples({ lines: true }).toArray(),
  ];
}

/** The kept pack with its manifest changed, and any members replaced. */
function repacked(change, replaced = {}) {
  const members = readTar(memorySource(Deno.readFileSync(KEPT)));
  const old = members.get("manifest.json");
  const manifest = JSON.parse(decodeText(old.read(0, old.size)));
  change(manifest);
  const changed = Object.entries({ "manifest.json": encodeText(JSON.stringify(manifest)), ...replaced });
  for (const [name, bytes] of changed) members.set(name, memorySource(bytes));
  const parts = [];
  writeTar(members, (bytes) => parts.push(bytes.slice()));
  return concatBytes(parts);
}

Deno.test("packs of version 1 open whole", () => {
  const profile = openProfile(KEPT);
  assert.deepEqual(
    samplesByName(profile.report().rows),
    countBy(perfAnswers("dwarf"), ({ stack }) => stack[0].symbol),
  );
  assert.deepEqual(
    profile.report({ by: "line", callers: "render" }).rows.map(({ name, line }) => [name, line]),
    [["main", 42]],
  );
  assert.deepEqual(stacksOf(openProfile(fixture("profile/version-1-system.tar"))), SYSTEM_STACKS);
});

Deno.test("a pack gives every view that its originals gave, after they are gone, and can be packed again", () => {
  using folder = temporaryDirectory();
  const [root, first, second] = ["root", "first.tar", "second.tar"].map((name) => `${folder.path}/${name}`);
  for (const original of [openProfile(writeSystem(root), { root }), recorded("threads"), recorded("dwarf")]) {
    const expected = views(original);
    original.pack(first);
    if (original.path === "<bytes>") Deno.removeSync(root, { recursive: true });
    assert.deepEqual(views(openProfile(first)), expected);
    openProfile(first).pack(second);
    assert.deepEqual(views(openProfile(second)), expected);
  }
});

Deno.test("no path in a pack's recording, manifest or links reaches a file outside it", () => {
  const perf = perfBuilder();
  for (const path of [ROOT + WORK.path, `/../..${ROOT}${WORK.path}`]) {
    const recording = perf.file([
      perf.mmap(1, 1, path, 0x10000, 0x1000),
      perf.sample(1, 2, [0x10000 + WORK.main]),
    ]);
    assert.deepEqual(stacksOf(openProfile(recording)), ["main"]);
    const pack = repacked((manifest) => {
      manifest.links = [{ path, target: path }];
      manifest.binaries = [{
        keys: [{ kind: "user", path, mappedAs: "" }],
        trust: "verified",
        files: [path],
      }];
    }, { "recording/data": recording });
    assert.deepEqual(stacksOf(openProfile(pack)), ["binary-missing"]);
    assert.throws(
      () => openProfile(repacked((manifest) => manifest.files[0].member = path)),
      /the pack lacks/,
    );
    assert.throws(
      () => openProfile(repacked((manifest) => manifest.binaries[0].files = [`{cache}${path}`])),
      /bad/,
    );
    assert.throws(() => openProfile(repacked((manifest) => manifest.recording = [path])), /the pack lacks/);
  }
});

Deno.test("a pack that is newer, damaged or cut off is refused with the cause", () => {
  assert.throws(() => openProfile(repacked((manifest) => manifest.version = 2)), /version 2.*upgrade/);
  assert.throws(
    () => openProfile(repacked((manifest) => manifest.binaries[0].files = 3)),
    /binaries\[0\].files/,
  );
  assert.throws(() => openProfile(repacked(() => {}, { "manifest.json": encodeText("{") })), /not JSON/);
  assert.throws(() => openProfile(Deno.readFileSync(KEPT).subarray(0, 20000)), /truncated/);
});

testWith(["tar"], "tar unpacks a pack, and what it packs again still opens", async () => {
  using folder = temporaryDirectory();
  await output(["sh", "-c", `mkdir x && tar -C x -xf "$0" && tar -C x -cf again.tar .`, KEPT], {
    cwd: folder.path,
  });
  assert.deepEqual(openProfile(`${folder.path}/again.tar`).report(), openProfile(KEPT).report());
});

Deno.test("running out of room, or being killed, while packing keeps the earlier file", async () => {
  using folder = temporaryDirectory();
  const path = `${folder.path}/old.tar`;
  Deno.writeTextFileSync(path, "earlier");
  const command = [...OBJSCOPE, "pack", fixture("profile/frames.data"), ...ROOT_FLAGS, "-o", path];
  // Past the size limit a write fails if SIGXFSZ is ignored, and otherwise kills the process.
  const full = await run(["sh", "-c", `trap "" XFSZ; ulimit -f 20; exec "$@"`, "sh", ...command]);
  assert.match(full.stderr, /old.tar: file too large/);
  assert.deepEqual([full.code, [...Deno.readDirSync(folder.path)].length], [1, 1]);
  const killed = await run(["sh", "-c", `ulimit -c 0; ulimit -f 20; exec "$@"`, "sh", ...command]);
  assert.notEqual(killed.code, 0);
  assert.equal(Deno.readTextFileSync(path), "earlier");
});

Deno.test("a gzipped pack or recording gives what the plain one does", () => {
  assert.deepEqual(openProfile(gzipSync(Deno.readFileSync(KEPT))).report(), openProfile(KEPT).report());
  const recording = gzipSync(Deno.readFileSync(fixture("profile/frames.data")));
  assert.deepEqual(openProfile(recording, { root: ROOT }).report(), recorded("frames").report());
});
