import { ObjscopeError } from "../../bytes/error.ts";
import { writeFileAtomically } from "../../host/output/atomic_file.ts";
import { compileBpf } from "../../open/bpf/source.ts";
import { defineCommand } from "../cli/command.ts";
import { tell, tellWarnings } from "../cli/output.ts";
import { COMPILE_FLAGS, compileOptions, showDiagnostics } from "./operand.ts";

export const command = defineCommand({
  summary: "Compile a C file for BPF with clang, with a vmlinux.h made from a kernel's BTF",
  operands: ["FILE.c", "[CLANG_FLAG...]"],
  flags: {
    output: {
      help: "Write the object here; by default FILE.o, beside the source",
      value: "FILE",
      short: "o",
    },
    btf: { help: "Make vmlinux.h from this BTF; by default the running kernel's", value: "FILE" },
    arch: { help: "The CPU that the program is for, such as aarch64; by default this one", value: "CPU" },
    clang: { help: "The compiler; by default $CLANG, clang or the newest clang-N", value: "PATH" },
    ...COMPILE_FLAGS,
  },
  details:
    "Flags for clang follow `--`. `objscope bpf -c` is the same, and the other bpf commands take a .c file too.",
  examples: [
    "objscope bpf compile trace.bpf.c",
    "objscope bpf compile -o v4.o trace.bpf.c -- -mcpu=v4 -DDEBUG",
  ],
  run({ output, btf, arch, clang, ...others }, [path, ...clangFlags]) {
    if (!path.endsWith(".c")) {
      throw new ObjscopeError("usage", "expected a C file, whose name ends in .c", { path });
    }
    const target = output ?? path.replace(/c$/, "o");
    if (target.endsWith(".c")) {
      throw new ObjscopeError("usage", "refusing to write an object over a C file", { path: target });
    }
    if (target === "-") throw new ObjscopeError("usage", "--output takes a file, not standard output");
    const flags = [...compileOptions(others).flags, ...clangFlags];
    const { object, bytes } = compileBpf(path, { btf, arch, clang, flags, onDiagnostics: showDiagnostics });
    writeFileAtomically(target, bytes);
    const count = object.entryPoints().length;
    tell(`wrote ${target}: ${count} program${count === 1 ? "" : "s"}`);
    tellWarnings(object.warnings);
  },
});
