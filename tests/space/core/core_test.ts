import assert from "node:assert/strict";
import { openCore, openElf } from "../../../lib/mod.ts";
import { refusal } from "../../support/errors.ts";
import { fixture, objscope, objscopeOutput, temporaryDirectory } from "../../support/run.ts";
import { coreBytes, gdbStacks, lineMarks, ourStacks, ROOT_OF_CORES as root } from "../support.ts";

const lineOf = lineMarks("crash.c");
const THREADS = fixture("space/crash-x86_64.threads.core.gz");
const open = (name, options) => openCore(fixture(`space/${name}.core.gz`), { root, ...options });
const places = (thread) =>
  thread.stack().flatMap(({ frames }) => frames.map((each) => [each.function, each.line]));
const marked = (...names) => names.map((name) => [name.replace(/^main_.*/, "main"), lineOf(name)]);

for (const { name } of Deno.readDirSync(root)) {
  if (!name.endsWith(".gdb")) continue;
  Deno.test(`the stacks equal gdb's: ${name}`, () => {
    const core = open(name.replace(/\.gdb$/, ""));
    const expected = gdbStacks(Deno.readTextFileSync(`${root}/${name}`));
    assert.ok(expected.size > 0);
    assert.deepEqual(ourStacks(core), expected);
    assert.deepEqual(new Set(core.threads().map(({ stackEnd }) => stackEnd)), new Set(["end"]));
    assert.deepEqual(core.warnings, []);
  });
}

Deno.test("an arm64 signal frame leads to the interrupted instruction", () => {
  const [thread] = open("crash-arm64.signal").threads();
  const inHandler = ["store", "leaf", "variable", "fatal", "last_call", "handler"];
  assert.deepEqual(places(thread), marked(...inHandler, "first_instruction", "main_signal"));
  assert.deepEqual(thread.stack().slice(5, 7).map((each) => [each.isSignalFrame, each.foundBy]), [
    [true, "call-frames"],
    [false, "signal"],
  ]);
});

Deno.test("signed arm64 return addresses are stripped", () => {
  const [thread] = open("crash-arm64-signed.plain").threads();
  assert.deepEqual(places(thread), marked("store", "leaf", "variable", "fatal", "last_call", "main"));
});

Deno.test("a core gives its signal, registers, build ids and memory", () => {
  const core = open("crash-x86_64.threads");
  const signal = { number: 11, name: "SIGSEGV", code: "SEGV_MAPERR", address: 0x10n, senderPid: null };
  assert.deepEqual([core.signal, core.command], [signal, "/bin/crash-x86_64 threads"]);
  const [first] = core.threads();
  assert.equal(first.id, core.pid);
  assert.equal(core.symbolize(first.registers.rip).symbol.name, "leaf");
  assert.equal(core.symbolize(first.registers.rsp).dso, "[stack]");
  const program = openElf(fixture("space/bin/crash-x86_64"));
  const mapped = core.mappings().filter(({ path }) => path === "/bin/crash-x86_64");
  assert.deepEqual(
    mapped.map((each) => [each.buildId, each.trust]),
    Array(4).fill([program.buildId, "verified"]),
  );
  // The program changed this; its code is not in the core at all.
  assert.equal(new TextDecoder().decode(core.readAddress(core.findSymbol("greeting").address, 6)), "Before");
  assert.deepEqual(
    core.readAddress(core.findSymbol("_start").address, 8),
    program.sectionData(".text").slice(0, 8),
  );
  assert.throws(() => core.readAddress(0x10, 4), refusal("not-found", /0x10/));
  assert.equal(core.findSymbol("[vdso]!__vdso_time").dso, "[vdso]");
  assert.deepEqual(core.findLine("crash.c", lineOf("store")).map(({ name }) => name), ["leaf"]);
});

Deno.test("another build at the core's path gives no names, and the right one can be named", async () => {
  using directory = temporaryDirectory();
  Deno.mkdirSync(`${directory.path}/bin`);
  Deno.copyFileSync(fixture("space/bin/crash-x86_64-debug-frame"), `${directory.path}/bin/crash-x86_64`);
  const [top] = openCore(THREADS, { root: directory.path }).threads()[0].stack();
  assert.deepEqual([top.symbol, top.frames, top.trust, top.reason], [null, [], "mismatch", "binary-changed"]);
  const { stderr } = await objscope(["stack", "--core", THREADS, "--root", directory.path]);
  assert.match(stderr, /not the one that ran: .*has build id/);
  const named = openCore(THREADS, { executable: fixture("space/bin/crash-x86_64") });
  assert.deepEqual(places(named.threads()[0])[1], ["leaf", lineOf("leaf")]);
});

Deno.test("without a build id, the program's segments are compared with those in the core", () => {
  const bytes = coreBytes("crash-x86_64.threads");
  const { start } = openCore(bytes).mappings().find(({ path }) => path.startsWith("/bin/"));
  const header = openElf(bytes).segments().find(({ address }) => address === start);
  const note = openElf(fixture("space/bin/crash-x86_64")).section(".note.gnu.build-id");
  bytes[Number(header.fileOffset + note.fileOffset) + 8] = 0xff; // n_type
  const top = (name) => openCore(bytes, { executable: fixture(`space/bin/${name}`) }).threads()[0].stack()[0];
  assert.deepEqual(
    ["crash-x86_64", "crash-x86_64-debug-frame"].map(top).map(({ symbol, trust }) => [symbol?.name, trust]),
    [
      ["leaf", "unverified"],
      [undefined, "mismatch"],
    ],
  );
});

Deno.test("a truncated core gives what it has", () => {
  const bytes = coreBytes("crash-x86_64.threads");
  const firstLoad = openElf(bytes).segments().find(({ type }) => type === "LOAD");
  const core = openCore(bytes.subarray(0, Number(firstLoad.fileOffset) + 100), { root });
  assert.equal(core.isTruncated, true);
  assert.match(core.warnings.join(), /truncated: it has \d+ of \d+ bytes/);
  assert.deepEqual(
    core.threads().map((thread) => [thread.stack().map((each) => each.symbol.name), thread.stackEnd]),
    [
      [["leaf"], "no-memory"],
      [["spin"], "no-memory"],
    ],
  );
  // Cut among the notes, before the list of files.
  const notes = openElf(bytes).segments().find(({ type }) => type === "NOTE");
  const early = openCore(bytes.subarray(0, Number(notes.fileOffset) + 400), { root });
  assert.deepEqual([early.signal.name, early.threads()[0].stack()[0].reason], ["SIGSEGV", "binary-missing"]);
});

Deno.test("a file that is no core is refused", () => {
  assert.throws(() => openCore(fixture("space/bin/crash-x86_64")), refusal("malformed", /not a core file/));
});

Deno.test("stack, maps, symbolize and lookup take a core", async () => {
  const target = ["--core", THREADS, "--root", root];
  const [text, json, maps, found] = await Promise.all(
    [["stack"], ["stack", "--json"], ["maps"], ["lookup", "--json", "crash-x86_64!leaf"]]
      .map((args) => objscopeOutput([...args, ...target])),
  );
  assert.match(text, /got SIGSEGV \(SEGV_MAPERR\) at address 0x10/);
  assert.match(
    text,
    new RegExp(`#0 +0x\\w+  store  /src/crash.c:${lineOf("store")}:\\d+  \\(inlined\\)\n#0 .* leaf\\+`),
  );
  assert.deepEqual(JSON.parse(json).threads[1].stack.map(({ symbol }) => symbol.name), [
    "spin",
    "worker",
    "spawn",
  ]);
  assert.match(maps, /r-x +0x0 +[0-9a-f]{40} +system-path-dso +verified +\/bin\/crash-x86_64/);
  assert.match(
    await objscopeOutput(["symbolize", ...target, JSON.parse(found).address]),
    /leaf\+0x0 .*\(\/bin\/crash-x86_64\)/,
  );
});
