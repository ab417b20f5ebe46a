import assert from "node:assert/strict";
import { fileKind, openArchive, openDso, openElf } from "../../lib/mod.ts";
import { testWith } from "../support/needs.ts";
import { fixture, objscope, objscopeOutput, output, temporaryDirectory } from "../support/run.ts";

const FOLDER = fixture("archive");
const bytesOf = (path) => Deno.readFileSync(`${FOLDER}/${path}`);
const ORIGINALS = ["short.o", "notes.txt", "a_name_of_more_than_sixteen_bytes.o", "other/short.o"];

for (const name of ["gnu", "bsd", "thin"]) {
  Deno.test(`a ${name} archive gives back the files that went in, and symbols prints what nm does`, async () => {
    const archive = openArchive(`${FOLDER}/${name}.a`);
    assert.deepEqual(archive.members().map(({ isElf }) => isElf), [true, false, true, true]);
    for (const [index, member] of archive.members().entries()) {
      const original = bytesOf(`objects/${ORIGINALS[index]}`);
      // BSD ar counts its padding as part of a member.
      assert.deepEqual(member.bytes().subarray(0, name === "bsd" ? original.length : undefined), original);
    }
    const { code, stdout, stderr } = await objscope(["symbols", `${name}.a`], { cwd: FOLDER });
    assert.deepEqual([code, stdout], [0, Deno.readTextFileSync(`${FOLDER}/${name}.nm`)]);
    assert.match(stderr, /^objscope: .*notes\.txt\): not an ELF file\n$/);
  });
}

Deno.test("a member's path opens that member, even if another has its name", async () => {
  const paths = openArchive(`${FOLDER}/gnu.a`).members().filter(({ isElf }) => isElf).map(({ path }) => path);
  assert.deepEqual(paths.map((path) => openDso(path).symbolize(0).frames[0].function), [
    "first",
    "second",
    "third",
  ]);
  assert.equal(openDso("/gnu.a(short.o#2)", { root: FOLDER }).symbolize(0).symbol.name, "third");
  assert.throws(() => openElf(`${FOLDER}/gnu.a(absent.o)`), {
    code: "not-found",
    message: /no member named absent.o/,
  });
  assert.throws(() => openElf(`${FOLDER}/gnu.a`), /gnu\.a\(member\.o\)/);
  const input = "[archive.members().length, elf.header.type].join()";
  assert.match(await objscopeOutput(["repl", "gnu.a", "bsd.a(short.o)"], { cwd: FOLDER, input }), /4,REL/);
});

Deno.test("a zip file's members are read, whether stored, deflated or listed in ZIP64 form", () => {
  const [stored, deflated] = openArchive(`${FOLDER}/members.zip`).members();
  const original = bytesOf("objects/short.o");
  assert.deepEqual(
    bytesOf("members.zip").subarray(Number(stored.fileOffset)).subarray(0, stored.size),
    original,
  );
  assert.deepEqual([deflated.fileOffset, deflated.bytes()], [null, bytesOf("objects/other/short.o")]);
  assert.deepEqual(openArchive(bytesOf("wide.zip")).member("objects/short.o").bytes(), original);
  assert.ok(openDso(`${FOLDER}/members.zip!/objects/other/short.o`).findSymbol("third"));
});

Deno.test("an archive that is cut short keeps its whole members, and says so", async () => {
  using directory = temporaryDirectory();
  Deno.writeFileSync(`${directory.path}/cut.a`, bytesOf("gnu.a").subarray(0, -100));
  const { code, stdout, stderr } = await objscope(["symbols", "--json", "cut.a"], { cwd: directory.path });
  assert.deepEqual([code, JSON.parse(stdout).members.length], [1, 2]);
  assert.match(stderr, /cut\.a: truncated/);
  assert.throws(() => openArchive(bytesOf("members.zip").subarray(0, -30)), /truncated/);
});

testWith(["ar", "nm"], "a thin archive of an ordinary one lists that one's members", async () => {
  using directory = temporaryDirectory();
  const options = { cwd: directory.path };
  await output(["ar", "qcT", "outer.a", `${FOLDER}/gnu.a`], options);
  assert.equal(
    await objscopeOutput(["symbols", "outer.a"], options),
    await output(["nm", "outer.a"], options),
  );
});

Deno.test("fileKind tells each kind by content, and throws only for a file that cannot be read", () => {
  const files = {
    "archive/thin.a": "archive",
    "archive/members.zip": "zip",
    "archive/gnu.a(short.o)": "elf",
    "archive/member.c": "unknown",
    "dso/demo-fs.ko.xz": "elf",
    "bpf/trace.bpf.o": "bpf",
    "btf/old.btf": "btf",
    "space/crash-x86_64.null.core.gz": "core",
    "record/first-release.data": "recording",
    "profile/version-1.tar": "pack",
  };
  for (const [path, kind] of Object.entries(files)) assert.equal(fileKind(fixture(path)), kind, path);
  const texts = {
    "/* GNU ld script\n*/\nOUTPUT_FORMAT(elf64-x86-64)\nGROUP ( libm-2.36.a libmvec.a )\n": "linker-script",
    "ffffffff81000000 T _text\n": "kallsyms",
    "7f0000001000 20 JS:main\n": "jit-map",
    "\x7fELF": "unknown",
    "": "unknown",
  };
  for (const [text, kind] of Object.entries(texts)) {
    assert.equal(fileKind(new TextEncoder().encode(text)), kind);
  }
  assert.throws(() => fileKind(`${FOLDER}/absent`), { code: "not-found" });
});

testWith(["ar"], "a member's name and its archive's folder may hold parentheses", async () => {
  using folder = temporaryDirectory();
  const cwd = `${folder.path}/old (2)`;
  Deno.mkdirSync(cwd);
  Deno.writeFileSync(`${cwd}/copy (1).o`, bytesOf("objects/short.o"));
  await output(["ar", "rc", "lib.a", "copy (1).o"], { cwd });
  assert.equal(openDso(`${cwd}/lib.a(copy (1).o)`).symbolize(0).symbol.name, "first");
});
