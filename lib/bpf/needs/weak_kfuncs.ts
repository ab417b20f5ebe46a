import { compareVersions, kfuncVersion } from "../abi/kernel_versions.ts";
import { DataAddresses } from "../check/data.ts";
import { followConstants } from "../check/flow.ts";
import { flowInputOf } from "../check/flow_input.ts";
import { reachOf } from "../check/reach.ts";
import { constant, NOT_NULL, settable, type Value } from "../check/values.ts";
import { essentialName } from "../co_re/types.ts";
import { contentsOf, notesOf, objectOf, slotsOf } from "../internals.ts";
import { kindOf, OPCODE } from "../isa/slots.ts";
import type { BpfProgram } from "../program.ts";

/**
 * The weak kfuncs that a program calls even on a kernel that has none of them. A generated vmlinux.h declares every
 * kfunc weak, so only a guard in the code makes one optional.
 */
export function unguardedKfuncs(program: BpfProgram): string[] {
  const object = objectOf(program);
  const code = program.linked();
  const slots = slotsOf(code);
  const loaded = new Map<number, Value>();
  const calls: { instruction: number; name: string; since: string }[] = [];
  const tested = new Set<string>();
  for (const { instruction, kind, name } of notesOf(code).relocations) {
    if (kind !== "kfunc" && kind !== "ksym") continue;
    if (!contentsOf(object).externNamed(name)!.isWeak) loaded.set(instruction, NOT_NULL);
    else if (kind === "ksym") loaded.set(instruction, settable(name));
    else if (slots.opcode(instruction) === OPCODE.CALL) {
      calls.push({ instruction, name, since: kfuncVersion(essentialName(name)) ?? "99.0" });
    } else {
      loaded.set(instruction, constant(0));
      tested.add(name);
    }
  }
  if (calls.length === 0) return [];
  for (const { instruction, description } of notesOf(code).coreRelocations) {
    const isAnswer = kindOf(slots.opcode(instruction)) === "alu" || slots.isWide(instruction);
    if (isAnswer) loaded.set(instruction, settable(description));
  }
  const flow = followConstants(flowInputOf(program, code, slots, loaded, new DataAddresses(object)));
  if (!flow.isComplete) return calls.map(({ name }) => name).filter((name) => !tested.has(name));
  const isForced = (some: typeof calls) =>
    reachOf(flow, new Set(some.map(({ instruction }) => instruction))).values().some((reach) =>
      reach === true
    );
  const reached = new Set(flow.nodes.map(({ instruction }) => instruction));
  const met = calls.filter(({ instruction }) => reached.has(instruction));
  const forced = [...Map.groupBy(met, ({ name }) => name)].filter(([, each]) => isForced(each));
  // Where settings only choose between kfuncs, the oldest choice is needed.
  const fallback = [...Map.groupBy(met, ({ since }) => since)].sort(([a], [b]) => compareVersions(b, a))
    .find(([release]) => isForced(met.filter(({ since }) => compareVersions(since, release) >= 0)))?.[1][0];
  return [...forced.map(([name]) => name), ...fallback ? [fallback.name] : []];
}
