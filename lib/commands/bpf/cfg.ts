import { encodeText } from "../../bytes/text.ts";
import type { BpfCfg } from "../../bpf/mod.ts";
import { writeFileAtomically } from "../../host/output/atomic_file.ts";
import { cfgToDot, cfgToSvg, formatCfgText } from "../../render/bpf/cfg.ts";
import { toJson } from "../../render/json.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, tell, tellWarnings } from "../cli/output.ts";
import { chosenPrograms, COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";

const FORMATS = {
  text: (graphs: BpfCfg[]) => graphs.map(formatCfgText).join("\n"),
  json: (graphs: BpfCfg[]) => `${toJson({ programs: graphs }, 2)}\n`,
  dot: cfgToDot,
  svg: cfgToSvg,
};

export const command = defineCommand({
  summary: "Show the basic blocks and loops of BPF programs, as tables, DOT or SVG",
  operands: ["OBJECT", "[PROGRAM...]"],
  flags: {
    format: {
      help: "What to write; by default the output file's extension, or text",
      choices: ["text", "json", "dot", "svg"],
    },
    output: { help: "Write to this file", value: "FILE", short: "o" },
    source: { help: "Show source lines in the blocks", short: "S" },
    linked: { help: "Show each program with its callees, numbered as in a verifier log" },
    ...COMPILE_FLAGS,
    ...JSON_FLAG,
  },
  details: "SVG needs no Graphviz. A green edge is a branch taken, a red one not taken; loops are shaded.",
  examples: ["objscope bpf cfg trace.bpf.o", "objscope bpf cfg --source -o cfg.svg trace.bpf.o on_enter"],
  async run({ format, output, source, linked, json, ...others }, [path, ...names]) {
    const object = openOperand(path, compileOptions(others));
    const programs = chosenPrograms(object, names, linked ? object.entryPoints() : object.programs());
    const graphs = programs.map((program) => (linked ? program.linked() : program).cfg({ source }));
    const extension = /\.(json|dot|svg)$/.exec(output?.toLowerCase() ?? "")?.[1] as typeof format;
    const text = await FORMATS[json ? "json" : format ?? extension ?? "text"](graphs);
    if (output === undefined) print(text);
    else writeFileAtomically(output, encodeText(text));
    if (programs.length === 0) tell(`${path}: no programs`);
    tellWarnings(object.warnings);
  },
});
