import assert from "node:assert/strict";
import { addressLines, DEBUG_LIBSTDCXX, functionAddresses, LIBC } from "../../support/addresses.ts";
import { VMLINUX } from "../../support/needs.ts";
import { output } from "../../support/run.ts";

export const needs = ["llvm-symbolizer-19", "objcopy", VMLINUX, LIBC, DEBUG_LIBSTDCXX];

const llvm = (path) => ["llvm-symbolizer-19", "-e", path];

/** Asks one address at a time, as a sanitizer or perf does, and waits for the blank line after each answer. */
async function converse(command, lines, timesPath) {
  const start = performance.now();
  const child = new Deno.Command("/usr/bin/time", {
    args: ["-o", timesPath, "-f", "%U %S %M", ...command],
    env: { DEBUGINFOD_URLS: "" },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const writer = child.stdin.getWriter();
  const reader = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  for (const line of lines) {
    await writer.write(line);
    for (let answer = ""; !answer.endsWith("\n\n");) {
      answer += (await reader.read()).value ?? assert.fail(`${command} ended early`);
    }
  }
  await writer.close();
  assert.ok((await child.status).success);
  const [user, system, kilobytes] = Deno.readTextFileSync(timesPath).split(" ").map(Number);
  return { cpu: (user + system) * 1000, wall: performance.now() - start, memory: kilobytes / 1024 };
}

export default async function ({ compare, objscope, scratch }) {
  const listOf = (addresses) => {
    Deno.writeTextFileSync(`${scratch}/addresses`, addressLines(addresses));
    return `${scratch}/addresses`;
  };
  const kernel = functionAddresses(VMLINUX, 1_000_000);
  const batches = [
    ["vmlinux", VMLINUX, kernel.subarray(0, 100_000), { cpu: 0.25, memory: 0.15 }],
    ["libc", LIBC, functionAddresses(LIBC, 100_000), { cpu: 0.5 }],
    ["libstdc++", DEBUG_LIBSTDCXX, functionAddresses(DEBUG_LIBSTDCXX, 100_000), { cpu: 0.5 }],
  ];
  for (const [name, path, addresses, targets] of batches) {
    const common = { peer: llvm(path), input: listOf(addresses) };
    await compare({
      name: `symbolize, 100,000 ${name} addresses${path === VMLINUX ? ", with lines and inlined calls" : ""}`,
      ours: ["symbolize", "-e", path],
      targets,
      ...common,
    });
    if (path !== VMLINUX) continue;
    await compare({
      name: "llvm-symbolizer, 100,000 vmlinux addresses",
      ours: ["llvm-symbolizer", "-e", path],
      targets,
      ...common,
    });
    await compare({
      name: "symbolize --json, 100,000 vmlinux addresses",
      ours: ["symbolize", "--json", "-e", path],
      targets: { cpu: null },
      ...common,
    });
  }
  const symbolize = ["symbolize", "-e", VMLINUX];
  await compare({
    name: "symbolize, one vmlinux address",
    ours: symbolize,
    peer: llvm(VMLINUX),
    input: listOf(kernel.subarray(0, 1)),
    targets: { wall: 1 },
    runs: 15,
  });
  const lines = Array.from(
    kernel.subarray(0, 10_000),
    (address) => new TextEncoder().encode(addressLines([address])),
  );
  await compare({
    name: "llvm-symbolizer, 10,000 vmlinux addresses, one at a time",
    ours: () => converse([...objscope, "llvm-symbolizer", "-e", VMLINUX], lines, `${scratch}/times`),
    peer: () => converse(llvm(VMLINUX), lines, `${scratch}/times`),
    peerName: "llvm-symbolizer-19",
    targets: { cpu: 1, memory: null },
    runs: 3,
  });
  await output(["objcopy", "--strip-debug", VMLINUX, `${scratch}/vmlinux`]);
  await compare({
    name: "symbolize --symbols-only, 1,000,000 vmlinux addresses",
    ours: [...symbolize, "--symbols-only"],
    peer: llvm(`${scratch}/vmlinux`),
    input: listOf(kernel),
    targets: { cpu: 0.2, megabytes: 150 },
    runs: 3,
  });
}
