// Expected values are those of testdata/values/plain.c and library.c.
import assert from "node:assert/strict";
import { openCore, openDso, openElf, openKernel, openProcess, toJson } from "../../lib/mod.ts";
import { refusal } from "../support/errors.ts";
import { testWith } from "../support/needs.ts";
import { fixture, objscope, output, temporaryDirectory } from "../support/run.ts";
import { waitUntil } from "../support/wait.ts";
import { buildPlain, crash, source } from "./support.ts";

const INITIAL = {
  "g_small": -128,
  "g_largest": 2n ** 64n - 1n,
  "g_odd": -9007199254740993n,
  "g_float": Math.fround(0.1),
  "g_double": -2.5e-300,
  "g_long_double": 1234.5,
  "g_complex": { real: 1.5, imaginary: 2 },
  "g_flag": true,
  "g_colour": "BLUE",
  "g_access": "READ | EXECUTE",
  "g_text": 'café "au" lait\n',
  "g_buffer": "buffer",
  "g_grid": [[1, 2, 3], [4, 5, 6]],
  "g_grid[1][2]": 6,
  "g_packet.version": 9,
  "g_packet.delta": -7,
  "g_packet.wide": 0xfedcba9876n,
  "g_packet.octets": Uint8Array.of(4, 3, 2, 1),
  "g_holes": { first: 97, second: 2n, third: 3, lines: "four", last: 5 },
  "g_first.next->name": "last",
  "((struct node *)g_context)->next.id": 2,
  "*&g_first.id": 1,
  "(unsigned char)g_small": 128,
  "(long)g_small": -128n,
  "g_null": 0n,
  "t_counter": 7,
  "'plain.c'::twice": 1,
  "library.c::twice": 2,
};

function checkValues(target, expected) {
  for (const [path, value] of Object.entries(expected)) {
    assert.deepEqual(target.evaluate(path).toJs(), value, path);
  }
}

Deno.test("a file gives its initial data, with pointers as the loader would set them", () => {
  const dso = openDso(source("bin/plain"));
  checkValues(dso, {
    ...INITIAL,
    "g_secret->word": "sesame",
    "next_id::last": 100,
    "t_node.id": 0,
    "g_head": 0n,
  });
  assert.deepEqual(dso.variable("g_first").list().map((node) => node.get("name").toText()).toArray(), [
    "first",
    "last",
  ]);
  assert.match(dso.variable("optind").reason, /the loader copies optind from a library/);
  assert.deepEqual(dso.variableNames("t_*"), ["t_counter", "t_node"]);
  assert.equal(toJson([dso.variable("g_odd"), dso.evaluate("g_holes.second")]), '["-9007199254740993",2]');
});

Deno.test("a path that leads nowhere says why", () => {
  const dso = openDso(source("bin/plain"));
  const refusals = {
    "g_frist": ["not-found", /no variable named "g_frist"; near matches: g_first/],
    "twice": ["not-found", /ambiguous: it may be 'plain.c'::twice, 'library.c'::twice/],
    "g_first.nxet": ["not-found", /struct node has no member "nxet"; near matches: next/],
    "g_grid[2]": ["not-found", /index 2 is outside its 2 items/],
    "*g_small": ["usage", /no pointer/],
    "&g_packet.delta": ["not-found", /no address/],
    "g_first +": ["usage", /expected \., -> or \[ at "\+"/],
    "next_id(1)": ["usage", /never called/],
    "(struct nod *)0": ["not-found", /near matches: struct node/],
  };
  for (const [path, [code, cause]] of Object.entries(refusals)) {
    assert.throws(() => dso.evaluate(path), refusal(code, cause), path);
  }
  assert.equal(dso.evaluate("g_null->next->id").reason, "unreadable: NULL + 16");
  assert.throws(
    () => dso.evaluate("g_wild->id").toJs(),
    refusal("not-found", /nothing is mapped at 0x7000000/),
  );
  assert.throws(() => dso.variable("g_largest").toNumber(), refusal("usage", /toBigInt/));
});

const FOR_TARGETS =
  'struct pair { short a; long long b : 40; const char *text; } pair = { -2, -3, "text" }, *self = &pair;';

testWith(["clang-19", "ld.lld-19"], "so does an object or library of any byte order and width", async () => {
  using directory = temporaryDirectory();
  for (const target of ["s390x", "i386", "aarch64", "armv7", "powerpc"]) {
    for (const flags of [["-c"], ["-shared", "-nostdlib", "-fuse-ld=lld-19"]]) {
      const path = `${directory.path}/${target}${flags[0]}`;
      await output([
        "clang-19",
        `--target=${target}-linux-gnu`,
        "-g",
        "-fPIC",
        ...flags,
        "-xc",
        "-",
        "-o",
        path,
      ], { input: FOR_TARGETS });
      assert.deepEqual(openDso(path).evaluate("*self").toJs(), { a: -2, b: -3n, text: "text" }, path);
    }
  }
});

function checkRunning(space, threadIds) {
  checkValues(space, {
    ...INITIAL,
    "g_head->next->name": "node2",
    "last": 105,
    "optind": 42,
    "t_node.id": 77,
    "g_secret->code": 1234,
    "liblibrary.so!twice": 2,
    "library_local": 999n,
  });
  const locals = threadIds.map((thread) =>
    ["t_counter", "library_local"].map((name) => space.variable(name, { thread }).toNumber())
  );
  assert.deepEqual(locals.sort((a, b) => a[0] - b[0]), [[7, 999], [10, 1001], [20, 1002]]);
  assert.throws(() => space.variable("t_counter", { thread: 1 }), refusal("not-found", /no thread 1/));
  const ids = (nodes) => nodes.map((node) => node.get("id").toJs()).toArray();
  assert.deepEqual([ids(space.variable("g_head").list()), ids(space.variable("g_ring").list())], [[1, 2, 3], [
    1,
    2,
  ]]);
  assert.throws(
    () => ids(space.variable("g_loop").list()),
    refusal("not-found", /damaged: its links come back/),
  );
  assert.match(space.variable("g_loop").format({ follow: 100 }), /"node3", next = 0x\w+ <cycle>/);
  const jobs = space.variable("g_jobs");
  assert.deepEqual(jobs.listEntries("struct job", "link").map((job) => job.get("cost").toJs()).toArray(), [
    1n,
    2n,
    3n,
  ]);
  assert.equal(jobs.get("previous").containerOf("job", "link").get("cost").toJs(), 3n);
  assert.equal(space.valueAt(space.variable("g_last").address, "struct node").get("name").toJs(), "last");
  assert.match(String(space.variable("g_callback")), /^0x\w+ <next_id>$/);
}

for (
  const compiler of [["gcc", "-O2"], ["gcc", "-gdwarf-2", "-no-pie"], ["clang-19", "-O2", "-gsplit-dwarf"]]
) {
  testWith(
    [compiler[0], "gdb"],
    `a core gives globals, statics and thread-locals: ${compiler.join(" ")}`,
    async () => {
      using directory = temporaryDirectory();
      const { core, path } = await crash(await buildPlain(directory.path, compiler));
      checkRunning(core, core.threads().map(({ id }) => id));
      const { address } = core.variable("g_small");
      const { fileOffset } = openElf(path).segments().find((each) =>
        each.address <= address && address - each.address < each.memorySize
      );
      const bytes = Deno.readFileSync(path);
      // gdb writes the notes last, so the data is dropped by emptying its segment rather than by cutting the file.
      const headers = new BigUint64Array(bytes.buffer, 64, 7 * openElf(path).segments().length);
      headers[headers.findIndex((word, at) => at % 7 === 1 && word === fileOffset) + 3] = 0n;
      assert.equal(openCore(bytes).variable("g_small").reason, "not in the core");
    },
  );
}

testWith(["gcc"], "a running process gives them too, fresh each time", async () => {
  using directory = temporaryDirectory();
  const child = new Deno.Command(await buildPlain(directory.path, ["gcc"]), { stdout: "piped" }).spawn();
  try {
    const reader = child.stdout.getReader();
    await reader.read();
    await reader.cancel();
    const process = openProcess(child.pid);
    checkRunning(process, [...Deno.readDirSync(`/proc/${child.pid}/task`)].map(({ name }) => Number(name)));
    const ticks = process.variable("g_ticks");
    const before = ticks.toBigInt();
    await waitUntil("the counter has moved", () => ticks.toBigInt() > before);
    const { stdout } = await objscope(["print", "--pid", `${child.pid}`, "g_head->next->name", "--json"]);
    const { path, type, value } = JSON.parse(stdout);
    assert.deepEqual([path, type, value], ["g_head->next->name", "char[12]", "node2"]);
    assert.equal(process.readAddress(ticks.address, 8n).length, 8);
    assert.match(
      (await objscope(["lookup", "--pid", `${child.pid}`, "library_local"])).stderr,
      /is thread-local/,
    );
  } finally {
    child.kill();
    await child.status;
  }
});

testWith(
  ["clang-19", "gdb"],
  "statics that the optimizer split or shrank are put together again",
  async () => {
    using directory = temporaryDirectory();
    await output(["clang-19", "-g", "-O2", "-o", `${directory.path}/shrunk`, source("shrunk.c")]);
    const { core } = await crash(`${directory.path}/shrunk`);
    checkValues(core, {
      level: 900,
      parts: { used: 7, unused: { unavailable: "optimized out" }, also_used: -9 },
    });
    assert.equal(core.variable("level").address, null);
  },
);

Deno.test("a kernel's variable is never taken from vmlinux, which has only its first value", () => {
  const vmlinux = fixture("space/kernel/vmlinux");
  const { address } = openDso(vmlinux).symbols().find(({ fileOffset }) => fileOffset !== null);
  assert.equal(openDso(vmlinux).valueAt(address, "int").reason, null);
  assert.match(openKernel({ vmlinux }).valueAt(address, "int").reason, /\/proc\/kcore/);
});

testWith(["gcc"], "a variable whose place only its symbol tells has its declared type", async () => {
  using directory = temporaryDirectory();
  const input = `extern short pair[]; int main(void) { return pair[1]; }
    asm(".data; .globl pair; .type pair, @object; pair: .short -1, 2; .size pair, 4; .text");`;
  await output(["gcc", "-g", "-xc", "-", "-o", `${directory.path}/a`], { input });
  assert.deepEqual(openDso(`${directory.path}/a`).variable("pair").toJs(), [-1, 2]);
});

Deno.test("print goes on after a path that fails, and ends with status 1", async () => {
  const { code, stdout, stderr } = await objscope([
    "print",
    "-e",
    source("bin/plain"),
    "nothing",
    "g_last",
    "g_wild->id",
  ]);
  assert.equal(
    stdout,
    'g_last = {id = 2, name = "last", next = NULL}\ng_wild->id = <unreadable: nothing is mapped at 0x7000000>\n',
  );
  assert.match(stderr, /no variable named "nothing"/);
  assert.equal(code, 1);
});

Deno.test("print --frame starts from a frame's variables", async () => {
  const core = ["--core", fixture("frames/locals-x86_64.core.gz"), "--root", fixture("frames")];
  assert.equal((await objscope(["print", ...core, "--frame", "3", "squares[3]"])).stdout, "squares[3] = 9\n");
  assert.match((await objscope(["print", ...core, "--frame", "99", "pair"])).stderr, /has only \d frames/);
  const { stderr } = await objscope(["print", "-e", source("bin/plain"), "--frame", "0", "g_last"]);
  assert.match(stderr, /--frame goes with --core or --pid/);
});

for (const target of ["x86_64", "i386"]) {
  testWith(["clang-19"], `an object's pointers to its static functions are named: ${target}`, async () => {
    using directory = temporaryDirectory();
    const object = `${directory.path}/table.o`;
    const input = `static int first(void) { return 1; }
      static int second(void) { return 2; }
      int (*g_table[])(void) = { first, second };`;
    await output(["clang-19", `--target=${target}-linux-gnu`, "-g", "-c", "-xc", "-o", object, "-"], {
      input,
    });
    assert.match(String(openDso(object).variable("g_table")), /^\[0x70000000 <first>, 0x\w{1,2} <second>\]$/);
  });
}
