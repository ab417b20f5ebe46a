// An XDP filter for UDP over IPv4, with maps of many kinds.
#include "common.h"
#include <bpf/bpf_endian.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/udp.h>

enum action { DROP = XDP_DROP, PASS = XDP_PASS, BOUNCE = XDP_TX };
struct rule { enum action action; __u64 hits; char note[8]; };
struct drop { __u16 port; __u32 length; };

MAP(rules, HASH, __u16, struct rule, 2);
MAP(by_action, PERCPU_ARRAY, __u32, __u32, 5);

struct {
	__uint(type, BPF_MAP_TYPE_QUEUE);
	__type(value, __u16);
	__uint(max_entries, 4);
} recent SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 100);
	__type(value, struct drop);
} drops SEC(".maps");

const volatile __u16 blocked_port;
__u64 packets;
__u8 new_ttl = 9;

SEC("xdp") int filter(struct xdp_md *ctx)
{
	struct ethhdr *ethernet = (void *)(long)ctx->data;
	struct iphdr *ip = (void *)(ethernet + 1);
	struct udphdr *udp = (void *)(ip + 1);
	packets++;
	if ((void *)(udp + 1) > (void *)(long)ctx->data_end) return XDP_ABORTED;

	__u16 port = bpf_ntohs(udp->dest);
	__u32 action = port == blocked_port ? DROP : PASS;
	struct rule *rule = bpf_map_lookup_elem(&rules, &port);
	if (rule) rule->hits++, action = rule->action & 3;
	__u32 *count = bpf_map_lookup_elem(&by_action, &action);
	if (count) ++*count;
	bpf_map_push_elem(&recent, &port, BPF_EXIST);

	if (action == PASS) ip->ttl = new_ttl;
	if (action == DROP) {
		struct drop drop;
		__builtin_memset(&drop, 0, sizeof drop);
		drop.port = port, drop.length = bpf_xdp_get_buff_len(ctx);
		bpf_ringbuf_output(&drops, &drop, sizeof drop, 0);
	}
	return action;
}
