// Code that no plain file mapping names: in a zip file, on anonymous pages, in a container, or in a 32-bit vdso.
import assert from "node:assert/strict";
import { openArchive, openCore, openElf, openProcess, openProfile, record } from "../../../lib/mod.ts";
import { LIBC_32, testWith } from "../../support/needs.ts";
import { fixture, output, temporaryDirectory } from "../../support/run.ts";
import { callsIn } from "./workshop.ts";

const NEEDS = ["root", "gcc"];
const SOURCE = fixture("sources/placed.c");

/** A folder with placed.c built in it. */
async function workbench(...flags) {
  const directory = temporaryDirectory();
  const { path } = directory;
  await output(["gcc", "-g", "-O1", "-fomit-frame-pointer", ...flags, SOURCE, "-o", `${path}/placed`]);
  const buildIdCache = `${path}/cache`;
  const recorded = async (options, searchOptions) => {
    await record({
      output: `${path}/perf.data`,
      event: "cpu-clock",
      frequency: 499,
      buildIdCache,
      ...options,
    });
    return openProfile(`${path}/perf.data`, { buildIdCache, ...searchOptions });
  };
  return {
    ...directory,
    recorded,
    recordedRun: (args, options) =>
      recorded({ command: ["sh", "-c", `exec ${path}/placed ${args} </dev/null >/dev/null`], ...options }),
    /** Starts the program, which then waits for `release`, and reads the address that it prints. */
    async start([program, ...args]) {
      const child = new Deno.Command(program, { args, cwd: path, stdin: "piped", stdout: "piped" }).spawn();
      const reader = child.stdout.getReader();
      const address = BigInt(new TextDecoder().decode((await reader.read()).value));
      await reader.cancel();
      let released;
      const release = () => released ??= child.stdin.close();
      return {
        pid: child.pid,
        address,
        release,
        [Symbol.asyncDispose]: () => release().then(() => child.status),
      };
    },
    async coreOf(pid) {
      await output(["gcore", "-o", `${path}/core`, `${pid}`]);
      return openCore(`${path}/core.${pid}`);
    },
    repacked(profile) {
      profile.pack(`${path}/pack.tar`);
      return openProfile(`${path}/pack.tar`);
    },
  };
}

const hottest = (profile) => profile.report().rows[0].symbol;
/** The recorder lists the mappings just after it has called `onStart`. */
const attachedTo = (running, pid = running.pid) => ({ pid, onStart: () => setTimeout(running.release) });

testWith(
  [...NEEDS, "zip", "gcore"],
  "a library in a zip file is named live, in a core, in a recording and in its pack",
  async () => {
    using bench = await workbench();
    const options = { cwd: bench.path };
    await output(
      ["gcc", "-g", "-O1", "-shared", "-fPIC", "-nostdlib", "-DLIBRARY", SOURCE, "-o", "libz.so"],
      options,
    );
    // Two headers of 30 bytes and their names come before the library, which has to start a page.
    Deno.writeFileSync(`${bench.path}/pad`, new Uint8Array(8192 - 60 - "pad".length - "libz.so".length));
    await output(["zip", "-qX0", "app.apk", "pad", "libz.so"], options);
    assert.equal(openArchive(`${bench.path}/app.apk`).member("libz.so").fileOffset, 8192n);
    const { address } = openElf(`${bench.path}/libz.so`).symbols().find(({ name }) => name === "zipped_step");
    Deno.removeSync(`${bench.path}/libz.so`);
    const args = ["zip", `${bench.path}/app.apk`, "8192", `${address}`];
    await using running = await bench.start([`${bench.path}/placed`, ...args]);
    for (const space of [openProcess(running.pid), await bench.coreOf(running.pid)]) {
      const { symbol, offset, dso, linkAddress } = space.symbolize(running.address);
      assert.deepEqual([symbol?.name, offset, dso, linkAddress], [
        "zipped_step",
        0,
        `${bench.path}/app.apk!/libz.so`,
        address,
      ]);
    }
    const profile = await bench.recordedRun(args.join(" "), { callGraph: "dwarf" });
    assert.ok(callsIn(profile).has("zipped_step<main"));
    const pack = bench.repacked(profile);
    Deno.removeSync(`${bench.path}/app.apk`);
    assert.equal(hottest(pack), "zipped_step");
  },
);

testWith([...NEEDS, "gcore"], "code that was moved to anonymous memory keeps its names", async () => {
  using bench = await workbench();
  await using running = await bench.start([`${bench.path}/placed`, "moved"]);
  for (const space of [openProcess(running.pid), await bench.coreOf(running.pid)]) {
    assert.equal(space.mappings().find(({ end }) => end > running.address).path, "");
    assert.equal(space.symbolize(running.address).symbol?.name, "count_up");
    assert.equal(space.findSymbol("count_up").address, running.address);
  }
  assert.equal(hottest(await bench.recorded(attachedTo(running))), "count_up");
  assert.equal(hottest(await bench.recordedRun("moved")), "count_up");
  assert.ok(callsIn(await bench.recordedRun("moved", { callGraph: "dwarf" })).has("count_up<main"));
});

for (const mode of ["map", "dump"]) {
  testWith(
    [...NEEDS, "unshare"],
    `a container's JIT ${mode} is found live, and serves after the container has ended`,
    async () => {
      using bench = await workbench();
      // The program is opened first, since its folder may be under the /tmp that the container replaces.
      const inside = `exec 3<placed; mount -t tmpfs tmp /tmp; exec /proc/self/fd/3 ${mode}`;
      await using running = await bench.start(["unshare", "-mpf", "--mount-proc", "sh", "-c", inside]);
      const pid = Number(Deno.readTextFileSync(`/proc/${running.pid}/task/${running.pid}/children`));
      assert.equal(openProcess(pid).symbolize(running.address + 4n).symbol?.name, "compiled_step");
      const profile = await bench.recorded({ ...attachedTo(running, pid), callGraph: "dwarf" });
      await running[Symbol.asyncDispose]();
      for (const calls of [profile, bench.repacked(profile)].map(callsIn)) {
        assert.ok(calls.has("count_up<compiled_step"));
        // Only the jitdump has the unwind table that leads on, since the code keeps no frame pointer.
        assert.equal(calls.has("compiled_step<main"), mode === "dump");
      }
    },
  );
}

testWith(
  [...NEEDS, LIBC_32],
  "a 32-bit process's system calls unwind through its vdso, and never skip frames without it",
  async () => {
    using bench = await workbench("-m32");
    await using running = await bench.start([`${bench.path}/placed`, "calls"]);
    const profile = await bench.recorded({ ...attachedTo(running), callGraph: "dwarf" });
    const stacksIn = (from) =>
      from.samples().map(({ stack }) => stack).filter((stack) => stack.some(({ dso }) => dso === "[vdso32]"))
        .map((stack) => stack.map(({ symbol }) => symbol?.name).join(" ")).toArray();
    assert.ok(stacksIn(profile).some((names) => /getppid ask_kernel main .*_start$/.test(names)));
    const withoutVdso = stacksIn(openProfile(profile.path, { buildIdCache: `${bench.path}/empty` }));
    assert.ok(withoutVdso.length > 0);
    assert.deepEqual(withoutVdso.filter((names) => /_start/.test(names) && !/ main /.test(names)), []);

    // A root that holds no kernel, as a container's does not, leaves the kernel its names.
    const kernelNames = (from) =>
      from.report().rows.filter(({ dso }) => dso === "[kernel.kallsyms]").map(({ symbol }) => symbol);
    const inRoot = openProfile(profile.path, { root: bench.path });
    assert.ok(kernelNames(profile).some(Boolean));
    assert.deepEqual(kernelNames(inRoot), kernelNames(profile));
    assert.deepEqual(kernelNames(bench.repacked(inRoot)), kernelNames(profile));
  },
);

testWith([...NEEDS, "gcore"], "a core's JIT code is named by the jitdump that it had mapped", async () => {
  using bench = await workbench();
  await using running = await bench.start([`${bench.path}/placed`, "dump"]);
  const core = await bench.coreOf(running.pid);
  const { symbol, trust } = core.symbolize(running.address + 4n);
  Deno.removeSync(`/tmp/jit-${running.pid}.dump`);
  assert.deepEqual([symbol?.name, trust], ["compiled_step", "unverified"]);
});
