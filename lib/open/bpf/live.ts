import { BpfObject } from "../../bpf/object.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { readText } from "../../host/file.ts";
import {
  type BpfCostComparison,
  type BpfVerifiedObject,
  compareCosts,
  parseBaseline,
} from "../../linux/bpf/baseline.ts";
import { type BpfVerification, verifyObject } from "../../linux/bpf/load_object.ts";
import { LoadedBpf } from "../../linux/bpf/loaded_object.ts";
import type { BpfLoadOptions } from "../../linux/bpf/options.ts";
import { openBpf } from "./object.ts";
import { openBtf } from "../btf.ts";

export type { BpfAttachment } from "../../linux/bpf/trace/attach_programs.ts";
export type { BpfCostChange, BpfCostComparison, BpfVerifiedObject } from "../../linux/bpf/baseline.ts";
export type { BpfLineCost } from "../../linux/bpf/load/line_costs.ts";
export type { BpfCallSite, BpfSourcePlace } from "../../linux/bpf/load/source_places.ts";
export type { BpfEvent } from "../../linux/bpf/trace/events.ts";
export type { BpfEntry, LoadedBpfMap } from "../../linux/bpf/maps/loaded_map.ts";
export type { BpfTraceOptions } from "../../linux/bpf/options.ts";
export type { BpfRun, BpfRunOptions } from "../../linux/bpf/test_run.ts";
export type { BpfTrace } from "../../linux/bpf/trace/trace.ts";
export type { BpfVerifierVerdict } from "../../linux/bpf/load/verdict.ts";
export type { BpfLoadOptions, BpfVerification, LoadedBpf };

/**
 * Runs the kernel's verifier on each program of a BPF object, then unloads the program. A rejection does not
 * throw: it is in the result, with its source line. Needs Linux and root.
 *
 * @example
 * verifyBpf("trace.bpf.o").programs.filter((each) => each.verdict !== "accepted")
 */
export function verifyBpf(
  object: string | Uint8Array | BpfObject,
  options: BpfLoadOptions = {},
): BpfVerification {
  return verifyObject(opened(object), withOpenBtf(options));
}

/**
 * Compares the verifier's work on each program with a baseline, which is a list of earlier results of `verifyBpf` or
 * the path of a saved `bpf verify --json`. Programs are matched by name. A new rejection is a regression, and so is
 * growth by more than `maxGrowth` percent, whose default is 0.
 *
 * @example
 * compareBpfCosts("main.json", [verifyBpf("trace.bpf.o")], { maxGrowth: 10 }).ok
 */
export function compareBpfCosts(
  baseline: string | readonly BpfVerifiedObject[],
  current: readonly BpfVerifiedObject[],
  options: { readonly maxGrowth?: number } = {},
): BpfCostComparison {
  const { maxGrowth = 0 } = options;
  const earlier = typeof baseline === "string" ? parseBaseline(readText(baseline), baseline) : baseline;
  if (!Array.isArray(earlier) || !Array.isArray(current) || !(maxGrowth >= 0)) {
    throw new ObjscopeError(
      "usage",
      "Cannot compare those: expected lists of verifyBpf's results, and a percentage",
    );
  }
  return compareCosts(earlier, current, maxGrowth);
}

/**
 * Loads a BPF object's maps and programs into the running kernel, ready for `run` or `trace`. Throws if the
 * verifier rejects a program. Dispose of the result to unload it, for example by declaring it with `using`.
 *
 * @example
 * using loaded = loadBpf("filter.bpf.o", { globals: { blocked_port: 23 } })
 */
export function loadBpf(object: string | Uint8Array | BpfObject, options: BpfLoadOptions = {}): LoadedBpf {
  return new LoadedBpf(opened(object), withOpenBtf(options));
}

function withOpenBtf(options: BpfLoadOptions): BpfLoadOptions {
  return typeof options.btf === "string" ? { ...options, btf: openBtf(options.btf) } : options;
}

function opened(object: string | Uint8Array | BpfObject): BpfObject {
  return object instanceof BpfObject ? object : openBpf(object);
}
