import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { summarizeWall } from "../../../lib/profile/reports/wall.ts";
import { Waits } from "../../../lib/profile/replay/waits.ts";
import { THREAD_STATES } from "../../../lib/profile/model/thread_state.ts";
import { formatWall } from "../../../lib/render/profile/wall.ts";
import { ACTIVITY, RawSample } from "../../../lib/recording/stream/events.ts";
import { parseTraceFields, traceValue } from "../../../lib/recording/stream/trace_fields.ts";
import { refusal } from "../../support/errors.ts";
import { fixture, temporaryDirectory } from "../../support/run.ts";
import { CONTEXT_USER, fields, perfBuilder, USER } from "../builders.ts";
import { assertAccounts } from "./accounts.ts";

const { u8, u16, u32, u64, join, text } = fields();
const { record, comm, fork, exit, sample } = perfBuilder();
const MS = 1e6;
const [OUT, PREEMPTED] = [1 << 13, 3 << 13];

/** `[type, config, period, sampleType, flag bits]` for each event; an event's id is its index plus one. */
function pipeOf(events, records) {
  const attributes = events.map(([type, config, period, sampleType, bits], index) => {
    const flags = bits.reduce((all, bit) => all | 1n << BigInt(bit), 1n << 18n);
    return record(64, 0, u32(type, 64), u64(config, period, sampleType, 0, flags, 0, 0), u64(index + 1));
  });
  return join(u64(0x32454c4946524550n, 16), attributes, records);
}

function opened(bytes, read) {
  using directory = temporaryDirectory();
  Deno.writeFileSync(`${directory.path}/data`, bytes);
  return read(openProfile(`${directory.path}/data`, { root: directory.path }));
}

/** Each thread's milliseconds by state, in a recording with a clock and switch records. */
function statesOf(...records) {
  return opened(
    pipeOf([[1, 0, 1000, 0x127, [26]]], records),
    (profile) =>
      Object.fromEntries(
        profile.report().wall.threads.map(({ tid, states }) => [
          tid,
          Object.fromEntries(Object.entries(states).map(([state, time]) => [state, Math.round(time / MS)])),
        ]),
      ),
  );
}

const switched = (tid, time, misc = 0, pid = tid) => record(14, misc, u32(pid, tid), u64(time * MS));

Deno.test("a thread's life is cut at its switches, from its fork to its exit", () => {
  const life = [switched(2, 13), sample(2, 15 * MS, [0x1000]), switched(2, 20, OUT), switched(2, 120)];
  const end = [switched(2, 121, PREEMPTED), switched(2, 151), exit(2, 153 * MS), switched(2, 154, OUT)];
  assert.deepEqual(statesOf(fork(2, 10 * MS, 1), life, end), {
    2: { preempted: 33, running: 10, blocked: 100 },
  });
});

Deno.test("waits from before the recording, and those that outlast it, count", () => {
  assert.deepEqual(
    statesOf(sample(1, 10 * MS, [0x1000]), switched(1, 15, OUT), switched(2, 50), switched(2, 60, OUT)),
    {
      1: { running: 5, blocked: 45 },
      2: { blocked: 40, running: 10 },
    },
  );
});

Deno.test("time whose records were lost is unknown, and a sample just after a switch does not end the wait", () => {
  const lostOut = [switched(1, 10), switched(1, 50)];
  const lateSample = [switched(1, 60, OUT), sample(1, 60 * MS + 1, [0x1000]), switched(1, 90)];
  assert.deepEqual(statesOf(lostOut, lateSample, exit(1, 91 * MS)), {
    1: { unknown: 40, running: 11, blocked: 30 },
  });
});

Deno.test("a thread that calls exec goes on under its process's id, and idle CPUs and unseen threads are left out", () => {
  const before = [switched(1, 10), switched(2, 10, 0, 1), fork(7, 11 * MS, 1), switched(0, 12, OUT)];
  const after = [exit(1, 20 * MS), comm(1, 21 * MS, "next", true), switched(1, 30, OUT), switched(1, 100)];
  assert.deepEqual(statesOf(before, after), { 1: { running: 19, blocked: 70 }, 2: { running: 11 } });
});

Deno.test("perf's sums of off-CPU time are waits, in its first layout and in that of Linux 6.16", () => {
  // The layouts are those that off_cpu_write() of perf's util/bpf_off_cpu.c gives its samples.
  const chain = u64(3, CONTEXT_USER, 0x1000, 0x2000);
  const last = 0xffffffffn << 32n;
  for (
    const [sampleType, sum] of [
      [0x10127, [u64(2, 0x1000), u32(5, 6), u64(last, 70 * MS), chain]],
      [0x10507, [u64(2, 0), u32(0, 0), u64(last, 1), u32(60, 5, 6), u64(70 * MS), chain, u64(0), u32(0)]],
    ]
  ) {
    const bytes = pipeOf([[1, 0, MS, 0x10127, []], [1, 10, 1, sampleType, []]], [
      record(78, 0, u64(2, 2), text("offcpu-time")),
      record(9, USER, u64(1, 0x1000), u32(5, 6), u64(5 * MS, MS), chain),
      record(9, USER, sum),
    ]);
    opened(bytes, (profile) => {
      assert.deepEqual(profile.report().wall.threads[0].states, { running: MS, blocked: 70 * MS });
      const [{ tid, stack }] = profile.samples({ event: "wall", state: "waiting" });
      assert.deepEqual([tid, stack.map(({ address }) => address)], [6, [0x1000n, 0x2000n]]);
    });
  }
});

Deno.test("the first stored recording of wall still gives the times that its program measured", () => {
  using empty = temporaryDirectory();
  const profile = openProfile(fixture("record/wall-version-1.data"), { root: empty.path });
  assertAccounts(profile, Deno.readTextFileSync(fixture("record/wall-version-1.txt")), {
    seesWakeUps: true,
    isEmulated: true,
  });
  assert.throws(() => profile.report({ state: "asleep" }), refusal("usage", /No state is named "asleep"/));
});

Deno.test("perf's sched_switch on all CPUs is enough for wall", () => {
  using empty = temporaryDirectory();
  const profile = openProfile(fixture("record/all-switches.data"), { root: empty.path });
  assertAccounts(profile, Deno.readTextFileSync(fixture("record/all-switches.txt")), {
    seesWakeUps: true,
    isEmulated: true,
    hasOtherClock: true,
  });
});

Deno.test("a tracepoint's fields are decoded by their format, and none is read past the sample", () => {
  const format = [
    ["int common_pid", 0, 4, 1],
    ["short delta", 4, 2, 1],
    ["__u8 saddr[2]", 6, 2, 0],
    ["const char * name", 8, 8, 0],
    ["long ret", 16, 8, 1],
    ["__rel_loc char[] note", 24, 4, 0],
    ["__data_loc u16[] ports", 28, 4, 0],
    ["u64 beyond", 40, 8, 0],
  ].map(([field, offset, size, signed]) =>
    `\tfield:${field};\toffset:${offset};\tsize:${size};\tsigned:${signed};`
  );
  const bytes = join(
    u32(1),
    u16(-2),
    u8(10, 200),
    u64(0x1000, -22),
    u32(3 << 16 | 4, 4 << 16 | 36),
    text("hi", 4),
    u16(80, 443),
  );
  const raw = Object.assign(new RawSample(), { view: new DataView(bytes.buffer), rawBytes: bytes.length });
  assert.deepEqual(
    Object.fromEntries(
      parseTraceFields(format.join("\n"), 8).map((field) => [field.name, traceValue(raw, field, true)]),
    ),
    { delta: -2, saddr: [10, 200], name: 0x1000n, ret: -22, note: "hi", ports: [80, 443], beyond: null },
  );
});

Deno.test("blocked time whose frame pointers end in the C library comes with advice", () => {
  const frames = [
    { name: "futex_wait", dso: "[kernel.kallsyms]", kind: "kernel" },
    { name: "pthread_cond_wait", dso: "/usr/lib/libc.so.6", kind: "user" },
    { name: "main", dso: "/bin/app", kind: "user" },
  ];
  const summaryOf = (...waits) =>
    summarizeWall({
      size: waits.length,
      frames,
      counts: waits.map(() => 1),
      weights: waits.map(({ ms }) => ms * MS),
      stepsOf: (row) => [0, 1, 2].slice(0, waits[row].depth),
      contextOf: (row) => (
        {
          event: { name: "wall", hasStacks: true },
          thread: { pid: 1, tid: 1, thread: "app" },
          state: "lock",
          ...waits[row],
        }
      ),
    });
  const cut = summaryOf(
    { ms: 600, depth: 2 },
    { ms: 100, depth: 3 },
    { ms: 100, depth: 1 },
    { ms: 200, depth: 2, stop: "outermost" },
    { ms: 900, depth: 2, state: "preempted" },
  );
  assert.equal(cut.periodWithoutCallers, 600 * MS);
  assert.match(formatWall(cut, String), /^60% of the blocked time .* --call-graph dwarf/m);
  assert.doesNotMatch(formatWall(summaryOf({ ms: 10, depth: 2 }, { ms: 90, depth: 3 }), String), /dwarf/);
});

Deno.test("time without a stack is not blamed on an unverified binary", () => {
  using empty = temporaryDirectory();
  const profile = openProfile(fixture("record/wall-version-1.data"), { root: empty.path });
  assert(profile.report({ event: "wall" }).rows.some(({ name }) => name === "[not started yet]"));
  assert.deepEqual(profile.why({ event: "wall" }).unverified, []);
});

Deno.test("threads that all have one name are listed by id, the busiest first", () => {
  const threads = [[7, 1], [8, 900]].map(([tid, running]) => (
    { tid, thread: "node", period: 1000 * MS, states: { running: running * MS, lock: (1000 - running) * MS } }
  ));
  const text = formatWall({ threads, places: [], periodWithoutCallers: 0 }, String);
  assert.match(text, /0\.900 s +0\.100 s +node 8\n.*0\.001 s +0\.999 s +node 7\n/);
});

Deno.test("a process that names no threads is listed by id beside its children, and a build stays by name", () => {
  const threads = [[7, 7, "node"], [7, 8, "node"], [9, 9, "cc1"], [10, 10, "cc1"]].map((
    [pid, tid, thread],
  ) => (
    { pid, tid, thread, period: MS, states: { running: MS } }
  ));
  const text = formatWall({ threads, places: [], periodWithoutCallers: 0 }, String);
  assert.deepEqual(text.match(/(node|cc1).*/g), ["cc1", "node 7", "node 8"]);
});

Deno.test("a wait's place is the program's function, not the standard library's that was compiled into it", () => {
  const placeOf = (...names) =>
    summarizeWall({
      size: 1,
      frames: names.map((name) => ({ name, dso: "/bin/app", kind: "user" })),
      counts: [1],
      weights: [MS],
      stepsOf: () => [...names.keys()],
      contextOf: () => ({
        event: { name: "wall" },
        thread: { pid: 1, tid: 1, thread: "app" },
        state: "lock",
      }),
    }).places[0].functions;
  const take = "std::vector<int> take<int>(Queue&)";
  const locking = ["__gthread_mutex_lock(pthread_mutex_t*)", "std::mutex::lock()"];
  assert.deepEqual(placeOf(...locking, take, "void std::invoke<F>(F&&)", "main"), [take, "main"]);
  assert.deepEqual(placeOf("<std::thread::Thread>::park", "app::consume", "core::ops::call"), [
    "app::consume",
  ]);
  assert.deepEqual(placeOf(...locking), locking);
});

Deno.test("the kernel's stack tells a stopped thread, a timer and a message queue", () => {
  const stateOf = (kernel, user) => {
    const frames = [...kernel.map((name) => ({ name, kind: "kernel" })), { name: user, kind: "user" }];
    const waiting = Object.assign(new RawSample(), { activity: ACTIVITY.blocked, depth: frames.length });
    const waits = new Waits((step) => ({ frame: frames[step] }));
    return THREAD_STATES[waits.explain(waiting, Int32Array.from(frames.keys()))];
  };
  assert.equal(stateOf(["schedule", "do_signal_stop", "get_signal"], "__lll_lock_wait"), "blocked");
  assert.equal(stateOf(["schedule", "do_wait_intr_irq", "timerfd_read_iter", "vfs_read"], "read"), "sleep");
  assert.equal(stateOf(["schedule", "do_msgrcv"], "msgrcv"), "pipe");
});
