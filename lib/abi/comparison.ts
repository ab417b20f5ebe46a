import { LIMITS } from "../bytes/limits.ts";
import type { Type } from "../ctype/type.ts";
import type { AbiChangeKind } from "./records.ts";

/** How a type was reached. Steps are linked backwards, so that thousands of paths share their beginnings. */
export interface Step {
  readonly text: string;
  readonly from?: Step;
}

/** What the comparison of one type's parts needs from the whole comparison. */
export interface Comparison {
  /** The old build's CPU, such as `EM_X86_64`. */
  readonly machine: string;
  /** Whether the two cannot stand in for each other. The structs and enums in them are compared later. */
  differ(old: Type, now: Type, step: Step): boolean;
  /** For two virtual functions of one mangled name. */
  signatureDifferences(old: Type, now: Type, step: Step): string[];
  note(kind: AbiChangeKind, breaks: boolean, detail: string): void;
}

/** A typedef keeps its name when what it stands for changes, so then that is shown. */
export function typeChange(old: Type, now: Type): string {
  let [before, after] = [old, now];
  for (let depth = 0; depth < LIMITS.depth && String(before) === String(after); depth++) {
    if (!before.target || !after.target || before.kind === "func_proto") break;
    [before, after] = [before.target, after.target];
  }
  const change = `changed from ${before} to ${after}`;
  return before === old ? change : `is still ${old}, but within it a type ${change}`;
}
