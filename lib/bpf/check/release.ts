import type { Btf } from "../../btf/btf.ts";
import { ATTACH_TYPES, MAP_TYPES } from "../abi/kernel_names.ts";
import {
  attachTypeVersion,
  compareVersions,
  helperVersion,
  kfuncVersion,
  mapTypeVersion,
  newestOf,
} from "../abi/kernel_versions.ts";

/** For the releases that added no helper, map type or attach type: a kfunc that every configuration has. */
const LANDMARK_KFUNCS =
  `bpf_obj_new bpf_strcasecmp bpf_strcmp bpf_rbtree_left bpf_res_spin_lock bpf_local_irq_save
  bpf_copy_from_user_str bpf_iter_bits_new bpf_cpumask_weight bpf_dynptr_adjust bpf_rbtree_first`.split(
    /\s+/,
  );

/**
 * The mainline release whose BPF a kernel has, judged by the newest thing in its BTF. With backports, that is later
 * than the kernel's own number. Null if the BTF is not that of a whole kernel.
 */
export function releaseOf(btf: Btf, offered: (enumName: string) => Iterable<number>): string | null {
  if (btf.findTypes("bpf_verifier_env", "struct").length === 0) return null;
  const byEnums = newestOf([
    ...[...offered("bpf_func_id")].map(helperVersion),
    ...[...offered("bpf_attach_type")].map((id) => attachTypeVersion(ATTACH_TYPES[id])),
    ...[...offered("bpf_map_type")].map((id) => mapTypeVersion(MAP_TYPES[id])),
  ]);
  // Up to Linux 6.2 the enums tell the release, which saves hashing the functions' names.
  if (byEnums && compareVersions(byEnums, "6.2") < 0) return byEnums;
  const kfunc = LANDMARK_KFUNCS.find((name) => btf.findTypes(name, "func").length > 0);
  return newestOf([byEnums, kfunc ? kfuncVersion(kfunc) : null]);
}
