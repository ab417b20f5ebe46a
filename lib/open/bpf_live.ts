import { BpfObject } from "../bpf/object.ts";
import { type BpfVerification, verifyObject } from "../linux/bpf/load_object.ts";
import { LoadedBpf } from "../linux/bpf/loaded_object.ts";
import type { BpfLoadOptions } from "../linux/bpf/options.ts";
import { openBpf } from "./bpf.ts";

export type { BpfAttachment } from "../linux/bpf/trace/attach_programs.ts";
export type { BpfEvent } from "../linux/bpf/trace/events.ts";
export type { BpfEntry, LoadedBpfMap } from "../linux/bpf/maps/loaded_map.ts";
export type { BpfTraceOptions } from "../linux/bpf/options.ts";
export type { BpfRun, BpfRunOptions } from "../linux/bpf/test_run.ts";
export type { BpfTrace } from "../linux/bpf/trace/trace.ts";
export type { BpfVerifierVerdict } from "../linux/bpf/load/verdict.ts";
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
  return verifyObject(opened(object), options);
}

/**
 * Loads a BPF object's maps and programs into the running kernel, ready for `run` or `trace`. Throws if the
 * verifier rejects a program. Dispose of the result to unload it, for example by declaring it with `using`.
 *
 * @example
 * using loaded = loadBpf("filter.bpf.o", { globals: { blocked_port: 23 } })
 */
export function loadBpf(object: string | Uint8Array | BpfObject, options: BpfLoadOptions = {}): LoadedBpf {
  return new LoadedBpf(opened(object), options);
}

function opened(object: string | Uint8Array | BpfObject): BpfObject {
  return object instanceof BpfObject ? object : openBpf(object);
}
