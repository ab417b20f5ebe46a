import { has, VMLINUX } from "../../support/needs.ts";
import { output } from "../../support/run.ts";

export const needs = ["objdump", "perf", "node"];

const LIBC = "/lib/x86_64-linux-gnu/libc.so.6";
const KERNEL_FUNCTION = "tcp_sendmsg_locked";
const NODE_FUNCTION = "v8::internal::JsonStringifier::SerializeString";
const BUSY = "const rows = Array.from({ length: 1e5 }, (_, id) => ({ id, name: `row ${id}` }));" +
  "while (process.cpuUsage().user < 2e6) JSON.parse(JSON.stringify(rows));";

export default async function ({ compare, scratch }) {
  await compare({
    name: "disasm, all of libc",
    ours: ["disasm", LIBC],
    peer: ["objdump", "-d", LIBC],
    targets: { cpu: 2.5 },
  });
  if (has(VMLINUX)) {
    await compare({
      name: "disasm, one vmlinux function with lines",
      ours: ["disasm", VMLINUX, KERNEL_FUNCTION, "--source"],
      peer: ["objdump", "-dl", `--disassemble=${KERNEL_FUNCTION}`, VMLINUX],
      targets: { cpu: 1, memory: 0.5 },
    });
  }
  const recording = `${scratch}/node.data`;
  await output([
    ..."perf record -q -N --no-bpf-event -e cpu-clock -o".split(" "),
    recording,
    "node",
    "-e",
    BUSY,
  ]);
  await compare({
    name: "annotate, one function of node",
    ours: ["annotate", recording, NODE_FUNCTION],
    peer: ["perf", "annotate", "-i", recording, "--stdio", "-s", NODE_FUNCTION],
    targets: { cpu: 1 },
  });
}
