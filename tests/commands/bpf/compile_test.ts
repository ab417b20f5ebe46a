import assert from "node:assert/strict";
import { openBpf } from "../../../lib/open/bpf/object.ts";
import { compileBpf } from "../../../lib/open/bpf/source.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, objscope, objscopeOutput, temporaryDirectory } from "../../support/run.ts";

const CLANG = ["clang-19", "/usr/include/bpf/bpf_helpers.h"];
const PROGRAM = '__attribute__((section("xdp"))) int pass(void *context)';

testWith(CLANG, "bpf -c writes an object beside the source, and other commands take the source", async () => {
  using directory = temporaryDirectory();
  const source = `${directory.path}/trace.bpf.c`;
  Deno.copyFileSync(fixture("bpf/trace.bpf.c"), source);
  assert.match(await objscopeOutput(["bpf", "list", source]), /^events +ringbuf/m);
  assert.equal([...Deno.readDirSync(directory.path)].length, 1);
  await objscopeOutput(["bpf", "-c", source, "--arch", "s390x", "--", "-Dcounts=renamed"]);
  const object = openBpf(`${directory.path}/trace.bpf.o`);
  assert.deepEqual([object.byteOrder, object.maps()[0].name], ["big", "renamed"]);
});

testWith(CLANG, "the commands that take a C file pass -I and -D on", async () => {
  using directory = temporaryDirectory();
  Deno.mkdirSync(`${directory.path}/include`);
  Deno.writeTextFileSync(`${directory.path}/include/base.h`, "#define BASE 40\n");
  Deno.writeTextFileSync(`${directory.path}/sum.c`, `#include "base.h"\n${PROGRAM} { return BASE + MORE; }`);
  const run = (name) =>
    objscopeOutput(["bpf", name, "-I", "include", "-DMORE=2", "sum.c"], { cwd: directory.path });
  for (const name of ["list", "cfg", "compile"]) await run(name);
  assert.match(await run("disasm"), /[rw]0 = 42/);
  assert.equal(openBpf(`${directory.path}/sum.o`).program("pass").instructions()[0].imm, 42);
});

testWith(CLANG, "vmlinux.h comes from the chosen BTF, or else from the project", () => {
  using directory = temporaryDirectory();
  const source = `${directory.path}/size.c`;
  Deno.writeTextFileSync(source, `#include "vmlinux.h"\n${PROGRAM} { return sizeof(struct limits); }`);
  const result = (options) => compileBpf(source, options).object.program("pass").instructions()[0].imm;
  assert.equal(result({ btf: fixture("bpf/kinds.bpf.o") }), 8);
  Deno.writeTextFileSync(`${directory.path}/vmlinux.h`, "struct limits { char bytes[77]; };");
  assert.equal(result(), 77);
});

testWith([...CLANG, "/sys/kernel/btf/vmlinux"], "vmlinux.h is the running kernel's by default", () => {
  using directory = temporaryDirectory();
  Deno.writeTextFileSync(
    `${directory.path}/size.c`,
    `#include <vmlinux.h>\n${PROGRAM} { return sizeof(struct udphdr); }`,
  );
  assert.equal(compileBpf(`${directory.path}/size.c`).object.program("pass").instructions()[0].imm, 8);
});

testWith(CLANG, "an error shows clang's diagnostics, and keeps the earlier object", async () => {
  using directory = temporaryDirectory();
  Deno.writeTextFileSync(`${directory.path}/-bad.c`, `#include <stdint.h>\n${PROGRAM} { return nothing; }`);
  Deno.writeTextFileSync(`${directory.path}/-bad.o`, "earlier");
  const { code, stderr } = await objscope(["bpf", "compile", "--", "-bad.c"], { cwd: directory.path });
  assert.equal(code, 1);
  assert.match(stderr, /^\.\/-bad\.c:2:\d+: error: use of undeclared identifier 'nothing'\n/);
  assert.equal(Deno.readTextFileSync(`${directory.path}/-bad.o`), "earlier");
});

Deno.test("a missing clang is named, with how to install it", async () => {
  const { code, stderr } = await objscope(["bpf", "list", fixture("bpf/trace.bpf.c")], {
    env: { PATH: "/nowhere", CLANG: "" },
  });
  assert.equal(code, 1);
  assert.match(stderr, /^objscope: .*clang is not on PATH.*apt install clang.*\n$/);
});
