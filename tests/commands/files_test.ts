import assert from "node:assert/strict";
import { APP_ID, STALE_ID, tree } from "../dso/tree.ts";
import { fixture, OBJSCOPE, objscope, objscopeOutput, run } from "../support/run.ts";

const SHAPES = fixture("elf/shapes");
const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

for (
  const command of [["elf"], ["symbols"], ["dso"], ["symbolize", "0", "-e"], ["lookup", "x", "-e"], [
    "bpf",
    "list",
  ]]
) {
  Deno.test(`${command[0]}: a bad file gets one line with its name and the cause, and exit 1`, async () => {
    const truncated = Deno.readFileSync(fixture("elf/hello")).slice(0, 3000);
    using root = tree({
      "/folder/x": { text: "" },
      "/empty": { text: "" },
      "/text": { text: "plain words\n" },
      "/cut": truncated,
    });
    const causes = {
      absent: "no such file",
      folder: "is a directory",
      empty: "empty",
      text: "not an ELF file",
      cut: "truncated",
    };
    await Promise.all(
      Object.entries(causes).map(async ([name, cause]) => {
        const { code, stdout, stderr } = await objscope([...command, name], { cwd: root.path });
        assert.match(stderr, new RegExp(`^objscope: ${name}: .*${cause}.*\n$`));
        assert.deepEqual([code, stdout], [1, ""]);
      }),
    );
  });
}

Deno.test("elf prints the header, or the parts asked for", async () => {
  assert.match(
    await objscopeOutput(["elf", fixture("elf/library-s390x.so")]),
    /ELF64, big-endian[^]*EM_S390/,
  );
  const { machine, sections, notes, segments } = JSON.parse(
    await objscopeOutput(["elf", "--sections", "--notes", "--json", SHAPES]),
  );
  assert.deepEqual([
    machine,
    sections.find(({ name }) => name === ".text").address,
    notes.length > 0,
    segments,
  ], ["EM_X86_64", "0x1000", true, undefined]);
});

Deno.test("symbolize --json and lookup --json have the documented fields", async () => {
  const [hit, miss] = jsonLines(
    await objscopeOutput(["symbolize", "-e", SHAPES, "--json", "0x1004", "1010"]),
  );
  const { name, address, end, size } = hit.symbol;
  assert.deepEqual([hit.address, hit.dso, name, address, end, size, hit.offset], [
    "0x1004",
    SHAPES,
    "sized",
    "0x1000",
    "0x1010",
    16,
    4,
  ]);
  assert.deepEqual([miss.symbol, miss.reason, miss.trust, miss.frames], [
    null,
    "between-symbols",
    "verified",
    [],
  ]);
  const matches = jsonLines(await objscopeOutput(["lookup", "-e", SHAPES, "--json", "inner", "*_put"]));
  assert.deepEqual(matches.map((match) => [match.name, match.address, match.end]), [[
    "inner",
    "0x1030",
    "0x1040",
  ], ["_IO_put", "0x1110", "0x1120"]]);
  assert.equal((await objscope(["lookup", "-e", SHAPES, "absent"])).code, 1);
});

Deno.test("lookup takes the file's own name, and says why a listed symbol has no address", async () => {
  const { stdout, stderr } = await objscope([
    "lookup",
    "-e",
    SHAPES,
    "shapes!inner",
    "per_thread",
    "absolute",
  ]);
  assert.match(stdout, /0x1030 .* inner/);
  assert.match(stderr, /per_thread is thread-local.*absolute is a constant/s);
  const imported = await objscope(["lookup", "-e", fixture("elf/hello"), "__libc_start_main"]);
  assert.match(imported.stderr, /only imported/);
});

Deno.test("an address list as people save it reads like a clean one, and a bad line keeps its place", async () => {
  const symbolize = (input) => objscope(["symbolize", "-e", SHAPES], { input });
  const clean = await symbolize("100a\n103f\n10ff\n");
  assert.equal(clean.stdout, "0x100a  sized+0xa\n0x103f  inner+0xf\n0x10ff  unsized+0x3f\n");
  assert.deepEqual(await symbolize("\ufeff0X100A\r\n\r\n  0x103F \t\r\n000000000000000010ff"), clean);
  const { code, stdout, stderr } = await symbolize("100a\noops\n10ff\n");
  assert.deepEqual([code, stdout], [
    1,
    clean.stdout.replace("0x103f  inner+0xf", "??  (line 2: not an address)"),
  ]);
  assert.match(stderr, /line 2: not an address: oops/);
});

Deno.test("an endless input line takes no more memory, and the next line is answered", async () => {
  const script = '(head -c 100000000 /dev/zero | tr "\\0" z; printf "\\n1000\\n") | "$@"';
  const { stdout, stderr } = await run(["sh", "-c", script, "sh", ...OBJSCOPE, "symbolize", "-e", SHAPES]);
  assert.equal(stdout, "??  (line 1: not an address)\n0x1000  sized+0x0\n");
  assert.match(stderr, /lineBytes/);
});

Deno.test("through a pipe each line is answered before the next is sent", async () => {
  const args = [...OBJSCOPE.slice(1), "symbolize", "-e", SHAPES];
  const child = new Deno.Command(OBJSCOPE[0], { args, stdin: "piped", stdout: "piped" }).spawn();
  const [questions, answers] = [child.stdin.getWriter(), child.stdout.getReader()];
  for (const [address, name] of [["1000", "sized"], ["1030", "inner"]]) {
    await questions.write(new TextEncoder().encode(`${address}\n`));
    assert.equal(new TextDecoder().decode((await answers.read()).value), `0x${address}  ${name}+0x0\n`);
  }
  await Promise.all([questions.close(), answers.cancel(), child.status]);
});

Deno.test("a closed pipe ends the run quietly", async () => {
  const { stdout, stderr } = await run([
    "sh",
    "-c",
    'yes 1000 | "$@" | head -n 1',
    "sh",
    ...OBJSCOPE,
    "symbolize",
    "-e",
    SHAPES,
  ]);
  assert.deepEqual([stdout, stderr.replace(/^yes:.*\n/, "")], ["0x1000  sized+0x0\n", ""]);
});

Deno.test("an escape in a symbol's name never reaches the terminal", async () => {
  for (
    const args of [["symbolize", "1150", "-e"], ["lookup", "evil*", "-e"], ["symbols"], [
      "symbolize",
      "--json",
      "1150",
      "-e",
    ]]
  ) {
    assert.match(await objscopeOutput([...args, SHAPES]), /evil\\(x|u00)1b\[31m/);
  }
});

Deno.test("dso shows each verdict and what to do", async () => {
  using root = tree({ "/bin/app": "app", "/bin/app.debug": "stale.debug" });
  const text = await objscopeOutput(["dso", "/bin/app", "--symfs", root.path]);
  assert.match(
    text,
    new RegExp(`wrong-build-id +debuglink +\\S+/bin/app.debug +\\(has ${STALE_ID}, wanted ${APP_ID}\\)`),
  );
  assert.match(text, /the debug file is stale.*\nReplace it/);
  const { path, type, machine, byteOrder, buildId, attempts } = JSON.parse(
    await objscopeOutput(["dso", "/bin/app", "--root", root.path, "--json"]),
  );
  assert.deepEqual([path, type, machine, byteOrder, buildId], [
    "/bin/app",
    "system-path-dso",
    "EM_X86_64",
    "little",
    APP_ID,
  ]);
  assert.deepEqual(attempts[1], {
    rule: "debuglink",
    path: `${root.path}/bin/.debug/app.debug`,
    outcome: "missing",
  });
});

Deno.test("symbolize says what to use for a function's name, and refuses a source map with no --source", async () => {
  for (
    const [args, advice] of [[["sized+4"], /objscope decode/], [
      ["--source-map", "a=b", "1000"],
      /without --source/,
    ]]
  ) {
    const { code, stderr } = await objscope(["symbolize", "-e", SHAPES, ...args]);
    assert.match(stderr, advice);
    assert.equal(code, 2);
  }
});
