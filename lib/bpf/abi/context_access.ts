// Which members of its context each type of program may read and write, as measured on Linux 7.3. Since 5.2 the
// kernel has only added to these.

interface Layout {
  readonly name: string;
  readonly size: number;
  /** Each member as `name@offset`. It reaches to the next one. */
  readonly members: string;
}

const SOCKET_ADDRESSES = "family remote_ip4 local_ip4 remote_ip6 local_ip6 remote_port local_port";
/** The members of `__sk_buff` that only tc programs, or only flow dissectors, have. */
const SPECIAL_MEMBERS = "tc_classid data_meta flow_keys wire_len tstamp_type";

// deno-fmt-ignore
const SK_BUFF: Layout = {
  name: "__sk_buff", size: 192,
  members: `len@0 pkt_type@4 mark@8 queue_mapping@12 protocol@16 vlan_present@20 vlan_tci@24 vlan_proto@28 priority@32
    ingress_ifindex@36 ifindex@40 tc_index@44 cb@48 hash@68 tc_classid@72 data@76 data_end@80 napi_id@84 family@88
    remote_ip4@92 local_ip4@96 remote_ip6@100 local_ip6@116 remote_port@132 local_port@136 data_meta@140 flow_keys@144
    tstamp@152 wire_len@160 gso_segs@164 sk@168 gso_size@176 tstamp_type@180 hwtstamp@184`,
};
// deno-fmt-ignore
const XDP: Layout = {
  name: "xdp_md", size: 24,
  members: "data@0 data_end@4 data_meta@8 ingress_ifindex@12 rx_queue_index@16 egress_ifindex@20",
};
// deno-fmt-ignore
const SOCK: Layout = {
  name: "bpf_sock", size: 80,
  members: `bound_dev_if@0 family@4 type@8 protocol@12 mark@16 priority@20 src_ip4@24 src_ip6@28 src_port@44 dst_port@48
    dst_ip4@52 dst_ip6@56 state@72 rx_queue_mapping@76`,
};
// deno-fmt-ignore
const SOCK_ADDR: Layout = {
  name: "bpf_sock_addr", size: 72,
  members: `user_family@0 user_ip4@4 user_ip6@8 user_port@24 family@28 type@32 protocol@36 msg_src_ip4@40
    msg_src_ip6@44 sk@64`,
};
// deno-fmt-ignore
const SOCKOPT: Layout = {
  name: "bpf_sockopt", size: 40,
  members: "sk@0 optval@8 optval_end@16 level@24 optname@28 optlen@32 retval@36",
};

/** The first row that matches `TYPE/ATTACH_TYPE` applies. A member that is in neither list can only be read. */
// deno-fmt-ignore
const RULES: readonly (readonly [programs: RegExp, layout: Layout, hidden: string, writable: string])[] = [
  [/^socket_filter\//, SK_BUFF, `${SPECIAL_MEMBERS} ${SOCKET_ADDRESSES} data data_end tstamp hwtstamp`, "cb"],
  [/^sched_(cls|act)\//, SK_BUFF, `${SOCKET_ADDRESSES} flow_keys`,
    "mark queue_mapping priority tc_index cb tc_classid tstamp"],
  [/^cgroup_skb\//, SK_BUFF, SPECIAL_MEMBERS, "mark priority cb tstamp"],
  [/^sk_skb\//, SK_BUFF, `${SPECIAL_MEMBERS} mark tstamp hwtstamp`, "priority tc_index"],
  [/^lwt_/, SK_BUFF, `${SPECIAL_MEMBERS} ${SOCKET_ADDRESSES} tstamp hwtstamp`, "mark priority cb"],
  [/^flow_dissector\//, SK_BUFF, SK_BUFF.members.replace(/\b(data|data_end|flow_keys)@\d+|@\d+/g, ""), ""],
  [/^xdp\/.*devmap$/, XDP, "", ""],
  [/^xdp\//, XDP, "egress_ifindex", ""],
  [/^cgroup_sock\/.*sock_(create|release)$/, SOCK, "src_ip4 src_ip6 src_port", "bound_dev_if mark priority"],
  [/^cgroup_sock\/.*4_post_bind$/, SOCK, "bound_dev_if mark priority src_ip6", ""],
  [/^cgroup_sock\/.*6_post_bind$/, SOCK, "bound_dev_if mark priority src_ip4", ""],
  [/^cgroup_sock_addr\/.*4_sendmsg$/, SOCK_ADDR, "user_ip6 msg_src_ip6", "user_ip4 user_port msg_src_ip4"],
  [/^cgroup_sock_addr\/.*6_sendmsg$/, SOCK_ADDR, "user_ip4 msg_src_ip4", "user_ip6 user_port msg_src_ip6"],
  [/^cgroup_sock_addr\/.*4_/, SOCK_ADDR, "user_ip6 msg_src_ip4 msg_src_ip6", "user_ip4 user_port"],
  [/^cgroup_sock_addr\/.*6_/, SOCK_ADDR, "user_ip4 msg_src_ip4 msg_src_ip6", "user_ip6 user_port"],
  [/^cgroup_sockopt\/.*getsockopt$/, SOCKOPT, "", "optlen retval"],
  [/^cgroup_sockopt\/.*setsockopt$/, SOCKOPT, "retval", "level optname optlen"],
];

/** Gives the member, such as `__sk_buff.data`, if the program may not access its context so at this offset. */
export type RefusedMember = (offset: number, isWrite: boolean) => string | undefined;

/** Undefined for a type of program whose rules are not listed. */
export function contextRules(type: string | null, attachType: string | null): RefusedMember | undefined {
  const rule = RULES.find(([programs]) => programs.test(`${type}/${attachType}`));
  if (!rule) return undefined;
  const [, { name, size, members }, ...lists] = rule;
  const [hidden, writable] = lists.map((list) => list.split(/\s+/));
  const starts = members.split(/\s+/).map((member) => member.split("@"));
  return (offset, isWrite) => {
    // Past the end there may be members that a later kernel added.
    const member = offset < size ? starts.findLast(([, start]) => Number(start) <= offset)?.[0] : undefined;
    const isRefused = member && (isWrite ? !writable.includes(member) : hidden.includes(member));
    return isRefused ? `${name}.${member}` : undefined;
  };
}
