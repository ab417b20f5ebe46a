import type { BpfObject, BpfProgram } from "../../bpf/mod.ts";
import { printable } from "../../bytes/text.ts";
import { openBpf } from "../../open/bpf/object.ts";
import { type BpfCompileOptions, compileBpf } from "../../open/bpf/source.ts";
import type { FlagValues } from "../cli/command.ts";

/** The flags for an OBJECT that is a C file. */
export const COMPILE_FLAGS = {
  include: {
    help: "For a C file: look for headers in this folder too",
    value: "DIR",
    short: "I",
    repeats: true,
  },
  define: { help: "For a C file: define a macro", value: "NAME[=VALUE]", short: "D", repeats: true },
} as const;

export function compileOptions({ include, define }: FlagValues<typeof COMPILE_FLAGS>): { flags: string[] } {
  return { flags: [...include.map((folder) => `-I${folder}`), ...define.map((macro) => `-D${macro}`)] };
}

/** Opens a command's OBJECT operand. A C file is compiled first, in memory. */
export function openOperand(path: string, options: BpfCompileOptions = {}): BpfObject {
  if (!path.endsWith(".c")) return openBpf(path);
  return compileBpf(path, { ...options, onDiagnostics: showDiagnostics }).object;
}

/** clang's own lines, without our prefix, so that editors can jump to them. */
export function showDiagnostics(text: string): void {
  console.error("%s", text.trimEnd().split("\n").map(printable).join("\n"));
}

/** The functions that PROGRAM operands name, by their own names or their sections'; with none, `all`. */
export function chosenPrograms(object: BpfObject, names: readonly string[], all: BpfProgram[]): BpfProgram[] {
  if (names.length === 0) return all;
  return names.flatMap((name) => {
    const inSection = object.programs().filter((program) => program.section === name);
    return inSection.length > 0 && !inSection.some((program) => program.name === name)
      ? inSection
      : [object.program(name)];
  });
}
