import { startChild } from "../../space/support.ts";
import { fixture, output } from "../../support/run.ts";

export const needs = ["gcc", "gdb"];

export default async function ({ compare, scratch }) {
  const gdb = (...args) => ["gdb", "-nx", "-batch", ...args];
  await output(["gcc", "-O1", "-o", `${scratch}/running`, fixture("space/running.c")]);
  await using child = await startChild([`${scratch}/running`]);
  await compare({
    name: "`lookup --pid` of malloc",
    ours: ["lookup", "--pid", String(child.pid), "libc.so.6!malloc"],
    peer: gdb("-p", String(child.pid), "-ex", "info address malloc"),
    targets: { wall: 0.5 },
    runs: 9,
  });

  const [program, core] = [`${scratch}/faulty`, `${scratch}/core`];
  await output([
    "gcc",
    "-O2",
    "-g",
    "-fomit-frame-pointer",
    "-pthread",
    "-o",
    program,
    fixture("space/faulty.c"),
  ]);
  await output(gdb("-ex", "handle SIGSEGV nostop pass", "-ex", "run", "-ex", `gcore ${core}`, program));
  await compare({
    name: "`stack` of a core with three threads",
    ours: ["stack", "--core", core],
    peer: gdb("-ex", "thread apply all bt", program, core),
    targets: { cpu: null },
  });
}
