// The first mainline Linux release with each feature. docs/bpf.md names the sources.

type VersionTable = (name: string) => string | null;

/** Each release is followed by the names that came with it. */
export function versionTable(list: string): VersionTable {
  let versions: Map<string, string> | undefined;
  const parse = () =>
    new Map(
      [...list.matchAll(/([\d.]+):((?:\s+[A-Za-z_]\w*)+)/g)].flatMap(([, version, names]) =>
        names.trim().split(/\s+/).map((name) => [name, version])
      ),
    );
  return (name) => (versions ??= parse()).get(name) ?? null;
}

export function compareVersions(a: string, b: string): number {
  const [left, right] = [a, b].map((version) => version.split(".").map(Number));
  return left[0] - right[0] || left[1] - right[1];
}

/** Null if none of them is known. */
export function newestOf(versions: readonly (string | null)[]): string | null {
  return [...new Set(versions)].filter((version) => version !== null).sort(compareVersions).at(-1) ?? null;
}

export const programTypeVersion = versionTable(`
  3.19: socket_filter 4.1: kprobe sched_act sched_cls 4.7: tracepoint 4.8: xdp 4.9: perf_event
  4.10: cgroup_skb cgroup_sock lwt_in lwt_out lwt_xmit 4.13: sock_ops 4.14: sk_skb 4.15: cgroup_device
  4.17: cgroup_sock_addr raw_tracepoint sk_msg 4.18: lirc_mode2 lwt_seg6local 4.19: sk_reuseport
  4.20: flow_dissector 5.2: cgroup_sysctl raw_tracepoint_writable 5.3: cgroup_sockopt 5.5: tracing 5.6: ext
  struct_ops 5.7: lsm 5.9: sk_lookup 5.14: syscall 6.4: netfilter`);

export const attachTypeVersion = versionTable(`
  4.10: cgroup_inet_egress cgroup_inet_ingress cgroup_inet_sock_create 4.13: cgroup_sock_ops
  4.14: sk_skb_stream_parser sk_skb_stream_verdict 4.15: cgroup_device 4.17: cgroup_inet4_bind
  cgroup_inet4_connect cgroup_inet4_post_bind cgroup_inet6_bind cgroup_inet6_connect cgroup_inet6_post_bind
  sk_msg_verdict 4.18: cgroup_udp4_sendmsg cgroup_udp6_sendmsg lirc_mode2 4.20: flow_dissector
  5.2: cgroup_sysctl cgroup_udp4_recvmsg cgroup_udp6_recvmsg 5.3: cgroup_getsockopt cgroup_setsockopt
  5.5: trace_fentry trace_fexit trace_raw_tp 5.7: lsm_mac modify_return 5.8: cgroup_inet4_getpeername
  cgroup_inet4_getsockname cgroup_inet6_getpeername cgroup_inet6_getsockname trace_iter xdp_devmap
  5.9: cgroup_inet_sock_release sk_lookup xdp xdp_cpumap 5.13: sk_skb_verdict 5.14: sk_reuseport_select
  sk_reuseport_select_or_migrate 5.18: trace_kprobe_multi 6.0: lsm_cgroup 6.4: netfilter 6.6: tcx_egress
  tcx_ingress trace_uprobe_multi 6.7: cgroup_unix_connect cgroup_unix_getpeername cgroup_unix_getsockname
  cgroup_unix_recvmsg cgroup_unix_sendmsg netkit_peer netkit_primary 6.10: trace_kprobe_session
  6.13: trace_uprobe_session 7.0: trace_fsession 7.2: trace_fentry_multi trace_fexit_multi trace_fsession_multi`);

export const mapTypeVersion = versionTable(`
  3.19: array hash 4.2: prog_array 4.3: perf_event_array 4.6: percpu_array percpu_hash stack_trace
  4.8: cgroup_array 4.10: lru_hash lru_percpu_hash 4.11: lpm_trie 4.12: array_of_maps hash_of_maps
  4.14: devmap sockmap 4.15: cpumap 4.18: sockhash xskmap 4.19: cgroup_storage reuseport_sockarray
  4.20: percpu_cgroup_storage queue stack 5.2: sk_storage 5.4: devmap_hash 5.6: struct_ops 5.8: ringbuf
  5.10: inode_storage 5.11: task_storage 5.16: bloom_filter 6.1: user_ringbuf 6.2: cgrp_storage 6.9: arena
  6.19: insn_array 7.2: rhash`);

export const iteratorVersion = versionTable(`
  5.8: bpf_map ipv6_route netlink task task_file 5.9: bpf_map_elem bpf_prog bpf_sk_storage_map tcp udp
  5.10: sockmap 5.12: task_vma 5.15: unix 5.19: bpf_link 6.0: ksym 6.1: cgroup 6.13: kmem_cache 6.16: dmabuf`);

export const structOpsVersion = versionTable(`
  5.6: tcp_congestion_ops 6.11: hid_bpf_ops 6.12: sched_ext_ops 6.16: Qdisc_ops 6.19: smc_hs_ctrl
  7.1: io_uring_bpf_ops 7.2: sched_ext_ops_cid`);

export const kfuncVersion = versionTable(`
  5.13: bbr_cwnd_event bbr_init bbr_main bbr_min_tso_segs bbr_set_state bbr_sndbuf_expand bbr_ssthresh
  bbr_undo_cwnd cubictcp_acked cubictcp_cong_avoid cubictcp_cwnd_event cubictcp_init
  cubictcp_recalc_ssthresh cubictcp_state dctcp_cwnd_event dctcp_cwnd_undo dctcp_init dctcp_ssthresh
  dctcp_state dctcp_update_alpha tcp_cong_avoid_ai tcp_reno_cong_avoid tcp_reno_ssthresh tcp_reno_undo_cwnd
  tcp_slow_start 5.18: bpf_ct_release bpf_skb_ct_lookup bpf_xdp_ct_lookup 6.0: bpf_ct_change_status
  bpf_ct_change_timeout bpf_ct_insert_entry bpf_ct_set_status bpf_ct_set_timeout bpf_skb_ct_alloc
  bpf_xdp_ct_alloc 6.1: bpf_ct_set_nat_info bpf_key_put bpf_lookup_system_key bpf_lookup_user_key
  bpf_verify_pkcs7_signature cgroup_rstat_flush cgroup_rstat_updated crash_kexec 6.2: bpf_cast_to_kern_ctx
  bpf_cgroup_acquire bpf_cgroup_ancestor bpf_cgroup_release bpf_list_pop_back bpf_list_pop_front
  bpf_obj_drop_impl bpf_obj_new_impl bpf_rcu_read_lock bpf_rcu_read_unlock bpf_rdonly_cast
  bpf_skb_get_xfrm_info bpf_skb_set_xfrm_info bpf_task_acquire bpf_task_from_pid bpf_task_release
  6.3: bpf_cpumask_acquire bpf_cpumask_and bpf_cpumask_clear bpf_cpumask_clear_cpu bpf_cpumask_copy
  bpf_cpumask_create bpf_cpumask_empty bpf_cpumask_equal bpf_cpumask_first bpf_cpumask_first_zero
  bpf_cpumask_full bpf_cpumask_intersects bpf_cpumask_or bpf_cpumask_release bpf_cpumask_set_cpu
  bpf_cpumask_setall bpf_cpumask_subset bpf_cpumask_test_and_clear_cpu bpf_cpumask_test_and_set_cpu
  bpf_cpumask_test_cpu bpf_cpumask_xor bpf_rbtree_first bpf_rbtree_remove bpf_xdp_metadata_rx_hash
  bpf_xdp_metadata_rx_timestamp hid_bpf_allocate_context hid_bpf_attach_prog hid_bpf_get_data
  hid_bpf_hw_request hid_bpf_release_context 6.4: bpf_cgroup_from_id bpf_dynptr_from_skb bpf_dynptr_from_xdp
  bpf_dynptr_slice bpf_dynptr_slice_rdwr bpf_iter_num_destroy bpf_iter_num_new bpf_iter_num_next
  bpf_list_push_back_impl bpf_list_push_front_impl bpf_rbtree_add_impl bpf_refcount_acquire_impl
  bpf_skb_get_fou_encap bpf_skb_set_fou_encap 6.5: bpf_cpumask_any_and_distribute bpf_cpumask_any_distribute
  bpf_cpumask_first_and bpf_dynptr_adjust bpf_dynptr_clone bpf_dynptr_is_null bpf_dynptr_is_rdonly
  bpf_dynptr_size bpf_sock_destroy bpf_task_under_cgroup 6.6: bpf_map_sum_elem_count
  6.7: bpf_iter_css_destroy bpf_iter_css_new bpf_iter_css_next bpf_iter_css_task_destroy
  bpf_iter_css_task_new bpf_iter_css_task_next bpf_iter_task_destroy bpf_iter_task_new bpf_iter_task_next
  bpf_iter_task_vma_destroy bpf_iter_task_vma_new bpf_iter_task_vma_next bpf_percpu_obj_drop_impl
  bpf_percpu_obj_new_impl bpf_sock_addr_set_sun_path bpf_throw 6.8: bpf_cpumask_weight bpf_get_file_xattr
  bpf_get_fsverity_digest bpf_task_get_cgroup1 bpf_xdp_get_xfrm_state bpf_xdp_metadata_rx_vlan_tag
  bpf_xdp_xfrm_state_release 6.9: bpf_arena_alloc_pages bpf_arena_free_pages 6.10: bpf_crypto_ctx_acquire
  bpf_crypto_ctx_create bpf_crypto_ctx_release bpf_crypto_decrypt bpf_crypto_encrypt bpf_preempt_disable
  bpf_preempt_enable bpf_session_cookie bpf_session_is_return bpf_wq_init bpf_wq_set_callback_impl
  bpf_wq_start hid_bpf_hw_output_report hid_bpf_input_report 6.11: bpf_iter_bits_destroy bpf_iter_bits_new
  bpf_iter_bits_next bpf_sk_assign_tcp_reqsk bpf_xdp_flow_lookup hid_bpf_try_input_report
  6.12: bpf_copy_from_user_str bpf_get_dentry_xattr bpf_get_task_exe_file bpf_iter_scx_dsq_destroy
  bpf_iter_scx_dsq_new bpf_iter_scx_dsq_next bpf_path_d_path bpf_put_file scx_bpf_consume scx_bpf_cpu_rq
  scx_bpf_cpuperf_cap scx_bpf_cpuperf_cur scx_bpf_cpuperf_set scx_bpf_create_dsq scx_bpf_destroy_dsq
  scx_bpf_dispatch scx_bpf_dispatch_cancel scx_bpf_dispatch_from_dsq scx_bpf_dispatch_from_dsq_set_slice
  scx_bpf_dispatch_from_dsq_set_vtime scx_bpf_dispatch_nr_slots scx_bpf_dispatch_vtime
  scx_bpf_dispatch_vtime_from_dsq scx_bpf_dsq_nr_queued scx_bpf_dump_bstr scx_bpf_error_bstr
  scx_bpf_exit_bstr scx_bpf_get_idle_cpumask scx_bpf_get_idle_smtmask scx_bpf_get_online_cpumask
  scx_bpf_get_possible_cpumask scx_bpf_kick_cpu scx_bpf_nr_cpu_ids scx_bpf_pick_any_cpu
  scx_bpf_pick_idle_cpu scx_bpf_put_cpumask scx_bpf_put_idle_cpumask scx_bpf_reenqueue_local
  scx_bpf_select_cpu_dfl scx_bpf_task_cgroup scx_bpf_task_cpu scx_bpf_task_running
  scx_bpf_test_and_clear_cpu_idle 6.13: bpf_get_kmem_cache bpf_iter_kmem_cache_destroy
  bpf_iter_kmem_cache_new bpf_iter_kmem_cache_next bpf_send_signal_task bpf_task_from_vpid
  scx_bpf_dsq_insert scx_bpf_dsq_insert_vtime scx_bpf_dsq_move scx_bpf_dsq_move_set_slice
  scx_bpf_dsq_move_set_vtime scx_bpf_dsq_move_to_local scx_bpf_dsq_move_vtime 6.14: bpf_local_irq_restore
  bpf_local_irq_save scx_bpf_now 6.15: bpf_copy_from_user_task_str bpf_cpumask_populate bpf_dynptr_copy
  bpf_remove_dentry_xattr bpf_res_spin_lock bpf_res_spin_lock_irqsave bpf_res_spin_unlock
  bpf_res_spin_unlock_irqrestore bpf_set_dentry_xattr bpf_sock_ops_enable_tx_tstamp scx_bpf_cpu_node
  scx_bpf_events scx_bpf_get_idle_cpumask_node scx_bpf_get_idle_smtmask_node scx_bpf_nr_node_ids
  scx_bpf_pick_any_cpu_node scx_bpf_pick_idle_cpu_node 6.16: __bpf_trap bpf_copy_from_user_dynptr
  bpf_copy_from_user_str_dynptr bpf_copy_from_user_task_dynptr bpf_copy_from_user_task_str_dynptr
  bpf_iter_dmabuf_destroy bpf_iter_dmabuf_new bpf_iter_dmabuf_next bpf_kfree_skb bpf_list_back
  bpf_list_front bpf_probe_read_kernel_dynptr bpf_probe_read_kernel_str_dynptr bpf_probe_read_user_dynptr
  bpf_probe_read_user_str_dynptr bpf_qdisc_bstats_update bpf_qdisc_init_prologue
  bpf_qdisc_reset_destroy_epilogue bpf_qdisc_skb_drop bpf_qdisc_watchdog_schedule bpf_rbtree_left
  bpf_rbtree_right bpf_rbtree_root bpf_skb_get_hash css_rstat_flush css_rstat_updated scx_bpf_select_cpu_and
  6.17: bpf_arena_reserve_pages bpf_cgroup_read_xattr bpf_dynptr_memset bpf_strchr bpf_strchrnul bpf_strcmp
  bpf_strcspn bpf_stream_vprintk_impl bpf_strlen bpf_strnchr bpf_strnlen bpf_strnstr bpf_strrchr bpf_strspn
  bpf_strstr 6.18: bpf_dynptr_from_skb_meta bpf_strcasecmp bpf_task_work_schedule_resume_impl
  bpf_task_work_schedule_signal_impl bpf_xdp_pull_data scx_bpf_cpu_curr scx_bpf_locked_rq
  6.19: __scx_bpf_dsq_insert_vtime __scx_bpf_select_cpu_and bpf_dynptr_file_discard bpf_dynptr_from_file
  bpf_strcasestr bpf_strncasestr scx_bpf_dsq_peek scx_bpf_task_set_dsq_vtime scx_bpf_task_set_slice
  scx_bpf_dsq_insert___v2 scx_bpf_reenqueue_local___v2 7.0: bpf_get_mem_cgroup bpf_get_root_mem_cgroup
  bpf_mem_cgroup_flush_stats bpf_mem_cgroup_memory_events bpf_mem_cgroup_page_state bpf_mem_cgroup_usage
  bpf_mem_cgroup_vm_events bpf_put_mem_cgroup
  bpf_stream_print_stack bpf_stream_vprintk bpf_strncasecmp bpf_task_work_schedule_resume
  bpf_task_work_schedule_signal bpf_timer_cancel_async bpf_wq_set_callback 7.1: bbr_cwnd_event_tx_start
  bpf_io_uring_get_region bpf_io_uring_submit_sqes bpf_list_push_back bpf_list_push_front bpf_obj_drop
  bpf_obj_new bpf_percpu_obj_drop bpf_percpu_obj_new bpf_rbtree_add bpf_refcount_acquire
  cubictcp_cwnd_event_tx_start dctcp_cwnd_event_tx_start scx_bpf_dsq_reenq scx_bpf_sub_dispatch
  scx_bpf_dsq_move_to_local___v2 7.2: bpf_list_add bpf_list_del bpf_list_empty bpf_list_is_first
  bpf_list_is_last bpf_real_data_inode bpf_wakeup_sources_get_head bpf_wakeup_sources_read_lock
  bpf_wakeup_sources_read_unlock scx_bpf_cid_curr scx_bpf_cid_override scx_bpf_cid_to_cpu scx_bpf_cid_topo
  scx_bpf_cidperf_cap scx_bpf_cidperf_cur scx_bpf_cidperf_set scx_bpf_cpu_to_cid scx_bpf_kick_cid
  scx_bpf_nr_cids scx_bpf_nr_online_cids scx_bpf_task_cid scx_bpf_this_cid scx_bpf_tid_to_task`);

/** By bit. The bits that are left out are not for a map's definition. */
export const MAP_FLAGS: Readonly<Record<number, readonly [name: string, version: string]>> = {
  0: ["BPF_F_NO_PREALLOC", "4.6"],
  1: ["BPF_F_NO_COMMON_LRU", "4.10"],
  2: ["BPF_F_NUMA_NODE", "4.14"],
  3: ["BPF_F_RDONLY", "4.15"],
  4: ["BPF_F_WRONLY", "4.15"],
  5: ["BPF_F_STACK_BUILD_ID", "4.17"],
  6: ["BPF_F_ZERO_SEED", "5.0"],
  7: ["BPF_F_RDONLY_PROG", "5.2"],
  8: ["BPF_F_WRONLY_PROG", "5.2"],
  9: ["BPF_F_CLONE", "5.4"],
  10: ["BPF_F_MMAPABLE", "5.5"],
  11: ["BPF_F_PRESERVE_ELEMS", "5.10"],
  12: ["BPF_F_INNER_MAP", "5.10"],
  17: ["BPF_F_SEGV_ON_FAULT", "6.9"],
  18: ["BPF_F_NO_USER_CONV", "6.9"],
  19: ["BPF_F_RB_OVERWRITE", "6.19"],
};

/** Helpers are numbered in the order of their arrival, so a release is known by its last one. */
// deno-fmt-ignore
const LAST_HELPERS: readonly (readonly [string, number])[] = [
  ["3.19", 3], ["4.1", 11], ["4.2", 16], ["4.3", 22], ["4.4", 25], ["4.5", 26], ["4.6", 30], ["4.8", 36],
  ["4.9", 41], ["4.10", 44], ["4.11", 45], ["4.12", 47], ["4.13", 50], ["4.14", 53], ["4.15", 57],
  ["4.16", 59], ["4.17", 64], ["4.18", 80], ["4.19", 83], ["4.20", 90], ["5.0", 92], ["5.1", 98],
  ["5.2", 108], ["5.3", 109], ["5.4", 110], ["5.5", 115], ["5.6", 118], ["5.7", 124], ["5.8", 135],
  ["5.9", 141], ["5.10", 155], ["5.11", 162], ["5.12", 163], ["5.13", 165], ["5.14", 168], ["5.15", 175],
  ["5.16", 179], ["5.17", 185], ["5.18", 193], ["5.19", 203], ["6.0", 207], ["6.1", 209], ["6.2", 211],
];

export function helperVersion(id: number): string | null {
  return id > 0 ? LAST_HELPERS.find(([, last]) => id <= last)?.[0] ?? null : null;
}
