import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { fileKind } from "../../../lib/open/file_kind.ts";
import { openProfile } from "../../../lib/open/profile.ts";
import { toFolded, toPprof } from "../../../lib/render/mod.ts";
import { countBy, perfAnswers, recorded, samplesByName } from "../../profile/support.ts";
import { fixture, temporaryDirectory } from "../../support/run.ts";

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

Deno.test("a semicolon within a Rust array or a Java class is no caller, and large counts may have exponents", () => {
  const text = "app;<[u8; 32] as Hash>::hash 1e+06\napp;Ljava/lang/String;::charAt 7\napp;::free; 4\n";
  const profile = openProfile(bytesOf(text));
  assert.deepEqual(profile.report().rows.map(({ name, samples }) => [name, samples]), [
    ["<[u8; 32] as Hash>::hash", 1e6],
    ["Ljava/lang/String;::charAt", 7],
    ["::free", 4],
    ["app", 0],
  ]);
  assert.deepEqual(profile.warnings, []);
});

Deno.test("text that is nearly folded stacks is met with its cause", () => {
  assert.match(openProfile(bytesOf("a;b 30 60\na;c 0 5\n")).warnings.join(), /two counts/);
  assert.deepEqual(openProfile(bytesOf("a;worker 1 60\na;c 5\n")).warnings, []);
  const grouped = openProfile(bytesOf("a;b 1,234\na;c 5\na;d 6\n"));
  grouped.report();
  assert.match(grouped.warnings.join(), /the first being "a;b 1,234"/);
  const wide = new Uint8Array(Uint16Array.from(`\ufeff${CLEAN}`, (each) => each.charCodeAt(0)).buffer);
  assert.throws(() => openProfile(wide), /UTF-16/);
  assert.throws(() => openProfile(bytesOf("goroutine profile: total 1\n1 @ 0x4a 0x4b\n")), /debug=1/);
  const script = "node 20575  2180.517420:     250000 cpu-clock:pppH: \n\t  7f12 read+0x1 (/lib/libc.so.6)\n";
  assert.throws(() => openProfile(bytesOf(script)), /perf script/);
});

Deno.test("Go's heap profile is in bytes, and every output has the amounts that go tool pprof gives", () => {
  const heap = openProfile(fixture("profile/heap/heap.pprof"));
  const top = Deno.readTextFileSync(fixture("profile/heap/top.txt"));
  const flat = [...top.matchAll(/^ *([1-9]\d*)B .* (main\.\w+)$/gm)].map(([, bytes, name]) => [name, +bytes]);
  assert.equal(flat.length, 2);
  const filter = { event: "alloc_space", focus: "main.(few|many)$" };
  for (const stacks of [heap.stacks(filter), heap.stacks(filter).toArray()]) {
    const { rows } = openProfile(bytesOf(toFolded(stacks))).report();
    assert.deepEqual(rows.slice(0, 2).map(({ name, samples }) => [name, samples]), flat);
  }
  assert.equal(heap.report(filter).events[0].unit, "bytes");
  assert.equal(openProfile(toPprof(heap.stacks(filter))).report().events[0].unit, "bytes");
  assert.deepEqual(heap.report({ ...filter, by: "state" }).rows.map(({ state }) => state), ["unknown"]);
});

Deno.test("waits that were exported as pprof are still waits", () => {
  using empty = temporaryDirectory();
  const original = openProfile(fixture("record/wall-version-1.data"), { root: empty.path });
  const byState = (profile) =>
    Object.fromEntries(
      profile.report({ event: "wall", by: "state" }).rows.map((row) => [row.state, row.period]),
    );
  assert(byState(original).running > 0 && byState(original).preempted > 0);
  assert.deepEqual(byState(openProfile(toPprof(original.stacks({ event: "wall" })))), byState(original));
});
