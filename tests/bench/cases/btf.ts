import { manyTypes } from "../../btf/build_btf.ts";
import { fixture } from "../../support/run.ts";

const KERNEL = "/sys/kernel/btf/vmlinux";

export const needs = ["bpftool", KERNEL];

export default async function ({ compare, measure, objscope, scratch }) {
  for (const format of ["raw", "c"]) {
    await compare({
      name: `btf --format ${format}, the running kernel`,
      ours: ["btf", KERNEL, "--format", format],
      peer: ["bpftool", "btf", "dump", "file", KERNEL, "format", format],
      targets: { cpu: 1.0 },
      runs: 9,
    });
  }

  const object = fixture("bpf/trace.bpf.o");
  // bpftool takes one kernel at a time.
  const eachKernel =
    `out=$1 object=$2; shift 2; for btf; do bpftool gen min_core_btf "$btf" "$out" "$object"; done`;
  Deno.writeFileSync(`${scratch}/vmlinux`, Deno.readFileSync(KERNEL));
  for (const count of [1, 4, 20]) {
    const kernels = Array(count).fill(`${scratch}/vmlinux`);
    await compare({
      name: `bpf check, ${count} kernel${count > 1 ? "s" : ""}`,
      ours: ["bpf", "check", object, "--btf", ...kernels],
      peer: ["sh", "-ec", eachKernel, "sh", `${scratch}/min.btf`, object, ...kernels],
      peerName: "bpftool gen min_core_btf",
      targets: { cpu: 1.0 },
      runs: 9,
    });
  }

  // Time and memory must grow no faster than the types.
  const [usual, tenfold] = [150_000, 1_500_000].map((count) => {
    Deno.writeFileSync(`${scratch}/${count}.btf`, manyTypes(count));
    return `${scratch}/${count}.btf`;
  });
  for (const args of [["--format", "raw"], ["--format", "c"], ["record_7"]]) {
    await compare({
      name: `btf ${args.join(" ")}, 1,500,000 types`,
      ours: ["btf", tenfold, ...args],
      peer: () => measure([...objscope, "btf", usual, ...args]),
      peerName: "150,000 types",
      targets: { cpu: 10, memory: 10 },
      runs: 3,
    });
  }
}
