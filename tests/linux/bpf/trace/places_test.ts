import assert from "node:assert/strict";
import { loadBpf } from "../../../../lib/mod.ts";
import { formatHistogram } from "../../../../lib/render/bpf/histogram.ts";
import { setting } from "../../../support/needs.ts";
import { OBJSCOPE, objscope, objscopeOutput, output } from "../../../support/run.ts";
import { lineWith, live, readUntil, tracingTest, waitingWorkload } from "../support.ts";

const [major, minor] = Deno.osRelease().split(".").map(Number);
const INHERITS_UPROBES = setting("Linux 6.12", major * 100 + minor >= 612);
const USDT = live("usdt.bpf.o");
const onLine = (target) => ["bpf", "trace", USDT, "--program", "on_line", "--attach", `on_line=${target}`];

tracingTest(
  "a USDT probe has its semaphore raised, and gives the arguments of each site",
  async (_, folder) => {
    for (const level of ["-O0", "-O2"]) {
      await output(["gcc", level, live("probes.c"), "-o", `${folder}/with probes`]);
      const flags = level === "-O0" ? ["--no-children"] : [];
      const text = await objscopeOutput(["bpf", "trace", USDT, ...flags, "--", `${folder}/with probes`]);
      assert.deepEqual(text.match(/(?<=^bpf_printk: ).*/gm), [
        "-2 1000 7",
        "-1 1000 7",
        "0 1000 7",
        "-1 5 1",
      ]);
      assert.doesNotMatch(text, /__bpf_usdt/);
    }
  },
  ["/usr/include/x86_64-linux-gnu/sys/sdt.h"],
);

tracingTest(
  "a semaphore is raised in a program that lld linked, or a warning says why not",
  async (_, folder) => {
    const program = `${folder}/probes`;
    await output(["clang-19", "-O2", "-fuse-ld=lld", live("probes.c"), "-o", program]);
    const text = await objscopeOutput(["bpf", "trace", USDT, "--", program]);
    assert.deepEqual(text.match(/(?<=^bpf_printk: ).*/gm), ["-2 1000 7", "-1 1000 7", "0 1000 7", "-1 5 1"]);
    const flags = ["--attach", `on_sale=${program}:shop:sale`];
    const { stderr } = await objscope(["bpf", "trace", USDT, ...flags, "--", "env", program]);
    assert.match(stderr, /shop:sale may never fire/);
  },
  ["/usr/include/x86_64-linux-gnu/sys/sdt.h", "clang-19", "ld.lld-19"],
);

tracingTest("no breakpoint is left in a program that lld linked", async (_, folder) => {
  const program = `${folder}/probe_left`;
  await output(["gcc", "-O1", "-B/usr/lib/llvm-19/bin", "-fuse-ld=lld", live("probe_left.c"), "-o", program]);
  using loaded = loadBpf(USDT, { printk: true });
  await using trace = await loaded.trace({ command: [program] });
  await trace.events().next();
  assert.equal(await trace.end(), 0);
}, ["/usr/include/x86_64-linux-gnu/sys/sdt.h", "ld.lld-19"]);

tracingTest("FILE:LINE is probed in an inlined copy, and --hist draws the counts", async (workload) => {
  const target = `workload.c:${lineWith("workload.c", "the call of hit")}`;
  const text = await objscopeOutput([...onLine(target), "--hist", "calls", "--", workload, "calls=30"]);
  assert.equal(text, `calls:\n  4 .. 7  30 |${"@".repeat(40)}|\n`);
});

tracingTest("an offset inside an instruction is refused, and one at its start is taken", async (workload) => {
  // At -O0, hit starts with a push of one byte and a move of three, unless the compiler adds an endbr64.
  const listing = await output(["objdump", "--disassemble=hit", workload]);
  const [start, move] = [/^0*(\w+) <hit>/m, /^ *(\w+):\t48 89 e5/m].map((row) =>
    parseInt(row.exec(listing)[1], 16)
  );
  const inside = await objscope([...onLine(`hit+${move - start + 1}`), "--", workload, "calls=3"]);
  assert.match(inside.stderr, new RegExp(`is inside the mov instruction at hit\\+0x${move - start};`));
  assert.match(
    await objscopeOutput([...onLine(`hit+${move - start}`), "--", workload, "calls=3"]),
    /\[0, 0, 3, /,
  );
}, ["objdump"]);

tracingTest("children are followed through fork and exec, and strangers are not", async (workload) => {
  const programs = ["on_call", "on_return", "on_syscall", "on_rename"];
  using loaded = loadBpf(live("count.bpf.o"), { programs });
  await using stranger = await waitingWorkload(workload, ["calls=1000", "wait"]);
  const command = [
    "sh",
    "-c",
    '(for each in 1 2 3 4 5 6; do "$0" spin=5 threads=10 child=10 & done; wait)',
    workload,
  ];
  const attach = { on_call: `${workload}:hit`, on_return: `${workload}:hit` };
  await using trace = await loaded.trace({ command, attach, children: true });
  await stranger.proceed();
  await trace.wait();
  const counts = Object.fromEntries(
    loaded.map("counts").entries().map(({ key, value }) => [key, Number(value)]),
  );
  // Each of the six execs renames its task too.
  assert.deepEqual(counts, { UPROBE: 300, URETPROBE: 300, TRACEPOINT: 300, RAW: 306 });
  assert.deepEqual(loaded.warnings, []);
}, [INHERITS_UPROBES]);

tracingTest("the stacks of a child that runs another binary have names", async (workload) => {
  const command = ["sh", "-c", '"$0" calls=3; true', workload];
  using object = loadBpf(live("stacks.bpf.o"));
  const attach = Object.fromEntries(
    object.object.entryPoints().filter((each) => each.autoload && each.attachKind === "uprobe")
      .map(({ name }) => [name, `${workload}:hit`]),
  );
  await using trace = await object.trace({ command, attach, children: true });
  await trace.wait();
  const [{ key }] = object.map("counts").entries();
  assert.equal(trace.stack(key.user_stack)[0].symbol.name, "hit");
}, [INHERITS_UPROBES]);

tracingTest("--interval prints the maps while the process runs", async (workload) => {
  await using running = await waitingWorkload(workload, []);
  const [program, ...args] = [...OBJSCOPE, ...onLine("hit"), "--interval", "0.05", "--pid", `${running.pid}`];
  const tracer = new Deno.Command(program, { args, stdout: "piped", stderr: "null" }).spawn();
  assert.match(await readUntil(tracer.stdout, "calls = "), /^after [\d.]+ s:\nglobals:/);
  await running.proceed({ toEnd: true });
  assert.match(new TextDecoder().decode((await tracer.output()).stdout), /at the end:\n/);
});

Deno.test("a histogram has a group for each key, adds up CPUs, and shows the slots between counts", () => {
  const entries = [{ key: { disk: 8, slot: 0 }, value: [1n, 1n] }, {
    key: { disk: 8, slot: 2 },
    value: [4n, 0n],
  }];
  const text = formatHistogram({ name: "latency", keyType: null, isPerCpu: true, entries }, "log2");
  assert.deepEqual(text.replace(/@+ */g, (bar) => bar.trim().length).replace(/ +/g, " ").split("\n"), [
    ...["latency {disk=8}:", " 0 .. 1 2 |20|", " 2 .. 3 0 | |", " 4 .. 7 4 |40|", ""],
  ]);
});
