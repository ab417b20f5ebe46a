import assert from "node:assert/strict";
import { openCore, openDso, openProcess } from "objscope";
import { testWith } from "../../support/needs.ts";
import { fixture, objscope, objscopeOutput, output, temporaryDirectory } from "../../support/run.ts";

const CPUS = ["x86_64", "i386", "aarch64", "armv7", "thumbv7", "riscv64", "powerpc64le", "s390x", "mips"];
const built = (name) => fixture(`disasm/built/${name}`);
const namesOf = (instructions) => instructions.map(({ targetName }) => targetName);
const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

Deno.test("on each CPU, linked or not, a listing names the calls and data that sample.c has", () => {
  for (const file of CPUS.flatMap((cpu) => [`${cpu}.so`, `${cpu}.o`])) {
    const instructions = openDso(built(file)).disassemble("greet");
    const calls = namesOf(
      instructions.filter(({ kind, targetName }) => kind === "call" && !/^greet/.test(targetName)),
    );
    assert.match(calls.join(" "), /^(__plt_)?puts(@plt|@got)? sum(\+0x8)?$/, file);
    // These build an address from a GOT base or page, which only a relocation names.
    if (file === "i386.so" || file.startsWith("mips")) continue;
    assert.ok(namesOf(instructions).includes('"hello, listing"'), file);
    assert.ok(namesOf(instructions).includes("counter"), file);
  }
});

Deno.test("callers lists calls and tail calls, through the PLT and through relocations", () => {
  for (const file of CPUS.flatMap((cpu) => [`${cpu}.so`, `${cpu}.o`])) {
    const dso = openDso(built(file));
    const callers = (name) => dso.callers(name).map(({ symbol, isTailCall }) => [symbol, isTailCall]);
    // clang makes no tail call where the GOT pointer must be restored.
    assert.deepEqual(callers("sum"), [["greet", false], ["forward", !/^(i386|mips)/.test(file)]], file);
    assert.deepEqual(callers("puts"), [["greet", false]], file);
  }
});

for (
  const [target, ...flags] of [["powerpc64", "-c"], ["mips", "-c"], ["powerpc", "-shared", "-fuse-ld=lld-19"]]
) {
  testWith(
    ["clang-19", "ld.lld-19"],
    `callers finds calls of a static and an import: ${target}`,
    async () => {
      using directory = temporaryDirectory();
      const file = `${directory.path}/calls`;
      const input = `int imported(int);
      static int helper(int value) { return imported(value); }
      int outer(int value) { return helper(value) + 1; }`;
      const build = ["clang-19", `--target=${target}-linux-gnu`, "-O1", "-fno-inline", "-fPIC", "-nostdlib"];
      await output([...build, ...flags, "-xc", "-o", file, "-"], { input });
      const callers = (name) => openDso(file).callers(name).map(({ symbol }) => symbol);
      assert.deepEqual([callers("helper"), callers("imported")], [["outer"], ["helper"]]);
    },
  );
}

Deno.test("Arm and Thumb code, a literal pool and bytes that do not decode are each shown as what they are", () => {
  const rows = openDso(built("mixed.o")).disassemble().map(({ symbol, kind, size, mnemonic }) =>
    `${symbol} ${kind} ${size} ${mnemonic}`
  );
  assert.deepEqual(rows, [
    "wide plain 4 ldr",
    "wide return 4 bx",
    "wide data 4 .long",
    "narrow plain 2 adds",
    "narrow unknown 4 .byte",
    "narrow return 2 bx",
  ]);
});

Deno.test("a name is found as people type it, and its cold part comes with it", () => {
  const dso = openDso(built("parts.so"));
  const functions = (what) => [...new Set(dso.disassemble(what).map(({ symbol }) => symbol))];
  const both = ["app::walk(int const*, int)", "app::walk(int const*, int) [clone .cold]"];
  const { address } = dso.findSymbol("app::walk");
  for (const what of ["walk", "_ZN3app4walkEPKii", "walk+0x2", address + 2n, `0x${address.toString(16)}`]) {
    assert.deepEqual(functions(what), both);
  }
  assert.throws(() => dso.disassemble("size"), {
    code: "not-found",
    message: /app::size\(\), other::size\(\)/,
  });
  assert.throws(() => dso.disassemble("wal"), { code: "not-found", message: /near matches: app::walk/ });
  assert.throws(() => dso.disassemble("20..10"), { code: "usage" });
  assert.throws(() => dso.disassemble(0x7000_0000), { code: "not-found" });
  assert.equal(dso.disassemble({ start: address, end: address + 4n }).length, 2);
});

Deno.test("a stripped function gets its bounds from the unwind table", () => {
  const whole = openDso(built("x86_64.so"));
  const { address } = whole.findSymbol("sum");
  const stripped = openDso(built("stripped.so")).disassemble(address + 5n);
  assert.deepEqual(
    stripped.map((each) => each.address),
    whole.disassemble("sum").map((each) => each.address),
  );
  assert.equal(stripped[0].symbol, `fn@0x${address.toString(16)}`);
});

Deno.test("a process's code is read from its memory, at run-time addresses", {
  ignore: Deno.build.os !== "linux",
}, () => {
  const space = openProcess(Deno.pid);
  const symbol = space.findSymbol("libc.so.6!perror");
  const inFile = space.dsos("libc.so.6")[0].disassemble("perror");
  const bias = symbol.address - symbol.linkAddress;
  assert.deepEqual(
    space.disassemble("libc.so.6!perror").map((
      { address, target, targetName },
    ) => [address, target, targetName]),
    inFile.map(({ address, target, targetName }) => [address + bias, target && target + bias, targetName]),
  );
});

Deno.test("a core shows the instruction that faulted", async () => {
  for (const [cpu, store] of [["x86_64", /^mov %\w+,\(%r\w+\)$/], ["arm64", /^str w\d+, \[x\d+\]$/]]) {
    const core = openCore(fixture(`space/crash-${cpu}.signal.core.gz`), { root: fixture("space") });
    const { mnemonic, operands, symbol } = core.faultingInstruction();
    assert.match(`${mnemonic} ${operands}`, store);
    assert.equal(symbol, "leaf");
  }
  const path = fixture("space/crash-x86_64.signal.core.gz");
  assert.match(
    await objscopeOutput(["stack", path, "--root", fixture("space")]),
    /^Faulting instruction at 0x\w+: mov /m,
  );
  // This program's code is in its first page, which the core has.
  assert.equal(openCore(path, { root: fixture("disasm") }).faultingInstruction().mnemonic, "mov");
  assert.equal(openCore(fixture("space/crash-x86_64.null.core.gz")).faultingInstruction(), null);
});

Deno.test("the command prints a listing, JSON and callers, and hands a BPF object on", async () => {
  const file = built("x86_64.so");
  const text = await objscopeOutput(["disasm", file, "greet+0x2", "--syntax", "intel"]);
  assert.match(text, /^greet:\n.*push +r\w+\n=> /);
  assert.match(text, /call +0x\w+ <puts@plt>/);
  const [jump] = jsonLines(await objscopeOutput(["disasm", "-e", file, "--callers", "sum", "--json"])).slice(
    1,
  );
  const sum = openDso(file).findSymbol("sum").address;
  assert.deepEqual([jump.mnemonic, BigInt(jump.target), jump.bytes.length], ["jmp", sum, 2 * jump.size]);
  const bpf = fixture("bpf/trace.bpf.o");
  assert.equal(await objscopeOutput(["disasm", bpf]), await objscopeOutput(["bpf", "disasm", bpf]));
  const missing = await objscope(["disasm", file, "nothing"]);
  assert.deepEqual([missing.code, missing.stdout], [1, ""]);
});

Deno.test("an archive is listed member by member, and a function is found in any member", async () => {
  const archive = fixture("archive/gnu.a");
  const all = jsonLines(await objscopeOutput(["disasm", archive, "--json"]));
  const { symbol, dso } = all.findLast((each) => each.symbol);
  assert.ok(new Set(all.map((each) => each.dso)).size > 1);
  const found = await objscopeOutput(["disasm", archive, symbol]);
  assert.ok(found.startsWith(`${dso}:\n${symbol}:\n`), found);
});
