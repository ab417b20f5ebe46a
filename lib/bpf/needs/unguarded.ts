// The needs that depend on what a program reaches, on a kernel that has nothing which the program tests for.
import { compareVersions, kfuncVersion } from "../abi/kernel_versions.ts";
import { contextAccesses, possibleLateFields } from "../check/context.ts";
import { DataAddresses } from "../check/data.ts";
import { type Flow, followConstants } from "../check/flow.ts";
import { flowInputOf } from "../check/flow_input.ts";
import { reachOf } from "../check/reach.ts";
import { constant, NOT_NULL, settable, type Value } from "../check/values.ts";
import type { BpfCode } from "../code/code.ts";
import type { Feature } from "../code/features.ts";
import { essentialName } from "../co_re/types.ts";
import { contentsOf, notesOf, objectOf, slotsOf } from "../internals.ts";
import { kindOf, OPCODE } from "../isa/slots.ts";
import type { BpfProgram } from "../program.ts";

export interface UnguardedUses {
  /** A generated vmlinux.h declares every kfunc weak, so only a guard in the code makes one optional. */
  readonly weakKfuncs: readonly string[];
  readonly contextFields: readonly Feature[];
}

interface Use {
  readonly instruction: number;
  readonly name: string;
  readonly since: string;
}

export function unguardedUses(program: BpfProgram): UnguardedUses {
  const code = program.linked();
  const slots = slotsOf(code);
  const contents = contentsOf(objectOf(program));
  const weak = notesOf(code).relocations.filter(({ kind, name }) =>
    kind === "kfunc" && contents.externNamed(name)!.isWeak
  );
  const calls = weak.filter(({ instruction }) => slots.opcode(instruction) === OPCODE.CALL).map((
    { instruction, name },
  ) => ({ instruction, name, since: kfuncVersion(essentialName(name)) ?? "99.0" }));
  const fields = [...possibleLateFields(program.type, slots)].map(([instruction, [name, since]]) => (
    { instruction, name, since: since! }
  ));
  if (calls.length + fields.length === 0) return { weakKfuncs: [], contextFields: [] };
  const flow = flowWithoutKernel(program, code);
  const accesses = contextAccesses(flow, slots);
  // Where the paths are too many to follow, a kfunc counts as guarded if the program takes its address.
  const tested = new Set(
    weak.filter(({ instruction }) => slots.opcode(instruction) !== OPCODE.CALL).map(({ name }) => name),
  );
  const forced = (uses: Use[]) =>
    flow.isComplete ? forcedUses(flow, uses) : uses.filter(({ name }) => !tested.has(name));
  return {
    weakKfuncs: forced(calls).map(({ name }) => name),
    contextFields: forced(fields.filter(({ instruction }) => accesses.has(instruction)))
      .map(({ name, since }) => [name, since]),
  };
}

/** Weak kfuncs are absent, and whatever else a kernel would answer is a setting. */
function flowWithoutKernel(program: BpfProgram, code: BpfCode): Flow {
  const object = objectOf(program);
  const slots = slotsOf(code);
  const loaded = new Map<number, Value>();
  for (const { instruction, kind, name } of notesOf(code).relocations) {
    if (kind !== "kfunc" && kind !== "ksym") continue;
    const { isWeak } = contentsOf(object).externNamed(name)!;
    loaded.set(instruction, !isWeak ? NOT_NULL : kind === "ksym" ? settable(name) : constant(0));
  }
  for (const { instruction, description } of notesOf(code).coreRelocations) {
    const isAnswer = kindOf(slots.opcode(instruction)) === "alu" || slots.isWide(instruction);
    if (isAnswer) loaded.set(instruction, settable(description));
  }
  return followConstants(flowInputOf(program, code, slots, loaded, new DataAddresses(object)));
}

/** One use of each thing that no choice of settings avoids. */
function forcedUses(flow: Flow, uses: readonly Use[]): Use[] {
  const isForced = (some: readonly Use[]) =>
    reachOf(flow, new Set(some.map(({ instruction }) => instruction))).values().some((reach) =>
      reach === true
    );
  const reached = new Set(flow.nodes.map(({ instruction }) => instruction));
  const met = uses.filter(({ instruction }) => reached.has(instruction));
  const forced = [...Map.groupBy(met, ({ name }) => name).values()].filter(isForced).map(([first]) => first);
  // Where settings only choose between things, the oldest choice is needed.
  const fallback = [...Map.groupBy(met, ({ since }) => since)].sort(([a], [b]) => compareVersions(b, a))
    .find(([release]) => isForced(met.filter(({ since }) => compareVersions(since, release) >= 0)))?.[1][0];
  return fallback && !forced.some(({ since }) => since === fallback.since) ? [...forced, fallback] : forced;
}
