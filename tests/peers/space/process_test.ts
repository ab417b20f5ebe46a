// Each child prints the addresses that it really has.
import assert from "node:assert/strict";
import { openKernel, openProcess } from "../../../lib/mod.ts";
import { startChild } from "../../space/support.ts";
import { refusal } from "../../support/errors.ts";
import { has, LIBC_32, setting, testWith } from "../../support/needs.ts";
import {
  fixture,
  OBJSCOPE,
  objscope,
  objscopeOutput,
  output,
  run,
  temporaryDirectory,
} from "../../support/run.ts";

const SOURCE = fixture("space/running.c");
const OWN = ["work", "local_work", "main", "initialized", "large_table"];
const build = (path, ...flags) => output(["gcc", "-O1", "-o", path, SOURCE, ...flags]);
const buildLibrary = (path, name, ...flags) =>
  build(path, "-shared", "-fPIC", `-DLIBRARY=${name}`, `-DLIBRARY_HIDDEN=hidden_${name}`, ...flags);
const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));
const nameAt = (space, address) => space.symbolize(address, { symbolsOnly: true }).symbol?.name;

function checkOwnSymbols(space, { addresses }) {
  for (const name of OWN) {
    assert.equal(space.findSymbol(name)?.address, addresses[name], name);
    const { symbol, offset, trust } = space.symbolize(addresses[name] + 1n, { symbolsOnly: true });
    assert.deepEqual([symbol.name, offset, trust], [name, 1, "verified"]);
  }
  assert.equal(nameAt(space, addresses.large_table + 0xfffffn), "large_table");
}

const LAYOUTS = {
  "PIE": ["-pie"],
  "non-PIE": ["-no-pie"],
  "lld": ["-B/usr/lib/llvm-19/bin", "-fuse-ld=lld"],
  "32-bit": ["-m32"],
  "2 MB pages": ["-Wl,-z,max-page-size=0x200000,-z,noseparate-code"],
};
for (const [layout, flags] of Object.entries(LAYOUTS)) {
  testWith(
    ["gcc", "ld.lld-19", LIBC_32],
    `a process's symbols are where it says: ${layout}`,
    async () => {
      using directory = temporaryDirectory();
      const [program, library] = ["my program", "lib demo-1.2.so"].map((name) => `${directory.path}/${name}`);
      // As after prelinking, the library is linked for an address of its own.
      const base = layout === "lld" ? "--image-base" : "-Ttext-segment";
      await build(program, ...flags);
      await buildLibrary(
        library,
        "exported",
        ...flags.filter((flag) => !/pie/.test(flag)),
        `-Wl,${base}=0x30000000,-soname,libdemo.so.1`,
      );
      await using child = await startChild([program, library]);
      const { addresses } = child;
      const space = openProcess(child.pid);
      checkOwnSymbols(space, child);
      for (const dso of [library, "lib demo-1.2.so", "libdemo.so.1"]) {
        assert.equal(space.findSymbol("exported", { dso }).address, addresses.exported, dso);
      }
      assert.equal(nameAt(space, addresses.hidden), "hidden_exported");
      assert.equal(space.findSymbol("libc.so.6!malloc").address, addresses.malloc);
      assert.equal(space.findSymbol("__vdso_clock_gettime").address, addresses.__vdso_clock_gettime);
      assert.equal(space.symbolize(addresses.__vdso_clock_gettime).dso, "[vdso]");
      assert.equal(space.readAddress(addresses.initialized, 1)[0], 43);
      const { address, fileOffset, size } = space.findSymbol("work");
      const offset = Number(fileOffset);
      assert.deepEqual(
        Deno.readFileSync(program).slice(offset, offset + size),
        space.readAddress(address, size),
      );
    },
  );
}

testWith(["gcc"], "lookup --pid gives the child's own addresses, and an IFUNC's implementation", async () => {
  using directory = temporaryDirectory();
  await build(`${directory.path}/program`);
  await using child = await startChild([`${directory.path}/program`]);
  const lookup = (...args) => objscopeOutput(["lookup", "--pid", String(child.pid), ...args]);
  const names = [...OWN.map((name) => `program!${name}`), "/lib/x86_64-linux-gnu/libc.so.6!malloc"];
  assert.deepEqual(
    jsonLines(await lookup("--json", ...names)).map(({ name, address }) => [name, BigInt(address)]),
    [...OWN, "malloc"].map((name) => [name, child.addresses[name]]),
  );
  const [memcpy] = jsonLines(await lookup("--json", "libc.so.6!memcpy"));
  assert.deepEqual([memcpy.type, BigInt(memcpy.implementation.address)], ["ifunc", child.addresses.memcpy]);
  assert.match(
    await lookup("memcpy"),
    new RegExp(`ifunc +memcpy.*\n0x${child.addresses.memcpy.toString(16)} .* in use `),
  );
  const missing = await objscope(["lookup", "--pid", String(child.pid), "libnone.so!malloc"]);
  assert.deepEqual([missing.code, /no binary named libnone.so/.test(missing.stderr)], [1, true]);

  const space = openProcess(child.pid);
  await child.end();
  assert.throws(() => openProcess(child.pid), refusal("not-found", /no such process/));
  assert.throws(() => space.readAddress(child.addresses.main, 1), refusal("not-found", /has exited/));
  assert.equal(nameAt(space, child.addresses.main), "main");
});

testWith(["gcc", "setpriv", "root"], "replaced binaries give the names of the running code", async () => {
  using directory = temporaryDirectory();
  const [program, library] = ["program", "libdemo.so"].map((name) => `${directory.path}/${name}`);
  await Promise.all([build(program), buildLibrary(library, "exported")]);
  await using child = await startChild([program, library]);
  for (const path of [program, library]) Deno.removeSync(path);
  await Promise.all([build(program, "-DWORK=impostor"), buildLibrary(library, "impostor")]);
  const space = openProcess(child.pid);
  checkOwnSymbols(space, child);
  assert.deepEqual([nameAt(space, child.addresses.hidden), space.findSymbols("*impostor")], [
    "hidden_exported",
    [],
  ]);

  // Without these rights there is no /proc/PID/map_files, as for any ordinary user.
  const without = (rights, ...args) =>
    run([
      "setpriv",
      `--bounding-set=${rights}`,
      `--inh-caps=${rights}`,
      ...OBJSCOPE,
      ...args,
      "--pid",
      String(child.pid),
    ]);
  const { stdout, stderr } = await without(
    "-sys_admin,-checkpoint_restore",
    "lookup",
    "--json",
    "local_work",
    "libdemo.so!exported",
    "impostor",
  );
  assert.deepEqual(jsonLines(stdout).map(({ address }) => BigInt(address)), [
    child.addresses.local_work,
    child.addresses.exported,
  ]);
  assert.match(stderr, /libdemo.so was replaced or deleted, so only its exports are known/);
  const denied = await without("-all", "maps");
  assert.deepEqual([denied.code, /permission denied: reading the mappings/.test(denied.stderr)], [1, true]);
});

testWith(
  ["gcc", "setpriv", "root"],
  "a deleted library that is still open is read without root",
  async () => {
    using directory = temporaryDirectory();
    const [program, library] = ["program", "libdemo.so"].map((name) => `${directory.path}/${name}`);
    await Promise.all([build(program), buildLibrary(library, "exported")]);
    await using child = await startChild([program, library, "keep it open"]);
    Deno.removeSync(library);
    const rights = "-sys_admin,-checkpoint_restore";
    const lookup = [...OBJSCOPE, "lookup", "--json", "--pid", String(child.pid), "hidden_exported"];
    const { stdout } = await run(["setpriv", `--bounding-set=${rights}`, `--inh-caps=${rights}`, ...lookup]);
    assert.equal(BigInt(JSON.parse(stdout).address), child.addresses.hidden);
  },
);

testWith(
  ["gcc", "unshare", "root"],
  "a chroot's or mount namespace's binary is never the host's",
  async () => {
    using directory = temporaryDirectory();
    const { path } = directory;
    Deno.mkdirSync(`${path}/jail${path}`, { recursive: true });
    const [outer, inner] = [`${path}/program`, `${path}/jail${path}/program`];
    await Promise.all([build(outer, "-DWORK=impostor"), build(inner, "-static", "-DSTATIC")]);
    for (
      const command of [
        ["unshare", `--root=${path}/jail`, outer],
        ["unshare", "--mount", "sh", "-c", 'mount --bind "$1" "$0" && exec "$0"', outer, inner],
      ]
    ) {
      await using child = await startChild(command);
      const space = openProcess(child.pid);
      checkOwnSymbols(space, child);
      assert.deepEqual([space.findSymbol("impostor"), space.findSymbol("work", { dso: outer }).dso], [
        undefined,
        outer,
      ]);
    }
  },
);

testWith(["node"], "JIT code is named through node's perf map", async () => {
  using directory = temporaryDirectory();
  const script =
    `function hotFunction(n) { let sum = 0; for (let i = 0; i < n; i++) sum += i % 7; return sum }
    %PrepareFunctionForOptimization(hotFunction); hotFunction(9); %OptimizeFunctionOnNextCall(hotFunction); hotFunction(9);
    console.log("ready"); process.stdin.resume()`;
  await using child = await startChild(
    ["node", "--perf-basic-prof", "--allow-natives-syntax", "-e", script],
    { cwd: directory.path },
  );
  const map = `/tmp/perf-${child.pid}.map`;
  try {
    const [, start, size, name] = /^(\w+) (\w+) (\w+:\*hotFunction.*)$/m.exec(Deno.readTextFileSync(map));
    const address = BigInt(`0x${start.replace("0x", "")}`);
    const space = openProcess(child.pid);
    const { symbol, dso } = space.symbolize(address + 8n);
    assert.deepEqual([symbol.name, symbol.size, dso], [name, parseInt(size, 16), map]);
    assert.ok(space.findSymbols(/hotFunction/, { dso: map }).some((each) => each.address === address));
    // Bytecode lies in memory that is not executable.
    const [, at, interpreted] = /^(?:0x)?(\w+) \w+ (\w+:~hotFunction.*)$/m.exec(Deno.readTextFileSync(map));
    assert.equal(space.symbolize(at).symbol.name, interpreted);
  } finally {
    Deno.removeSync(map);
  }
});

testWith(
  ["gcc", "/usr/share/doc/libc6-dbg"],
  "with a root, a process's debug files come only from there",
  async () => {
    using directory = temporaryDirectory();
    await build(`${directory.path}/program`);
    await using child = await startChild([`${directory.path}/program`]);
    const space = openProcess(child.pid, { root: directory.path });
    assert.equal(nameAt(space, child.addresses.malloc), "malloc");
    assert.equal(space.findSymbol("libc.so.6!_int_malloc"), undefined);
    assert.ok(openProcess(child.pid).findSymbol("libc.so.6!_int_malloc"));
  },
);

const kallsyms = has("/proc/kallsyms") ? Deno.readTextFileSync("/proc/kallsyms") : "";
const schedule = BigInt(`0x${/^(\w+) T schedule$/m.exec(kallsyms)?.[1] ?? 0}`);

testWith(
  ["/proc/kallsyms", setting("visible kernel addresses", schedule !== 0n)],
  "the running kernel's symbols are where kallsyms says",
  () => {
    const kernel = openKernel();
    assert.deepEqual([kernel.findSymbol("schedule").address, nameAt(kernel, schedule + 4n)], [
      schedule,
      "schedule",
    ]);
  },
);

testWith(
  ["/proc/kallsyms", "root", setting("hidden kernel addresses", schedule === 0n)],
  "a running kernel that hides its addresses says so",
  () => {
    assert.equal(openKernel().symbolize(schedule).reason, "restricted-kallsyms");
  },
);

testWith(
  ["gcc", "unshare", "setpriv", "root"],
  "a container's own perf map and files are used, without map_files",
  async () => {
    using directory = temporaryDirectory();
    const jail = directory.path;
    Deno.mkdirSync(`${jail}/tmp`);
    await build(`${jail}/program`, "-static", "-DSTATIC");
    await using child = await startChild([
      "unshare",
      "--pid",
      "--fork",
      "--mount",
      `--root=${jail}`,
      "/program",
    ]);
    const pid = Deno.readTextFileSync(`/proc/${child.pid}/task/${child.pid}/children`).trim();
    const { generated, work } = child.addresses;
    Deno.writeTextFileSync(`${jail}/tmp/perf-1.map`, `${generated.toString(16)} 20 compiled loop\n`);
    const rights = "-sys_admin,-checkpoint_restore";
    const addresses = [generated, work].map((address) => address.toString(16));
    const text = await output([
      "setpriv",
      `--bounding-set=${rights}`,
      `--inh-caps=${rights}`,
      ...OBJSCOPE,
      "symbolize",
      "--pid",
      pid,
      ...addresses,
    ]);
    assert.match(text, /compiled loop\+0x0 +\(\/tmp\/perf-1.map, unverified\)\n.* work\+0x0 +\(\/program\)/);
  },
);
