/** The kernel's type that stands for a program's target, and whose id a loader must give. */
export interface HookType {
  /** What comes before the target in the type's name. */
  readonly prefix: string;
  readonly kind: "func" | "typedef";
  /** What messages call the target. */
  readonly what: string;
}

const FUNCTION: HookType = { prefix: "", kind: "func", what: "function" };
const LSM: HookType = { prefix: "bpf_lsm_", kind: "func", what: "LSM hook" };

/** By kind of section. The other kinds name their target only when they are attached. */
export const HOOK_TYPES: Readonly<Record<string, HookType | undefined>> = {
  fentry: FUNCTION,
  fexit: FUNCTION,
  fsession: FUNCTION,
  fmod_ret: FUNCTION,
  tp_btf: { prefix: "btf_trace_", kind: "typedef", what: "tracepoint" },
  lsm: LSM,
  lsm_cgroup: LSM,
  iter: { prefix: "bpf_iter_", kind: "func", what: "iterator" },
};
