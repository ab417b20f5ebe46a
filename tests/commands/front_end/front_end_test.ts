import { internalsOf } from "../../../lib/dso/dso.ts";
import assert from "node:assert/strict";
import { openDso } from "objscope";
import { addressIn, built } from "../../dwarf/expected.ts";
import { objscopeOutput, temporaryDirectory } from "../../support/run.ts";

const PROGRAM = built("gcc-5");
const COMPLAIN = addressIn("gcc-5", "complain");

Deno.test("a variable has the line of its declaration", () => {
  // deno-fmt-ignore
  const names = [
    "gcc-2", "gcc-5", "gcc-64", "gcc-i386", "gcc-lto", "clang-5", "clang-s390x", "clang-powerpc", "dwz", "dwz-5",
    "split-gcc-4", "split-clang-5", "package-5", "module.ko",
  ];
  for (const name of names) {
    const dso = openDso(built(name));
    const { address } = dso.findSymbol("sink");
    assert.deepEqual(internalsOf(dso).lines.variableAt(address), { file: "/src/main.c", line: 3 }, name);
    assert.equal(internalsOf(dso).lines.variableAt(address + 1n), undefined, name);
    assert.deepEqual(dso.warnings, [], name);
  }
});

Deno.test("addr2line gives a variable's line, and reads addresses pasted from a listing", async () => {
  const address = COMPLAIN.toString(16);
  assert.equal(
    await objscopeOutput(["addr2line", "-fpse", PROGRAM], { input: `sink+1\n${address}:\n${address},\n` }),
    "sink at main.c:3\ncomplain at main.c:7\ncomplain at main.c:7\n",
  );
});

Deno.test("addr2line cuts a sign-extended address to a 32-bit file's width", async () => {
  const address = addressIn("gcc-i386", "complain").toString(16).padStart(8, "0");
  const answer = await objscopeOutput(["addr2line", "-afe", built("gcc-i386"), `ffffffff${address}`]);
  assert.deepEqual(answer.split("\n", 2), [`0x${address}`, "complain"]);
});

Deno.test("addr2line takes -V", async () => {
  assert.match(await objscopeOutput(["addr2line", "-V"]), /GNU addr2line/);
});

Deno.test("llvm-symbolizer takes arguments from @FILE and LLVM_SYMBOLIZER_OPTS, and octal addresses", async () => {
  using directory = temporaryDirectory();
  Deno.copyFileSync(PROGRAM, `${directory.path}/a b`);
  Deno.writeTextFileSync(`${directory.path}/arguments`, `\ufeff--obj="a b"\r\n0${COMPLAIN.toString(8)}\r\n`);
  const options = { cwd: directory.path, env: { LLVM_SYMBOLIZER_OPTS: "-ps --output-style=GNU" } };
  assert.equal(await objscopeOutput(["llvm-symbolizer", "@arguments"], options), "complain at main.c:7\n");
});

Deno.test("lookup passes over the column after a line", async () => {
  const found = JSON.parse(await objscopeOutput(["lookup", "--json", "-e", PROGRAM, "/src/main.c:7:8"]));
  assert.deepEqual([found.name, found.line], ["complain", 7]);
});

Deno.test("answers keep their order when there are more binaries than stay open", async () => {
  using directory = temporaryDirectory();
  const names = Array.from({ length: 70 }, (_, index) => `copy-${index}`);
  for (const name of names) Deno.symlinkSync(PROGRAM, `${directory.path}/${name}`);
  const input = [COMPLAIN, 1].flatMap((address) => names.map((name) => `${name} ${address}\n`)).join("");
  const text = await objscopeOutput(["llvm-symbolizer", "--no-inlines"], { input, cwd: directory.path });
  const functions = text.trim().split("\n\n").map((answer) => answer.split("\n")[0]);
  assert.deepEqual(functions, [...names.map(() => "complain"), ...names.map(() => "??")]);
});
