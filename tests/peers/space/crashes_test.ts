import assert from "node:assert/strict";
import { openCore, openDecoder, openDso, openElf } from "../../../lib/mod.ts";
import { gdbStacks, lineMarks, ourStacks } from "../../space/support.ts";
import { KERNEL_RELEASE, KERNEL_ROOT, LIBC_32, testWith, VMLINUX } from "../../support/needs.ts";
import { fixture, objscopeOutput, output, run, temporaryDirectory } from "../../support/run.ts";

const SOURCE = fixture("space/faulty.c");
const lineOf = lineMarks("faulty.c");
const OPTIMIZED = ["-O2", "-g", "-fomit-frame-pointer", "-pthread"];
const gdb = (commands, ...files) =>
  output([
    "gdb",
    "-nx",
    "-batch",
    "-iex",
    "set debug-file-directory /nonexistent",
    ...commands.flatMap((command) => ["-ex", command]),
    ...files,
  ]);
const BACKTRACE = ["set backtrace past-main", "set backtrace past-entry", "thread apply all bt"];

/** Without DWARF gdb lists exactly the machine frames, and adds none for tail calls. */
const addressesOf = (stacks) =>
  new Map([...stacks].map(([id, frames]) => [id, frames.map((frame) => frame.split(" ")[0])]));
const machineFrames = (core) =>
  new Map(
    core.threads().map((thread) => [
      thread.id,
      thread.stack({ symbolsOnly: true }).map(({ address, isSignalFrame }) =>
        isSignalFrame ? "<signal" : address.toString(16)
      ),
    ]),
  );

for (const compiler of [["gcc"], ["gcc", "-m32"], ["gcc", "-static"], ["clang-19", "-fuse-ld=lld"]]) {
  testWith(
    [compiler[0], "gdb", LIBC_32],
    `a core's stacks equal gdb's: ${compiler.join(" ")}`,
    async () => {
      using directory = temporaryDirectory();
      const [program, path] = ["faulty", "core"].map((name) => `${directory.path}/${name}`);
      await output([...compiler, ...OPTIMIZED, "-o", program, SOURCE]);
      await gdb(["handle SIGSEGV nostop pass", "run", `gcore ${path}`], program);
      const core = openCore(path);
      await output(["strip", "-g", "-o", `${program}.bare`, program]);
      const expected = addressesOf(gdbStacks(await gdb(BACKTRACE, `${program}.bare`, path)));
      assert.equal(expected.size, 3);
      assert.deepEqual(machineFrames(core), expected);
      assert.deepEqual([core.signal.name, ...core.threads().map(({ stackEnd }) => stackEnd)], [
        "SIGABRT",
        "end",
        "end",
        "end",
      ]);
      const own = ourStacks(core).get(core.pid).map((frame) => frame.replace(/^\w+ /, ""));
      for (const name of ["fault", "weigh", "compare", "sort", "main"]) {
        assert.ok(own.includes(`${name} ${lineOf(name)}`), name);
      }
    },
  );
}

const GO = "/usr/lib/go-1.19/bin/go";
testWith([GO, "gdb"], "a Go panic's stack goes on through the instruction that faulted", async () => {
  using directory = temporaryDirectory();
  const [program, path] = ["panic", "core"].map((name) => `${directory.path}/${name}`);
  const env = { GOCACHE: `${directory.path}/cache`, CGO_ENABLED: "0" };
  await output([GO, "build", "-o", program, fixture("space/panic.go")], { env });
  await gdb(["handle SIGSEGV SIGURG nostop pass", "run", `gcore ${path}`], program);
  const own = openCore(path).threads()[0].stack().filter(({ symbol }) => symbol?.name.startsWith("main."));
  assert.deepEqual(
    own.map(({ symbol, frames }) => [symbol.name, frames[0].line]),
    ["load", "outer", "main"].map((name) => [`main.${name}`, lineMarks("panic.go")(name)]),
  );
  assert.equal(own[0].foundBy, "injected");
});

const decodeAll = (decoder, text) => text.split("\n").flatMap((line) => decoder.decode(line));
const ownPlaces = (frames) =>
  frames.flatMap(({ locations }) => locations[0]?.frames ?? []).filter(({ file }) => file === SOURCE).map((
    each,
  ) => [each.function, each.line]);
const marked = (...names) => names.map((name) => [name, lineOf(name)]);

for (const flags of [["-pie"], ["-no-pie"], ["-rdynamic"]]) {
  testWith(
    ["gcc"],
    `a signal handler's glibc backtrace decodes to the source's lines: ${flags}`,
    async () => {
      using directory = temporaryDirectory();
      const program = `${directory.path}/faulty`;
      await output(["gcc", ...OPTIMIZED, ...flags, "-o", program, SOURCE]);
      const frames = decodeAll(openDecoder(), await output([program, "print"]));
      assert.deepEqual(ownPlaces(frames), marked("handler", "fault", "weigh", "compare", "sort", "main"));
    },
  );
}

testWith(["gcc"], "a static program's backtrace has no paths, and decodes with a target", async () => {
  using directory = temporaryDirectory();
  const program = `${directory.path}/faulty`;
  await output(["gcc", ...OPTIMIZED, "-static", "-o", program, SOURCE]);
  const report = await output([program, "print"]);
  const frames = decodeAll(openDecoder({ target: openDso(program) }), report);
  assert.deepEqual(ownPlaces(frames), marked("handler", "fault", "weigh", "compare", "sort", "main"));
  assert.deepEqual(decodeAll(openDecoder(), report), []);
});

testWith(["clang-19"], "a real AddressSanitizer report decodes to the source's lines", async () => {
  using directory = temporaryDirectory();
  const program = `${directory.path}/faulty`;
  await output(["clang-19", "-O1", "-g", "-fsanitize=address", "-o", program, SOURCE]);
  const { stderr } = await run([program], { env: { ASAN_OPTIONS: "symbolize=0:handle_segv=2" } });
  const frames = decodeAll(openDecoder(), stderr.split("\n\n")[0]);
  assert.deepEqual(ownPlaces(frames), marked("fault", "weigh", "compare", "sort", "main"));
  assert.equal(frames[0].locations[0].trust, "verified");
});

testWith(
  [VMLINUX, "nm"],
  "each type_show of Debian's vmlinux is among the candidates for its size",
  async () => {
    const rows = (await output(["nm", "-n", VMLINUX])).split("\n").map((line) => line.split(" "));
    const all = rows.flatMap(([address, , name], index) =>
      name === "type_show"
        ? [{
          address: BigInt(`0x${address}`),
          size: BigInt(`0x${rows[index + 1][0]}`) - BigInt(`0x${address}`),
        }]
        : []
    );
    assert.ok(all.length > 5);
    const decoder = openDecoder({ target: openDso(VMLINUX) });
    for (const { size } of all) {
      const [{ locations }] = decoder.decode(`RIP: 0010:type_show+0x5/0x${size.toString(16)}`);
      assert.deepEqual(
        locations.map(({ address }) => address - 5n),
        all.filter((each) => each.size === size).map(({ address }) => address),
      );
    }
  },
);

testWith(
  [VMLINUX, "eu-addr2line"],
  "init_module of a Debian module gets the line that elfutils gives",
  async () => {
    const path = `${KERNEL_ROOT}/usr/lib/debug/lib/modules/${KERNEL_RELEASE}/kernel/drivers/net/dummy.ko`;
    assert.equal(openElf(path).symbols().find(({ name }) => name === "init_module").address, 0n);
    const expected = /:(\d+)/.exec(await output(["eu-addr2line", "-e", path, "-j", ".init.text", "0xf"]))[1];
    for (const options of [{ root: KERNEL_ROOT, release: KERNEL_RELEASE }, { target: openDso(VMLINUX) }]) {
      const [frame] = openDecoder(options).decode(" init_module+0x10/0x1000 [dummy]");
      const { frames } = frame.locations[0];
      assert.deepEqual([frames[0].line, frames.at(-1).function], [Number(expected), "dummy_init_module"]);
    }
  },
);

testWith(
  ["g++", "nm"],
  "decode qualifies the name of a method that has no linkage name in DWARF",
  async () => {
    using folder = temporaryDirectory();
    const source =
      "namespace { struct Worker { int run(int x) { return x; } }; } int main(int n, char **) { return Worker().run(n); }";
    await output(["g++", "-g", "-x", "c++", "-", "-o", `${folder.path}/a`], { input: source });
    const [, address, name] = /(\w+) t (.*Worker::run.*)/.exec(
      await output(["nm", "-C", `${folder.path}/a`]),
    );
    const text = await objscopeOutput(["decode"], {
      input: `#0 0x55550000 (${folder.path}/a+0x${address})\n`,
    });
    assert.ok(text.includes(`-> ${name} at `), text);
  },
);
