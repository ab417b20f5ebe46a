import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { AtomicFile, writeFileAtomically } from "../../lib/host/output/atomic_file.ts";
import { refusal } from "../support/errors.ts";
import { testWith } from "../support/needs.ts";
import { fixture, OBJSCOPE, objscope, output, ROOT, run, temporaryDirectory } from "../support/run.ts";
import { waitUntil } from "../support/wait.ts";

const RECORDING = fixture("profile/group.data");
const namesIn = (folder) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();

Deno.test("an output file replaces the earlier one only when committed", () => {
  using directory = temporaryDirectory();
  const path = `${directory.path}/out`;
  writeFileAtomically(path, Uint8Array.of(1));
  {
    using abandoned = new AtomicFile(path);
    abandoned.write(Uint8Array.of(2));
  }
  assert.deepEqual(namesIn(directory.path), ["out"]);
  assert.deepEqual([...Deno.readFileSync(path)], [1]);
  writeFileAtomically(path, Uint8Array.of(3));
  assert.deepEqual([...Deno.readFileSync(path)], [3]);
  assert.throws(
    () => writeFileAtomically(`${path}/below`, Uint8Array.of(4)),
    refusal("not-found", /out\/below/),
  );
});

Deno.test("no recording, pack or core is replaced, whatever its name", () => {
  using directory = temporaryDirectory();
  const path = `${directory.path}/out.txt`;
  const read = (name) => Deno.readFileSync(fixture(name));
  for (
    const [bytes, kind] of [
      [read("profile/group.data"), /a recording/],
      [gzipSync(read("profile/group.data")), /a recording/],
      [read("profile/version-1.tar"), /a pack/],
      [read("space/crash-arm64.null.core.gz"), /a core file/],
    ]
  ) {
    Deno.writeFileSync(path, bytes);
    assert.throws(() => writeFileAtomically(path, Uint8Array.of(1)), refusal("usage", kind));
    assert.equal(Deno.statSync(path).size, bytes.length);
  }
  Deno.writeFileSync(path, gzipSync("an earlier pprof profile"));
  writeFileAtomically(path, Uint8Array.of(1));
  assert.deepEqual([...Deno.readFileSync(path)], [1]);
});

Deno.test("a link stays a link, and a private file stays private", () => {
  using directory = temporaryDirectory();
  const [link, real] = ["link", "real"].map((name) => `${directory.path}/${name}`);
  Deno.symlinkSync("real", link);
  writeFileAtomically(link, Uint8Array.of(1));
  Deno.chmodSync(real, 0o600);
  writeFileAtomically(link, Uint8Array.of(2));
  assert.deepEqual([Deno.readLinkSync(link), ...Deno.readFileSync(real)], ["real", 2]);
  assert.equal(Deno.statSync(real).mode & 0o777, 0o600);
});

Deno.test("a command replaces none of its inputs, and gives no picture's name to text", async () => {
  using directory = temporaryDirectory();
  const cwd = directory.path;
  Deno.copyFileSync(fixture("examples/clock.bpf.o"), `${cwd}/a.o`);
  Deno.linkSync(`${cwd}/a.o`, `${cwd}/same`);
  for (
    const [name, cause] of [["same", /an input of this command/], ["graph.PNG", /not PNG/], [
      "g.svg",
      /not SVG/,
    ]]
  ) {
    const { code, stderr } = await objscope(["bpf", "cfg", "a.o", "--format=text", "-o", name], { cwd });
    assert.equal(code, 2);
    assert.match(stderr, cause);
  }
  assert.deepEqual(namesIn(cwd), ["a.o", "same"]);
  assert.equal(Deno.statSync(`${cwd}/a.o`).nlink, 2);
});

testWith(["/proc/self/fd", "tar"], "a link to a descriptor is written to, not replaced", async () => {
  using directory = temporaryDirectory();
  const cwd = directory.path;
  // Links like /dev/stdout and /dev/stderr, which a fault can replace without harm.
  const script = `ln -s /proc/self/fd/1 stdout; ln -s /proc/self/fd/2 stderr; echo earlier >log
    "$@" report "$0" -o stderr 2>>log && "$@" pack "$0" -o stdout >pack && test -L stdout -a -L stderr`;
  await output(["sh", "-c", script, RECORDING, ...OBJSCOPE], { cwd });
  assert.match(Deno.readTextFileSync(`${cwd}/log`), /^earlier\n[^]*SELF/);
  assert.match(await output(["tar", "tf", "pack"], { cwd }), /^manifest.json\n/);
  assert.equal(Deno.statSync(`${cwd}/pack`).size % 512, 0);
});

for (const [before, status] of [["", 143], ['Deno.addSignalListener("SIGTERM", () => Deno.exit(7));', 7]]) {
  const action = before ? "reaches its listener" : "ends the process";
  Deno.test(`a signal between linking and renaming waits for the rename, and then ${action}`, async () => {
    using directory = temporaryDirectory();
    const path = `${directory.path}/out`;
    Deno.writeTextFileSync(path, "earlier");
    const code = `import { writeFileAtomically } from "./lib/host/output/atomic_file.ts";
      ${before}
      const { renameSync } = Deno;
      Deno.renameSync = (from, to) => (Deno.kill(Deno.pid, "SIGTERM"), renameSync(from, to));
      writeFileAtomically(Deno.args[0], new TextEncoder().encode("later"));
      setInterval(() => {}, 1000);`;
    const result = await run([Deno.execPath(), "eval", code, path], { cwd: ROOT });
    assert.equal(result.code, status, result.stderr);
    assert.deepEqual([namesIn(directory.path), Deno.readTextFileSync(path)], [["out"], "later"]);
  });
}

for (const kind of ["hiddenDraft", "watchedDraft"]) {
  Deno.test(`a signal in the middle of synchronous writing leaves nothing of a ${kind}`, async () => {
    using directory = temporaryDirectory();
    const code = `import { ${kind} } from "./lib/host/output/draft.ts";
      ${kind}(Deno.args[0], 0o666).file.writeSync(new Uint8Array(9));
      Deno.kill(Deno.pid, "SIGTERM");
      for (;;);`;
    const result = await run([Deno.execPath(), "eval", code, `${directory.path}/out`], { cwd: ROOT });
    assert.equal(result.code, 143, result.stderr);
    await waitUntil("the draft to go", () => namesIn(directory.path).length === 0);
  });
}
