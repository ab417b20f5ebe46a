import { checkInterrupt } from "../../bytes/interrupt.ts";
import { PROGRAM_FLAG } from "../abi/section_names.ts";
import { linkOrder } from "../code/link.ts";
import { codeFeatures, programFeatures } from "../code/features.ts";
import type { DataAddresses } from "./data.ts";
import { fails, type Fault, mayFail } from "./fault.ts";
import type { TargetKernel } from "./kernel.ts";
import { objectRuleFaults, programRuleFaults } from "./loader_rules.ts";
import { targetFault } from "./targets.ts";
import { ProgramCheck } from "./program.ts";
import type { BpfCheckVerdict, BpfProblem, BpfTargetCheck } from "./records.ts";
import { resolveCore } from "../co_re/resolve.ts";
import type { BpfObject } from "../object.ts";
import type { BpfProgram } from "../program.ts";

/** Checks the programs that are `chosen` or, with none, all of an object's. */
export function checkAgainst(
  object: BpfObject,
  kernel: TargetKernel,
  addresses: DataAddresses,
  chosen?: readonly BpfProgram[],
): BpfTargetCheck {
  const core = object.btf ? resolveCore(object.btf, kernel.btf, kernel.modules) : new Map();
  const check = (program: BpfProgram, code = program.linked()) => {
    checkInterrupt();
    return new ProgramCheck(program, code, kernel, addresses, core);
  };
  const checks = (chosen ?? object.entryPoints()).map((program) => check(program));
  const callbacks = Map.groupBy(
    object.structOps().flatMap((ops) => ops.callbacks.map((callback) => ({ ...callback, ops }))),
    (callback) => callback.program,
  );
  const rows = checks.map(({ program, problems: inCode }) => {
    const { name } = program;
    const faults = (callbacks.get(name) ?? []).map(({ ops, member }) => kernel.structOpsFault(ops, member));
    const problems = [...unplaced(name, [...programFaults(program, object, kernel), ...faults]), ...inCode];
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
    ...unplaced(null, objectFaults(object, kernel, addresses)),
  ]
    .filter(({ cause }) => !told.has(cause) && told.add(cause));

  const problems = [...rows.flatMap((row) => row.problems), ...ofObject];
  const mayBeInModule = ({ kind, cause }: BpfProblem) =>
    ["kfunc", "attach-target"].includes(kind) && cause.includes(" has no ");
  if (kernel.modules.length === 0 && problems.some(mayBeInModule)) {
    kernel.notes.push("no module's BTF was given, so what a module provides counts as missing");
  }
  return {
    btf: kernel.name,
    release: kernel.release,
    ok: worstOf([...rows.filter(isBinding), ...ofObject]) !== "fails",
    programs: rows.map(({ name, verdict, isOptional }) => ({ name, verdict, isOptional })),
    problems,
    relocations: [...checks, ...uncalled].flatMap(({ relocations }) => relocations),
    notes: kernel.notes,
  };
}

function programFaults(program: BpfProgram, object: BpfObject, kernel: TargetKernel): (Fault | undefined)[] {
  const missing = kernel.programFault(program) ?? targetFault(program, kernel);
  // Where the kind of program is missing, the features of that kind are beside the point.
  const features = new Map([
    ...missing?.verdict === "fails"
      ? []
      : programFeatures(program).filter(([name]) => !name.endsWith("iterator")),
    ...linkOrder([program]).flatMap(codeFeatures),
  ]);
  const faults = [...features].map((feature) => kernel.featureFault(feature));
  // Until Linux 6.3, every tracing program could be loaded as sleepable, even if it was not run so.
  const isTolerated = program.type === "tracing" && program.flags & PROGRAM_FLAG.SLEEPABLE &&
    kernel.isBefore("6.3") && !kernel.isBefore("5.10");
  return [
    missing,
    ...programRuleFaults(program, object),
    ...faults.map((fault) =>
      isTolerated && fault?.cause.includes(`sleepable ${program.attachKind} programs`)
        ? mayFail("feature", `${fault.cause}; the program loads, but must not sleep`)
        : fault
    ),
  ];
}

function objectFaults(
  object: BpfObject,
  kernel: TargetKernel,
  addresses: DataAddresses,
): (Fault | undefined)[] {
  const byteOrders =
    `the object is ${object.byteOrder}-endian, but the kernel is ${kernel.btf.byteOrder}-endian`;
  const options = object.externs().filter(({ kind, name, isWeak }) =>
    kind === "kconfig" && name.startsWith("CONFIG_") && !isWeak && !addresses.isGiven(name)
  );
  return [
    object.byteOrder === kernel.btf.byteOrder ? undefined : fails("byte-order", byteOrders),
    ...objectRuleFaults(object),
    ...options.map(({ name }) =>
      mayFail(
        "kconfig",
        `${name} is not __weak, so the kernel's configuration must set it; BTF does not show that`,
      )
    ),
    ...object.maps().map((map) => kernel.mapFault(map)),
    ...object.externs().filter(({ kind }) => kind === "kfunc" || kind === "ksym").map((each) =>
      kernel.statusOf(each).fault
    ),
    object.structOps().some(({ section }) => section === ".struct_ops.link")
      ? kernel.featureFault(["section .struct_ops.link", "6.4"])
      : undefined,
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
