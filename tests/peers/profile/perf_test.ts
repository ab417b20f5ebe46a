// Fresh recordings of programs that these tests build and start.
import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { countBy, parsePerfScript, perf } from "../../profile/support.ts";
import { LIBC_32, testWith } from "../../support/needs.ts";
import { fixture, objscopeOutput, output, temporaryDirectory } from "../../support/run.ts";
import { waitUntil } from "../../support/wait.ts";

const NEEDS = ["perf", "gcc", "root"];
const RECORD = "record -q --no-bpf-event -e cpu-clock -F 2000 -o perf.data".split(" ");
const WORK = ["./work", "60", "./plugin.so"];

/** PLT stubs are not compared. perf stretches `_init`, which has no size, over them. */
const isStub = (name) => /^\.plt|@plt|^_init$/.test(name);

function shell(folder, script) {
  return output(["sh", "-ec", script], { cwd: folder, env: { HOME: folder, SOURCES: fixture("profile") } });
}

function build(folder, flags = "") {
  return shell(
    folder,
    `gcc -O2 -g ${flags} $SOURCES/timed_work.c -o work; gcc -O2 -g ${flags} -shared -fPIC $SOURCES/plugin.c -o plugin.so`,
  );
}

function open(folder, name = "perf.data") {
  return openProfile(`${folder}/${name}`, { buildIdCache: `${folder}/.debug` });
}

function leafCounts(profile) {
  return countBy(
    profile.samples().filter(({ stack: [{ dso, reason }] }) =>
      // By chance a sample falls in a PLT's header, which has no name even in a file that is trusted.
      /\/work$/.test(dso) || (/\/plugin.so$/.test(dso) && reason !== "between-symbols")
    ),
    // Now and then a sample falls in one of the plugin's other functions.
    ({ stack: [{ symbol, dso, reason, trust }] }) =>
      `${!symbol ? reason : dso.endsWith("plugin.so") ? "plugin" : symbol.name} ${trust}`,
  );
}

async function assertCountsArePerfs(folder, profile) {
  const text = await perf(
    folder,
    ..."report --stdio --no-children --no-inline -g none -F sample,sym".split(" "),
  );
  const theirs = [...text.matchAll(/^ +(\d+) +\[[.k]\] (\S+)/gm)].map((
    [, count, name],
  ) => [name.replace(/@@?[A-Z].*/, ""), +count]);
  // Two binaries can have one name with different aliases, as the C library and the vdso have clock_gettime.
  const namesakes = Map.groupBy(
    profile.samples().map(({ stack }) => stack[0].symbol),
    (symbol) => symbol?.name,
  );
  const isAlias = (name, symbol) => namesakes.get(symbol).some(({ aliases }) => aliases.includes(name));
  const { rows, samples } = profile.report();
  assert.equal(samples, theirs.reduce((sum, [, count]) => sum + count, 0));
  assert.ok(samples > 100);
  const named = theirs.filter(([name]) => !name.startsWith("0x") && !isStub(name));
  for (
    const [symbol, own] of Map.groupBy(
      rows.filter((row) => row.symbol && row.samples && !isStub(row.symbol)),
      (row) => row.symbol,
    )
  ) {
    const same = named.filter(([name]) => name === symbol || isAlias(name, symbol));
    assert.equal(
      own.reduce((sum, row) => sum + row.samples, 0),
      same.reduce((sum, [, count]) => sum + count, 0),
      symbol,
    );
    for (const each of same) named.splice(named.indexOf(each), 1);
  }
  assert.deepEqual(named, []);
}

for (
  const [name, compilerFlags, flags, needs = []] of [
    ["frame pointers", "-fno-omit-frame-pointer", ["-g"]],
    ["a fixed address and compression", "-no-pie", ["-g", "-z"]],
    ["the directory form", "", ["--threads", "-z"]],
    ["a 32-bit program", "-m32", ["-g"], [LIBC_32]],
  ]
) {
  testWith(
    [...NEEDS, ...needs],
    `counts by symbol equal perf report's with ${name}, across fork and dlopen`,
    async () => {
      using folder = temporaryDirectory();
      await build(folder.path, compilerFlags);
      await perf(folder.path, ...RECORD, ...flags, ...WORK);
      await assertCountsArePerfs(folder.path, open(folder.path));
    },
  );
}

testWith(NEEDS, "dwarf stacks reach main at least as often as perf's, by the same calls", async () => {
  using folder = temporaryDirectory();
  await build(folder.path);
  await perf(folder.path, ...RECORD, "--call-graph", "dwarf", ...WORK);
  await assertCountsArePerfs(folder.path, open(folder.path));
  const theirs = parsePerfScript(
    await perf(folder.path, "script", "--no-inline", "-F", "comm,pid,tid,time,event,ip,sym,dso"),
  );
  const own = (stack) =>
    stack.filter(({ dso }) => dso?.startsWith(folder.path)).map(({ symbol }) => symbol?.name ?? symbol);
  const ours = open(folder.path).samples().map(({ stack }) => own(stack)).toArray();
  const reaching = [...theirs.keys()].filter((index) => own(theirs[index].stack).includes("main"));
  assert.ok(reaching.length > theirs.length / 2);
  for (const index of reaching) {
    const calls = (names) =>
      names.slice(0, names.indexOf("main") + 1).filter((name) => /^[a-z_]+$/.test(name) && !isStub(name));
    assert.deepEqual(calls(ours[index]), calls(own(theirs[index].stack)));
  }
});

testWith(NEEDS, "a pipe from perf record is read as it comes", async () => {
  using folder = temporaryDirectory();
  await build(folder.path);
  await shell(folder.path, `perf ${RECORD.join(" ")} -g -o - ${WORK.join(" ")} > perf.data`);
  await assertCountsArePerfs(folder.path, open(folder.path));
  const input = Deno.readFileSync(`${folder.path}/perf.data`);
  const { rows } = JSON.parse(await objscopeOutput(["report", "--json", "-"], { input }));
  assert.deepEqual([rows[0].symbol, rows[0].samples], [
    "checksum",
    open(folder.path).report().rows[0].samples,
  ]);
});

testWith(
  NEEDS,
  "a binary replaced during the recording gives no names, where perf gives wrong ones",
  async () => {
    using folder = temporaryDirectory();
    await build(folder.path);
    await shell(folder.path, "gcc -O2 -Dchecksum=never_ran $SOURCES/timed_work.c -o other");
    await perf(folder.path, ...RECORD, "sh", "-c", `${WORK.join(" ")}; mv other work`);
    assert.match(await perf(folder.path, "report", "--stdio"), /never_ran/);
    // What happens to the file afterwards must not hide it.
    Deno.chmodSync(`${folder.path}/work`, 0o700);
    assert.deepEqual(Object.keys(leafCounts(open(folder.path))).sort(), [
      "binary-changed mismatch",
      "plugin verified",
    ]);
    open(folder.path).pack(`${folder.path}/pack.tar`);
    assert.deepEqual(leafCounts(open(folder.path, "pack.tar")), leafCounts(open(folder.path)));
  },
);

testWith(NEEDS, "a copy of a recording does not vouch for a binary that was rewritten in place", async () => {
  using folder = temporaryDirectory();
  await build(folder.path);
  await shell(folder.path, "gcc -O2 -Dchecksum=never_ran $SOURCES/timed_work.c -o other");
  await perf(folder.path, ...RECORD, "sh", "-c", `${WORK.join(" ")}; cat other > work`);
  // The hard case is a copy so late that, by its times, the binary was rewritten before the recording began.
  const times = open(folder.path).samples().map(({ time }) => time).toArray();
  const late = Deno.statSync(`${folder.path}/work`).mtime.getTime() + 2 * 1000 * (times.at(-1) - times[0]);
  await waitUntil("twice the recording's length to pass", () => Date.now() > late);
  await shell(folder.path, "cp perf.data copy.data");
  const verified = (name) =>
    Object.keys(leafCounts(open(folder.path, name))).filter((key) => / verified/.test(key));
  // Whether the original can tell that it is a mismatch depends on how soon perf finished.
  assert.deepEqual([verified("perf.data"), verified("copy.data")], [["plugin verified"], []]);
});

testWith(NEEDS, "with the wall clock recorded, a binary rewritten in place gives no names", async () => {
  using folder = temporaryDirectory();
  await build(folder.path);
  await shell(folder.path, "gcc -O2 -Dchecksum=never_ran $SOURCES/timed_work.c -o other");
  await perf(folder.path, ...RECORD, "-k", "mono", "sh", "-c", `${WORK.join(" ")}; cat other > work`);
  const keys = Object.keys(leafCounts(open(folder.path))).filter((key) => !key.startsWith("plugin"));
  assert.deepEqual(keys, ["binary-changed mismatch"]);
});

testWith(
  NEEDS,
  "a binary rebuilt after the recording is named from perf's cache, or not at all",
  async () => {
    using folder = temporaryDirectory();
    await build(folder.path);
    await shell(
      folder.path,
      `perf ${RECORD.join(" ")} ${WORK.join(" ")}; perf ${RECORD.join(" ")} -B -N -o bare.data ${
        WORK.join(" ")
      }`,
    );
    const before = leafCounts(open(folder.path));
    assert.ok(
      before["checksum verified"] > 0 && leafCounts(open(folder.path, "bare.data"))["checksum verified"] > 0,
    );
    await shell(folder.path, "gcc -O2 -Dchecksum=never_ran $SOURCES/timed_work.c -o work");
    assert.deepEqual(leafCounts(open(folder.path)), before);
    Deno.removeSync(`${folder.path}/.debug`, { recursive: true });
    // Removing the cache's link moved the plugin's change time, and only a build id shows that to be harmless.
    for (const [name, trust] of [["perf.data", "verified"], ["bare.data", "unverified"]]) {
      assert.deepEqual(Object.keys(leafCounts(open(folder.path, name))).sort(), [
        "binary-changed mismatch",
        `plugin ${trust}`,
      ]);
    }
  },
);

testWith(
  [...NEEDS, "objcopy"],
  "a pack has the kernel, the C library and split debug files after they are gone",
  async () => {
    using folder = temporaryDirectory();
    await shell(
      folder.path,
      `mkdir build; cd build
    gcc -O2 -g -gsplit-dwarf $SOURCES/timed_work.c -o work; gcc -O2 -g -shared -fPIC $SOURCES/plugin.c -o plugin.so
    objcopy --only-keep-debug plugin.so plugin.debug; objcopy -S --add-gnu-debuglink=plugin.debug plugin.so
    perf ${RECORD.join(" ")} -N --call-graph dwarf ${WORK.join(" ")}`,
    );
    const views = (profile) => [profile.report({ by: "line", inline: true }), profile.why()];
    const original = open(folder.path, "build/perf.data");
    const expected = views(original);
    assert.ok(
      ["mix", "plugin_sum"].every((name) => expected[0].rows.some((row) => row.name === name && row.line)),
    );
    original.pack(`${folder.path}/pack.tar`);
    Deno.removeSync(`${folder.path}/build`, { recursive: true });
    assert.deepEqual(views(open(folder.path, "pack.tar")), expected);
  },
);

testWith(
  ["perf", "node", "root"],
  "Node's JIT code has perf's counts, by its jitdump and by its perf map",
  async () => {
    using folder = temporaryDirectory();
    await perf(
      folder.path,
      ...RECORD,
      "-B",
      "-N",
      "-k",
      "mono",
      "node",
      "--perf-prof",
      "--perf-basic-prof",
      fixture("profile/busy.js"),
    );
    const [{ pid }] = open(folder.path).processes();
    using _map = { [Symbol.dispose]: () => Deno.removeSync(`/tmp/perf-${pid}.map`) };
    const text = await perf(folder.path, "script", "-F", "ip,sym", "--dsos", `/tmp/perf-${pid}.map`);
    for (const dso of [`${folder.path}/jit-${pid}.dump`, `/tmp/perf-${pid}.map`]) {
      const rows = open(folder.path).report().rows.filter(({ name }) => name.includes("fibonacci"));
      assert.equal(rows.reduce((sum, { samples }) => sum + samples, 0), text.match(/fibonacci/g).length);
      assert.equal(rows[0].dso, dso);
      if (!dso.endsWith(".dump")) break;
      const [{ file, line }] = open(folder.path).report({ by: "line", callees: rows[0].name }).focus;
      assert.match(`${file}:${line}`, /busy.js:[12]$/);
      Deno.removeSync(dso);
    }
  },
);
