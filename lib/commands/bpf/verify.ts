import { verifyBpf } from "../../open/bpf_live.ts";
import { formatLog, formatVerdicts } from "../../render/bpf/verdicts.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tell, tellWarnings } from "../cli/output.ts";
import { LOAD_FLAGS, loadOptions } from "./load_flags.ts";
import { chosenPrograms, openOperand } from "./operand.ts";

export const command = defineCommand({
  summary: "Load a BPF object into the running kernel, and show the verifier's verdict on each program",
  operands: ["OBJECT", "[PROGRAM...]"],
  flags: {
    ...LOAD_FLAGS,
    log: { help: "Print the verifier's whole log too" },
    logLevel: {
      help: "The same at this level: 2 shows each step, of accepted programs too",
      choices: ["1", "2"],
    },
    ...JSON_FLAG,
  },
  details: "Nothing is attached, run or pinned. The exit status is 1 unless every program is accepted.",
  examples: [
    "objscope bpf verify trace.bpf.c",
    "objscope bpf verify --set min_size=4096 --log trace.bpf.o on_enter",
  ],
  async run(flags, [path, ...names]) {
    const object = await openOperand(path);
    const logLevel = flags.logLevel === "2" ? 2 : flags.logLevel || flags.log ? 1 : undefined;
    const programs = names.length > 0 ? chosenPrograms(object, names, []).map(({ name }) => name) : undefined;
    const result = verifyBpf(object, { ...loadOptions(flags), programs, logLevel });
    if (flags.json) {
      printJson({
        ...result,
        programs: result.programs.map(({ log, ...rest }) => logLevel ? { ...rest, log } : rest),
      });
    } else if (result.programs.length > 0) {
      print(formatVerdicts(result.programs));
      for (const verdict of logLevel ? result.programs : []) print(formatLog(verdict));
    }
    if (result.programs.length === 0) tell(`${path}: no programs`);
    const optional = programs
      ? []
      : object.entryPoints().filter(({ autoload }) => !autoload).map(({ name }) => name);
    if (optional.length > 0) tell(`left out, as their sections start with ?: ${optional.join(", ")}`);
    tellWarnings(result.warnings);
    return result.ok ? 0 : 1;
  },
});
