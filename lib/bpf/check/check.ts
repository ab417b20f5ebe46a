import { checkInterrupt } from "../../bytes/interrupt.ts";
import { contentsOf } from "../internals.ts";
import type { Fault, TargetKernel } from "./kernel.ts";
import { ProgramCheck } from "./program.ts";
import type { BpfCheckVerdict, BpfProblem, BpfTargetCheck } from "./records.ts";
import { resolveCore } from "../co_re/resolve.ts";
import type { BpfObject } from "../object.ts";
import type { BpfProgram } from "../program.ts";

const STRIPPED: Fault = {
  kind: "reference",
  cause: "the object has no symbol table, which loaders need (strip it with llvm-strip -g, not -s)",
  verdict: "fails",
};

/** Checks the programs that are `chosen` or, with none, all of an object's. */
export function checkAgainst(
  object: BpfObject,
  kernel: TargetKernel,
  chosen?: readonly BpfProgram[],
): BpfTargetCheck {
  const core = object.btf ? resolveCore(object.btf, kernel.btf, kernel.modules) : new Map();
  const check = (program: BpfProgram, code = program.linked()) => {
    checkInterrupt();
    return new ProgramCheck(program, code, kernel, core);
  };
  const checks = (chosen ?? object.entryPoints()).map((program) => check(program));
  const callbacks = Map.groupBy(
    object.structOps().flatMap((ops) => ops.callbacks.map((callback) => ({ ...callback, ops }))),
    (callback) => callback.program,
  );
  const rows = checks.map(({ program, problems: inCode }) => {
    const { name } = program;
    const faults = (callbacks.get(name) ?? []).map(({ ops, member }) => kernel.structOpsFault(ops, member));
    const problems = [...unplaced(name, [kernel.programFault(program), ...faults]), ...inCode];
    return { name, verdict: worstOf(problems), isOptional: !chosen && !program.autoload, problems };
  });

  // The loader works on the whole object, so what no program here uses can stop it too.
  const called = new Set(object.programs().flatMap((program) => program.callees()));
  const uncalled = object.programs().filter((program) =>
    program.isSubprogram && !called.has(program) && !chosen
  )
    .map((program) => check(program));
  const isBinding = (row: typeof rows[number]) => !row.isOptional;
  const told = new Set(rows.filter(isBinding).flatMap((row) => row.problems.map(({ cause }) => cause)));
  const ofObject = [
    ...uncalled.flatMap(({ problems }) => problems),
    ...unplaced(null, objectFaults(object, kernel)),
  ]
    .filter(({ cause }) => !told.has(cause) && told.add(cause));

  if (object.byteOrder !== kernel.btf.byteOrder) {
    kernel.notes.push(
      `the object is ${object.byteOrder}-endian, but the kernel is ${kernel.btf.byteOrder}-endian`,
    );
  }
  const problems = [...rows.flatMap((row) => row.problems), ...ofObject];
  const mayBeInModule = ({ kind, cause }: BpfProblem) =>
    ["kfunc", "attach-target"].includes(kind) && cause.includes(" has no ");
  if (kernel.modules.length === 0 && problems.some(mayBeInModule)) {
    kernel.notes.push("no module's BTF was given, so what a module provides counts as missing");
  }
  return {
    btf: kernel.name,
    ok: worstOf([...rows.filter(isBinding), ...ofObject]) !== "fails",
    programs: rows.map(({ name, verdict, isOptional }) => ({ name, verdict, isOptional })),
    problems,
    relocations: [...checks, ...uncalled].flatMap(({ relocations }) => relocations),
    notes: kernel.notes,
  };
}

function objectFaults(object: BpfObject, kernel: TargetKernel): (Fault | undefined)[] {
  return [
    contentsOf(object).file.symbols.length === 0 ? STRIPPED : undefined,
    ...object.maps().map((map) => kernel.mapFault(map)),
    ...object.externs().filter(({ kind }) => kind === "kfunc" || kind === "ksym").map((each) =>
      kernel.statusOf(each).fault
    ),
    ...object.structOps().filter(({ section }) => !section.startsWith("?")).map((ops) =>
      kernel.structOpsFault(ops)
    ),
  ];
}

function unplaced(program: string | null, faults: readonly (Fault | undefined)[]): BpfProblem[] {
  return faults.flatMap((fault) => fault ? [{ program, ...fault, instruction: null, source: null }] : []);
}

function worstOf(items: readonly { verdict: BpfCheckVerdict }[]): BpfCheckVerdict {
  return (["fails", "unknown"] as const).find((verdict) => items.some((item) => item.verdict === verdict)) ??
    "ok";
}
