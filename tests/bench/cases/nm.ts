import { VMLINUX } from "../../support/needs.ts";
import { output } from "../../support/run.ts";

const LLVM = "/usr/lib/x86_64-linux-gnu/libLLVM-19.so";

export const needs = ["nm", "c++filt", VMLINUX, LLVM];

export default async function ({ compare, scratch }) {
  for (const [what, flags, file, cpu] of [["vmlinux", "-n", VMLINUX, 1], ["libLLVM", "-DC", LLVM, 2]]) {
    await compare({
      name: `symbols ${flags}, ${what}`,
      ours: ["symbols", flags, file],
      peer: ["nm", flags, file],
      targets: { cpu },
      runs: 9,
    });
  }
  const input = `${scratch}/names`;
  Deno.writeTextFileSync(input, await output(["nm", "-Dj", LLVM]));
  await compare({
    name: "demangle, libLLVM's names",
    ours: ["demangle"],
    peer: ["c++filt"],
    input,
    targets: { cpu: null },
  });
}
