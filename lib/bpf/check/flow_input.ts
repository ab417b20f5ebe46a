import type { BtfType } from "../../btf/type.ts";
import type { BpfCode } from "../code/code.ts";
import { contentsOf, exceptionCallbacksOf, notesOf, objectOf } from "../internals.ts";
import type { Slots } from "../isa/slots.ts";
import type { BpfProgram } from "../program.ts";
import type { DataAddresses } from "./data.ts";
import type { FlowInput } from "./flow.ts";
import type { Value } from "./values.ts";

/** Describes a linked program for `followConstants`. `known` has the instructions that a kernel's BTF decides. */
export function flowInputOf(
  program: BpfProgram,
  code: BpfCode,
  slots: Slots,
  known: ReadonlyMap<number, Value>,
  addresses: DataAddresses,
  verifiesUncalledFunctions = false,
): FlowInput {
  const contents = contentsOf(objectOf(program));
  const { functions, relocations, tableTargets } = notesOf(code);
  const loaded = new Map(known);
  const callbacks = new Map<number, number>();
  const pointees = new Map<number, (number | null)[]>();
  for (const relocation of relocations) {
    const { instruction, kind, name } = relocation;
    const callee = kind === "kfunc"
      ? contents.externNamed(name)!.type
      : contents.calleeOf(relocation)?.functions()[0].type;
    const sizes = callee &&
      contents.file.tolerate(() => callee.parameters().map(({ type }) => pointeeSize(type.resolved)));
    if (sizes) pointees.set(instruction, sizes);
    if (kind === "callback") callbacks.set(instruction, instruction + 1 + slots.immediate(instruction));
    else if (!loaded.has(instruction)) loaded.set(instruction, addresses.of(relocation));
  }
  const globals = functions.slice(1).filter(({ name, type }) => contents.isVerifiedAlone(name, type));
  const handlers = new Set(exceptionCallbacksOf(program).map(({ name }) => name));
  const roots = verifiesUncalledFunctions ? globals : functions.filter(({ name }) => handlers.has(name));
  const starts = (list: readonly { instruction: number }[]) => list.map(({ instruction }) => instruction);
  return {
    slots,
    loaded,
    callbacks,
    pointees,
    globalFunctions: new Set(starts(globals)),
    roots: starts(roots),
    tableTargets: starts(tableTargets),
  };
}

function pointeeSize(type: BtfType): number | null {
  return type.kind === "ptr" ? type.target!.size : 0;
}
