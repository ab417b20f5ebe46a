#!/usr/bin/env -S objscope run
// Which kernel helpers a set of BPF objects calls, and from where: objscope run bpf_helper_usage.ts OBJECT...
import { openBpf, show } from "objscope";

if (Deno.args.length === 0) {
  console.error("usage: bpf_helper_usage.ts OBJECT...");
  Deno.exit(2);
}
const calls = Deno.args.flatMap((path) =>
  openBpf(path).programs().flatMap((program) =>
    program.instructions().flatMap(({ helper }) =>
      helper ? [{ helper, caller: `${path.split("/").at(-1)}:${program.name}` }] : []
    )
  )
);
const rows = [...Map.groupBy(calls, ({ helper }) => helper)].map(([helper, uses]) => ({
  calls: uses.length,
  helper,
  callers: [...new Set(uses.map(({ caller }) => caller))].join(" "),
}));
show(rows.length > 0 ? rows.sort((a, b) => b.calls - a.calls) : "No helper is called.");
