#!/usr/bin/env -S objscope run
// Fails a build whose BPF objects need more than the oldest kernel that you support:
//   objscope run bpf_kernel_floor.ts 5.4 OBJECT...
import { openBpf } from "objscope";

const [floor, ...paths] = Deno.args;
if (paths.length === 0) {
  console.error("usage: bpf_kernel_floor.ts VERSION OBJECT...");
  Deno.exit(2);
}
const isNewer = (version: string) => version.localeCompare(floor, "en", { numeric: true }) > 0;
for (const path of paths) {
  for (const { name, since, isOptional, usedBy } of openBpf(path).needs().requirements) {
    if (isOptional || since === null || !isNewer(since)) continue;
    console.log(`${path}: ${name} needs Linux ${since} (${usedBy.join(", ")})`);
    Deno.exitCode = 1;
  }
}
