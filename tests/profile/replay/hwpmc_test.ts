// No real hwpmc log was at hand: these are built from FreeBSD's published layout, around real ELF files.
import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { hwpmcBuilder } from "../../recording/builders.ts";
import { temporaryDirectory } from "../../support/run.ts";
import { PLUGIN, ROOT, stacksOf, WORK, writeUnder } from "../support.ts";

const [PROGRAM, LOADER, LIBRARY] = [0x1021000, 0x21021000, 0x28000000];

/** The plugin stands in for the program's interpreter, a kernel and a module. */
function openLog(root, bytes) {
  writeUnder(root, WORK.path, Deno.readFileSync(ROOT + WORK.path));
  for (
    const path of [
      PLUGIN.path,
      "/lib64/ld-linux-x86-64.so.2",
      "/boot/kernel/kernel",
      "/boot/modules/extra.ko",
    ]
  ) {
    writeUnder(root, path, Deno.readFileSync(ROOT + PLUGIN.path));
  }
  return openProfile(bytes, { root });
}

Deno.test("exec, map and call-chain records read alike in every layout, byte order and pointer size", () => {
  using root = temporaryDirectory();
  for (const version of [10, 9, "old"]) {
    for (const [littleEndian, pointerBytes] of [[true, 8], [true, 4], [false, 8], [false, 4]]) {
      const log = hwpmcBuilder({ version, littleEndian, pointerBytes });
      // Before version 10, exec does not say where a position-independent program went.
      const base = version === 10 ? PROGRAM : 0;
      const profile = openLog(
        root.path,
        log.log([
          log.allocate(1, 0x20, 65536),
          log.sample(5, 30, [LIBRARY + PLUGIN.sum, base + WORK.endOfRender, LOADER + PLUGIN.run + 9], {
            cpu: 3,
          }),
          log.exec(5, 10, WORK.path, { entry: LOADER, interpreterBase: LOADER, programBase: base }),
          log.mapIn(5, 20, PLUGIN.path, LIBRARY),
        ]),
      );
      assert.deepEqual(
        stacksOf(profile),
        ["plugin_sum render plugin_run"],
        `${version} ${littleEndian} ${pointerBytes}`,
      );
      const [{ event, process, cpu, time, period }] = profile.samples();
      assert.deepEqual([event, process, cpu, time, period], [
        "event:0x20",
        "work",
        3,
        30e-9,
        version === "old" ? 1 : 65536,
      ]);
      assert.deepEqual([profile.format, profile.warnings], ["hwpmc", []]);
    }
  }
});

const log = hwpmcBuilder();

Deno.test("a fork and a partial unmap leave addresses where they were", () => {
  using root = temporaryDirectory();
  const both = [LIBRARY + PLUGIN.sum, LIBRARY + PLUGIN.run + 9];
  const profile = openLog(
    root.path,
    log.log([
      [
        log.mapIn(5, 10, PLUGIN.path, LIBRARY),
        log.fork(6, 11, 5),
        log.mapOut(6, 12, LIBRARY, LIBRARY + PLUGIN.run),
      ],
      [log.exit(5, 13), log.sample(5, 14, both), log.sample(6, 15, both)],
    ]),
  );
  assert.deepEqual(stacksOf(profile), ["plugin_sum plugin_run", "unmapped plugin_run"]);
  const { address, end } = profile.process(6).findSymbol("plugin_run", { dso: "plugin.so" });
  assert.deepEqual([address, end], [BigInt(LIBRARY + PLUGIN.run), BigInt(LIBRARY + PLUGIN.run + 0x1d)]);
});

Deno.test("kernel samples use the images of pid -1, named with or without their folder", () => {
  using root = temporaryDirectory();
  const [kernel, module] = [0xffffffff80200000n, 0xffffffff82000000n];
  const chain = [module + BigInt(PLUGIN.sum), kernel + BigInt(PLUGIN.run + 9)];
  const profile = openLog(
    root.path,
    log.log([
      [log.mapIn(-1, 5, "/boot/kernel/kernel", kernel), log.mapIn(-1, 5, "extra.ko", module)],
      log.sample(5, 9, chain, { isUser: false, ibsWords: 3 }),
    ]),
  );
  const [{ frames }] = profile.stacks();
  assert.deepEqual(frames.map(({ name, dso, kind }) => [name, dso, kind]), [
    ["plugin_sum", "/boot/modules/extra.ko", "kernel"],
    ["plugin_run", "/boot/kernel/kernel", "kernel"],
  ]);
});

Deno.test("PMCs of one event are one, threads have their names, and drops are counted", () => {
  const report = openProfile(log.log([
    [log.allocateNamed(1, "cycles"), log.allocateNamed(2, "cycles"), log.allocateNamed(3, "misses")],
    [
      log.thread(5, 5, 100_005, "worker"),
      log.drop(6),
      [1, 2, 3].map((pmc) => log.sample(5, 9, [1], { pmc })),
    ],
  ])).report({ by: "thread" });
  assert.deepEqual(report.rows.map(({ event, thread, samples }) => [event, thread, samples]), [[
    "cycles",
    "worker",
    2,
  ], ["misses", "worker", 1]]);
  assert.equal(report.lostRecords, 1);
});

Deno.test("why names an image that is not under the root", () => {
  const bytes = log.log([log.mapIn(5, 5, "/lib/libc.so.7", LIBRARY), log.sample(5, 9, [LIBRARY + 0x500])]);
  const [{ cause, dso }] = openProfile(bytes, { root: ROOT }).why().causes;
  assert.deepEqual([cause, dso], ["binary-missing", "/lib/libc.so.7"]);
});

Deno.test("the old layout's single samples are read, and a cut log gives what it has", () => {
  const old = hwpmcBuilder({ version: "old" });
  const bytes = old.log([
    old.mapIn(5, 5, PLUGIN.path, LIBRARY),
    [8, 9].map((time) => old.pcSample(5, time, LIBRARY + PLUGIN.sum)),
  ]);
  const profile = openProfile(bytes.subarray(0, -16), { root: ROOT });
  assert.deepEqual(stacksOf(profile), ["plugin_sum"]);
  assert.match(profile.warnings.join(), /cut off/);
});

Deno.test("a kernel chain that goes on in user frames, as with pmcstat -U, has both parts named", () => {
  using root = temporaryDirectory();
  const kernel = 0xffffffff80200000n;
  const profile = openLog(
    root.path,
    log.log([
      [log.mapIn(-1, 5, "/boot/kernel/kernel", kernel), log.mapIn(5, 5, WORK.path, PROGRAM)],
      // The first user address is where the thread stopped, and the second follows a call.
      log.sample(5, 9, [kernel + BigInt(PLUGIN.sum), PROGRAM + WORK.parse, PROGRAM + WORK.endOfRender], {
        isUser: false,
      }),
      log.record(60, 10),
    ]),
  );
  assert.deepEqual(stacksOf(profile), ["plugin_sum parse render"]);
  assert.match(profile.warnings.join(), /unknown type 60/);
});
