import { formatBpfNeeds } from "../../render/bpf/needs.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tellWarnings } from "../cli/output.ts";
import { openOperand } from "./operand.ts";

export const command = defineCommand({
  summary: "Show the kernel version, license and stack that a BPF object needs",
  operands: ["OBJECT"],
  flags: JSON_FLAG,
  details:
    "Versions are mainline Linux's. For a kernel with backports, run `objscope bpf check` against its BTF.",
  examples: ["objscope bpf needs trace.bpf.o", "objscope bpf needs --json trace.bpf.o"],
  run(flags, [path]) {
    const object = openOperand(path);
    if (flags.json) printJson(object.needs());
    else print(formatBpfNeeds(object.needs()));
    tellWarnings(object.warnings);
  },
});
