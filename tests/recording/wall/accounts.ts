import assert from "node:assert/strict";

/**
 * Compares `wall` with what waits.c printed: between a thread's two readings of the clock, its states must add up to
 * that time, its running time must be its CPU time, and a sleep must have its length. All of this holds under any
 * load. An emulator's timers are late, so its sleeps are really longer.
 */
export function assertAccounts(profile, said, { seesWakeUps, isEmulated = false, hasOtherClock = false }) {
  const { threads } = profile.report().wall;
  const lines = said.trim().split("\n").map((line) => line.split(" "));
  assert.equal(lines.length, 7);
  for (const [name, ...numbers] of lines) {
    const [start, end, cpuTime, queued] = numbers.map(Number);
    const { tid, states, period } = threads.find(({ thread, pid, tid }) => thread === name && pid !== tid);
    const within = profile.report({ tid, from: start / 1e9, to: end / 1e9 }).wall.threads[0];
    const facts = `${name} ${numbers}: ${JSON.stringify([states, within])}`;
    assert.ok(
      hasOtherClock ? period > end - start : Math.abs(within.period / (end - start) - 1) < 0.02,
      facts,
    );
    assert.equal(states.unknown, undefined, facts);
    // A hypervisor may take the CPU from a running thread, and its CPU time then leaves that out.
    if (name === "running") assert.ok(states.running > 0.95 * cpuTime && !states.sleep, facts);
    if (name !== "sleep") continue;
    const slept = states.sleep ?? states.blocked;
    assert.ok(slept > 285e6 && (!seesWakeUps || isEmulated || slept < 315e6), facts);
    if (seesWakeUps) assert.ok(states.preempted > 0.9 * queued - 1e6, facts);
  }
}
