#!/usr/bin/env -S objscope run
// Which inlined functions take the most code, with all that is inlined in them: objscope run inline_cost.ts BINARY
import { openDso, show } from "objscope";

if (Deno.args.length !== 1) {
  console.error("usage: inline_cost.ts BINARY");
  Deno.exit(2);
}
const dso = openDso(Deno.args[0]);
const { address, size } = dso.debugElf?.section(".text") ?? { address: 0n, size: 0 };
// In a large binary, evenly spaced samples stand for the bytes between them.
const step = Math.ceil(size / 200_000);
const samples = Array.from({ length: Math.floor(size / step) }, (_, index) => address + BigInt(index * step));
const costs = new Map<string, { bytes: number; hosts: Set<bigint | undefined> }>();
for (const { symbol, frames } of dso.symbolizeMany(samples)) {
  for (const name of new Set(frames.slice(0, -1).map((frame) => frame.function ?? "??"))) {
    const cost = costs.get(name) ?? { bytes: 0, hosts: new Set() };
    costs.set(name, { bytes: cost.bytes + step, hosts: cost.hosts.add(symbol?.address) });
  }
}
const rows = [...costs].map(([name, { bytes, hosts }]) => ({ bytes, symbols: hosts.size, name }));
show(rows.length > 0 ? rows.sort((a, b) => b.bytes - a.bytes).slice(0, 20) : "No inlined call is recorded.");
