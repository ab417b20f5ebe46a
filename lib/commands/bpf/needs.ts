import { formatBpfNeeds } from "../../render/bpf/needs.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tellWarnings } from "../cli/output.ts";
import { chosenPrograms, COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";

export const command = defineCommand({
  summary: "Show the kernel version, license and stack that a BPF object needs",
  operands: ["OBJECT", "[PROGRAM...]"],
  flags: { ...COMPILE_FLAGS, ...JSON_FLAG },
  details:
    "Versions are mainline Linux's. For a kernel with backports, run `objscope bpf check` against its BTF.",
  examples: ["objscope bpf needs trace.bpf.o", "objscope bpf needs --json trace.bpf.o"],
  run(flags, [path, ...names]) {
    const object = openOperand(path, compileOptions(flags));
    const programs = names.length > 0 ? chosenPrograms(object, names, []).map(({ name }) => name) : undefined;
    const needs = object.needs({ programs });
    if (flags.json) printJson(needs);
    else print(formatBpfNeeds(needs));
    tellWarnings(object.warnings);
  },
});
