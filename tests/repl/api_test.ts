import assert from "node:assert/strict";
import * as library from "../../lib/mod.ts";
import { layoutFor } from "../../lib/render/show/layout.ts";
import { declarationsText } from "../../repl/api/declarations.ts";
import { overviewText, topicText } from "../../repl/api/help.ts";
import { loadApi } from "../../repl/api/load.ts";
import { publicNames } from "../../repl/api/model.ts";
import { testWith } from "../support/needs.ts";
import { fixture, objscope, objscopeOutput, output, ROOT, run, temporaryDirectory } from "../support/run.ts";
import { startAtTerminal } from "../support/terminal.ts";

const api = loadApi();
const layout = layoutFor({ columns: Infinity, isColored: false });
const elf = library.openElf(fixture("examples/bin/weak"));
const help = (topic) => topicText(api, topic, [elf], layout);

Deno.test("the description has every export with a comment and a type, and no internal member", () => {
  const values = api.filter(({ isValue }) => isValue);
  assert.deepEqual(new Set(values.map(({ name }) => name)), new Set(Object.keys(library)));
  assert.deepEqual(values.filter(({ doc }) => doc === "").map(({ name }) => name), []);
  assert.deepEqual(declarationsText(api).match(/.*unknown \/\*.*/g), null);
  const names = publicNames(api);
  assert(names.includes("Elf.sections") && names.includes("BpfProgram.disassemble"));
  assert(!names.includes("Elf.rawNotes") && !names.includes("Cursor.u8"));
});

Deno.test("help() describes a function, a handle, a method, a record or a name", () => {
  for (const name of Object.keys(library)) assert(overviewText(api, layout).includes(name), name);
  assert.match(
    help(library.openElf),
    /^function openElf\(file: string \| Uint8Array\): Elf\n {2}Opens[^]*Example:/,
  );
  assert.match(help(elf), /^interface Elf\n[^]*\n {2}segments\(\): Segment\[\]/);
  assert.match(help(elf.section), /^Elf.section\(name: string\): Section \| undefined\n/);
  assert.match(help(elf.segments()), /^interface Segment\n/);
  assert.equal(help("Elf.section"), help(elf.section));
  assert.throws(() => help("openElv"), /did you mean "openElf"/);
});

Deno.test("after init, deno check knows the API: the starter and the examples pass, and a misuse fails", async () => {
  using folder = temporaryDirectory();
  const cwd = `${folder.path}/new/tools`;
  await objscopeOutput(["init", cwd]);
  assert.match(
    await objscopeOutput(["run", `${cwd}/main.ts`, elf.path]),
    /^name +address +size\ntable +0x\w+ +1088\n/,
  );
  for (const { name } of Deno.readDirSync(`${ROOT}/examples`)) {
    if (name.endsWith(".ts")) Deno.copyFileSync(`${ROOT}/examples/${name}`, `${cwd}/${name}`);
  }
  await output([Deno.execPath(), "check", "--quiet"], { cwd });
  Deno.writeTextFileSync(`${cwd}/bad.ts`, 'import { openElf } from "objscope";\nopenElf("a").rawNotes();');
  assert.match(
    (await run([Deno.execPath(), "check", "bad.ts"], { cwd })).stderr,
    /'rawNotes' does not exist/,
  );
});

testWith(["script"], "init asks before overwriting, and keeps the file when it cannot ask", async () => {
  using folder = temporaryDirectory();
  const cwd = folder.path;
  const isMine = (name) => Deno.readTextFileSync(`${cwd}/${name}`) === "{}";
  for (const name of ["deno.json", "main.ts"]) Deno.writeTextFileSync(`${cwd}/${name}`, "{}");
  const { code, stderr } = await objscope(["init"], { cwd, input: "y\ny\n" });
  assert.deepEqual([code, isMine("deno.json"), isMine("main.ts")], [1, true, true]);
  assert.match(stderr, /kept \.\/main.ts.*--force/);
  await using terminal = startAtTerminal(["init"], { cwd });
  await terminal.expect("Overwrite ./deno.json?");
  await terminal.type("y");
  await terminal.expect("Overwrite ./main.ts?");
  await terminal.type("\r");
  assert.deepEqual([await terminal.status(), isMine("deno.json"), isMine("main.ts")], [0, false, true]);
  await objscopeOutput(["init", "--force"], { cwd });
  assert(!isMine("main.ts"));
});
