import { formatBpfObject } from "../../render/bpf/object.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tellWarnings } from "../cli/output.ts";
import { COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";

export const command = defineCommand({
  summary: "List a BPF object's programs, maps, globals, externs and struct_ops",
  operands: ["OBJECT"],
  flags: { ...COMPILE_FLAGS, ...JSON_FLAG },
  examples: ["objscope bpf list trace.bpf.o", "objscope bpf list --json trace.bpf.c"],
  run(flags, [path]) {
    const object = openOperand(path, compileOptions(flags));
    if (flags.json) printJson(object);
    else print(formatBpfObject(object));
    tellWarnings(object.warnings);
  },
});
