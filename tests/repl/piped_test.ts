import assert from "node:assert/strict";
import { openElf, openProfile } from "../../lib/mod.ts";
import { hwpmcBuilder } from "../recording/builders.ts";
import { testWith } from "../support/needs.ts";
import { fixture, objscope, objscopeOutput, temporaryDirectory } from "../support/run.ts";

const WEAK = fixture("examples/bin/weak");

Deno.test("piped input goes on after a failed line, names it, and exits 1", async () => {
  const input = "\ufeff[1,\r\n2]\r\n  .map((n) => n * 2)\r\n\r\nmissing\r\n[1n].includes(1)\r\n.sav\r\n(1";
  const { code, stdout, stderr } = await objscope([], { input });
  assert.deepEqual([code, stdout], [1, "[2, 4]\nfalse\n"]);
  const messages = stderr.trimEnd().split("\n");
  assert.equal(messages.length, 4);
  assert.match(messages[0], /^line 5: ReferenceError: missing is not defined/);
  assert.match(messages[1], /warning: includes\(\) was given a number/);
  assert.match(messages[2], /^line 7: .*did you mean ".save"/);
  assert.match(messages[3], /^line 8: SyntaxError: the input ends/);
});

Deno.test(".exit, a forgotten rejection and an endless await give the status of a failure", async () => {
  const stalled = await objscope([], { input: "await new Promise(() => {})" });
  assert.equal(stalled.code, 1);
  assert.match(stalled.stderr, /^objscope: an await can never end.*\n$/);
  assert.deepEqual(await objscope([], { input: "throw 1\n.exit\n2" }).then((run) => [run.code, run.stdout]), [
    1,
    "",
  ]);
  assert.equal((await objscope([], { input: 'void Promise.reject(new Error("x"))' })).code, 1);
});

Deno.test("files are bound by their content, whatever they are called", async () => {
  using folder = temporaryDirectory();
  const files = {
    a: Deno.readFileSync(WEAK),
    b: Deno.readFileSync(fixture("examples/clock.bpf.o")),
    c: new TextEncoder().encode("ffffffff81000000 T start_kernel\nffffffff81000400 T rest_init\n"),
  };
  for (const [name, bytes] of Object.entries(files)) Deno.writeFileSync(`${folder.path}/${name}`, bytes);
  const input = "elf.machine\nelf2.machine\nbpf.license\ndso2.symbolize(0xffffffff81000123).offset";
  const { code, stdout, stderr } = await objscope(["repl", "a", "b", "c"], { input, cwd: folder.path });
  assert.deepEqual([code, stdout], [0, `EM_X86_64\nEM_BPF\nGPL\n${0x123}\n`]);
  assert.deepEqual(stderr.match(/\w+(?= = )/g), ["elf", "dso", "bpf", "elf2", "dso2"]);
  const refused = await objscope(["repl", fixture("examples/greet.c")], { input: "1" });
  assert.deepEqual([refused.code, refused.stdout], [1, ""]);
  assert.match(refused.stderr, /^objscope: .*greet.c: is not ELF.*\n$/);
});

Deno.test("cores, recordings, packs, hwpmc logs and BTF are bound too, with the search flags", async () => {
  using folder = temporaryDirectory();
  const [pack, btf, log] = ["a", "b", "c"].map((name) => `${folder.path}/${name}`);
  const [recording, root] = [fixture("profile/frames.data"), fixture("profile/root")];
  openProfile(recording, { root }).pack(pack);
  Deno.writeFileSync(btf, openElf(fixture("examples/clock.bpf.o")).sectionData(".BTF"));
  const top = (name) => `${name}.report().rows[0].symbol`;
  const input = [top("profile"), "core.signal.name", 'btf.type("stamp").kind'].join("\n");
  const files = [recording, fixture("profile/threads.data"), fixture("space/crash-x86_64.null.core.gz"), btf];
  const { stdout, stderr } = await objscope(["repl", "--root", root, ...files], { input });
  assert.equal(stdout, "checksum\nSIGSEGV\nfunc\n");
  assert.deepEqual(stderr.match(/\w+(?= = )/g), ["profile", "profile2", "core", "btf"]);
  const hwpmc = hwpmcBuilder();
  Deno.writeFileSync(log, hwpmc.log([hwpmc.allocate(1, 0x20, 65536)]));
  assert.equal(
    await objscopeOutput(["repl", pack, log], { input: `${top("profile")}\nprofile2.format` }),
    "checksum\nhwpmc\n",
  );
});

testWith(["/proc/self/maps"], "--pid binds a process", async () => {
  const input = `proc.mappings().some(({ path }) => path === ${
    JSON.stringify(Deno.realPathSync(Deno.execPath()))
  })`;
  assert.equal(await objscopeOutput(["repl", "--pid", `${Deno.pid}`], { input }), "true\n");
});

Deno.test(".save writes a script that prints what the session did, and .load reads it back", async () => {
  using folder = temporaryDirectory();
  Deno.mkdirSync(`${folder.path}/saved`);
  Deno.writeTextFileSync(`${folder.path}/twice.ts`, "export const twice = (n: number) => 2 * n;");
  const session = `import { twice } from "./twice.ts"
    import { twice } from "./twice.ts"
    import { toJson, type Elf } from "objscope"
    const table = dso.findSymbol("table")!
    table.address + table.size === table.end
    const n: number = 1
    const n = 2
    n += 1
    broken(
    )
    const half = n; const never = missing(); function late() {}
    twice(half)
    _ + 1
    ;[1].forEach(() => {})
    function f() { return 1 }
    function f() { return 0xffffffff81000123 + 1 }
    f()
    hex(16)
    const hex = toJson
    total = hex(f() === 0xffffffff81000124 && 1n === 1)
    ;[3n, 1n, 2n].toSorted((a, b) => a - b).sort(function (a, b) { return b - a })
    .save saved/s.ts`;
  const printed = "true\n3\n6\n7\n0xffffffff81000124\n0x10\ntrue\n[0x3, 0x2, 0x1]\n";
  const cwd = folder.path;
  assert.equal((await objscope(["repl", WEAK], { input: session, cwd })).stdout, printed);
  assert.equal(await objscopeOutput(["run", "s.ts"], { cwd: `${cwd}/saved` }), printed);
  assert.equal(await objscopeOutput([], { input: ".load saved/s.ts\ntable.size", cwd }), `${printed}1088\n`);
});

Deno.test("eval prints a value whole, as text or JSON, and fails in one line", async () => {
  const sizes = "Deno.args.map((name) => ({ name, size: dso.findSymbol(name).size }))";
  const code = `const dso = openDso(${JSON.stringify(WEAK)}); ${sizes}`;
  assert.equal(
    await objscopeOutput(["eval", code, "table", "extra"]),
    "name   size\ntable  1088\nextra    48\n",
  );
  assert.deepEqual(JSON.parse(await objscopeOutput(["eval", "--json", "Promise.resolve([255n])"])), ["0xff"]);
  const { code: status, stderr } = await objscope(["eval", 'openElf("/missing")']);
  assert.deepEqual([status, stderr], [1, "objscope: /missing: no such file or directory\n"]);
});

Deno.test(".save replaces a script, but no binary or symbol table", async () => {
  using folder = temporaryDirectory();
  Deno.copyFileSync(WEAK, `${folder.path}/weak`);
  Deno.writeTextFileSync(`${folder.path}/kallsyms`, "ffffffff81000000 T _stext\n");
  const input = "6 * 7\n.save weak\n.save kallsyms\n.save s.ts\n.save s.ts\n.save /dev/stdout\n";
  const { stdout, stderr } = await objscope(["repl", "weak"], { input, cwd: folder.path });
  assert.deepEqual(stderr.match(/\w+(?=: refusing)/g), ["weak", "kallsyms"]);
  assert.deepEqual(Deno.readFileSync(`${folder.path}/weak`), Deno.readFileSync(WEAK));
  assert.match(stdout, /6 \* 7/);
});

Deno.test(".save warns of the failed inputs that may have changed a variable", async () => {
  using folder = temporaryDirectory();
  const input =
    "let sum = 0\nsum = missing\nfor (const x of [[1], null]) sum += x[0]\nsum++; missing\n.save s.ts";
  const { stderr } = await objscope([], { input, cwd: folder.path });
  assert.deepEqual(stderr.match(/(?<=before it failed: )\S+/g), ["for", "sum++;"]);
});
