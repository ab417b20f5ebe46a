import { isFolder } from "../../host/folder.ts";
import { checkBpf } from "../../open/bpf/check.ts";
import { fileKind } from "../../open/file_kind.ts";
import { formatBpfCheck } from "../../render/bpf/check.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tell, tellWarnings } from "../cli/output.ts";
import { globalValues } from "./load_flags.ts";
import { COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";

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
    set: {
      help: "The value that a constant or kconfig extern will have",
      value: "NAME=VALUE",
      repeats: true,
    },
    relocations: { help: "Also list every CO-RE relocation with its value", short: "r" },
    ...COMPILE_FLAGS,
    ...JSON_FLAG,
  },
  details:
    `Checks CO-RE relocations, kfuncs, ksyms, attach targets and their arguments, helpers, program and map
types, instructions, the stack and the license.
A FILE is raw BTF, an ELF file with .BTF, one of BTFHub's archives, a folder of such files, or a folder
like /sys/kernel/btf, with vmlinux and modules.
The exit status is 1 if a program cannot load. "unknown" means that BTF cannot tell, and says why.`,
  examples: [
    "objscope bpf check trace.bpf.o",
    "objscope bpf check trace.bpf.o --btf 5.15.btf 6.1.btf --relocations",
    "objscope bpf check trace.bpf.o --set use_ringbuf=0 --btf btfhub-archive/ubuntu",
  ],
  run(flags, [path, ...moreTargets]) {
    const object = openOperand(path, compileOptions(flags));
    const targets = [...flags.btf, ...moreTargets];
    const programs = flags.program.length > 0 ? flags.program : undefined;
    const check = checkBpf(object, targets.length > 0 ? targets : [RUNNING_KERNEL], {
      base: flags.base,
      programs,
      globals: globalValues(flags.set),
    });
    if (flags.json) printJson(check);
    else print(formatBpfCheck(check, flags.relocations));
    // `bpf check *.o` looks as if it checked them all.
    for (const other of flags.btf.length === 0 ? moreTargets.filter(isBpfObject) : []) {
      tell(`warning: ${other} was taken as a kernel's BTF, and was not checked: bpf check takes one object`);
    }
    tellWarnings(object.warnings);
    return check.ok ? 0 : 1;
  },
});

function isBpfObject(path: string): boolean {
  return path.endsWith(".o") && !isFolder(path) && fileKind(path) === "bpf";
}
