// Which types of program may call each family of kfuncs. BTF does not show this. tests/vm/bpf checks the table against
// the verifiers of real kernels.
import { kfuncVersion, newestOf } from "./kernel_versions.ts";

const LATE_TRACING = "tracepoint:6.12 perf_event:6.12 raw_tracepoint:7.0";
const TRACING = `tracing lsm ${LATE_TRACING}`;
const LATE_CGROUP =
  "cgroup_sock:6.12 cgroup_device:6.12 cgroup_sockopt:6.12 cgroup_sysctl:6.12 sock_ops:6.15";
const CGROUP = `cgroup_skb:6.12 cgroup_sock_addr:6.12 ${LATE_CGROUP}`;
const GENERIC = `${TRACING} sched_cls:6.2 struct_ops:6.2 xdp:6.7 syscall:6.10 ${CGROUP}`;

/** A type is followed by its release if it got the family late. Every type may call a kfunc of no family. */
// deno-fmt-ignore
const FAMILIES: readonly (readonly [names: RegExp, types: string])[] = [
  [/^bpf_(task_(acquire|release|from_|under_cgroup|get_cgroup1)|cgroup_(acquire|release|ancestor|from_id))/, GENERIC],
  [/^bpf_((percpu_)?obj_|list_|rbtree_|refcount_|send_signal_task|throw)|^crash_kexec/, GENERIC],
  [/^bpf_(key_put|lookup_(system|user)_key|verify_pkcs7_signature)/, `${TRACING} sched_cls:6.18 xdp:6.18 syscall:6.18
    struct_ops:6.18 ${CGROUP.replace(/:\S+/g, ":6.18")}`],
  [/^bpf_cpumask_/, `${TRACING} struct_ops syscall:6.10`],
  [/^(cgroup|css)_rstat_/, TRACING],
  [/^bpf_dynptr_from_skb$/, `sched_cls sched_act sk_skb socket_filter cgroup_skb lwt_in lwt_out lwt_xmit lwt_seg6local
    netfilter cgroup_sock_addr:6.12 ${LATE_CGROUP} tracing:6.12 lsm:6.12 ${LATE_TRACING}`],
  [/^bpf_(dynptr_from_xdp|xdp_(metadata_|pull_data|flow_lookup|get_xfrm_state|xfrm_state_release))/, "xdp"],
  [/^bpf_(skb_|xdp_)?ct_/, "xdp sched_cls"],
  [/^bpf_(sk_assign_tcp_reqsk|skb_[gs]et_(fou_encap|xfrm_info))/, "sched_cls"],
  [/^bpf_dynptr_from_skb_meta/, "sched_cls sched_act"],
  [/^bpf_sock_(addr_set_sun_path|ops_enable_tx_tstamp)/, `cgroup_sock_addr cgroup_skb:6.12 ${LATE_CGROUP}`],
  [/^bpf_sock_destroy/, "tracing"],
  [/^bpf_session_/, "kprobe tracing:7.0"],
  [/^bpf_crypto_ctx_/, "syscall"],
  [/^bpf_crypto_(en|de)crypt/, "sched_cls sched_act xdp"],
  [/^bpf_(\w+_(file|dentry)_xattr|get_task_exe_file|put_file|path_d_path|get_fsverity_digest|real_data_inode)/, "lsm"],
  [/^bpf_wakeup_sources_/, "syscall"],
  [/scx_bpf_(create_dsq|select_cpu_|dsq_move|dsq_insert|dispatch|consume)/, "struct_ops syscall"],
  [/scx_bpf_|^bpf_iter_scx_/, `${TRACING} struct_ops syscall`],
  [/^(bbr|cubictcp|dctcp|tcp|bpf_qdisc|bpf_io_uring)_|^bpf_(kfree_skb|skb_get_hash)$/, "struct_ops"],
];

/** The first release in which programs of a type may call a known kfunc, or null if there is none. */
export function kfuncVersionIn(type: string, name: string): string | null {
  const since = kfuncVersion(name);
  const family = FAMILIES.find(([names]) => names.test(name));
  // An freplace program may call what the program that it replaces may.
  if (!since || !family || type === "ext") return since;
  const entry = family[1].split(/\s+/).map((each) => each.split(":")).find(([listed]) => listed === type);
  return entry ? newestOf([since, entry[1] ?? null]) : null;
}
