// The expected times are what testdata/record/waits.c says of itself, by its own clocks and /proc's schedstat.
import assert from "node:assert/strict";
import { assertAccounts } from "../../recording/wall/accounts.ts";
import { has, setting, testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, objscope, output, run } from "../../support/run.ts";
import { waitUntil } from "../../support/wait.ts";
import { workshop } from "./workshop.ts";

const NEEDS = ["root", "gcc"];
const PERF = [...NEEDS, "perf"];
const PARANOID = "/proc/sys/kernel/perf_event_paranoid";
const KINDS = ["sleep", "lock", "network", "pipe", "poll", "child"];

async function waitsWorkshop() {
  const shop = await workshop();
  await output(["gcc", "-O0", "-pthread", fixture("record/waits.c"), "-o", `${shop.path}/waits`]);
  return { ...shop, perf: (...args) => output(["perf", ...args], shop.options) };
}

/** Each thread waits in the way that it is named after, in the function of that name. */
function assertKinds(profile) {
  const { places } = profile.report().wall;
  for (const kind of KINDS) {
    const isIt = ({ state, thread, functions }) =>
      state === kind && thread === kind && functions[0] === `in_${kind}`;
    assert.ok(places.some(isIt), `${kind} in ${JSON.stringify(places)}`);
  }
}

testWith(
  PERF,
  "record --wall accounts for each thread's life, says on what it waited, and perf reads it",
  async () => {
    using shop = await waitsWorkshop();
    const { stdout, code } = await shop.record("--wall", "--", "./waits");
    assert.equal(code, 0);
    const profile = shop.profile();
    assert.deepEqual(profile.events, ["cpu-clock", "wall"]);
    assertAccounts(profile, stdout, { seesWakeUps: true });
    assertKinds(profile);
    assert.ok(profile.report({ event: "wall", state: "running", focus: "in_running" }).samples > 0);
    const byPerf = (await shop.perf("script", "-G", "-F", "event")).match(/cpu-clock/g).length;
    assert.equal(profile.report({ event: "cpu-clock" }).samples, byPerf);

    const report = async (...flags) => (await objscope(["report", ...flags], shop.options)).stdout;
    assert.match(
      await report(),
      /^wall: .*\n\nTHREADS +WALL +RUNNING +PREEMPTED[^]* sleep +sleep +in_sleep < run\n/,
    );
    const rows = JSON.parse(
      await report(
        "--json",
        "--by",
        "comm",
        "--state",
        "Blocked",
        "--comm",
        "p*,lock",
        "--ignore-comm",
        "pipe",
      ),
    ).rows;
    assert.deepEqual(rows.map(({ thread }) => thread).sort(), ["lock", "poll"]);
    const folded = await report("--format", "folded", "--state", "sleep", "--comm", "sleep");
    assert.ok(Number(/;in_sleep;.*nanosleep (\d+)$/m.exec(folded)[1]) > 285e6, folded);
  },
);

testWith(
  PERF,
  "perf's own recording of switches gives the same accounts, but not among its samples",
  async () => {
    using shop = await waitsWorkshop();
    const events = ["--switch-events", "-e", "cpu-clock", "-e", "context-switches/period=1/"];
    const said = await shop.perf(
      "record",
      "-q",
      "-o",
      "perf.data",
      "-g",
      "-k",
      "monotonic",
      ...events,
      "--",
      "./waits",
    );
    const profile = shop.profile();
    assertAccounts(profile, said, { seesWakeUps: false });
    assertKinds(profile);
    assert.ok(profile.samples().every(({ event }) => event !== "wall"));
  },
);

testWith(
  NEEDS,
  "attaching to deadlocked processes shows where each thread is stuck, for the whole time",
  async () => {
    using shop = await waitsWorkshop();
    const started = [await shop.start(["./waits", "deadlock"]), await shop.start(["./waits", "deadlock"])];
    const pids = started.map(({ child }) => child.pid);
    const tasks = pids.flatMap((pid) => [...Deno.readDirSync(`/proc/${pid}/task`)].map(({ name }) => name));
    const read = (tid, file) => Deno.readTextFileSync(`/proc/${tid}/${file}`);
    try {
      await waitUntil("all threads to sleep", () => tasks.every((tid) => / S /.test(read(tid, "stat"))));
      assert.equal((await shop.record("--wall", "-p", pids.join(), "--", "sleep", "0.2")).code, 0);
      const profile = shop.profile();
      const { threads } = profile.report().wall;
      assert.deepEqual(threads.map(({ tid }) => `${tid}`).sort(), tasks.toSorted());
      assert.ok(threads.every(({ period }) => period > 0.2e9));
      const callers = profile.samples({ state: "lock", pid: pids[1] }).map(({ stack }) =>
        stack.map(({ symbol }) => symbol?.name).join("<").match(/take<\w+<run/)?.[0]
      );
      assert.deepEqual([...callers].sort(), ["take<first_then_second<run", "take<second_then_first<run"]);
      const from = profile.startTime + 0.05;
      const cut = profile.report({ from, to: from + 0.1, tid: pids[0] }).wall.threads;
      assert.deepEqual(cut.map(({ states }) => states), [{ pipe: 0.1e9 }]);

      await shop.record("--wall", "-t", tasks[1], "--duration", "0.05");
      assert.deepEqual(shop.profile().report().wall.threads.map(({ tid }) => `${tid}`), [tasks[1]]);
    } finally {
      for (const { ended } of started) await ended();
    }
  },
);

testWith(
  [
    ...NEEDS,
    "setpriv",
    setting("perf_event_paranoid at 2", has(PARANOID) && Number(Deno.readTextFileSync(PARANOID)) === 2),
  ],
  "without privileges, wall has each thread's totals and says what is missing",
  async () => {
    using shop = await waitsWorkshop();
    const { stdout, stderr } = await run([
      "setpriv",
      "--bounding-set=-all",
      ...OBJSCOPE,
      "record",
      "--wall",
      "--",
      "./waits",
    ], shop.options);
    assert.match(stderr, /not where or on what it waited.*perf_event_paranoid/);
    const profile = shop.profile();
    assertAccounts(profile, stdout, { seesWakeUps: false });
    assert.match(profile.warnings.join(), /not where or on what it waited/);
  },
);

testWith(
  PERF,
  "tracepoints' fields and data addresses are perf's, in our file and in perf's file and pipe",
  async () => {
    using shop = await waitsWorkshop();
    const events = [
      "-e",
      "sched:sched_process_f*,sched:sched_process_exec",
      "-e",
      "page-faults",
      "-c",
      "1",
      "-d",
    ];
    const command = ["--", "./waits"];
    await shop.record("-o", "ours", ...events, ...command);
    await shop.perf("record", "-q", "-o", "theirs", ...events, ...command);
    await output([
      "sh",
      "-c",
      'perf record -q -o - "$@" | cat >piped',
      "sh",
      ...events,
      "--",
      "sh",
      "-c",
      "./waits >&2",
    ], shop.options);
    for (const name of ["ours", "theirs", "piped"]) {
      const script = await shop.perf("script", "-i", name, "-F", "trace:event,trace", "-F", "sw:event,addr");
      const all = (pattern) => [...script.matchAll(pattern)].map((match) => match.slice(1).join(" "));
      const profile = shop.profile(name);
      const fields = (event, ...names) =>
        profile.samples({ event }).map(({ fields }) => names.map((name) => fields[name]).join(" ")).toArray();
      const forks = all(/fork: comm=(\S+) pid=(\d+) child_comm=\S+ child_pid=(\d+)/g);
      assert.ok(forks.length >= 8, script);
      assert.deepEqual(fields("sched:sched_process_fork", "parent_comm", "parent_pid", "child_pid"), forks);
      assert.deepEqual(
        fields("sched:sched_process_exec", "filename", "pid"),
        all(/filename=(\S+) pid=(\d+)/g),
      );
      const touched = profile.samples({ event: "page-faults" }).map(({ data }) => data).toArray();
      assert.deepEqual(touched.map(({ address }) => address.toString(16)), all(/page-faults: +(\w+)/g));
      assert.ok(touched.some(({ symbol, offset }) => symbol?.name === "touched" && offset === 0x8000), name);
    }
    const { stdout } = await objscope(["samples", "ours"], shop.options);
    assert.match(stdout, /sched:sched_process_exec: filename=\.\/waits pid=\d+/);
    assert.match(stdout, /page-faults: \w+ touched\+0x8000 /);
    assert.match((await shop.record("-e", "sched:no_such", "true")).stderr, /no tracepoint sched:no_such/);
  },
);
