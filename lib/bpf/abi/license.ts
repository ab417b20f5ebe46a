/** The strings that the kernel's license_is_gpl_compatible() accepts, letter for letter. */
const GPL_COMPATIBLE = [
  "GPL",
  "GPL v2",
  "GPL and additional rights",
  "Dual BSD/GPL",
  "Dual MIT/GPL",
  "Dual MPL/GPL",
];

/** The helpers whose struct bpf_func_proto has gpl_only set. */
const GPL_ONLY_HELPERS = new Set(
  `check_mtu copy_from_user_task fib_lookup get_branch_snapshot get_current_task get_current_task_btf
  get_func_ip get_stack get_stackid override_return perf_event_output perf_event_read perf_event_read_value
  perf_prog_read_value probe_read probe_read_kernel probe_read_kernel_str probe_read_str probe_read_user
  probe_read_user_str probe_write_user rc_keydown rc_pointer_rel rc_repeat read_branch_records seq_printf
  seq_printf_btf seq_write skb_output snprintf task_pt_regs tcp_check_syncookie tcp_gen_syncookie
  tcp_raw_check_syncookie_ipv4 tcp_raw_check_syncookie_ipv6 tcp_raw_gen_syncookie_ipv4
  tcp_raw_gen_syncookie_ipv6 timer_cancel timer_init timer_set_callback timer_start trace_printk trace_vprintk
  xdp_output`.split(/\s+/).map((name) => `bpf_${name}`),
);

export function isGplCompatible(license: string | null): boolean {
  return GPL_COMPATIBLE.includes(license ?? "");
}

/** Besides those helpers, the kernel keeps every kfunc and two program types for the GPL. */
export function isGplOnly(kind: string, name: string): boolean {
  if (kind === "program-type") return name === "lsm" || name === "struct_ops";
  return kind === "kfunc" || (kind === "helper" && GPL_ONLY_HELPERS.has(name));
}
