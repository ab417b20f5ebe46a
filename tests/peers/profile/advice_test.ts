// `why`'s advice is followed to the letter: the flags are taken from its text.
import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, output, temporaryDirectory } from "../../support/run.ts";

const RECORDERS = {
  objscope: `${OBJSCOPE.join(" ")} record -N`,
  perf: "perf record -q -B -N --no-bpf-event",
};

function bench() {
  const folder = temporaryDirectory();
  const shell = (script) =>
    output(["sh", "-ec", script], { cwd: folder.path, env: { SOURCES: fixture("profile/advice") } });
  const pids = [];
  return {
    shell,
    async record(recorder, flags, command) {
      await shell(`${RECORDERS[recorder]} -e cpu-clock:u -F 1000 ${flags} -o perf.data -- ${command}`);
      const profile = openProfile(`${folder.path}/perf.data`);
      pids.push(...profile.processes().map(({ pid }) => pid));
      return profile;
    },
    [Symbol.dispose]() {
      new Deno.Command("rm", { args: ["-f", ...pids.map((pid) => `/tmp/perf-${pid}.map`)] }).outputSync();
      folder[Symbol.dispose]();
    },
  };
}

/** The parts of the advice for a cause that match `pattern`, as words for a command line. */
function advised(profile, cause, dso, pattern) {
  const { advice } = profile.why().causes.find((each) => each.cause === cause && dso.test(each.dso));
  assert.doesNotMatch(advice, /as root/);
  return advice.match(pattern).join(" ");
}

/** Most of the samples in `leaf` have `caller` on their stacks. */
function assertCalled(profile, leaf, caller) {
  const stacks = profile.stacks().filter(({ frames }) => frames[0].name.includes(leaf)).toArray();
  const count = (list) => list.reduce((sum, { samples }) => sum + samples, 0);
  const whole = stacks.filter(({ frames }) => frames.some(({ name }) => name.includes(caller)));
  assert.ok(count(whole) > count(stacks) / 2, `${count(whole)} of ${count(stacks)} samples`);
}

const DWARF = /--call-graph dwarf(,\d+)?/g;

for (const recorder of Object.keys(RECORDERS)) {
  testWith(
    ["root", "perf", "gcc"],
    `the advice for C's broken, cut and short stacks works with ${recorder} record`,
    async () => {
      using shop = bench();
      await shop.shell("gcc -O2 -fomit-frame-pointer $SOURCES/deep.c -o deep");
      const broken = await shop.record(recorder, "-g", "./deep 1");
      assert.deepEqual(broken.doubts().map(({ kind }) => kind), ["broken-stacks"]);
      const [recordFlags, buildFlags] = [DWARF, /-fno-[\w-]+/g].map((flags) =>
        advised(broken, "no-frame-pointers", /deep/, flags)
      );
      const short = await shop.record(recorder, recordFlags, "./deep 300");
      assertCalled(short, "leaf", "descend");
      assertCalled(
        await shop.record(recorder, advised(short, "short-stack-copy", /deep/, DWARF), "./deep 300"),
        "leaf",
        "main",
      );

      await shop.shell(`gcc -O2 ${buildFlags} $SOURCES/deep.c -o deep`);
      assertCalled(await shop.record(recorder, "-g", "./deep 1"), "leaf", "main");
      const limit = Number(Deno.readTextFileSync("/proc/sys/kernel/perf_event_max_stack"));
      const cut = await shop.record(recorder, "-g", `./deep ${limit + 20}`);
      assertCalled(
        await shop.record(recorder, advised(cut, "depth-limit", /deep/, DWARF), `./deep ${limit + 20}`),
        "leaf",
        "main",
      );
    },
  );
}

testWith(["root", "rustc"], "the advice for Rust's names and stacks works", async () => {
  using shop = bench();
  const build = (flags) => shop.shell(`rustc -O ${flags} $SOURCES/busy.rs -o busy`);
  await build("-C strip=symbols");
  const profile = await shop.record("objscope", "-g", "./busy");
  assert.match(advised(profile, "no-debug-file", /busy/, /without [^(]+/g), /-C strip/);
  await build(advised(profile, "no-frame-pointers", /busy/, /-C \S+/g));
  assertCalled(await shop.record("objscope", "-g", "./busy"), "leaf", "middle");
});

testWith(["root", "perf", "node"], "the advice for Node's JIT code works", async () => {
  using shop = bench();
  const script = fixture("profile/busy.js");
  const flags = advised(
    await shop.record("objscope", "", `node ${script}`),
    "no-jit-map",
    /map/,
    /--[\w-]+/g,
  );
  for (const recorder of Object.keys(RECORDERS)) {
    const profile = await shop.record(recorder, "-g", `node ${flags} ${script}`);
    assertCalled(profile, "fibonacci", "node::Start");
    assert.ok(!profile.doubts().some(({ kind }) => kind === "unverified"));
  }
});

testWith(["root", "java", "javac"], "the advice for Java's names and stacks works", async () => {
  using shop = bench();
  await shop.shell("javac -d . $SOURCES/Busy.java");
  const record = (flags) => shop.record("objscope", "-g", `java -Xbatch -XX:-Inline ${flags} Busy`);
  const flags = advised(await record(""), "no-jit-map", /map/, /-XX:\S+\w/g);
  assertCalled(await record(flags), "Busy.leaf", "Busy.middle");
});
