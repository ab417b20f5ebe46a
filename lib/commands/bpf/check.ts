import { checkBpf } from "../../open/bpf_check.ts";
import { formatBpfCheck } from "../../render/bpf/check.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tellWarnings } from "../cli/output.ts";
import { openOperand } from "./operand.ts";

const RUNNING_KERNEL = "/sys/kernel/btf";

export const command = defineCommand({
  summary: "Tell whether a BPF object will load on some kernels, from their BTF",
  operands: ["OBJECT", "[FILE...]"],
  flags: {
    btf: {
      help: "A kernel's BTF; more files may follow (default: the running kernel)",
      value: "FILE",
      repeats: true,
    },
    base: { help: "The kernel's BTF, for a FILE that is a module's", value: "FILE", short: "B" },
    program: { help: "Check only this program", value: "NAME", short: "p", repeats: true },
    relocations: { help: "Also list every CO-RE relocation with its value", short: "r" },
    ...JSON_FLAG,
  },
  details: `Checks CO-RE relocations, kfuncs, ksyms, attach targets, helpers, and program and map types.
A FILE is raw BTF, an ELF file with .BTF, or a folder like /sys/kernel/btf, with vmlinux and modules.
The exit status is 1 if a program cannot load. "unknown" means that a value set at load time decides it.`,
  examples: [
    "objscope bpf check trace.bpf.o",
    "objscope bpf check trace.bpf.o --btf 5.15.btf 6.1.btf --relocations",
  ],
  run(flags, [path, ...moreTargets]) {
    const object = openOperand(path);
    const targets = [...flags.btf, ...moreTargets];
    const programs = flags.program.length > 0 ? flags.program : undefined;
    const check = checkBpf(object, targets.length > 0 ? targets : [RUNNING_KERNEL], {
      base: flags.base,
      programs,
    });
    if (flags.json) printJson(check);
    else print(formatBpfCheck(check, flags.relocations));
    tellWarnings(object.warnings);
    return check.ok ? 0 : 1;
  },
});
