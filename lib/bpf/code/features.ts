// What code asks of the verifier beyond the names that a kernel's BTF lists. `needs` reports these features, and
// `check` compares their releases with the kernel's.
import { storeOf } from "../../btf/store.ts";
import type { BtfType } from "../../btf/type.ts";
import { HOOK_TYPES } from "../abi/hook_types.ts";
import { iteratorVersion } from "../abi/kernel_versions.ts";
import { PROGRAM_FLAG } from "../abi/section_names.ts";
import { sleepableHookVersion, sleepableMapVersion } from "../abi/sleeping.ts";
import { adjacency, basicBlocks } from "./flow.ts";
import { linkOrder } from "./link.ts";
import { findLoops } from "./loops.ts";
import { contentsOf, helperCallsOf, notesOf, objectOf, perFunction } from "../internals.ts";
import type { BpfProgram } from "../program.ts";

export type Feature = readonly [name: string, since: string | null];

/** BPF_MAXINSNS, which bound every program until Linux 5.2. */
const OLD_MOST_INSTRUCTIONS = 4096;
const TAIL_CALL_HELPER = 12;
const ARGUMENT_REGISTERS = 5;

/** By attach type or else by program type, the first release in which such a program may sleep. */
const SLEEPABLE_SINCE: Readonly<Record<string, string | undefined>> = {
  trace_fentry: "5.10",
  trace_fexit: "5.10",
  modify_return: "5.10",
  lsm_mac: "5.11",
  syscall: "5.14",
  trace_iter: "5.18",
  kprobe: "6.0",
  struct_ops: "6.3",
  trace_fsession: "7.0",
  tracing: "7.2",
  tracepoint: "7.2",
  raw_tracepoint: "7.2",
};

/** libbpf makes `arg:ctx` work on older kernels, by giving the parameter the context's type. */
const ARGUMENT_TAGS_SINCE: Readonly<Record<string, string | undefined>> = {
  "arg:nonnull": "6.8",
  "arg:nullable": "6.9",
  "arg:trusted": "6.9",
  "arg:arena": "6.9",
  "arg:untrusted": "6.17",
};

const CONTEXT_STRUCTS =
  /^(__sk_buff|xdp_md|sk_msg_md|sk_reuseport_md|(user_)?pt_regs|user_regs_struct|bpf_(sock(_addr|_ops|opt)?|sk_lookup|sysctl|cgroup_dev_ctx|nf_ctx|perf_event_data|raw_tracepoint_args))$/;

/** These programs may interrupt any code, so the kernel keeps locks from them. */
const INTERRUPTING_TYPES = /^(kprobe|tracepoint|perf_event|raw_tracepoint(_writable)?)$/;
const OBJECTS_WHEN_INTERRUPTING: ReadonlyMap<string, string | null> = new Map([
  ["bpf_spin_lock", null],
  ["bpf_res_spin_lock", null],
  ["bpf_list_head", null],
  ["bpf_rb_root", null],
  ["bpf_timer", "7.0"],
  ["bpf_wq", "7.0"],
]);

/** What an entry point needs as a whole. */
export function programFeatures(program: BpfProgram): Feature[] {
  const { type, attachType, attachKind, attachTarget, flags } = program;
  const features: Feature[] = [];
  if (flags & PROGRAM_FLAG.SLEEPABLE) {
    const since = SLEEPABLE_SINCE[attachType!] ?? SLEEPABLE_SINCE[type!] ?? null;
    features.push(["sleepable programs", "5.10"]);
    if (since !== "5.10") features.push([`sleepable ${attachKind} programs`, since]);
    const hookSince = attachType === "lsm_mac" && attachTarget ? sleepableHookVersion(attachTarget) : since;
    if (hookSince !== since) features.push([`sleepable programs on ${attachTarget}`, hookSince]);
  }
  if (flags & PROGRAM_FLAG.XDP_HAS_FRAGS) features.push(["XDP fragments", "5.18"]);
  if (HOOK_TYPES[attachKind!]?.what === "iterator" && attachTarget) {
    features.push([`the ${attachTarget} iterator`, iteratorVersion(attachTarget)]);
  }
  if (hasMoreInstructions(program, OLD_MOST_INSTRUCTIONS)) features.push(["over 4096 instructions", "5.2"]);
  return [...features, ...mapFeatures(program)];
}

/** Some programs may use only some maps, even from dead code. */
function mapFeatures(program: BpfProgram): Feature[] {
  const { type, flags } = program;
  const isInterrupting = INTERRUPTING_TYPES.test(type ?? "");
  if (!isInterrupting && type !== "socket_filter" && !(flags & PROGRAM_FLAG.SLEEPABLE)) return [];
  const contents = contentsOf(objectOf(program));
  const maps = linkOrder([program]).flatMap((code) => notesOf(code).relocations).filter(({ kind }) =>
    kind === "map"
  )
    .map(({ section, offset }) => contents.mapAt(section!, offset!)!);
  return [...new Set(maps)].flatMap((map) => {
    const held = contents.file.tolerate(() =>
      map.valueType?.members().map(({ type }) => type.resolved.name)
    ) ?? [];
    const features = held
      .filter((name) => isInterrupting || (type === "socket_filter" && name.endsWith("spin_lock")))
      .filter((name) => OBJECTS_WHEN_INTERRUPTING.has(name))
      .map((
        name,
      ): Feature => [`maps with a ${name} in ${type} programs`, OBJECTS_WHEN_INTERRUPTING.get(name)!]);
    const since = flags & PROGRAM_FLAG.SLEEPABLE ? sleepableMapVersion(map.type) : "5.10";
    return since === "5.10" ? features : [...features, [`${map.type} maps in sleepable programs`, since]];
  });
}

/** Stops at the bound, so that many programs over one large library cost little each. */
function hasMoreInstructions(program: BpfProgram, bound: number): boolean {
  const reached = new Set([program]);
  let count = 0;
  for (const each of reached) {
    if ((count += each.instructionCount) > bound) return true;
    for (const callee of each.callees()) reached.add(callee);
  }
  return false;
}

/** What one function's code needs, even where the code is dead. */
export const codeFeatures: (code: BpfProgram) => readonly Feature[] = perFunction((code) => {
  const kinds = new Set(notesOf(code).relocations.map(({ kind }) => kind));
  const features: Feature[] = [];
  if (kinds.has("global") || kinds.has("string") || kinds.has("kconfig")) {
    features.push(["global data", "5.2"]);
  }
  if (kinds.has("subprogram")) features.push(["calls between BPF functions", "4.16"]);
  if (kinds.has("callback")) features.push(["callbacks", "5.13"]);
  if ((code.isSubprogram || code.callees().length > 0) && makesTailCall(code)) {
    features.push(["tail calls together with subprograms", "5.10"]);
  }
  const { successors, predecessors } = adjacency(basicBlocks(code));
  if (findLoops(successors, predecessors).length > 0) features.push(["bounded loops", "5.3"]);
  return features;
});

export function makesTailCall(code: BpfProgram): boolean {
  return helperCallsOf(code).some(({ id }) => id === TAIL_CALL_HELPER);
}

/** What a subprogram's prototype needs. The verifier checks a global function by its prototype alone. */
export function prototypeFeatures(subprogram: BpfProgram): Feature[] {
  const contents = contentsOf(objectOf(subprogram));
  const { type } = notesOf(subprogram).functions[0];
  if (!subprogram.isSubprogram || !type) return [];
  return contents.file.tolerate((): Feature[] => {
    if (type.parameters().length > ARGUMENT_REGISTERS) return [["functions with over 5 arguments", "7.2"]];
    if (!contents.isVerifiedAlone(subprogram.name, type)) return [];
    const features = type.parameters().flatMap((parameter, index) =>
      argumentFeatures(parameter.type.resolved, storeOf(type.btf).tagsOf(type.id, index))
    );
    const isVoid = type.target?.target?.resolved.kind === "void";
    return isVoid ? [...features, ["global functions that return void", "7.1"]] : features;
  }) ?? [];
}

function argumentFeatures(type: BtfType, tags: readonly string[]): Feature[] {
  if (tags.includes("arg:ctx")) return [];
  const tagged = tags.flatMap((tag): Feature[] => {
    const since = ARGUMENT_TAGS_SINCE[tag];
    return since ? [[`__${tag.replace(":", "_")} arguments`, since]] : [];
  });
  if (tagged.length > 0 || type.kind !== "ptr") return tagged;
  const { name } = type.target!.resolved;
  if (name === "bpf_dynptr") return [["dynptr arguments of global functions", "6.8"]];
  return CONTEXT_STRUCTS.test(name) ? [] : [["pointer arguments of global functions", "5.12"]];
}
