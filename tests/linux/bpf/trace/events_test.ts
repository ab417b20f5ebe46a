import assert from "node:assert/strict";
import { compileBpf, loadBpf, openBpf } from "../../../../lib/mod.ts";
import { refusal } from "../../../support/errors.ts";
import { testWith } from "../../../support/needs.ts";
import { objscopeOutput } from "../../../support/run.ts";
import { KERNEL, lineWith, live, tracingTest, waitingWorkload } from "../support.ts";

const EVENTS = live("events.bpf.o");
const LOCAL = live("local_event.bpf.o");
const STACKS = live("stacks.bpf.o");
const namesOf = (stack) => stack.map(({ symbol }) => symbol?.name);

// The ring holds 1,638 of these events, and each CPU's perf buffer about 18,700.
for (const [program, map] of [["to_ring", "ring"], ["to_perf_buffer", "per_cpu"]]) {
  tracingTest(`${map} delivers 100,000 events in order across wrap-around`, async (workload) => {
    using loaded = loadBpf(EVENTS, {
      programs: [program],
      globals: { wanted: 100_000 },
      eventTypes: "event",
    });
    await using trace = await loaded.trace({ command: [workload, "endless"] });
    let count = 0;
    for await (const { map: source, value } of trace.events()) {
      const isNext = source === map && value.number === BigInt(count) && value.tripled === 3 * count;
      if (!isNext || value.comm !== "workload") assert.fail(`event ${count} is number ${value.number}`);
      count++;
    }
    assert.equal(count, 100_000);
    assert.equal(loaded.lostEvents, Number(loaded.global("refused")));
  });
}

tracingTest("events that a full perf buffer drops are counted", async (workload) => {
  using loaded = loadBpf(EVENTS, { programs: ["to_perf_buffer"], globals: { wanted: 1e12 } });
  const calls = 20_000 * navigator.hardwareConcurrency;
  await using trace = await loaded.trace({ command: [workload, `calls=${calls}`] });
  await trace.wait();
  assert.ok(loaded.lostEvents > 0);
  assert.equal(loaded.takeEvents().length + loaded.lostEvents, calls);
});

tracingTest(
  "bpf trace streams events as text, as JSON lines and, with no type, as bytes",
  async (workload) => {
    const trace = (...flags) => objscopeOutput(["bpf", "trace", EVENTS, ...flags, "--", workload, "endless"]);
    assert.match(
      await trace("--type", "event"),
      /^(ring: number=\d tripled=\d comm="workload"\n){3}globals:\n {2}written = 3\n/,
    );
    const lines = (await trace("--json", "--type", "ring=struct event")).trim().split("\n").map((line) =>
      JSON.parse(line)
    );
    assert.deepEqual(lines[2], {
      map: "ring",
      cpu: null,
      value: { number: "0x2", tripled: 6, comm: "workload" },
    });
    assert.deepEqual(lines[3].globals[0], { name: "written", type: "__u64", value: "0x3" });
    assert.match(await trace(), /\nring: <010000000000000003000000776f726b/);
  },
);

const LOCAL_EVENT = {
  tag: -2,
  level: "LOW",
  is_set: true,
  small: -3,
  wide: 0x12345,
  grid: [[1, 2, 3], [4, 5, 6]],
  place: { x: -1, y: 7 },
  packed: { first: 1, straddling: 0x2aaaaaaa },
  pointer: 0x1234n,
  name: "local",
  big: -(2n ** 63n),
};

function localEvent(object, eventTypes) {
  using loaded = loadBpf(object, { eventTypes });
  loaded.run("emit");
  return loaded.takeEvents()[0].value;
}

testWith(KERNEL, "an event type that only a local variable has is taken from DWARF", () => {
  assert.deepEqual(openBpf(LOCAL).btf.findTypes("event"), []);
  for (const name of ["event", "struct event", "event_t"]) {
    assert.deepEqual(localEvent(LOCAL, name), LOCAL_EVENT);
  }
  assert.throws(
    () => localEvent(LOCAL, "union event"),
    refusal("not-found", /neither its BTF nor its DWARF/),
  );
});

testWith([...KERNEL, "clang-19"], "so it is from each version of DWARF", () => {
  for (const flags of [["-gdwarf-3"], ["-gdwarf-4"], ["-gdwarf-5", "-gz"]]) {
    const { object } = compileBpf(live("local_event.bpf.c"), { clang: "clang-19", flags });
    assert.deepEqual(localEvent(object, "event"), LOCAL_EVENT, flags[0]);
  }
});

Deno.test("an event type that a stripped object lacks is named, with the way to keep it", () => {
  assert.throws(
    () => loadBpf(EVENTS, { eventTypes: "sample" }),
    refusal("not-found", /add "struct sample \*unused;"/),
  );
  assert.throws(
    () => loadBpf(STACKS, { eventTypes: { counts: "event" } }),
    refusal("not-found", /no ring or perf buffer/),
  );
});

tracingTest(
  "stack maps are printed with names, lines and inlined calls after the process has ended",
  async (workload) => {
    for (const object of [STACKS, live("build_id_stacks.bpf.o")]) {
      const printed = await objscopeOutput([
        "bpf",
        "trace",
        object,
        "--stack",
        "misspelt",
        "--",
        workload,
        "calls=2",
      ]);
      const call = `workload.c:${lineWith("workload.c", "// the call of hit")}:`;
      assert.match(
        printed,
        new RegExp(
          `stacks \\(stack_trace\\):\\n +\\d+:\\n.* hit\\+0x0 [^]* inlined inlined .*${call}[^]* main\\+0x`,
        ),
      );
    }
  },
);

tracingTest("--stack puts user and kernel stacks with their entries and events", async (workload) => {
  const flags =
    "--program on_syscall --program send_stack --stack user_stack --stack kernel_stack=stacks --stack frames --json";
  const printed = await objscopeOutput([
    "bpf",
    "trace",
    STACKS,
    ...flags.split(" "),
    "--",
    workload,
    "calls=1",
  ]);
  const [event, { maps }] = printed.trim().split("\n").map((line) => JSON.parse(line));
  const { user_stack, kernel_stack } = maps[0].entries[0].stacks;
  assert.equal(namesOf(event.stacks.frames)[0], "hit");
  assert.match(`${user_stack[0].dso} ${namesOf(user_stack)[0]}`, /libc\.so\.6 \w*getpriority$/);
  assert.ok(namesOf(kernel_stack).some((name) => /syscall|svc/.test(name)), namesOf(kernel_stack).join());
  assert.deepEqual(maps.map(({ name }) => name), ["counts"]);
});

tracingTest("a perf_event program samples a running process", async (workload) => {
  await using traced = await waitingWorkload(workload, ["spin=150"]);
  using loaded = loadBpf(STACKS, { programs: ["on_sample"] });
  await using trace = await loaded.trace({ pid: traced.pid, frequency: 2000 });
  await traced.proceed({ toEnd: true });
  await trace.wait();
  const entries = loaded.map("counts").entries();
  const total = (chosen) => chosen.reduce((sum, { value }) => sum + Number(value), 0);
  const inSpin = entries.filter(({ key }) =>
    namesOf(trace.stack(key.user_stack)).slice(0, 2).join() === "spin,main"
  );
  assert.ok(
    total(entries) > 50 && total(inSpin) > total(entries) / 2,
    `${total(inSpin)} of ${total(entries)}`,
  );
});

tracingTest("a binary that was replaced after it ran gives no names", async (workload) => {
  using loaded = loadBpf(STACKS);
  await using trace = await loaded.trace({ command: [workload, "calls=1"] });
  await trace.wait();
  Deno.removeSync(workload);
  Deno.copyFileSync("/bin/ls", workload);
  const [top] = trace.stack(loaded.map("counts").entries()[0].key.user_stack);
  assert.deepEqual([top.symbol, top.reason, top.dso], [null, "binary-changed", workload]);
});
