import assert from "node:assert/strict";
import { loadBpf, openProcess } from "../../../../lib/mod.ts";
import { refusal } from "../../../support/errors.ts";
import { has } from "../../../support/needs.ts";
import { OBJSCOPE, objscope, objscopeOutput, output, run } from "../../../support/run.ts";
import { HANG_SECONDS, waitUntil } from "../../../support/wait.ts";
import { live, readUntil, tracingTest, waitingWorkload } from "../support.ts";

const COUNT = live("count.bpf.o");
const countsIn = (loaded) =>
  Object.fromEntries(loaded.map("counts").entries().map(({ key, value }) => [key, Number(value)]));
const eachHook = (count) => ({ UPROBE: count, URETPROBE: count, TRACEPOINT: count, RAW: count });

tracingTest("a uprobe counts exactly the 1,000 calls that a child makes", async (workload) => {
  const { code, stdout, stderr } = await objscope([
    "bpf",
    "trace",
    COUNT,
    "--program",
    "on_call",
    "--",
    workload,
    "calls=1000",
    "exit=3",
  ]);
  assert.equal(stderr, `objscope: attached on_call to uprobe ${workload}:hit\n`);
  assert.equal(stdout, "counts (hash):\n  UPROBE: 1000\n");
  assert.equal(code, 3);
});

tracingTest("each hook counts all the threads from the exec on, and no forked child", async (workload) => {
  const programs = [
    "on_call",
    "on_return",
    "on_syscall",
    "on_exec",
    "on_rename",
    "on_typed_rename",
    "on_calls",
  ];
  using loaded = loadBpf(COUNT, { programs });
  await using trace = await loaded.trace({ command: [workload, "calls=20", "child=7", "threads=100"] });
  await trace.wait();
  // No EXECS: that call is made by the shell that holds the command.
  assert.deepEqual(countsIn(loaded), { ...eachHook(420), TYPED: 420, MULTI: 420 });
  assert.equal(await trace.end(), 0);
  assert.match(loaded.warnings.join(), /started others, which were not traced/);
});

tracingTest("a main thread that ends first, which costs the uprobes, is reported", async (workload) => {
  using loaded = loadBpf(COUNT, { programs: ["on_call"] });
  await using trace = await loaded.trace({ command: [workload, "threads=1", "orphan"] });
  await waitUntil("a warning", () => !trace.isAttached || loaded.warnings.length > 0);
  assert.match(loaded.warnings.join(), /^the main thread ended before the others/);
});

tracingTest("another process that runs the same code meanwhile is not counted", async (workload) => {
  await using traced = await waitingWorkload(workload, ["calls=30", "wait", "calls=5"]);
  using loaded = loadBpf(COUNT);
  await using trace = await loaded.trace({ pid: traced.pid });
  await output([workload, "calls=500"]);
  assert.deepEqual(countsIn(loaded), {});
  await Promise.all([traced.proceed(), output([workload, "calls=500"])]);
  assert.deepEqual(countsIn(loaded), eachHook(30));
  await traced.proceed({ toEnd: true });
  await trace.wait();
  assert.deepEqual([countsIn(loaded), trace.isAttached, await trace.end()], [eachHook(35), false, null]);
});

tracingTest("in a PID namespace too, only the traced process is counted", async (workload) => {
  const flags = ["--program", "on_syscall", "--program", "on_rename"];
  const command = [
    ...OBJSCOPE,
    "bpf",
    "trace",
    COUNT,
    ...flags,
    "--no-children",
    "--",
    workload,
    "threads=5",
    "child=100",
  ];
  const printed = await output(["unshare", "--pid", "--fork", "--mount-proc", ...command]);
  assert.deepEqual(printed.match(/\w+: \d+/g).sort(), ["RAW: 20", "TRACEPOINT: 20"]);
}, ["unshare"]);

tracingTest("a uprobe's target may be a library, a glob, an address or an IFUNC", async (workload) => {
  const address = /^0*(\w+) T hit$/m.exec(await output(["nm", workload]))[1];
  const targets = {
    "libc:getpriority": 4,
    "c:getpriority": 4,
    [`${workload}:h[i]*`]: 4,
    [`0x${address}`]: 4,
  };
  for (const [target, expected] of Object.entries(targets)) {
    using loaded = loadBpf(COUNT, { programs: ["anywhere"] });
    await using trace = await loaded.trace({ command: [workload, "calls=4"], attach: { anywhere: target } });
    await trace.wait();
    assert.deepEqual(countsIn(loaded), { UPROBE: expected }, target);
  }
  // The workload calls strchr twice for a step that has a number, and once for any other.
  await using traced = await waitingWorkload(workload, ["calls=0", "wait"]);
  Deno.removeSync(workload);
  using loaded = loadBpf(COUNT, { programs: ["anywhere", "on_call"] });
  await using _trace = await loaded.trace({ pid: traced.pid, attach: { anywhere: "libc.so.6:strchr" } });
  await traced.proceed();
  assert.deepEqual(countsIn(loaded), { UPROBE: 3 });
}, ["nm"]);

tracingTest(
  "what cannot be attached is named, and the command then never runs",
  async (workload, directory) => {
    const cases = [
      [
        "on_packet",
        undefined,
        "unsupported",
        /cannot attach on_packet: xdp programs are not attached to a process/,
      ],
      ["anywhere", undefined, "unsupported", /--attach anywhere=\[BINARY:\]FUNCTION/],
      ["anywhere", `${workload}:miss`, "not-found", /workload: no function named miss/],
      ["anywhere", `${workload}:getpriority`, "not-found", /only calls it: name the library/],
      ["anywhere", `${workload}:hit+4000`, "not-found", /past the end of hit/],
      ["anywhere", "libc:strchr", "not-found", /strchr is an IFUNC/],
      ["anywhere", "libnone.so:f", "not-found", /no program or library named libnone.so/],
      ["on_exec", "syscalls/nothing", "not-found", /this kernel has no tracepoint syscalls\/nothing/],
      ["on_syscall", "syscalls/sys_enter_getpid", "unsupported", /reads past the end of the fields/],
      ["on_exec", "../../x", "usage", /expected CATEGORY\/NAME/],
      ["on_rename", "nothing", "not-found", /this kernel has no tracepoint nothing/],
      has("/sys/bus/event_source/devices/kprobe")
        ? ["in_kernel", "no_such_function", "not-found", /this kernel has no function no_such_function/]
        : ["in_kernel", undefined, "unsupported", /this kernel has no kprobes/],
    ];
    using loaded = loadBpf(COUNT, { programs: cases.map(([program]) => program) });
    for (const [program, target, code, message] of cases) {
      const options = {
        command: ["touch", `${directory}/ran`],
        programs: [program],
        attach: target && { [program]: target },
      };
      await assert.rejects(loaded.trace(options), refusal(code, message));
    }
    assert.equal(has(`${directory}/ran`), false);
  },
);

/** The first byte of hit() in a running workload: a uprobe replaces it with a breakpoint. */
function firstByteOfHit(pid) {
  const space = openProcess(pid);
  return space.readAddress(space.findSymbol("workload!hit").address, 1)[0];
}

/** The programs, maps and links that a process holds, as bpftool's arguments. */
async function heldBy(pid) {
  // cat goes on past a descriptor that the process closes meanwhile.
  const { stdout } = await run(["sh", "-c", `cat /proc/${pid}/fdinfo/*`]);
  return [...stdout.matchAll(/^(prog|map|link)_id:\s*(\d+)/gm)].map((
    [, kind, id],
  ) => [kind, "show", "id", id]);
}

for (const signal of ["SIGINT", "SIGKILL", "the process's exit"]) {
  tracingTest(`nothing stays attached after ${signal}`, async (workload) => {
    await using traced = await waitingWorkload(workload, ["calls=9", "wait"]);
    const original = firstByteOfHit(traced.pid);
    const [program, ...args] = [...OBJSCOPE, "bpf", "trace", COUNT, "--pid", String(traced.pid)];
    await using tracer = new Deno.Command(program, { args, stdout: "piped", stderr: "piped" }).spawn();
    await readUntil(tracer.stderr, "Ctrl-C stops");
    await traced.proceed();
    assert.notEqual(firstByteOfHit(traced.pid), original);
    const held = await heldBy(tracer.pid);
    assert.ok(held.filter(([kind]) => kind === "prog").length >= 10);
    assert.equal((await run(["bpftool", ...held.at(-1)])).code, 0);

    if (signal.startsWith("SIG")) tracer.kill(signal);
    else await traced.proceed({ toEnd: true });
    const { code, stdout } = await tracer.output();
    if (signal !== "SIGKILL") {
      assert.deepEqual([code, new TextDecoder().decode(stdout).match(/: 9$/gm).length], [0, 4]);
    }
    if (signal.startsWith("SIG")) assert.equal(firstByteOfHit(traced.pid), original);
    // The kernel frees them after a grace period.
    for (const object of held) {
      await waitUntil(
        `the end of ${object.join(" ")}`,
        async () => (await run(["bpftool", ...object])).code !== 0,
      );
    }
  }, ["bpftool"]);
}

tracingTest(
  "a script keeps no kernel object after an error, or after disposal",
  async (workload, directory) => {
    await using traced = await waitingWorkload(workload, []);
    Deno.writeTextFileSync(
      `${directory}/script.ts`,
      `import { loadBpf } from "objscope";
    const link = (name) => { try { return Deno.readLinkSync("/proc/self/fd/" + name) } catch { return "" } };
    const held = () => [...Deno.readDirSync("/proc/self/fd")].filter(({ name }) => /bpf|btf|perf/.test(link(name))).length;
    try { loadBpf("${live("rejected.bpf.o")}") } catch { console.log("rejected", held()) }
    const loaded = loadBpf("${COUNT}");
    const before = held();
    await loaded.trace({ pid: ${traced.pid}, attach: { on_rename: "nothing" } }).catch(() => console.log("failed", held() - before));
    const trace = await loaded.trace({ pid: ${traced.pid} });
    console.log("attached", held() > before);
    loaded[Symbol.dispose]();
    console.log("disposed", held(), trace.isAttached);`,
    );
    assert.equal(
      await objscopeOutput(["run", `${directory}/script.ts`]),
      "rejected 0\nfailed 0\nattached true\ndisposed 0 false\n",
    );
  },
);

tracingTest("--duration detaches, and ends the command", async (workload) => {
  const flags = [COUNT, "--program", "on_call", "--duration"];
  // A duration is wall time, and on a busy machine a short one can pass before the command gets to run.
  let stdout = "";
  for (let seconds = 0.5; seconds < HANG_SECONDS && !stdout.includes("UPROBE"); seconds *= 2) {
    ({ stdout } = await objscope(["bpf", "trace", ...flags, `${seconds}`, "--", workload, "endless"]));
  }
  assert.match(stdout, /UPROBE: \d+/);
});

tracingTest("a closed pipe ends the trace quietly, and the command with it", async (workload) => {
  const command = [
    ...OBJSCOPE,
    "bpf",
    "trace",
    live("events.bpf.o"),
    "--set",
    "wanted=100000",
    "--",
    workload,
    "endless",
  ];
  // The command inherits standard error, so this returns only once it has ended too.
  const { stdout, stderr } = await run(["sh", "-c", '"$@" | head -1', "sh", ...command]);
  assert.match(stdout, /^ring: <0+776f726b/);
  assert.match(stderr, /^objscope: attached .*\n$/);
});
