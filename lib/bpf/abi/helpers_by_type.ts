// Which helpers each type of program may call, and since when. tests/vm/bpf checks both tables against the verifiers
// of real kernels.
import { helperName } from "./kernel_names.ts";
import { helperVersion, newestOf } from "./kernel_versions.ts";

const TRACING = "kprobe tracepoint perf_event raw_tracepoint raw_tracepoint_writable tracing lsm syscall";
const PLAIN_CGROUP = "cgroup_device cgroup_sysctl cgroup_sockopt";
const CGROUP = `${PLAIN_CGROUP} cgroup_sock cgroup_sock_addr`;
const TUNNELS = "lwt_in lwt_out lwt_xmit lwt_seg6local";

/** Helper numbers that every type may call, or that only some configurations have, so that no type is ruled out. */
const OF_ANY_TYPE =
  `1-3 5-8 12 14-17 22 35 37 42 55 58 77-78 80 87-89 92-94 105-106 109 112-118 120 123 125-127
  130-134 141 148-150 153-154 156-158 164-165 169-172 175-177 180-182 191 194-195 197-203 208-211`;

/** The further helpers of each type in Linux 7.2, with any attach type. For struct_ops and ext, the target decides. */
// deno-fmt-ignore
const OF_SOME_TYPES: readonly (readonly [types: string, helpers: string])[] = [
  ["socket_filter", "25-26 46-47 68 122 136-140 160 178 196"],
  ["kprobe tracepoint raw_tracepoint raw_tracepoint_writable", "4 25 27 36 45 67 173-174"],
  ["perf_event", "4 25 27 36 45 56 67 119 173-174"],
  ["tracing", "4 25 27 36 45-46 67 107-108 111 121 136-140 147 162 173-174 178 183-185 188 196"],
  ["lsm", "4 25 27 36 45-46 49 57 67 81 107-108 111 121 136-140 145-147 159 161-162 173-174 178 183-188 193 196"],
  ["syscall", "4 25 27 36 45-46 67 107-108 111 121 136-140 147 162 166-168 173 178-179 188 196"],
  ["sched_cls sched_act", `9-11 13 18-21 23-26 28-34 38-41 43 46-48 50 66 68-69 79 83-86 95-100 107-108 110 122 124
    135-140 151-152 155 160 163 178 192 196 204-207`],
  ["xdp", "23 25 28 44 51 54 65 69 84-86 99-100 110 136-140 160 163 178 188-190 196 204-207"],
  ["cgroup_skb", "25-26 46-47 68 79 81 83-86 95-99 107-108 122 128-129 136-140 160 178 196"],
  ["cgroup_sock", "25 46 49 57 81 107 122 160 186-187"],
  ["cgroup_sock_addr", "25 46 49 57 64 81 84-86 99 107-108 122 136-140 160 178 186-187 196"],
  ["cgroup_device", "25 81 186-187"],
  ["cgroup_sysctl", "25 81 101-104 160 186-187"],
  ["cgroup_sockopt", "25 49 57 81 96 107-108 122 186-187"],
  ["lwt_in", "24-26 28 33-34 39 73 136-140 160 178 196"],
  ["lwt_out", "24-26 28 33-34 39 136-140 160 178 196"],
  ["lwt_xmit", "9-11 13 20-21 23-26 28-30 33-34 38-41 43 73 135-140 160 178 196"],
  ["lwt_seg6local", "24-26 28 33-34 39 74-76 136-140 160 178 196"],
  ["sock_ops", "25 46 49 53 57 59 70 81 96 107-108 122 136-140 142-144 160 178 196"],
  ["sk_skb", "9 25-26 38-39 43 46-47 50 52 72 84-86 99 136-140 160 178 196"],
  ["sk_msg", "25 60-63 71 90-91 107-108 122 136-140 160 178 196"],
  ["sk_reuseport", "26 46 68 82 160"],
  ["sk_lookup", "25 86 124 136-140 160 178 196"],
  ["flow_dissector", "26 136-140 160 178 196"],
  ["netfilter", ""],
];

/** Helpers that reached some types after others. A list of types that starts with "but" means all the other types. */
// deno-fmt-ignore
const LATE_ARRIVALS: readonly (readonly [since: string, helpers: string, types: string])[] = [
  ["5.8", "skb_change_head", "sched_cls sched_act"],
  ["5.8", "setsockopt getsockopt", "cgroup_sock_addr"],
  ["5.11", "sk_storage_get sk_storage_delete", "tracing"],
  ["5.12", "get_socket_cookie", "tracing lsm"],
  ["5.14", "get_socket_cookie", "sk_reuseport"],
  ["5.15", "get_netns_cookie", "sock_ops sk_msg cgroup_sockopt"],
  ["5.15", "setsockopt getsockopt", "cgroup_sockopt"],
  ["5.15", "get_current_ancestor_cgroup_id spin_lock spin_unlock", TRACING],
  ["6.1", "strtol strtoul", "but cgroup_sysctl"],
  ["6.1", "get_current_pid_tgid get_current_comm get_cgroup_classid get_current_ancestor_cgroup_id", PLAIN_CGROUP],
  ["6.4", "get_current_cgroup_id get_current_ancestor_cgroup_id", `but ${TRACING} ${CGROUP} sk_msg`],
  ["6.10", "get_current_pid_tgid", `but ${TRACING} ${CGROUP} sk_msg`],
  ["6.10", "get_ns_current_pid_tgid", `but ${TRACING}`],
  ["6.10", "get_attach_cookie", "raw_tracepoint raw_tracepoint_writable"],
  ["6.12", "current_task_under_cgroup", CGROUP],
  ["6.13", "get_netns_cookie", "sched_cls sched_act"],
  ["6.15", "get_netns_cookie", "socket_filter cgroup_skb"],
  ["6.16", "get_current_uid_gid", `but ${TRACING} ${CGROUP} sk_msg`],
  ["6.16", "get_current_comm current_task_under_cgroup", `but ${TRACING} ${CGROUP}`],
  ["6.16", "get_cgroup_classid", `but ${CGROUP} ${TUNNELS} sk_msg sched_cls sched_act`],
  ["6.16", `perf_event_read perf_event_read_value send_signal send_signal_thread get_task_stack copy_from_user
    copy_from_user_task task_storage_get task_storage_delete get_branch_snapshot find_vma`, `but ${TRACING}`],
  ["6.19", "setsockopt getsockopt", "cgroup_sock"],
];

function hasWord(list: string, word: string): boolean {
  return list.split(/\s+/).includes(word);
}

function hasNumber(ranges: string, number: number): boolean {
  return ranges.matchAll(/(\d+)(?:-(\d+))?/g).some(([, first, last = first]) =>
    number >= Number(first) && number <= Number(last)
  );
}

/** The first release in which programs of a type may call a helper, or null if there is none. */
export function helperVersionIn(type: string, id: number): string | null {
  const since = helperVersion(id);
  const own = OF_SOME_TYPES.find(([types]) => hasWord(types, type));
  if (!own || !since) return since;
  if (!hasNumber(`${OF_ANY_TYPE} ${own[1]}`, id)) return null;
  const name = helperName(id)!.slice("bpf_".length);
  const late = LATE_ARRIVALS.filter(([, helpers, types]) =>
    hasWord(helpers, name) && hasWord(types, type) !== hasWord(types, "but")
  );
  return newestOf([since, ...late.map(([release]) => release)]);
}
