// testdata/frames/hang.c prints the id of each of its threads under the name of its function.
import assert from "node:assert/strict";
import { refusalReason } from "../../../lib/linux/threads/tracee.ts";
import { findDeadlocks, openCore, openProcess } from "../../../lib/mod.ts";
import { describeDeadlock } from "../../../lib/render/locations/stacks.ts";
import { gdb } from "../../peers/frames/support.ts";
import { startChild } from "../../space/support.ts";
import { refusal } from "../../support/errors.ts";
import { LIBC_32, testWith } from "../../support/needs.ts";
import { fixture, objscopeOutput, output, ROOT, temporaryDirectory } from "../../support/run.ts";
import { waitUntil } from "../../support/wait.ts";

const read = (id, file) => Deno.readTextFileSync(`/proc/${id}/${file}`);
const stateOf = (id) => /^State:\s(.)/m.exec(read(id, "status"))[1];
const tracerOf = (id) => Number(/^TracerPid:\s(\d+)/m.exec(read(id, "status"))[1]);
const tasksOf = (pid) => [...Deno.readDirSync(`/proc/${pid}/task`)].map(({ name }) => name);

function hangTest(name, { flags = ["-O2"], args = ["3"], needs = [] }, body) {
  testWith(["gcc", "root", ...needs], name, async () => {
    using directory = temporaryDirectory();
    const program = `${directory.path}/hang`;
    await output(["gcc", "-g", "-pthread", ...flags, "-o", program, fixture("frames/hang.c")]);
    await using child = await startChild([program, ...args]);
    const ids = Object.fromEntries(Object.entries(child.addresses).map(([name, id]) => [name, Number(id)]));
    // A thread that sleeps after it has left the barrier is where it stays.
    const isSettled = (thread) =>
      /[SD]/.test(thread.state) &&
      !thread.stack({ symbolsOnly: true }).some(({ symbol }) => /barrier|announce|printf/.test(symbol?.name));
    const process = openProcess(child.pid);
    await waitUntil("the threads to block", () => process.threads().every(isSettled));
    await body({ process, ids, pid: child.pid, directory: directory.path });
  });
}

function assertWaits(threads, { audit, pay, report, serve }, pid) {
  const waitOf = (id) => threads.find((thread) => thread.id === id).waitsFor();
  assert.deepEqual([audit, pay, report].map(waitOf).map(({ mutex, holder }) => [mutex, holder]), [
    ["account->lock", pay],
    ["ledger", audit],
    ["bank.accounts[1].lock", pid],
  ]);
  assert.equal(waitOf(serve), null);
  assert.equal(threads.filter((thread) => thread.waitsFor()).length, 3);
  assert.deepEqual(findDeadlocks(threads).map(({ waits }) => new Set(waits.map(({ thread }) => thread))), [
    new Set([audit, pay]),
  ]);
}

for (const flags of [["-O0"], ["-O2"]]) {
  hangTest(`live stacks are whole, and the process goes on untouched: ${flags}`, {
    flags,
    args: ["3", "stuck"],
  }, async ({ process, ids, pid }) => {
    const interruptions = process.variable("g_interruptions").toNumber();
    const threads = process.threads();
    assert.deepEqual([threads.length, threads[0].id], [10, pid]);
    for (const [name, id] of Object.entries(ids)) {
      const thread = threads.find((each) => each.id === id);
      assert.deepEqual([thread.name, thread.stackEnd, thread.wasStopped], [
        name,
        "end",
        name !== "serve" && name !== "stuck",
      ]);
      assert.ok(thread.stack().some(({ symbol }) => symbol?.name === name), name);
    }
    assertWaits(threads, ids, pid);
    assert.deepEqual(tasksOf(pid).filter(tracerOf), []);
    const rounds = process.variable("g_rounds").toNumber();
    await waitUntil("the process to run on", () => process.variable("g_rounds").toNumber() > rounds + 2);
    assert.equal(process.variable("g_interruptions").toNumber(), interruptions);
  });
}

hangTest(
  "a 32-bit process has its waits too",
  { flags: ["-O0", "-m32"], needs: [LIBC_32] },
  ({ process, ids, pid }) => {
    assertWaits(process.threads(), ids, pid);
  },
);

hangTest("a core shows the same deadlock", { needs: ["gdb"] }, async ({ ids, pid, directory }) => {
  await gdb([`gcore ${directory}/core`], "-iex", "set debug-file-directory /nonexistent", "-p", String(pid));
  assertWaits(openCore(`${directory}/core`).threads(), ids, pid);
});

hangTest(
  "stack --pid groups equal stacks and reports the deadlock",
  { flags: ["-O0"] },
  async ({ ids, pid }) => {
    const text = await objscopeOutput(["stack", "--pid", String(pid)]);
    assert.match(text, /^Deadlock among 2 threads$/m);
    assert.match(text, /^3 threads: \d+, \d+, \d+ \(hang\)\n(#.*\n)*#.* idle\+/m);
    assert.ok(text.includes(`Thread ${ids.pay} (pay)\nwaits for ledger, held by thread ${ids.audit}\n`));
    const { deadlocks, threads } = JSON.parse(
      await objscopeOutput(["stack", "--pid", String(pid), "--locals", "--json"]),
    );
    const numbers = threads.flatMap(({ stack }) => stack.filter(({ symbol }) => symbol?.name === "idle")).map(
      ({ variables }) => variables[0].value,
    );
    assert.deepEqual([deadlocks.length, numbers.sort()], [1, ["0x1", "0x2", "0x3"]]);
  },
);

hangTest("a stopped process stays stopped", {}, async ({ process, pid }) => {
  const areAllStopped = () => tasksOf(pid).every((id) => stateOf(id) === "T");
  Deno.kill(pid, "SIGSTOP");
  try {
    await waitUntil("the stop", areAllStopped);
    assert.ok(process.threads().every(({ state, stackEnd }) => state === "T" && stackEnd === "end"));
    await waitUntil("the stop to go on", areAllStopped);
  } finally {
    Deno.kill(pid, "SIGCONT");
  }
});

hangTest(
  "another tracer is named, and the threads go on when a tracer is killed",
  {},
  async ({ process, ids }) => {
    const hold = `import { Tracee } from "${ROOT}/lib/linux/threads/tracee.ts";
    Tracee.interrupt(${ids.spin});
    console.log("ready");
    await Deno.stdin.read(new Uint8Array(1));`;
    await using tracer = await startChild([Deno.execPath(), "eval", hold]);
    await waitUntil("the thread to stop", () => stateOf(ids.spin) === "t");
    assert.throws(
      () => process.threads(),
      refusal("denied", new RegExp(`process ${tracer.pid} is already tracing it`)),
    );
    assert.equal(tracerOf(ids.pay), 0);
    Deno.kill(tracer.pid, "SIGKILL");
    const rounds = process.variable("g_rounds").toNumber();
    await waitUntil("the thread to run on", () => process.variable("g_rounds").toNumber() > rounds + 2);
  },
);

testWith(
  ["g++", "root"],
  "each kind of mutex is told, at every look, with or without libc's debug file",
  async () => {
    using directory = temporaryDirectory();
    const program = `${directory.path}/locks`;
    await output(["g++", "-g", "-pthread", "-o", program, fixture("frames/locks.cc")]);
    await using child = await startChild([program]);
    const waitsIn = (process) => process.threads().flatMap((thread) => thread.waitsFor() ?? []);
    const process = openProcess(child.pid);
    await waitUntil("the threads to block", () => waitsIn(process).length === 4);
    for (const each of [process, openProcess(child.pid, { root: directory.path })]) {
      assert.deepEqual(
        new Set(
          waitsIn(each).map(({ mutex, holder, isTimed }) => `${mutex} ${holder === child.pid} ${isTimed}`),
        ),
        new Set([
          "account->lock true false",
          "inheriting true false",
          "robust true false",
          "timed true true",
        ]),
      );
    }
    const guard = process.threads().flatMap((thread) => thread.stack()).find(({ symbol }) =>
      symbol?.name === "guard(void*)"
    );
    assert.equal(guard.variable("visits").toNumber(), 7);
  },
);

Deno.test("a refusal names the setting behind it", () => {
  const usual = {
    isOwnProcess: false,
    tracer: 0,
    yamaScope: 0,
    hasCapability: false,
    isSameUser: true,
    isDumpable: true,
    hasSeccompFilter: false,
  };
  for (
    const [facts, expected] of [
      [{ yamaScope: 1 }, /kernel.yama.ptrace_scope is 1: set it to 0/],
      [{ yamaScope: 3, hasCapability: true }, /ptrace_scope is 3/],
      [{ isSameUser: false, yamaScope: 1 }, /another user/],
      [{ isDumpable: false }, /not dumpable/],
      [{ yamaScope: 1, hasCapability: true, hasSeccompFilter: true }, /seccomp/],
      [{ isOwnProcess: true }, /its own threads/],
    ]
  ) assert.match(refusalReason({ ...usual, ...facts }), expected);
});

Deno.test("a deadlock's mutexes of one name are told apart by their addresses", () => {
  const wait = (thread, holder, address) => ({ thread, holder, address, mutex: "to->lock" });
  assert.match(
    describeDeadlock({ waits: [wait(1, 2, 0x10n), wait(2, 1, 0x40n)] }),
    /1 waits for to->lock at 0x10, held by thread 2\n.*2 waits for to->lock at 0x40, held by thread 1\n$/,
  );
});
