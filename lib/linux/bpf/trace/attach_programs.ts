import { objectOf } from "../../../bpf/internals.ts";
import type { BpfProgram } from "../../../bpf/program.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { type AttachContext, type Hook, hookFor } from "./attach.ts";
import type { ProcessGate } from "./gate.ts";
import type { ObjectState } from "../load/object_state.ts";
import type { BpfTraceOptions } from "../options.ts";
import { meaningOf } from "../load/program_kind.ts";
import type { ProgramLoader } from "../load/program_loader.ts";
import { describeFailure } from "../load/verdict.ts";

/** One place at which a program runs. */
export interface BpfAttachment {
  readonly program: string;
  /** How its section's name starts, such as `uprobe` or `tp`. */
  readonly kind: string;
  readonly target: string;
}

/** How one program is to be attached. */
export interface Plan {
  readonly program: BpfProgram;
  readonly hook: Hook;
  readonly kind: string;
  readonly target: string;
}

/** Refuses what cannot be attached, before any process is touched. */
export function planAttachments(state: ObjectState, options: BpfTraceOptions): Plan[] {
  const { object } = state;
  const targets = new Map(
    Object.entries(options.attach ?? {}).map(([name, target]) => [object.program(name), target]),
  );
  const tailCalled = object.maps().flatMap(({ type, entries }) =>
    type === "prog_array" ? entries.map(({ name }) => name) : []
  );
  const names = options.programs ??
    [...state.programs.keys()].filter((name) =>
      !tailCalled.includes(name) || targets.has(object.program(name))
    );
  if (names.length === 0) {
    throw new ObjscopeError("not-found", "there is no program to attach", { path: object.path });
  }
  return [...new Set([...names.map((name) => object.program(name)), ...targets.keys()])].map((program) => {
    const fail = (cause: string) =>
      new ObjscopeError("unsupported", `cannot attach ${program.name}: ${cause}`, { path: object.path });
    if (!state.programs.has(program.name)) throw fail("it was not loaded");
    const meaning = meaningOf(program, state.options);
    const kind = meaning.attachKind!;
    const hook = hookFor(meaning);
    if (!hook) {
      throw fail(
        `${kind} programs are not attached to a process (leave it out by naming the others with --program)`,
      );
    }
    if (meaning.type === "tracing" && targets.has(program)) {
      throw fail(
        `the target of ${kind} programs is fixed when they load: use --section ${program.name}=${kind}/NAME`,
      );
    }
    const target = targets.get(program) ?? (kind === "perf_event" ? "cpu-clock" : meaning.attachTarget);
    if (!target) {
      throw fail(`its section names no target (give one with --attach ${program.name}=${hook.target})`);
    }
    return { program, hook, kind, target };
  });
}

/** Attaches a second copy of the program, which has the gate in front and shares the first one's maps. */
export function attachGuarded(
  { program, hook, kind, target }: Plan,
  loader: ProgramLoader,
  gate: ProcessGate,
  context: Omit<AttachContext, "kind" | "target">,
): BpfAttachment[] {
  try {
    const { verdict, descriptor } = loader.load(program, gate.prologue(hook.forOthers));
    if (!descriptor) {
      throw new ObjscopeError(
        "unsupported",
        `with the check of the process in front, ${describeFailure(verdict)}`,
      );
    }
    const places = hook.attach(context.owner.use(descriptor).fd, { ...context, kind, target });
    return places.map((place) => ({ program: program.name, kind, target: place }));
  } catch (error) {
    if (!(error instanceof ObjscopeError)) throw error;
    throw new ObjscopeError(error.code, `cannot attach ${program.name}: ${error.message}`, {
      path: objectOf(program).path,
    });
  }
}
