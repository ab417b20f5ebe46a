// Which of these cores are the same crash? Groups them by signal and top three functions.
// Usage: objscope run examples/crash_groups.ts ROOT CORE...   (ROOT is / on the machine that crashed)
import { openCore } from "objscope";

if (Deno.args.length < 2) {
  console.error("usage: crash_groups.ts ROOT CORE...");
  Deno.exit(2);
}
const [root, ...paths] = Deno.args;

const groups = Map.groupBy(paths, (path) => {
  const core = openCore(path, { root });
  const stack = core.threads()[0]?.stack({ symbolsOnly: true }) ?? [];
  const top = stack.slice(0, 3).map(({ symbol, bounds }) => symbol?.name ?? bounds?.name ?? "??");
  return `${core.signal?.name ?? "no signal"} in ${top.join(" < ")}`;
});

for (const [crash, cores] of [...groups].sort(([, a], [, b]) => b.length - a.length)) {
  console.log(`${cores.length} x ${crash}`);
  for (const core of cores) console.log(`    ${core}`);
}
