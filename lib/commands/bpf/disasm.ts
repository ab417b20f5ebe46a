import type { BpfListingOptions, BpfObject, BpfProgram } from "../../bpf/mod.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { decodeText, printable } from "../../bytes/text.ts";
import { openBpfCode } from "../../open/bpf/object.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, stdoutSink, tell, tellWarnings } from "../cli/output.ts";
import { chosenPrograms, COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";

export const command = defineCommand({
  summary: "Disassemble a BPF object in the kernel verifier's syntax, without loading it",
  operands: ["OBJECT", "[PROGRAM...]"],
  flags: {
    opcodes: { help: "Show each instruction's bytes" },
    source: { help: "Show function signatures and source lines, from BTF", short: "S" },
    plain: { help: "Print only the kernel's text, with no comments" },
    linked: { help: "Follow each program with its callees, numbered as in a verifier log" },
    raw: { help: "OBJECT holds bare little-endian instructions" },
    ...COMPILE_FLAGS,
    ...JSON_FLAG,
  },
  details: "A PROGRAM is a function's name or a section's. `objscope bpf -d` is `bpf disasm --opcodes`.",
  examples: [
    "objscope bpf disasm trace.bpf.o",
    "objscope bpf disasm --linked --source trace.bpf.o on_enter",
    "objscope bpf disasm --raw program.bin",
  ],
  run(flags, [path, ...names]) {
    if (flags.raw) {
      if (names.length > 0) {
        throw new ObjscopeError("usage", "--raw takes one file: bare instructions have no names");
      }
      return printRaw(path, flags);
    }
    const object = openOperand(path, compileOptions(flags));
    const programs = chosenPrograms(object, names, flags.linked ? object.entryPoints() : object.programs());
    if (flags.json) {
      printJson({ programs: programs.map((program) => programRecord(program, flags.linked)) });
    } else {
      printListings(object, programs, flags);
    }
    if (programs.length === 0) tell(`${path}: no programs`);
    else if (flags.source && programs.every((program) => program.lines().length === 0)) {
      tell(`${path}: no source lines in .BTF.ext (compile with -g)`);
    }
    tellWarnings(object.warnings);
  },
});

function printRaw(path: string, { json, opcodes }: { json: boolean; opcodes: boolean }): void {
  const code = openBpfCode(path);
  if (decodeText(code.bytes().subarray(0, 4)) === "\x7fELF") {
    tell(`warning: ${path} is an ELF file: leave out --raw`);
  }
  if (json) printJson({ instructions: code.instructions() });
  else code.write(stdoutSink, { plain: true, opcodes });
}

function programRecord(program: BpfProgram, linked: boolean): unknown {
  const code = linked ? program.linked() : program;
  const { name, section, type } = program;
  return {
    ...{ name, section, type, instructionCount: code.instructionCount },
    instructions: code.instructions(),
    functions: code.functions().map(({ type: _, ...rest }) => rest),
    coreRelocations: code.coreRelocations().map(({ instruction, kind, description }) => ({
      instruction,
      kind,
      description,
    })),
    lines: code.lines().map(({ instruction, file, line, column, text }) => ({
      instruction,
      file,
      line,
      column,
      text,
    })),
  };
}

function printListings(
  object: BpfObject,
  programs: readonly BpfProgram[],
  options: BpfListingOptions & { linked: boolean },
): void {
  const bySection = Map.groupBy(object.programs(), (program) => program.sectionIndex);
  programs.forEach((program, position) => {
    const { name, section, sectionIndex } = program;
    if (position > 0) print("\n");
    if (sectionIndex !== programs[position - 1]?.sectionIndex) {
      print(`Disassembly of ${printable(section)}:\n`);
    }
    // The heading is name enough for a program that has its section to itself.
    if (program.isSubprogram || bySection.get(sectionIndex)!.length > 1) print(`${printable(name)}:\n`);
    (options.linked ? program.linked() : program).write(stdoutSink, options);
  });
}
