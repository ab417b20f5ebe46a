import assert from "node:assert/strict";
import { openDso, toJson } from "objscope";
import { formatLocation } from "../../lib/render/locations/text.ts";
import { addressIn, built, recordedFrames } from "../dwarf/expected.ts";
import { addressLines } from "../support/addresses.ts";
import { fixture, OBJSCOPE, objscope, objscopeOutput, temporaryDirectory } from "../support/run.ts";

const PROGRAM = built("gcc-5");
const INLINED = `0x${recordedFrames("gcc-5").find(({ frames }) => frames.length === 3).address.toString(16)}`;
const text = (...lines) => `${lines.join("\n")}\n`;

/** Starts objscope, and gives a function that sends a line and waits for an answer that ends as expected. */
function converse(args) {
  const [program, ...start] = OBJSCOPE;
  const child = new Deno.Command(program, { args: [...start, ...args], stdin: "piped", stdout: "piped" })
    .spawn();
  const writer = child.stdin.getWriter();
  const reader = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  return {
    async ask(input, isWhole) {
      const written = writer.write(new TextEncoder().encode(input));
      let answer = "";
      while (!isWhole(answer)) answer += (await reader.read()).value ?? assert.fail(`ended after: ${answer}`);
      await written;
      return answer;
    },
    async [Symbol.asyncDispose]() {
      await writer.close();
      while (!(await reader.read()).done);
      assert.ok((await child.status).success);
    },
  };
}

Deno.test("symbolize prints the symbol's line, then each inlined call", async () => {
  assert.equal(
    await objscopeOutput(["symbolize", "-e", PROGRAM, INLINED]),
    text(
      `${INLINED}  outer+0x0  /src/main.c:11:3`,
      "    inlined middle  /src/steps.h:10:3",
      "    inlined innermost  /src/steps.h:6:16",
    ),
  );
});

Deno.test("the quick writers print just what the records say", async () => {
  for (const name of ["gcc-5", "gcc-cxx", "clang-high"]) {
    const addresses = [1n, ...recordedFrames(name).map(({ address }) => address)];
    const locations = [...openDso(built(name)).symbolizeMany(addresses)];
    const print = (...flags) =>
      objscopeOutput(["symbolize", "-e", built(name), ...flags], { input: addressLines(addresses) });
    assert.equal(await print(), locations.map((location) => formatLocation(location)).join(""));
    assert.equal(await print("--json"), text(...locations.map((location) => toJson(location))));
  }
});

Deno.test("a list saved on Windows is read, and a bad line is named and answered in its place", async () => {
  const input = `\ufeff${INLINED.toUpperCase()} \r\n\r\nnonsense\r\n1\r\n2\r\n3\r\n${INLINED.slice(2)}`;
  const { code, stdout, stderr } = await objscope(["symbolize", "--json", "-e", PROGRAM], { input });
  const addresses = stdout.trimEnd().split("\n").map((line) => JSON.parse(line).address);
  assert.deepEqual([code, addresses], [1, [INLINED, null, "0x1", "0x2", "0x3", INLINED]]);
  assert.match(stderr, /line 3: not an address: nonsense/);
});

Deno.test("an endless line is cut, and the next is still answered", async () => {
  const input = `${"z".repeat(6 << 20)}\n${INLINED}\n`;
  const { stdout } = await objscope(["symbolize", "--symbols-only", "-e", PROGRAM], { input });
  assert.equal(stdout, text("??  (line 1: not an address)", `${INLINED}  outer+0x0`));
});

Deno.test("--source shows lines from where --source-map says, and warns once when they are not there", async () => {
  const args = ["symbolize", "-e", PROGRAM, "--source", "1", INLINED, INLINED];
  const shown = await objscopeOutput([
    ...args,
    "--source-map",
    "/sr=/nowhere",
    "--source-map",
    `/src/=${fixture("dwarf")}`,
  ]);
  assert.match(shown, /steps\.h:6:16\n +5 {2}static inline .*\n +> +6 {4}sink = value \* 3;\n +7 {2}}\n/);
  const { stdout, stderr } = await objscope([...args, "--json"]);
  assert.equal(JSON.parse(stdout.split("\n")[0]).frames[0].source, null);
  assert.equal(stderr.match(/steps\.h: cannot show line/g).length, 1);
});

Deno.test("--source reads inside --root only, and keeps a file's escapes from the terminal", async () => {
  using root = temporaryDirectory();
  Deno.mkdirSync(`${root.path}/src`);
  Deno.copyFileSync(PROGRAM, `${root.path}/program`);
  Deno.writeTextFileSync(`${root.path}/src/main.c`, "\x1b[2Jred\r\n".repeat(20));
  Deno.symlinkSync(fixture("dwarf/steps.h"), `${root.path}/src/steps.h`);
  const { stdout } = await objscope([
    "symbolize",
    "--root",
    root.path,
    "-e",
    "/program",
    "--source",
    "0",
    INLINED,
  ]);
  assert.match(stdout, /> +11 {2}\\x1b\[2Jred\n/);
  assert.doesNotMatch(stdout, /sink/);
});

Deno.test("lookup gives a line's ranges, and says why a line has none", async () => {
  const { code, stdout, stderr } = await objscope([
    "lookup",
    "--json",
    "-e",
    PROGRAM,
    "main.c:7",
    "main.c:4",
    "x.c:1",
  ]);
  const { name, address, file, line } = JSON.parse(stdout);
  assert.deepEqual([name, BigInt(address), file, line], [
    "complain",
    addressIn("gcc-5", "complain"),
    "/src/main.c",
    7,
  ]);
  assert.match(
    stderr,
    /no code for main\.c:4; the next line with code is 7\n.*no source file's path ends in x\.c/,
  );
  assert.equal(code, 1);
});

Deno.test("addr2line answers each line before the next, and a comma is a miss even in a module", async () => {
  await using tool = converse(["addr2line", "-fie", built("module.ko")]);
  const isWhole = (answer) => answer.endsWith("??\n??:0\n");
  const expected = text(
    "innermost",
    "/src/steps.h:6",
    "middle",
    "/src/steps.h:10",
    "outer",
    "/src/main.c:11",
    "??",
    "??:0",
  );
  assert.equal(await tool.ask("0000000000000000\n,\n", isWhole), expected);
  assert.equal(await tool.ask("outer+0\n,\n", isWhole), expected);
});

Deno.test("addr2line -j takes offsets in a section", async () => {
  const args = ["addr2line", "-fpse", built("module.ko"), "-j", ".text.unlikely", "0", "100"];
  assert.equal(await objscopeOutput(args), text("complain at main.c:7", "?? ??:0"));
});

Deno.test("llvm-symbolizer serves several binaries, and answers a long burst without waiting for more", async () => {
  await using tool = converse(["llvm-symbolizer", "--demangle", "--no-inlines", "--default-arch=x86_64"]);
  const ask = (request, count = 1) =>
    tool.ask(`${request}\n`.repeat(count), (answer) => answer.split("\n\n").length > count);
  const answer = text("outer", "/src/steps.h:6:16", "");
  assert.equal(await ask(`CODE "${PROGRAM}" ${INLINED}`), answer);
  assert.equal(await ask(`${PROGRAM} ${BigInt(INLINED)}`, 3000), answer.repeat(3000));
  const { address } = openDso(built("gcc-cxx")).findSymbol("sink");
  assert.equal(
    await ask(`DATA ${built("gcc-cxx")} ${address + 1n}`),
    text("sink", `${address} 4`, "/src/shapes.cc:1", ""),
  );
  assert.equal(await ask(`FILE:${PROGRAM} ${INLINED}`), answer);
});

Deno.test("the front ends refuse a missing binary and an unknown flag", async () => {
  const missing = await objscope(["llvm-symbolizer", "-e", "/nowhere", "0x1"]);
  assert.deepEqual([missing.code, missing.stderr], [1, "objscope: /nowhere: no such file or directory\n"]);
  const unknown = await objscope(["addr2line", "-fZ"]);
  assert.deepEqual([unknown.code, unknown.stderr], [
    2,
    "objscope: unknown flag -Z (see objscope addr2line --help)\n",
  ]);
});
