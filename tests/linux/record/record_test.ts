import assert from "node:assert/strict";
import { hostAt } from "../../../lib/host/host.ts";
import { record } from "../../../lib/linux/mod.ts";
import { describeKernel } from "../../../lib/linux/record/existing.ts";
import { openProfile } from "../../../lib/open/profile.ts";
import { refusal } from "../../support/errors.ts";
import { has, setting, testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, output, run, temporaryDirectory } from "../../support/run.ts";
import { HANG_SECONDS, waitUntil } from "../../support/wait.ts";
import { callsIn, childMilliseconds, SPIN_UNTIL_CACHED, workshop } from "./workshop.ts";

const NEEDS = ["root", "gcc"];
const filesIn = (path) => [...Deno.readDirSync(path)].map(({ name }) => name).sort();

Deno.test("the recording of the first release still opens, with the samples that perf finds in it", () => {
  const lines = Deno.readTextFileSync(fixture("record/first-release.txt")).matchAll(/(\d+) (\w+)/g);
  const profile = openProfile(fixture("record/first-release.data"), { root: fixture("record/root") });
  const counts = profile.report().rows.filter(({ samples }) => samples > 0).map(({ samples, symbol }) =>
    `${samples} ${symbol}`
  );
  assert.deepEqual(counts, [...lines].map(([line]) => line));
  assert.deepEqual([profile.events, profile.warnings], [["cpu-clock:u"], []]);
  assert.ok(callsIn(profile).has("often<_start"));
});

Deno.test("wrong options are refused before anything runs or is written", async () => {
  using directory = temporaryDirectory();
  for (
    const [options, code, message] of [
      [{ command: [] }, "usage", /command or a pid/],
      [{ pid: 1, tid: 1 }, "usage", /only one of/],
      [{ frequency: NaN }, "usage", /frequency must/],
      [{ event: "cylces" }, "usage", /cannot sample.*cpu-clock/],
      [{ callGraph: "lbr" }, "usage", /fp or dwarf/],
      [{ command: ["no-such-program"] }, "not-found", /no-such-program: command not found/],
      [{ command: [fixture("record/spin.c")] }, "denied", /not an executable/],
      [{ command: undefined, pid: 2 ** 30 }, "not-found", /no process/],
      [{ output: directory.path }, "io", /is a directory/],
      [{ output: `${directory.path}/no/file` }, "not-found", /no\/file/],
    ]
  ) {
    const usual = { command: ["touch", `${directory.path}/ran`], output: `${directory.path}/perf.data` };
    await assert.rejects(record({ ...usual, ...options }), refusal(code, message));
  }
  assert.deepEqual(filesIn(directory.path), []);
});

Deno.test("the kernel and its modules are described from /proc and /sys, unless their addresses are hidden", () => {
  using root = temporaryDirectory();
  const write = (path, text) => {
    Deno.mkdirSync(root.path + path.replace(/[^/]*$/, ""), { recursive: true });
    Deno.writeTextFileSync(root.path + path, text);
  };
  write("/proc/kallsyms", "0000000000000000 T _text\n0000000000000000 T _etext\n");
  assert.equal(describeKernel(hostAt(root.path)), undefined);
  write("/proc/kallsyms", "ffffffff81000000 T _text\nffffffff81002000 T _etext\n");
  write("/proc/modules", "demo_fs 16384 1 other, Live 0xffffffffc0001000 (OE)\n");
  write("/sys/module/demo_fs/notes/.note.gnu.build-id", "\x04\0\0\0\x04\0\0\0\x03\0\0\0GNU\0wxyz");
  const { records, buildIdRecords } = describeKernel(hostAt(root.path));
  assert.deepEqual(records.map((bytes) => [...new BigUint64Array(bytes.buffer, 16, 3)]), [
    [0xffffffff81000000n, 0x2000n, 0xffffffff81000000n],
    [0xffffffffc0001000n, 16384n, 0n],
  ]);
  assert.match(new TextDecoder().decode(buildIdRecords[0]), /wxyz\0+.\0+\[demo_fs\]/);
});

for (const flags of [["-g"], ["--call-graph", "dwarf"]]) {
  testWith(
    [...NEEDS, "perf"],
    `perf and report agree on record ${flags.join(" ")} of threads and children`,
    async () => {
      using shop = await workshop(...flags.length > 1 ? ["-fomit-frame-pointer"] : []);
      const { code, stderr } = await shop.record(...flags, "-F", "1000", "--", "./spin", "80", "1");
      assert.equal(code, 0, stderr);
      const perf = (...args) => output(["perf", "--buildid-dir", "cache", ...args], shop.options);
      const report = await perf(
        "report",
        "--stdio",
        "-n",
        "--no-children",
        "-g",
        "none",
        "--sort",
        "dso,sym",
      );
      const theirs = [...report.matchAll(/% +(\d+) +(\S+) +\[.\] (\S+)/g)];
      const total = theirs.reduce((sum, [, count]) => sum + Number(count), 0);
      assert.match(stderr, new RegExp(`: ${total} samples of (cycles|cpu-clock), 0 lost`));
      assert.equal(shop.profile().report().samples, total);
      assert.equal(shop.counts().burn, Number(theirs.find((row) => row[3] === "burn")[1]));
      const [calls, script] = [callsIn(shop.profile()), await perf("script", "-F", "ip,sym")];
      for (const caller of ["in_main", "in_thread", "in_child"]) {
        assert.ok(calls.has(`burn<${caller}`), caller);
        assert.match(script, new RegExp(`burn\\n.* ${caller}\\n`));
      }
    },
  );
}

testWith(
  NEEDS,
  "--pid samples the threads and children that are there, even of a deleted program",
  async () => {
    using shop = await workshop();
    const spin = await shop.start([`${shop.path}/spin`, "100", "1", "held"]);
    Deno.removeSync(`${shop.path}/spin`);
    const options = {
      pid: spin.child.pid,
      callGraph: "fp",
      output: `${shop.path}/perf.data`,
      buildIdCache: `${shop.path}/cache`,
    };
    const started = Promise.withResolvers();
    const [{ exitStatus, warnings }] = await Promise.all([
      record({ ...options, onStart: started.resolve }),
      started.promise.then(spin.release),
    ]);
    assert.deepEqual([exitStatus, warnings, (await spin.ended()).code], [null, [], 0]);
    for (const caller of ["in_main", "in_thread", "in_child"]) {
      assert.ok(
        callsIn(shop.profile()).has(`burn<${caller}`),
        caller,
      );
    }
  },
);

testWith(
  NEEDS,
  "a binary that is overwritten in place, replaced or deleted in mid-run keeps its own names",
  async () => {
    using shop = await workshop();
    for (const name of ["second", "third"]) await shop.build(name, `-DNAME=${name}`);
    const script = `${SPIN_UNTIL_CACHED}
      spin_until_cached ./spin 100; cat second >spin
      spin_until_cached ./spin 100; mv third spin
      spin_until_cached ./spin 100; rm spin second`;
    await shop.record("-F", "1000", "--", "sh", "-c", script);
    const named = shop.profile().samples().map(({ stack }) => stack[0]).filter(({ dso }) =>
      /spin$/.test(dso)
    );
    const names = named.map(({ symbol }) => symbol?.name ?? "_unnamed").filter((name) =>
      !/^(main|in_main|_|.*[@.]plt|frame_dummy|.*tm_clones)/.test(name)
    ).toArray();
    assert.deepEqual(names.filter((name, index) => name !== names[index - 1]), ["burn", "second", "third"]);
  },
);

testWith(
  NEEDS,
  "a binary without a build id that is overwritten before the recorder looks gets no names, and a warning",
  async () => {
    using shop = await workshop("-Wl,--build-id=none");
    await shop.build("other", "-DNAME=wrong", "-Wl,--build-id=none");
    // The shell's parent is the recorder.
    const script = "kill -STOP $PPID; ./spin 60; cp -p other spin; kill -CONT $PPID";
    const { stderr } = await shop.record("--", "sh", "-c", script);
    assert.match(stderr, /spin has no build id/);
    assert.deepEqual([shop.counts().wrong, shop.counts().burn], [undefined, undefined]);
  },
);

testWith([...NEEDS, "unshare"], "a binary that only a mount namespace could see is named", async () => {
  using shop = await workshop();
  await shop.record(
    "--",
    "unshare",
    "-m",
    "sh",
    "-c",
    `${SPIN_UNTIL_CACHED}; mkdir m; mount -t tmpfs none m; mv spin m; spin_until_cached m/spin 300`,
  );
  assert.ok(shop.counts().burn > 100);
});

testWith(NEEDS, "the exit status is the command's, and no earlier recording is lost", async () => {
  using shop = await workshop();
  for (const [script, status] of [["exit 7", 7], ["kill -TERM $$", 143], ["true", 0]]) {
    assert.equal((await shop.record("-N", "--", "sh", "-c", script)).code, status);
  }
  const scripts = ["perf.data.old.1", "perf.data.old", "perf.data"].map((name) =>
    shop.profile(name).commandLine.at(-1)
  );
  assert.deepEqual(scripts, ["exit 7", "kill -TERM $$", "true"]);
  assert.ok(!filesIn(shop.path).includes("cache"));
});

testWith(
  NEEDS,
  "Ctrl-C leaves a whole file with the lost samples counted, and ends the command",
  async () => {
    using shop = await workshop();
    const { child, ended } = await shop.startRecord("--call-graph", "dwarf,65528", "--", "./spin", "20000");
    // The rings overflow while nothing reads them.
    child.kill("SIGSTOP");
    const enough = childMilliseconds(child.pid) + 600;
    await waitUntil("spin to fill the rings", () => childMilliseconds(child.pid) >= enough);
    child.kill("SIGINT");
    child.kill("SIGCONT");
    const { code, stderr } = await ended();
    assert.equal(code, 143);
    const [, samples, lost] = /(\d+) samples of \S+ (\d+) lost/.exec(stderr).map(Number);
    assert.ok(samples > 0 && lost > 0, stderr);
    assert.equal(shop.profile().report().samples, samples);
    assert.equal(shop.profile().report().lostRecords, lost);
  },
);

testWith([...NEEDS, "unshare"], "a kill or a full disk loses no earlier recording", async () => {
  using shop = await workshop();
  Deno.writeTextFileSync(`${shop.path}/perf.data`, "earlier");
  const { child, ended } = await shop.startRecord("-N", "--", "./spin", "1", "0", "held");
  child.kill("SIGKILL");
  await child.status;
  await ended();
  assert.equal(Deno.readTextFileSync(`${shop.path}/perf.data`), "earlier");
  const script =
    'mkdir m; mount -t tmpfs -o size=64k none m; cp perf.data m; "$@"; echo $? m/*; cat m/perf.data';
  const command = [
    ...OBJSCOPE,
    "record",
    "-N",
    "--call-graph",
    "dwarf",
    "-o",
    "m/perf.data",
    "--",
    "./spin",
    "20000",
  ];
  const { stdout, stderr } = await run(["unshare", "-m", "sh", "-c", script, "sh", ...command], shop.options);
  assert.equal(stdout, "spinning\n1 m/perf.data\nearlier");
  assert.match(stderr, /objscope: m\/perf.data: no space left on device\n$/);
});

const PARANOID = "/proc/sys/kernel/perf_event_paranoid";
const level = has(PARANOID) ? Number(Deno.readTextFileSync(PARANOID)) : NaN;

/** A test that records spin with no capabilities, where kernel.perf_event_paranoid is as `levels` says. */
function unprivilegedTest(levels, isMet, name, body) {
  testWith([...NEEDS, "setpriv", setting(`perf_event_paranoid ${levels}`, isMet)], name, async () => {
    using shop = await workshop();
    const command = ["setpriv", "--bounding-set=-all", ...OBJSCOPE, "record"];
    await body((...args) => run([...command, ...args, "--", "./spin", "50"], shop.options), shop);
  });
}

unprivilegedTest("below 2", level < 2, "without privileges the kernel is sampled", async (unprivileged) => {
  assert.equal((await unprivileged("-e", "cpu-clock:k")).code, 0);
});

unprivilegedTest(
  "at 2 or more",
  level >= 2,
  "a refusal to sample names the setting",
  async (unprivileged) => {
    const kernelOnly = await unprivileged("-e", "cpu-clock:k");
    assert.deepEqual([kernelOnly.code, kernelOnly.stdout], [1, ""]);
    assert.match(kernelOnly.stderr, /^objscope: .*kernel.perf_event_paranoid is \d.*\n$/);
  },
);

unprivilegedTest(
  "at 2",
  level === 2,
  "without privileges only user code is sampled",
  async (unprivileged, shop) => {
    for (const flags of [[], ["-g"], ["--call-graph", "dwarf"]]) {
      assert.match((await unprivileged(...flags)).stderr, /only user code.*\n.* samples of \S+:u/);
      assert.ok(shop.counts().burn > 0);
    }
  },
);

testWith(["root"], "record does not move aside a program, or a file that its command names", async () => {
  using folder = temporaryDirectory();
  Deno.copyFileSync("/bin/true", `${folder.path}/program`);
  Deno.writeTextFileSync(`${folder.path}/run.sh`, "true\n");
  for (const [name, ...command] of [["program", "true"], ["run.sh", "sh", "./run.sh"]]) {
    const { stderr } = await run([...OBJSCOPE, "record", "-o", name, "--", ...command], { cwd: folder.path });
    assert.match(stderr, /refusing to write over a program or its input/);
  }
  assert.deepEqual([...Deno.readDirSync(folder.path)].map(({ name }) => name).sort(), ["program", "run.sh"]);
});

testWith(
  [...NEEDS, "python3"],
  "a program without a build id that runs from a memfd has its names",
  async () => {
    using shop = await workshop("-Wl,--build-id=none", "-DNAME=in_memory");
    const script = `import os, time
file = os.memfd_create("app")
os.write(file, open("spin", "rb").read())
time.sleep(0.1)
os.execv(f"/proc/self/fd/{file}", ["app", "100", "0", "held"])`;
    // The program is held until the recorder has its copy.
    const wait = `for try in $(seq ${
      HANG_SECONDS * 10
    }); do [ -n "$(ls cache/.content-id)" ] && break; sleep 0.1; done`;
    await shop.record("--", "sh", "-c", `${wait} | python3 -c "$0"`, script);
    assert.ok(shop.counts().in_memory > 0);
  },
);
