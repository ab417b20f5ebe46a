import type { BpfObject } from "../../bpf/mod.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { printable } from "../../bytes/text.ts";
import {
  type BpfLoadOptions,
  type BpfVerification,
  compareBpfCosts,
  verifyBpf,
} from "../../open/bpf/live.ts";
import { formatCostComparison, formatCosts, formatLog, formatVerdicts } from "../../render/bpf/verdicts.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tell, tellWarnings } from "../cli/output.ts";
import { LOAD_FLAGS, loadOptions } from "./load_flags.ts";
import { COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";
import { optionsFor, programsIn, splitOperands } from "./verify_operands.ts";

export const command = defineCommand({
  summary: "Load BPF objects into the running kernel, and show the verifier's verdict on each program",
  operands: ["OBJECT", "[OBJECT|PROGRAM...]"],
  flags: {
    ...LOAD_FLAGS,
    ...COMPILE_FLAGS,
    btf: { help: "Take the types for CO-RE, and for a C file's vmlinux.h, from this BTF", value: "FILE" },
    cost: { help: "Show the source lines that cost the verifier most" },
    baseline: {
      help: "Compare with this earlier output of --json, and fail only on a regression",
      value: "FILE",
    },
    maxGrowth: { help: "With --baseline: how much the verifier's work may grow (default: 0%)", value: "N%" },
    log: { help: "Print the verifier's whole log too" },
    logLevel: {
      help: "The same at this level: 2 shows each step, of accepted programs too",
      choices: ["1", "2"],
    },
    ...JSON_FLAG,
  },
  details: `An OBJECT may be a folder of objects. Nothing is attached, run or pinned.
The exit status is 1 unless every program is accepted or, with --baseline, if there is a regression.`,
  examples: [
    "objscope bpf verify -I include -D DEBUG trace.bpf.c",
    "objscope bpf verify --set min_size=4096 --log trace.bpf.o on_enter",
    "objscope bpf verify --baseline main.json --max-growth 10% filter.bpf.o trace.bpf.o",
  ],
  run(flags, operands) {
    const maxGrowth = percentOf(flags.maxGrowth, flags.baseline);
    // A baseline that cannot be read is reported before the slow part.
    if (flags.baseline !== undefined) compareBpfCosts(flags.baseline, []);
    const { paths, names, isMany } = splitOperands(operands);
    const objects = paths.map((path) => openOperand(path, { ...compileOptions(flags), btf: flags.btf }));
    const logLevel = flags.logLevel === "2" ? 2 : flags.logLevel || flags.log ? 1 : undefined;
    const options: BpfLoadOptions = { ...loadOptions(flags), btf: flags.btf, logLevel, costs: flags.cost };
    const programs = programsIn(objects, names);
    const own = optionsFor(objects, options);
    const results = objects.flatMap((object, index) => {
      if (programs[index]?.length === 0) return [];
      const result = verifyBpf(object, { ...own[index], programs: programs[index], keepGoing: isMany });
      if (!flags.json) show(result, isMany, logLevel !== undefined);
      tellOmissions(object, result, names.length > 0);
      return [result];
    });
    const baseline = flags.baseline === undefined
      ? undefined
      : compareBpfCosts(flags.baseline, results, { maxGrowth });
    const ok = results.every((result) => result.ok);
    if (flags.json) {
      const shown = results.map((result) => ({
        ...result,
        programs: result.programs.map(({ log, ...rest }) => logLevel ? { ...rest, log } : rest),
      }));
      printJson({ ...isMany ? { ok, objects: shown } : shown[0], ...baseline && { baseline } });
    } else if (baseline) {
      const grown = baseline.programs.filter(({ change, isRegression }) => isRegression && change === "grew");
      for (const { path, program } of flags.cost ? [] : grown) {
        const index = objects.findIndex((object) => object.path === path);
        print(
          formatCosts(
            verifyBpf(objects[index], { ...own[index], programs: [program], costs: true }).programs[0],
          ),
        );
      }
      print(`\n${formatCostComparison(baseline, isMany)}`);
    }
    return (baseline?.ok ?? ok) ? 0 : 1;
  },
});

function percentOf(text: string | undefined, baseline: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (baseline === undefined) throw new ObjscopeError("usage", "--max-growth needs --baseline FILE");
  if (/^\d+(\.\d+)? ?%?$/.test(text.trim())) return parseFloat(text);
  throw new ObjscopeError("usage", `--max-growth takes a percentage such as 10%, not "${text}"`);
}

function show({ path, programs }: BpfVerification, isMany: boolean, withLog: boolean): void {
  if (programs.length === 0) return;
  if (isMany) print(`${printable(path)}:\n`);
  print(formatVerdicts(programs));
  for (const verdict of programs) print(formatCosts(verdict) + (withLog ? formatLog(verdict) : ""));
  if (isMany) print("\n");
}

function tellOmissions(
  object: BpfObject,
  { path, programs, warnings }: BpfVerification,
  wereNamed: boolean,
): void {
  if (programs.length === 0) tell(`${path}: no programs`);
  const optional = object.entryPoints().filter(({ autoload }) => !autoload && !wereNamed).map(({ name }) =>
    name
  );
  if (optional.length > 0) tell(`left out, as their sections start with ?: ${optional.join(", ")}`);
  tellWarnings(warnings);
}
