import { ObjscopeError } from "../../bytes/error.ts";
import { outputScreen } from "../../host/terminal.ts";
import {
  type KernelBpfProgram,
  listBpfLinks,
  listBpfPrograms,
  openBpfProgram,
} from "../../open/bpf/kernel.ts";
import { formatProgram, formatPrograms } from "../../render/bpf/loaded.ts";
import { listingText } from "../../render/code/listing.ts";
import { painter } from "../../render/show/layout.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, stdoutSink, tell } from "../cli/output.ts";
import { COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";

export const command = defineCommand({
  summary: "Show the BPF programs in the kernel: facts, links, maps, run statistics and code",
  operands: ["[ID|PIN]"],
  flags: {
    pid: {
      help: "List what this process holds. With a program, look only at this process's links",
      value: "N",
      short: "p",
    },
    xlated: { help: "Print the instructions as the verifier rewrote them, with source lines" },
    jit: { help: "Print the machine code, with source lines" },
    opcodes: { help: "Show each instruction's bytes too" },
    object: { help: "Say which program of this object file it is", value: "FILE" },
    ...COMPILE_FLAGS,
    ...JSON_FLAG,
  },
  details: "With no operand and no --pid, every program is listed. The command only reads, and needs root.",
  examples: [
    "objscope bpf prog --pid 4121 --object filter.bpf.o",
    "objscope bpf prog /sys/fs/bpf/filter --xlated",
  ],
  run(flags, [what]) {
    const pid = flags.pid === undefined ? undefined : Number(flags.pid);
    const object = flags.object === undefined ? undefined : openOperand(flags.object, compileOptions(flags));
    if (what !== undefined) {
      using program = openBpfProgram(what);
      if (flags.xlated || flags.jit) return printCode(program, flags);
      const match = object && program.matchIn(object);
      const record = { ...program.info, links: program.links({ pid }), maps: program.maps(), match };
      return flags.json ? printJson(record) : print(formatProgram(record));
    }
    if (flags.xlated || flags.jit) {
      throw new ObjscopeError("usage", "--xlated and --jit need a program's id or pin");
    }
    const links = Map.groupBy(listBpfLinks({ pid }), ({ program }) => program);
    const programs = listBpfPrograms({ pid }).flatMap((info) => {
      try {
        using program = object && openBpfProgram(info.id);
        return [{ ...info, links: links.get(info.id) ?? [], match: program?.matchIn(object!) }];
      } catch (error) {
        // It was unloaded meanwhile.
        if (error instanceof ObjscopeError && error.code === "not-found") return [];
        throw error;
      }
    });
    if (flags.json) printJson(programs);
    else if (programs.length > 0) print(formatPrograms(programs));
    else tell(pid === undefined ? "no BPF program is loaded" : `process ${pid} holds no BPF program`);
  },
});

function printCode(
  program: KernelBpfProgram,
  { xlated, jit, opcodes, json }: Record<"xlated" | "jit" | "opcodes" | "json", boolean>,
): void {
  const code = xlated ? program.code() : undefined;
  const jitCode = jit ? program.jitCode() : undefined;
  if (json) {
    const lines = code?.lines().map(({ instruction, file, line, column, text }) => (
      { instruction, file, line, column, text }
    ));
    return printJson({ ...program.info, instructions: code?.instructions(), lines, jitCode });
  }
  code?.write(stdoutSink, { source: true, opcodes });
  if (!jitCode) return;
  if (code) print("\n");
  const screen = outputScreen();
  const style = { paint: painter(screen.isColored), arrows: screen.columns !== Infinity, opcodes };
  for (const text of listingText(jitCode, style)) print(text);
}
