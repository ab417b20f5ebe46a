import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { fileKind } from "../../../lib/open/file_kind.ts";
import { openProfile } from "../../../lib/open/profile.ts";
import { toFolded, toPprof } from "../../../lib/render/mod.ts";
import { countBy, perfAnswers, recorded, samplesByName } from "../../profile/support.ts";

const bytesOf = (text) => new TextEncoder().encode(text);
const CLEAN = "app;main;f(int, char) 3\napp;main;g_[i] 2\n";

Deno.test("folded stacks read the same however they were saved", () => {
  const saved = [
    CLEAN,
    CLEAN.replaceAll("\n", "\r"),
    `\ufeff${CLEAN.replaceAll("\n", " \r\n\r\n")}`,
    "# by a profiler\napp;main;g_[i]\t2\napp;main;f(int, char) 1\napp;main;f(int, char)  2.0",
  ].map(bytesOf);
  for (const bytes of [...saved, gzipSync(saved[0])]) {
    const profile = openProfile(bytes);
    assert.equal(toFolded(profile.stacks()), CLEAN);
    assert.deepEqual([profile.format, profile.warnings, fileKind(bytes)], ["folded", [], "recording"]);
  }
});

Deno.test("lines longer than a read, and lines with no count, lose no other line", () => {
  const profile = openProfile(
    bytesOf(`${"a;b 1\n".repeat(30_000)}a;${"x".repeat(200_000)} 7\nWarning: lost\n`),
  );
  assert.equal(profile.report().samples, 30_007);
  assert.match(profile.warnings.join(), /do not end in a count are left out: 1/);
  assert.equal(openProfile(bytesOf("main;a 1021\nmain;b 5\nmain;c 7\nmain;d 9\n")).format, "folded");
  assert.throws(() => openProfile(bytesOf("some\nother text 1\nentirely\n")), /nor folded stacks/);
});

Deno.test("an export that is read back has perf's counts, and code that had no name still has none", () => {
  const original = recorded("frames");
  const expected = countBy(perfAnswers("frames"), ({ stack }) => stack[0].symbol);
  const pprof = toPprof(original.stacks({ inline: true, perThread: true }), { startedAt: 1e9, duration: 2 });
  for (const bytes of [bytesOf(toFolded(original.stacks())), pprof]) {
    const { rows } = openProfile(bytes).report();
    assert.deepEqual(samplesByName(rows), expected);
    assert.equal(rows.find(({ dso }) => dso.endsWith("libc.so.6")).symbol, null);
  }
  const read = openProfile(pprof);
  assert.deepEqual(read.span(), { startedAt: 1e9, duration: 2 });
  assert.equal(toFolded(read.stacks({ inline: true })), toFolded(original.stacks({ inline: true })));
  assert.deepEqual(
    Object.fromEntries(read.report({ by: "thread" }).rows.map(({ tid, samples }) => [tid, samples])),
    countBy(perfAnswers("frames"), ({ tid }) => tid),
  );
});
