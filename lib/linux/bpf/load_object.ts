import { sharedProgramArrays } from "../../bpf/check/loader_rules.ts";
import type { BpfObject } from "../../bpf/object.ts";
import type { BpfProgram } from "../../bpf/program.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { ObjectState } from "./load/object_state.ts";
import { isPrivileged } from "./refusal.ts";
import type { BpfLoadOptions } from "./options.ts";
import { meaningOf } from "./load/program_kind.ts";
import { ProgramLoader } from "./load/program_loader.ts";
import { type BpfVerifierVerdict, describeFailure, verdictOf } from "./load/verdict.ts";

/** The verifier's answers for an object. */
export interface BpfVerification {
  readonly path: string;
  /** Whether every program was accepted. */
  readonly ok: boolean;
  readonly programs: readonly BpfVerifierVerdict[];
  readonly warnings: readonly string[];
}

/** Loads each program by itself, so that one rejection hides no other, and leaves nothing in the kernel. */
export function verifyObject(object: BpfObject, options: BpfLoadOptions): BpfVerification {
  const chosen = chosenPrograms(object, options);
  using owner = new DisposableStack();
  let state: ObjectState;
  try {
    state = new ObjectState(object, options, owner);
  } catch (error) {
    const isOfObject = error instanceof ObjscopeError &&
      !["usage", "not-found"].includes(error.code) && isPrivileged();
    if (!options.keepGoing || !isOfObject) throw error;
    const programs = chosen.map((program) =>
      verdictOf({ program, code: program.linked(), type: program.type }, "unloadable", "", {
        reason: error.message,
      })
    );
    return { path: object.path, ok: false, programs, warnings: [...object.warnings] };
  }
  const loader = new ProgramLoader(state);
  const programs = chosen.map((program) => {
    checkInterrupt();
    using ownMaps = new DisposableStack();
    state.renewOwnedMaps(program, ownMaps);
    const { verdict, descriptor } = loader.load(program);
    descriptor?.[Symbol.dispose]();
    return verdict;
  });
  const ok = programs.every(({ verdict }) => verdict === "accepted");
  const conflicts = sharedProgramArrays(chosen).map((cause) => `${object.path}: ${cause}`);
  return { path: object.path, ok, programs, warnings: [...object.warnings, ...state.warnings, ...conflicts] };
}

/** Loads the chosen programs and those that they may reach by tail calls. Throws at the first that fails. */
export function loadObject(
  object: BpfObject,
  options: BpfLoadOptions,
  owner: DisposableStack,
): { loader: ProgramLoader; verdicts: BpfVerifierVerdict[] } {
  const chosen = withTailCallTargets(object, chosenPrograms(object, options));
  const state = new ObjectState(object, options, owner);
  const loader = new ProgramLoader(state);
  const verdicts = chosen.map((program) => {
    checkInterrupt();
    const { verdict, descriptor } = loader.load(program);
    if (!descriptor) throw new ObjscopeError("unsupported", describeFailure(verdict), { path: object.path });
    state.programs.set(program.name, owner.use(descriptor));
    return verdict;
  });
  state.fillInitialEntries((map) => map.type === "prog_array");
  return { loader, verdicts };
}

function chosenPrograms(object: BpfObject, options: BpfLoadOptions): BpfProgram[] {
  const entryPoint = (name: string) => {
    const program = object.program(name);
    if (!program.isSubprogram) return program;
    throw new ObjscopeError("usage", `Cannot load ${name} by itself: it is a subprogram`);
  };
  for (const name of Object.keys(options.sections ?? {})) meaningOf(entryPoint(name), options);
  return [
    ...new Set(options.programs?.map(entryPoint) ?? object.entryPoints().filter(({ autoload }) => autoload)),
  ];
}

function withTailCallTargets(object: BpfObject, programs: readonly BpfProgram[]): BpfProgram[] {
  const reached = new Set(programs);
  for (const program of reached) {
    for (const { kind, name } of program.linked().relocations()) {
      const map = kind === "map" ? object.map(name) : undefined;
      if (map?.type === "prog_array") map.entries.forEach((entry) => reached.add(object.program(entry.name)));
    }
  }
  return [...reached];
}
