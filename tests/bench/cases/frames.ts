import { startChild } from "../../space/support.ts";
import { fixture, output } from "../../support/run.ts";

export const needs = ["gcc", "g++", "gdb"];

export default async function ({ compare, scratch }) {
  const gdb = (...args) => ["gdb", "-nx", "-batch", ...args];
  const [program, core, hang] = ["locals", "core", "hang"].map((name) => `${scratch}/${name}`);
  await output(["g++", "-O2", "-g", "-o", program, fixture("frames/locals.cc")]);
  await output(gdb("-ex", "run", "-ex", `gcore ${core}`, program));
  await compare({
    name: "`stack --locals` of a C++ program's core",
    ours: ["stack", "--locals", core],
    peer: gdb("-ex", "thread apply all bt full", program, core),
    targets: { cpu: 0.5 },
  });

  await output(["gcc", "-O2", "-g", "-pthread", "-o", hang, fixture("frames/hang.c")]);
  await using child = await startChild([hang, "194"]);
  const pid = String(child.pid);
  await compare({
    name: "`stack --pid` with 200 threads",
    ours: ["stack", "--pid", pid],
    peer: gdb("-p", pid, "-ex", "thread apply all bt"),
    targets: { cpu: 0.5 },
  });
  await compare({
    name: "`stack --pid --locals` with 200 threads",
    ours: ["stack", "--pid", pid, "--locals"],
    peer: gdb("-p", pid, "-ex", "thread apply all bt full"),
    targets: { cpu: 0.5 },
  });
}
