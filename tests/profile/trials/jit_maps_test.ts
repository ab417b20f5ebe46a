// Perf maps of other processes, and addresses that a map lists twice.
import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { openProcess } from "../../../lib/open/process.ts";
import { workshop } from "../../linux/record/workshop.ts";
import { setting, testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, output } from "../../support/run.ts";
import { HANG_SECONDS } from "../../support/wait.ts";

const NEEDS = ["root", "gcc", setting("x86-64", Deno.build.arch === "x86_64")];
const RECORDERS = {
  objscope: [...OBJSCOPE, "record"],
  perf: ["perf", "record", "-q", "-B", "-N", "--no-bpf-event"],
};

async function jitShop() {
  const shop = await workshop();
  await output(["gcc", fixture("record/jit.c"), "-o", `${shop.path}/jit`]);
  const maps = [];
  return {
    ...shop,
    /** Returns the path of the map of each JIT that the script ran. */
    async recordScript(recorder, script) {
      const text = await output([
        ...RECORDERS[recorder],
        "-e",
        "cpu-clock:u",
        "-o",
        "perf.data",
        "--",
        "sh",
        "-ec",
        script,
      ], shop.options);
      return text.trim().split("\n").map((pid) => this.mapOf(pid));
    },
    mapOf: (pid) => maps[maps.push(`/tmp/perf-${pid}.map`) - 1],
    [Symbol.dispose]() {
      // A process in a namespace has a small id, whose map on the host is not ours.
      const own = maps.filter((path) => !/-\d\.map/.test(path));
      new Deno.Command("rm", { args: ["-f", ...own] }).outputSync();
      shop[Symbol.dispose]();
    },
  };
}

/** What the JIT code was called in each process, in order, with its trust. */
function namesIn(profile) {
  const frames = profile.samples().filter(({ stack }) => stack[0].address >> 12n === 0x10000n);
  return [...Map.groupBy(frames, ({ pid }) => pid).values()].map((samples) =>
    samples.map(({ stack: [{ symbol, trust, reason }] }) => symbol ? `${symbol.name} ${trust}` : reason)
      .filter((name, index, all) => name !== all[index - 1])
  );
}

function writeMap(path, name, secondsFromNow) {
  Deno.writeTextFileSync(path, `10000000 10 ${name}\n`);
  const time = Date.now() / 1000 + secondsFromNow;
  Deno.utimeSync(path, time, time);
}

for (const recorder of Object.keys(RECORDERS)) {
  testWith(
    [...NEEDS, "perf"],
    `from ${recorder} record, only a process's own perf map gives names`,
    async () => {
      using shop = await jitShop();
      const [, earlier, later, overwritten] = await shop.recordScript(
        recorder,
        "./jit own; ./jit -; ./jit -; ./jit own",
      );
      writeMap(earlier, "never", -3600);
      writeMap(later, "never", 3600);
      writeMap(overwritten, "never", 3600);
      const expected = [["own verified"], ["no-jit-map"], ["no-jit-map"], [
        recorder === "perf" ? "no-jit-map" : "own verified",
      ]];
      const profile = shop.profile();
      assert.deepEqual(namesIn(profile), expected);
      assert.deepEqual(profile.latestDoubts, []);
      assert.match(profile.why().causes.map(({ explanation }) => explanation).join(), /earlier process/);
      profile.pack(`${shop.path}/pack.tar`);
      assert.deepEqual(namesIn(openProfile(`${shop.path}/pack.tar`)), expected);
    },
  );
}

testWith(
  [...NEEDS, "perf"],
  "an address that a map lists twice gets no name from perf, and never the wrong one from objscope record",
  async () => {
    using shop = await jitShop();
    await shop.recordScript("perf", "./jit first second; ./jit same same");
    assert.deepEqual(namesIn(shop.profile()), [["not-in-jit-map"], ["same verified"]]);
    // The recorder looks at the map whenever it wakes, so each pause lets it date the entry before.
    await shop.recordScript("objscope", "sleep 0.8 | ./jit first - wait - second wait - -");
    const [names] = namesIn(shop.profile());
    const named = names.filter((name) => name !== "not-in-jit-map");
    assert.deepEqual(named, ["first verified", "second verified"].filter((name) => named.includes(name)));
  },
);

testWith(
  [...NEEDS, "unshare"],
  "objscope record keeps a container's map, without what an earlier process left in it",
  async () => {
    using shop = await jitShop();
    // The recorder meets events in order, so once it has copied `spin` it has opened the JIT's /tmp.
    const script =
      `mount -t tmpfs none /tmp; echo "10000000 10 never" >/tmp/perf-1.map; touch -d yesterday /tmp/perf-1.map
    exec ./jit wait contained`;
    Deno.writeTextFileSync(`${shop.path}/inside.sh`, script);
    const release = `{ until [ -s started ]; do sleep 0.05; done; ./spin 0 >/dev/null; for try in $(seq ${
      HANG_SECONDS * 10
    }); do
    [ -n "$(find cache -name elf -path '*/spin/*')" ] && break; sleep 0.1; done; }`;
    await shop.recordScript("objscope", `${release} | unshare -mpf sh inside.sh >started; cat started`);
    assert.deepEqual(namesIn(shop.profile()), [["contained verified"]]);
  },
);

testWith(NEEDS, "a live process gets no names from a map that is older than itself", async () => {
  using shop = await jitShop();
  const { child, ended } = await shop.start([`${shop.path}/jit`, "wait"]);
  const nameWith = (secondsFromNow) => {
    writeMap(shop.mapOf(child.pid), "listed", secondsFromNow);
    return openProcess(child.pid).symbolize(0x10000004n).symbol?.name;
  };
  const names = [nameWith(-3600), nameWith(0)];
  await ended();
  assert.deepEqual(names, [undefined, "listed"]);
});
