type Field = readonly [offset: number, name: string, since: string];

/** By program type, the context's struct and the members that were added to its end, the last first. */
// deno-fmt-ignore
const CONTEXTS: readonly (readonly [types: RegExp, struct: string, fields: readonly Field[]])[] = [
  [/^(socket_filter|sched_(cls|act)|cgroup_skb|sk_skb|lwt_.*|flow_dissector)$/, "__sk_buff", [
    [184, "hwtstamp", "5.16"], [180, "tstamp_type", "5.18"], [176, "gso_size", "5.7"], [168, "sk", "5.1"],
    [164, "gso_segs", "5.1"], [160, "wire_len", "5.0"], [152, "tstamp", "5.0"],
  ]],
  [/^sock_ops$/, "bpf_sock_ops", [[216, "skb_hwtstamp", "6.2"], [192, "skb_data", "5.10"], [184, "sk", "5.3"]]],
  [/^sk_lookup$/, "bpf_sk_lookup", [[64, "ingress_ifindex", "5.17"]]],
  [/^sk_reuseport$/, "sk_reuseport_md", [[48, "migrating_sk", "5.14"], [40, "sk", "5.14"]]],
  [/^sk_msg$/, "sk_msg_md", [[72, "sk", "5.8"]]],
  [/^cgroup_sock$/, "bpf_sock", [[76, "rx_queue_mapping", "5.8"]]],
  [/^cgroup_sock_addr$/, "bpf_sock_addr", [[64, "sk", "5.3"]]],
];

/** The member of a program's context at an offset, with its release, if it came with Linux 5.0 or later. */
export function lateContextField(
  type: string | null,
  offset: number,
): [name: string, since: string] | undefined {
  const [, struct, fields] = CONTEXTS.find(([types]) => types.test(type ?? "")) ?? [];
  const field = offset < (fields?.[0][0] ?? 0) + 8 && fields?.find(([start]) => offset >= start);
  return field ? [`${struct}.${field[1]}`, field[2]] : undefined;
}
