import { type BpfDiff, diffObjects } from "../../bpf/diff/diff.ts";
import { BpfObject } from "../../bpf/object.ts";
import { openBpf } from "./object.ts";

export type { BpfChange, BpfDiff } from "../../bpf/diff/diff.ts";
export type { BpfDiffLine } from "../../bpf/diff/instructions.ts";

/**
 * Compares two builds of a BPF object: their programs, instructions, maps, variables and needs. Code and data that
 * have only moved are not changes.
 *
 * @example
 * diffBpf("old.bpf.o", "new.bpf.o").changes.filter((each) => each.kind === "map")
 */
export function diffBpf(
  before: BpfObject | string | Uint8Array,
  after: BpfObject | string | Uint8Array,
): BpfDiff {
  const opened = (object: typeof before) => object instanceof BpfObject ? object : openBpf(object);
  return diffObjects(opened(before), opened(after));
}
