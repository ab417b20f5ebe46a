import { VMLINUX } from "../../support/needs.ts";
import { fixture, output } from "../../support/run.ts";

export const needs = ["/usr/bin/python3", "drgn", "gcc", "gdb", VMLINUX];

/** drgn's library is used directly, which spares it the start-up of its command. */
const drgn = (code) => ["/usr/bin/python3", "-c", `import drgn\nprogram = drgn.Program()\n${code}`];

export default async function ({ compare, scratch }) {
  // DWARF is searched before BTF, and drgn reads no BTF.
  const vmlinux = VMLINUX;
  const load = `program.load_debug_info(["${vmlinux}"])`;
  await compare({
    name: "`type vmlinux task_struct`, from DWARF",
    ours: ["type", vmlinux, "struct task_struct"],
    peer: drgn(`${load}\nprint(program.type("struct task_struct"))`),
    peerName: "drgn",
    targets: { cpu: 0.3, memory: 0.5 },
  });
  await compare({
    name: "A type that vmlinux lacks, so a scan of all its DWARF",
    ours: ["eval", `openTypes("${vmlinux}").findType("struct no_such_type")`],
    peer: drgn(`${load}\ntry: program.type("struct no_such_type")\nexcept LookupError: pass`),
    peerName: "drgn",
    targets: { cpu: 1.5, memory: null },
    runs: 3,
  });

  const [program, core, script] = ["plain", "core", "walk.ts"].map((name) => `${scratch}/${name}`);
  await output([
    "gcc",
    "-g",
    "-O2",
    "-no-pie",
    "-pthread",
    "-o",
    program,
    fixture("values/plain.c"),
    fixture("values/library.c"),
  ]);
  await output(["gdb", "-batch", "-nx", "-ex", "run abort", "-ex", `gcore ${core}`, program], {
    env: { NODES: "1000000" },
  });
  Deno.writeTextFileSync(
    script,
    `import { openCore } from "objscope";
    let sum = 0;
    for (const node of openCore("${core}").variable("g_head").list("next")) sum += node.get("id").toNumber();
    if (sum !== 500000500000) throw new Error("wrong sum");`,
  );
  const walk = `program.set_core_dump("${core}")\nprogram.load_debug_info(["${program}"])
node, total = program["g_head"], 0
while node:
  total += node.id.value_()
  node = node.next.read_()
assert total == 500000500000`;
  await compare({
    name: "A script sums a list of 1,000,000 nodes in a core",
    ours: ["run", script],
    peer: drgn(walk),
    peerName: "drgn",
    targets: { cpu: 1.0 },
    runs: 3,
  });
}
