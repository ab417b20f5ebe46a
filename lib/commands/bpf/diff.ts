import { diffBpf } from "../../open/bpf/diff.ts";
import { formatBpfDiff } from "../../render/bpf/diff.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tell, tellWarnings } from "../cli/output.ts";
import { COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";

export const command = defineCommand({
  summary: "Show how two builds of a BPF object differ: programs, maps, variables, needs and instructions",
  operands: ["OLD", "NEW"],
  flags: {
    summary: { help: "Leave out the instructions" },
    exitCode: { help: "Exit with 1 if the objects differ" },
    ...COMPILE_FLAGS,
    ...JSON_FLAG,
  },
  details:
    "Code and data that have only moved are not shown. Instructions have their old and their new number.",
  examples: ["objscope bpf diff old.bpf.o new.bpf.o", "objscope bpf diff --summary old.bpf.o trace.bpf.c"],
  run(flags, paths) {
    const [before, after] = paths.map((path) => openOperand(path, compileOptions(flags)));
    const diff = diffBpf(before, after);
    if (flags.json) printJson(diff);
    else if (diff.changes.length === 0) tell("no differences");
    else print(formatBpfDiff(diff, !flags.summary));
    tellWarnings([...before.warnings, ...after.warnings]);
    return flags.exitCode && diff.changes.length > 0 ? 1 : 0;
  },
});
