import assert from "node:assert/strict";
import { openProfile, openSources } from "objscope";
import { fixture, objscope, objscopeOutput, temporaryDirectory } from "../../support/run.ts";

const ROOT = fixture("profile/root");
const open = (name) => openProfile(fixture(`profile/${name}.data`), { root: ROOT });
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The samples that `perf script` printed for a recording. Its addresses are file offsets, which here are link addresses. */
function perfSamples(name) {
  return Deno.readTextFileSync(fixture(`profile/${name}.txt`)).trim().split("\n\n").map((block) => ({
    event: /(\S+): *$/m.exec(block)[1],
    stack: [...block.matchAll(/^\t *(\w+) (\S+)/gm)].map(([, address, symbol]) => (
      { address: BigInt(`0x${address}`), symbol }
    )),
  }));
}

function counted(addresses) {
  return new Map(
    [...Map.groupBy(addresses, (address) => address)].map(([address, all]) => [address, all.length]),
  );
}

Deno.test("each instruction has the samples that perf script shows at it, event by event", () => {
  for (const name of ["frames", "events"]) {
    const samples = perfSamples(name);
    const { events, functions } = open(name).annotate(undefined, { limit: 0 });
    const own = functions.filter(({ dso, samples }) => dso.startsWith("/opt/work") && samples > 0);
    assert.ok(own.length > 1);
    for (const { symbol, instructions, lines, samples: total } of own) {
      events.forEach((event, position) => {
        const leaves = samples.filter((sample) =>
          sample.event === event.name && sample.stack[0].symbol === symbol
        );
        const ours = instructions.map(({ address, costs }) => [address, costs[position].samples]);
        assert.deepEqual(
          new Map(ours.filter(([, count]) => count)),
          counted(leaves.map(({ stack }) => stack[0].address)),
        );
      });
      assert.equal(sum(lines.map(({ samples }) => samples)), total);
    }
  }
});

Deno.test("a call has the samples below it, and recursion counts each of them once", () => {
  const [parse] = open("frames").annotate("parse").functions;
  const returns = perfSamples("frames").flatMap(({ stack }) => [
    ...new Set(stack.slice(1).filter(({ symbol }) => symbol === "parse").map(({ address }) => address)),
  ]);
  const calls = parse.instructions.filter(({ costs }) => costs[0].belowSamples > 0);
  assert.deepEqual(
    new Map(calls.map(({ address, size, costs }) => [address + BigInt(size), costs[0].belowSamples])),
    counted(returns),
  );
  const below = perfSamples("frames").filter(({ stack }) =>
    stack.findIndex(({ symbol }) => symbol === "parse") > 0
  );
  assert.equal(parse.costs[0].belowSamples, below.length);
});

Deno.test("without a name the hottest function is annotated, under the filters of a report", () => {
  const profile = open("events");
  for (const filter of [{ event: "cpu-clock" }, { event: "cpu-clock", ignore: "checksum" }]) {
    const [row] = profile.report(filter).rows;
    const [hottest] = profile.annotate(undefined, filter).functions;
    assert.deepEqual([hottest.symbol, hottest.samples], [row.name, row.samples]);
  }
  // nm has checksum at 0xa40.
  assert.equal(profile.annotate("0xa58").functions[0].symbol, "checksum");
  assert.throws(() => profile.annotate("chec"), { code: "not-found", message: /near matches: checksum/ });
  assert.throws(() => profile.annotate(undefined, { pid: 1 }), { code: "not-found", message: /no samples/ });
});

Deno.test("report --by address has a row for each sampled instruction", () => {
  const leaves = perfSamples("frames").map(({ stack }) => stack[0]).filter(({ symbol }) =>
    symbol === "checksum"
  );
  const rows = open("frames").report({ by: "address" }).rows.filter(({ name }) => name === "checksum");
  assert.deepEqual(
    new Map(rows.map((row) => [row.address, row.samples])),
    counted(leaves.map(({ address }) => address)),
  );
});

Deno.test("the text opens with the hottest lines, marks the loop, folds the rest and names skid once", async () => {
  const args = [
    "annotate",
    fixture("profile/frames.data"),
    "--root",
    ROOT,
    "--source-dir",
    fixture("profile"),
  ];
  const text = await objscopeOutput([...args, "--limit", "3"]);
  assert.match(text, /^\w+ {2}\(\/opt\/.*\n.*samples.*\n\n.*Hottest lines\n.*% +\w+\.c:\d+ {2}\S/);
  assert.match(text, /│ ; loop at 0x/);
  assert.equal(text.match(/just after the slow instruction/g).length, 1);
  assert.match(await objscopeOutput([...args, "main"]), /\.\.\. \d+ instructions without samples/);
  assert.doesNotMatch(await objscopeOutput([...args, "main", "--all"]), /without samples/);
});

Deno.test("no code is shown from a binary that is not the one that ran", async () => {
  using folder = temporaryDirectory();
  Deno.mkdirSync(`${folder.path}/opt`);
  Deno.copyFileSync(`${ROOT}/opt/work-nofp`, `${folder.path}/opt/work`);
  const { code, stdout, stderr } = await objscope(
    ["annotate", fixture("profile/frames.data"), "checksum", "--root", folder.path],
  );
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /code in \/opt\/work has no name: .*build id/);
});

Deno.test("a pack carries its sources, with the flag of one that was newer, and an old pack has the code", () => {
  using folder = temporaryDirectory();
  const source = `${folder.path}/work.c`;
  const lines = Deno.readTextFileSync(fixture("profile/work.c")).split("\n");
  for (const [time, state] of [[new Date(0), "unverified"], [new Date("2200-01-01"), "newer"]]) {
    Deno.copyFileSync(fixture("profile/work.c"), source);
    Deno.utimeSync(source, time, time);
    open("frames").pack(`${folder.path}/pack.tar`, { sources: openSources({ sourceDirs: [folder.path] }) });
    Deno.removeSync(source);
    const [checksum] = openProfile(`${folder.path}/pack.tar`).annotate("checksum").functions;
    assert.ok(checksum.lines.length > 1);
    for (const each of checksum.lines) {
      assert.deepEqual([each.text, each.state], [lines[each.line - 1], state]);
    }
  }
  const [old] = openProfile(fixture("profile/version-1.tar")).annotate().functions;
  assert.ok(old.samples > 0 && sum(old.instructions.map(({ samples }) => samples)) === old.samples);
});

Deno.test("code that has only names says where its instructions could come from", () => {
  const profile = openProfile(fixture("profile/version-1-system.tar"));
  const problem = (name) => profile.annotate(name).functions[0].problem;
  assert.match(problem("vfs_read"), /kallsyms has names but no code: give --vmlinux/);
  assert.match(problem("tick"), /perf map has names but no code/);
  assert.match(problem("count"), /the recording does not have this code/);
  assert.equal(problem("dumped"), null);
});

Deno.test("an instruction is named after the variable that it touches", () => {
  // The loop in work.c touches only its volatile index and the global sink.
  const [{ instructions }] = open("frames").annotate("checksum").functions;
  const inLoop = instructions.filter(({ loopDepth }) => loopDepth > 0);
  assert.deepEqual(
    inLoop.map(({ field }) => field),
    inLoop.map(({ text }) => text.includes("<sink>") ? "sink" : text.includes("(%rbp)") ? "index" : null),
  );
  assert.ok(inLoop.some(({ field }) => field === "sink"));
});
